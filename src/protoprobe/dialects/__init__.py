"""The wire protocols, one package each. No other package knows a wire field."""

import pkgutil
from importlib import import_module
from urllib.parse import urlsplit

from protoprobe.core.errors import UsageError
from protoprobe.core.suggest import did_you_mean
from protoprobe.dialects.base import Dialect

DEFAULT_DIALECT = "openai-chat"

_PACKAGES = [import_module(f"{__name__}.{m.name}") for m in pkgutil.iter_modules(__path__) if m.ispkg]
DIALECTS: dict[str, Dialect] = {package.DIALECT.name: package.DIALECT for package in _PACKAGES}


def dialect_named(name: str) -> Dialect:
    if name not in DIALECTS:
        raise UsageError(f"unknown dialect {name!r}. {did_you_mean(name, DIALECTS)}")
    return DIALECTS[name]


def dialect_of(url: str) -> Dialect | None:
    path = urlsplit(url).path.rstrip("/")
    return next((dialect for dialect in DIALECTS.values() if dialect.recognises(path)), None)


def import_wire_behaviours() -> None:
    """Register the `*faults` and `styles` modules of each dialect, which only the reference provider needs."""
    for package in _PACKAGES:
        for module in pkgutil.iter_modules(package.__path__):
            if module.name.endswith(("faults", "styles")):
                import_module(f"{package.__name__}.{module.name}")
