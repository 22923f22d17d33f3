"""`@tool`: a function that a model can call."""

import inspect
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Generic, ParamSpec, TypeVar, get_type_hints, overload

import msgspec

from protoprobe.agent.shapes import convert, object_schema
from protoprobe.core.errors import UsageError
from protoprobe.core.jsontext import JsonObject, dumps, loads
from protoprobe.core.request import Tool

P = ParamSpec("P")
R = TypeVar("R")

# What every dialect accepts.
PORTABLE_NAME = re.compile(r"[\w-]{1,64}", re.ASCII)


@dataclass(frozen=True, kw_only=True)
class FunctionTool(Tool, Generic[P, R]):
    """A Tool for any request, which can still be called as the function that it was."""

    function: Callable[P, R]
    types: Mapping[str, Any] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        # For help() and inspect.signature(). A frozen instance refuses functools.wraps.
        vars(self).update(__wrapped__=self.function, __doc__=self.function.__doc__, __name__=self.name)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.function(*args, **kwargs)

    def converted(self, arguments: JsonObject) -> dict[str, Any]:
        """Schema-valid arguments as the function's own types. Raises ValueError for one that has none."""
        converted = {}
        for name, value in arguments.items():
            try:
                converted[name] = convert(value, self.types.get(name, Any))
            except msgspec.ValidationError as error:
                raise ValueError(f"{name}: {error}") from None
        return converted


@overload
def tool(
    function: Callable[P, R], /, *, name: str | None = None, description: str | None = None
) -> FunctionTool[P, R]: ...
@overload
def tool(
    *, name: str | None = None, description: str | None = None
) -> Callable[[Callable[P, R]], FunctionTool[P, R]]: ...
def tool(
    function: Callable[P, R] | None = None, /, *, name: str | None = None, description: str | None = None
) -> FunctionTool[P, R] | Callable[[Callable[P, R]], FunctionTool[P, R]]:
    """Make a tool of a function: the schema from its signature, and the descriptions from its docstring."""

    def decorate(function: Callable[P, R]) -> FunctionTool[P, R]:
        title = name or getattr(function, "__name__", repr(function))
        try:
            return _build(function, title, description)
        except UsageError as error:
            raise UsageError(f"tool {title}: {error}") from None

    return decorate if function is None else decorate(function)


def _build(function: Callable[P, R], name: str, description: str | None) -> FunctionTool[P, R]:
    if not inspect.isroutine(function):
        raise UsageError("it must be a function or a bound method")
    if not PORTABLE_NAME.fullmatch(name):
        raise UsageError("a name is 1 to 64 ASCII letters, digits, `_` and `-`; pass `name=`")
    deferring = (inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction)
    if any(is_kind(function) for is_kind in deferring):
        raise UsageError("it must return its result, so it cannot be async or a generator")
    parameters = inspect.signature(function).parameters
    types = _types(function, parameters)
    import docstring_parser  # Slow to import, and the first request does not need it.

    schema, docs = object_schema(types), docstring_parser.parse(inspect.getdoc(function) or "")
    for documented in docs.params:
        for key in documented.arg_name.replace(",", " ").split():  # NumPy allows `x, y : int`.
            if key in types and documented.description:
                schema["properties"][key].setdefault("description", " ".join(documented.description.split()))
    for key, parameter in parameters.items():
        if parameter.default is not parameter.empty:
            schema["required"].remove(key)
            with suppress(TypeError, ValueError):  # A default with no JSON form still applies, unannounced.
                schema["properties"][key]["default"] = loads(dumps(msgspec.to_builtins(parameter.default)))
    description = description or (docs.description or "").strip() or None
    return FunctionTool(name, description, schema, function=function, types=types)


def _types(function: Callable[..., object], parameters: Mapping[str, inspect.Parameter]) -> dict[str, Any]:
    try:
        hints = get_type_hints(function, include_extras=True)
    except NameError as error:
        raise UsageError(f"an annotation cannot be resolved: {error}") from None
    for key, parameter in parameters.items():
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise UsageError(f"`{key}` is {parameter.kind.description}, but a model passes arguments by name")
        if key not in hints:
            hint = "; for a method, use tool(instance.method)" if key in ("self", "cls") else ""
            raise UsageError(f"`{key}` has no type annotation{hint}")
    return {key: hints[key] for key in parameters}
