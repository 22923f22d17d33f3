"""Every way in which the reference provider can be told to behave, one module per family."""

import pkgutil
from functools import cache
from importlib import import_module

from protoprobe.core.behaviour import BEHAVIOURS, Behaviour
from protoprobe.core.errors import UsageError
from protoprobe.core.suggest import did_you_mean
from protoprobe.dialects import import_wire_behaviours


@cache
def all_behaviours() -> list[Behaviour]:
    for module in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    import_wire_behaviours()
    return BEHAVIOURS


def behaviours_named(names: str, dialect: str | None = None) -> list[Behaviour]:
    """The behaviours in a comma-separated list. With a `dialect`, each must apply to it."""
    chosen = []
    for name in filter(None, names.split(",")):
        matching = [each for each in all_behaviours() if each.name == name.strip().replace("_", "-")]
        if not matching:
            known = {each.name for each in all_behaviours()}
            raise UsageError(
                f"unknown fault {name!r}. {did_you_mean(name, known)} See `protoprobe list faults`."
            )
        if dialect and not any(each.applies_to(dialect) for each in matching):
            dialects = " or ".join(d for each in matching for d in each.dialects or ())
            raise UsageError(f"the fault {name} does not apply to {dialect}; use --probe-dialect {dialects}")
        chosen += matching
    return chosen
