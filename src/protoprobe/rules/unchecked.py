"""The rules are silent on a schema that they cannot apply. Where it is strict, that silence is no pass."""

from protoprobe.core.jsontext import excerpt
from protoprobe.core.reading import Reading
from protoprobe.rules.calls import finished_calls
from protoprobe.rules.output import has_output_to_validate

_WHY = "cannot be applied: it is malformed, refers to another document or is too slow"


def unchecked_guarantee(seen: Reading) -> str:
    """Which strict schema the answer could not be held to, if any."""
    if not seen.answered:
        return ""
    for call in finished_calls(seen):
        tool = seen.request.tool(call.name)
        if tool and tool.strict and call.arguments is not None and seen.misfits(call) is None:
            return f"the strict schema of {excerpt(tool.name)} {_WHY}"
    if has_output_to_validate(seen, strict=True) and seen.output_misfits() is None:
        return f"the strict output schema {_WHY}"
    return ""
