"""Provider files: the user's folder first, then the built-in presets."""

import re
import tomllib
from importlib.resources import files
from pathlib import Path
from typing import Any

import msgspec

from protoprobe.config.provider import Provider
from protoprobe.core.errors import UsageError
from protoprobe.core.files import read_text
from protoprobe.core.placeholders import PLACEHOLDER
from protoprobe.core.suggest import did_you_mean
from protoprobe.dialects import DEFAULT_DIALECT, dialect_named

__tracebackhide__ = True  # pytest would print the settings, which may hold a key.

_FIELDS = {*Provider.__struct_fields__} - {"simulated", "behaviours"}
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def provider_files(*user_folders: Path) -> dict[str, Path]:
    """Every known provider's file by name. Later folders win."""
    folders = [Path(str(files("protoprobe.providers"))), *user_folders]
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.toml"))}


def load_provider(path: Path, dialect: str | None = None) -> Provider:
    text = read_text(path)
    try:
        return build_provider({"name": path.stem} | _settings_for(tomllib.loads(text), dialect))
    except (tomllib.TOMLDecodeError, UsageError) as error:
        raise UsageError(f"{path}: {error}") from None


def dialects_in(path: Path) -> list[str]:
    """The dialects that a provider's file offers, its default first."""
    default = load_provider(path).dialect
    return list(dict.fromkeys([default, *tomllib.loads(read_text(path)).get("dialects", {})]))


def build_provider(settings: dict[str, Any]) -> Provider:
    try:
        provider = msgspec.convert(settings, Provider)
    except msgspec.ValidationError as error:
        raise UsageError(str(error).replace("`$.", "`")) from None
    fields = dialect_named(provider.dialect).token_limit_fields
    if provider.token_limit_field not in (None, *fields):
        raise UsageError(f"`token_limit_field` must be {' or '.join(fields)} in {provider.dialect}")
    if not (re.match(r"https?://[^/\s]\S*$", provider.url) or PLACEHOLDER.match(provider.url)):
        raise UsageError("`url` must be an http:// or https:// address with no spaces")
    if provider.key_env is not None and not re.fullmatch(r"[A-Za-z_]\w*", provider.key_env, re.ASCII):
        raise UsageError("`key_env` must be the name of an environment variable, not the key itself")
    for name, value in [*provider.headers.items(), (provider.key_header or "unset", "")]:
        if not (_HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
            raise UsageError(f"the header {name!r} must have a plain name and a one-line ASCII value")
    return provider


def _settings_for(table: dict[str, Any], dialect: str | None) -> dict[str, Any]:
    """The top-level settings, overlaid with those under `[dialects.NAME]`."""
    overlays = table.pop("dialects", {})
    if not (isinstance(overlays, dict) and all(isinstance(each, dict) for each in overlays.values())):
        raise UsageError("`dialects` must hold one table per dialect, such as [dialects.anthropic]")
    for name in overlays:
        dialect_named(name)
    for field in (field for each in (table, *overlays.values()) for field in each):
        if field not in _FIELDS:
            hint = (
                "Keys stay out of files: name a variable in `key_env`." if field in ("key", "api_key") else ""
            )
            raise UsageError(f"unknown field `{field}`. {hint or did_you_mean(field, _FIELDS)}")
    default = table.get("dialect", DEFAULT_DIALECT)
    if not isinstance(default, str):
        raise UsageError("`dialect` must be one dialect's name; add others as [dialects.NAME] tables")
    chosen = dialect or default
    if chosen != default and chosen not in overlays:
        offered = ", ".join(dict.fromkeys([default, *overlays]))
        raise UsageError(f"this provider has no {chosen} endpoint; it has {offered}")
    return {**table, **overlays.get(chosen, {}), "dialect": chosen}
