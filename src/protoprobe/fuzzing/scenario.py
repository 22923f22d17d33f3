"""A request in the form of a scenario file's entry."""

from protoprobe.core.jsontext import Json, JsonObject
from protoprobe.core.request import Assistant, Message, Request, Result, System, Tool
from protoprobe.dialects.writing import present


def scenario_of(request: Request) -> JsonObject:
    choice, output = request.tool_choice, request.output
    return present(
        history=[_entry(message) for message in request.messages],
        tools=[_tool(tool) for tool in request.tools] or None,
        tool_choice={"name": choice.name} if isinstance(choice, Tool) else choice,
        parallel=request.parallel,
        output=output and {"name": output.name, "schema": output.schema, "strict": output.strict},
        max_tokens=request.max_tokens,
        thinking=request.thinking,
        stream=request.stream,
    )


def _tool(tool: Tool) -> JsonObject:
    return present(
        name=tool.name, description=tool.description, parameters=tool.parameters, strict=tool.strict or None
    )


def _entry(message: Message) -> Json:
    match message:
        case Assistant(text, calls):
            written = [{"name": call.name, "arguments": call.arguments, "id": call.id} for call in calls]
            return present(assistant=text, calls=written or None)
        case Result(call_id, _, text, is_error, as_parts):
            return present(result=text, call_id=call_id, is_error=is_error or None, as_parts=as_parts or None)
        case System(text, developer):
            return {"developer" if developer else "system": text}
    return {"user": message.text}
