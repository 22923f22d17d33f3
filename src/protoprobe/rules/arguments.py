"""The arguments of tool calls."""

from protoprobe.core.jsontext import excerpt, is_json, loads
from protoprobe.core.reading import Reading
from protoprobe.core.rule import Evidence, rule
from protoprobe.core.schema import conforms
from protoprobe.rules.calls import finished_calls
from protoprobe.rules.defects import describe_damage


@rule("error", breaks="Parsing the arguments raises, and the tool never runs.")
def arguments_are_json(seen: Reading) -> Evidence | None:
    """The arguments of a finished call are valid JSON."""
    for call in finished_calls(seen):
        tool = seen.request.tool(call.name)
        is_unchecked_by_request = seen.request.stream and tool and tool.eager
        if call.arguments is None and not is_json(call.raw) and not is_unchecked_by_request:
            return Evidence(describe_damage(call.raw), "valid JSON")
    return None


@rule("error", breaks="`tool(**arguments)` raises TypeError.")
def arguments_are_an_object(seen: Reading) -> Evidence | None:
    """The arguments decode, in one step, to an object."""
    for call in finished_calls(seen):
        if call.arguments is None and is_json(call.raw):
            return Evidence(describe_damage(call.raw), "a JSON object")
    return None


@rule("error", breaks="Code that trusts strict mode runs the tool on invalid arguments.")
def strict_arguments_fit_the_schema(seen: Reading) -> Evidence | None:
    """The arguments of a strict tool are valid against its schema."""
    return _misfit(seen, strict=True)


@rule("note", breaks="The tool gets invalid arguments unless the agent validates them.")
def arguments_fit_the_schema(seen: Reading) -> Evidence | None:
    """The arguments of a tool that is not strict should still be valid against its schema."""
    return _misfit(seen, strict=False)


@rule(
    "warning",
    breaks="Validation fails, or the tool gets text where it expects a number, a list or an object.",
)
def arguments_are_not_stringified(seen: Reading) -> Evidence | None:
    """A value whose schema is not a string is not sent as a string that holds it.

    Servers do this when a model's call markup has no types. A model can too, so it is only a warning.
    """
    for call in finished_calls(seen):
        tool = seen.request.tool(call.name)
        if not (call.arguments and tool and tool.parameters) or tool.strict:
            continue
        if not seen.misfits(call):
            continue
        quoted = {key: loads(v) for key, v in call.arguments.items() if isinstance(v, str) and is_json(v)}
        if quoted and conforms(call.arguments | quoted, tool.parameters):
            return Evidence(excerpt(call.arguments), excerpt(call.arguments | quoted))
    return None


def _misfit(seen: Reading, *, strict: bool) -> Evidence | None:
    for call in finished_calls(seen):
        tool = seen.request.tool(call.name)
        if call.arguments is None or not tool or not tool.parameters or tool.strict != strict:
            continue
        if broken := seen.misfits(call):
            return Evidence(
                f"{excerpt(call.arguments)}, where {broken[0]}", f"arguments valid for {tool.name}"
            )
    return None


_VALIDITY = (
    arguments_are_json,
    arguments_are_an_object,
    strict_arguments_fit_the_schema,
    arguments_fit_the_schema,
)
INVALID_ARGUMENTS = {check.__name__ for check in _VALIDITY}
