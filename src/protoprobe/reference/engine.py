"""A correct server around the simulated model: it checks the request and keeps its guarantees."""

from dataclasses import replace

from protoprobe.core.behaviour import Refusal
from protoprobe.core.jsontext import dumps
from protoprobe.core.reply import Reply
from protoprobe.core.request import Assistant, Call, Request, Result, Stray, Tool
from protoprobe.core.schema import conforms
from protoprobe.reference import model
from protoprobe.reference.comprehension import Wish, wishes
from protoprobe.reference.instances import require_usable
from protoprobe.reference.tokens import prompt_size

CONTEXT_TOKENS = 32_000


def validate(request: Request) -> None:
    if not request.messages:
        raise Refusal("the request has no messages")
    if request.forces_call and not (request.tools or request.other_tools):
        raise Refusal("a call is forced, but no tool is declared")
    if isinstance(request.tool_choice, Tool) and not request.tool(request.tool_choice.name):
        raise Refusal(f"the chosen tool {request.tool_choice.name!r} is not declared")
    if prompt_size(request) > CONTEXT_TOKENS:
        raise Refusal(f"the prompt is longer than the context of {CONTEXT_TOKENS} tokens")
    for tool in request.tools:
        require_usable(tool.parameters, f"the schema of {tool.name!r}")
    require_usable(request.output.schema if request.output else None, "the output schema")
    unanswered: list[str | None] = []
    for message in request.messages:
        if isinstance(message, Stray):
            raise Refusal(f"unknown role {message.role!r}")
        if isinstance(message, Result):
            if message.call_id not in unanswered:
                raise Refusal(f"the result for {message.call_id!r} answers no call")
            unanswered.remove(message.call_id)
        elif unanswered:
            break
        elif isinstance(message, Assistant):
            unanswered = [call.id for call in message.calls]
    if unanswered:
        raise Refusal(f"the call {unanswered[0]!r} has no result")


def constrain(request: Request, reply: Reply) -> Reply:
    """Hold the model's draft to the tool choice, the parallel switch and the output format."""
    choice, calls, prompt = request.tool_choice, reply.tool_calls, model.prompt_of(request)
    calls = [_held_to_its_schema(request, call) for call in calls]
    if isinstance(choice, Tool):
        calls = [call for call in calls if call.name == choice.name][:1]
    elif choice == "none":
        calls = []
    if request.forces_call and request.tools and not calls:
        tool = (isinstance(choice, Tool) and request.tool(choice.name)) or request.tools[0]
        subject = next((wish.subject for wish in wishes(prompt, request.tools)), None)
        calls = [model.make_call(request, Wish(tool, subject))]
    if calls:
        text = "" if request.forces_call or request.output else reply.text
        return replace(reply, text=text, tool_calls=calls[:1] if request.parallel is False else calls)
    text = model.words(request) if reply.tool_calls else reply.text
    if output := request.output:
        text = dumps(model.fill(output.schema, prompt, strict=True) if output.schema else {"answer": text})
    return replace(reply, text=text, tool_calls=[])


def _held_to_its_schema(request: Request, call: Call) -> Call:
    tool = request.tool(call.name)
    if tool and tool.strict and not conforms(call.arguments, tool.parameters or {"type": "object"}):
        return model.make_call(request, Wish(tool))
    return call
