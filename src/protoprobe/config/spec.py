"""From a SPEC on the command line to a provider."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from msgspec.structs import asdict, replace

from protoprobe.config.files import build_provider, load_provider, provider_files
from protoprobe.config.provider import Provider
from protoprobe.core.errors import UsageError
from protoprobe.core.placeholders import masked_path
from protoprobe.core.suggest import did_you_mean
from protoprobe.dialects import DEFAULT_DIALECT, dialect_named

__tracebackhide__ = True  # pytest would print a SPEC, which may hold a key.

REFERENCE = "reference"
URL_KEY_VARIABLE = "PROTOPROBE_API_KEY"


@dataclass(frozen=True, kw_only=True)
class Overrides:
    """Settings from the command line, which win over a provider's file."""

    model: str | None = None
    dialect: str | None = None
    concurrency: int | None = None
    timeout: float | None = None


def resolve(spec: str, overrides: Overrides, folders: Sequence[Path] = (Path("providers"),)) -> Provider:
    """The provider for NAME, NAME:MODEL, a .toml path or a base URL."""
    spec = spec.strip()
    if overrides.dialect:
        dialect_named(overrides.dialect)
    model = ""
    if spec.lower().startswith(("http://", "https://")):
        provider = _from_url(spec, overrides.dialect)
    elif spec.lower().endswith(".toml"):
        provider = load_provider(Path(spec).expanduser(), overrides.dialect)
    else:
        name, _, model = spec.partition(":")
        provider = _from_name(name, model, overrides.dialect, folders)
    settings = {
        "model": None if provider.simulated else model or overrides.model,
        "concurrency": overrides.concurrency,
        "timeout": overrides.timeout,
    }
    return build_provider(asdict(provider) | {key: v for key, v in settings.items() if v is not None})


def resolve_all(specs: Sequence[str], overrides: Overrides, folders: Sequence[Path]) -> list[Provider]:
    """Each distinct provider once, under a name of its own."""
    distinct: list[Provider] = []
    for spec in specs:
        if (provider := resolve(spec, overrides, folders)) not in distinct:
            distinct.append(provider)
    uses: Counter[str] = Counter()
    for position, provider in enumerate(distinct):
        uses[provider.name] += 1
        if uses[provider.name] > 1:
            distinct[position] = replace(provider, name=f"{provider.name}~{uses[provider.name]}")
    return distinct


def _from_url(url: str, dialect: str | None) -> Provider:
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError:
        raise UsageError("--provider: the URL's host or port is malformed") from None
    return Provider(
        name=parts.netloc.rpartition("@")[2] + masked_path(parts.path.rstrip("/")),
        url=parts.geturl(),
        dialect=dialect or DEFAULT_DIALECT,
        key_env=URL_KEY_VARIABLE,
        key_optional=True,
    )


def _from_name(name: str, model: str, dialect: str | None, folders: Sequence[Path]) -> Provider:
    known = provider_files(*folders)
    if name in known:
        provider = load_provider(known[name], dialect)
    elif name == REFERENCE:
        # The address is filled in when the server starts.
        url, dialect = "http://127.0.0.1", dialect or DEFAULT_DIALECT
        provider = Provider(name=name, url=url, dialect=dialect, model="simulated", simulated=True, backoff=0)
        provider = replace(provider, behaviours=model)
    elif model[:1].isdigit() and (name == "localhost" or "." in name):
        raise UsageError(
            f"--provider: a base URL starts with http:// or https://, as in http://{name}:PORT/v1"
        )
    else:
        problem = f"unknown provider {name!r}" if name else "--provider is empty"
        raise UsageError(f"{problem}. {did_you_mean(name, [*known, REFERENCE])}")
    return replace(provider, name=f"{provider.name}:{model}") if model else provider
