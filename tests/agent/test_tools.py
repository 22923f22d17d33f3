import enum
import inspect
from dataclasses import dataclass, field
from datetime import date
from typing import Annotated, Literal

import pytest
from msgspec import Meta

from protoprobe import Tool, UsageError, tool
from protoprobe.core.schema import conforms


class Speed(enum.Enum):
    SLOW = "slow"
    FAST = "fast"


@dataclass
class Address:
    title: str
    floor: int = 0


@dataclass
class Part:
    name: str
    parts: list["Part"] = field(default_factory=list)


@tool
def ship(
    to: list[Address],
    on: date,
    size: Literal["big", "small"],
    count: Annotated[int, Meta(ge=1)] = 1,
    *,
    speed: Speed = Speed.SLOW,
    note: "str | None" = None,
) -> str:
    """Ship a parcel."""
    return f"{count} {size}"


def test_the_schema_follows_the_signature():
    address = {
        "type": "object",
        "properties": {"title": {"type": "string"}, "floor": {"type": "integer", "default": 0}},
        "required": ["title"],
        "additionalProperties": False,
    }
    assert ship.parameters == {
        "type": "object",
        "properties": {
            "to": {"type": "array", "items": address},
            "on": {"type": "string", "format": "date"},
            "size": {"type": "string", "enum": ["big", "small"]},
            "count": {"type": "integer", "minimum": 1, "default": 1},
            "speed": {"type": "string", "enum": ["fast", "slow"], "default": "slow"},
            "note": {"anyOf": [{"type": "string"}, {"type": "null"}], "default": None},
        },
        "required": ["to", "on", "size"],
        "additionalProperties": False,
    }


def test_it_is_a_tool_and_still_the_function():
    assert isinstance(ship, Tool)
    assert (ship.name, ship.description, ship.__doc__) == ("ship", "Ship a parcel.", "Ship a parcel.")
    assert ship([], date.min, "big", count=2) == "2 big"
    assert "speed" in inspect.signature(ship).parameters
    assert ship.strictly().strict
    assert ship.strictly()([], date.min, "small") == "1 small"


def test_arguments_become_the_declared_types():
    arguments = {"to": [{"title": "Dr"}], "on": "2027-03-01", "count": 2.0, "speed": "fast", "note": "null"}
    converted = ship.converted(arguments)
    assert converted == arguments | {"to": [Address("Dr")], "on": date(2027, 3, 1), "speed": Speed.FAST}
    assert type(converted["count"]) is int
    with pytest.raises(ValueError, match=r"^on: "):
        ship.converted({"on": "tomorrow"})


def test_a_recursive_type_is_checked_at_every_depth():
    @tool
    def build(part: Part): ...

    def nested(leaf):
        return {"part": {"name": "a", "parts": [{"name": "b", "parts": [leaf]}]}}

    assert conforms(nested({"name": "c"}), build.parameters)
    assert not conforms(nested({"name": 1}), build.parameters)


@pytest.mark.parametrize(
    "section",
    [
        "Args:\n    city (str): The city's\n        name.\n    gone: No more.\n\nReturns:\n    Degrees.",
        ":param city: The city's\n    name.\n:type city: str\n:returns: Degrees.",
        "Parameters\n----------\ncity : str\n    The city's\n    name.\n\nReturns\n-------\nint\n    Degrees.",
    ],
    ids=["google", "sphinx", "numpy"],
)
def test_descriptions_come_from_the_docstring(section):
    def weather(city: str): ...

    weather.__doc__ = f"Get the weather.\n\nIt is current.\n\n{section}"
    made = tool(weather)
    assert made.description == "Get the weather.\n\nIt is current."
    assert made.parameters["properties"] == {"city": {"type": "string", "description": "The city's name."}}


def test_a_bound_method_with_a_name_of_its_own():
    class Counter:
        def add(self, step: int = 1, until: float = float("inf")):
            return step

    made = tool(name="count-up", description="Count.")(Counter().add)
    assert (made.name, made.description, made(3)) == ("count-up", "Count.", 3)
    assert made.parameters["properties"] == {
        "step": {"type": "integer", "default": 1},
        "until": {"type": "number"},
    }


def untyped(city): ...
def variadic(*cities: str): ...
def positional(city: str, /): ...
def unresolved(city: "Town"): ...  # noqa: F821
def opaque(stream: inspect.Signature): ...
async def awaited(city: str): ...


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (untyped, "tool untyped: `city` has no type annotation"),
        (variadic, "tool variadic: `cities` is variadic"),
        (positional, "`city` is positional-only"),
        (unresolved, "'Town' is not defined"),
        (opaque, "tool opaque: a type has no JSON schema.*Signature"),
        (awaited, "cannot be async"),
        (lambda: 1, "pass `name=`"),
        ("weather", "must be a function"),
    ],
)
def test_what_cannot_be_a_tool_is_named(function, message):
    with pytest.raises(UsageError, match=message):
        tool(function)
