"""Writing a Gemini request."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from itertools import groupby
from urllib.parse import quote

from protoprobe.core.errors import Inexpressible
from protoprobe.core.jsontext import Json, JsonObject
from protoprobe.core.request import Assistant, Call, Echo, Message, Request, Result, Stray, System, Tool, User
from protoprobe.dialects.gemini.reply import NAME
from protoprobe.dialects.object_calls import sent_arguments
from protoprobe.dialects.pairing import wire_id
from protoprobe.dialects.writing import present, split_system

# Gemini 3 refuses a call that has no signature. This is the one that Google offers for calls it did not make.
PLACEHOLDER_SIGNATURE = b64encode(b"skip_thought_signature_validator").decode()

_THINKING = {True: {"includeThoughts": True, "thinkingBudget": -1}, False: {"thinkingBudget": 0}, None: None}


def write(request: Request, token_limit_field: str) -> tuple[str, JsonObject]:
    if request.parallel is False:
        raise Inexpressible("turning parallel calls off")
    system, conversation = split_system(request.messages)
    declarations = [
        # Unlike `parameters`, this field takes JSON Schema, so nothing has to be left out.
        present(name=tool.name, description=tool.description, parametersJsonSchema=tool.parameters)
        for tool in request.tools
    ]
    calling = _write_calling(request)
    generation = present(
        **{token_limit_field: request.max_tokens},
        temperature=request.temperature,
        responseMimeType=request.output and "application/json",
        responseJsonSchema=request.output and request.output.schema,
        thinkingConfig=_THINKING[request.thinking],
    )
    model = quote(request.model.removeprefix("models/"), safe="/:@")
    method = "streamGenerateContent?alt=sse" if request.stream else "generateContent"
    return f"/models/{model}:{method}", present(
        systemInstruction={"parts": [{"text": text} for text in system]} if system else None,
        contents=list(_write_contents(conversation)),
        tools=[{"functionDeclarations": declarations}] if declarations else None,
        toolConfig=calling and {"functionCallingConfig": calling},
        generationConfig=generation or None,
    )


def write_call(call: Call, arguments: Json) -> JsonObject:
    return {"functionCall": present(id=wire_id(call.id), name=call.name) | {"args": arguments}}


def sign(parts: list[JsonObject], signature: str) -> None:
    """The signature goes on the first call, or else on the last part."""
    if signature and parts:
        next((part for part in parts if "functionCall" in part), parts[-1])["thoughtSignature"] = signature


def _write_calling(request: Request) -> JsonObject | None:
    choice, is_strict = request.tool_choice, any(tool.strict for tool in request.tools)
    if choice == "none":
        return {"mode": "NONE"}
    if not request.forces_call:
        return {"mode": "VALIDATED"} if is_strict else None
    if (
        is_strict
    ):  # The API reference promises validated arguments for VALIDATED alone, and there is one mode.
        raise Inexpressible("a strict tool together with a forced call")
    return present(mode="ANY", allowedFunctionNames=[choice.name] if isinstance(choice, Tool) else None)


def _write_contents(messages: Sequence[Message]) -> Iterator[Json]:
    for are_results, run in groupby(messages, lambda message: isinstance(message, Result)):
        contents = [_write_content(message) for message in run]
        if are_results:  # The results of one turn must share a content.
            contents = [{"role": "user", "parts": [content["parts"][0] for content in contents]}]
        yield from contents


def _write_content(message: Message) -> Json:
    match message:
        case Assistant(echo=Echo(dialect, wire)) if dialect == NAME:
            return wire
        case Assistant():
            return {"role": "model", "parts": _write_turn(message)}
        case Result(as_parts=True):
            raise Inexpressible("a result as a list of text parts")
        case Result(call_id, name, text, is_error):
            result = present(
                id=wire_id(call_id), name=name, response={"error" if is_error else "output": text}
            )
            return {"role": "user", "parts": [{"functionResponse": result}]}
        case Stray(role, text):
            return {"role": role, "parts": [{"text": text}]}
        case User(text) | System(text):
            return {"role": "user", "parts": [{"text": text}]}


def _write_turn(turn: Assistant) -> list[JsonObject]:
    parts: list[JsonObject] = [{"text": turn.reasoning, "thought": True}] if turn.reasoning else []
    if turn.text or not turn.calls:
        parts.append({"text": turn.text or ""})
    parts += [write_call(call, sent_arguments(call)) for call in turn.calls]
    own_signature = "" if turn.echo else turn.signature  # Another dialect's would be refused.
    sign(parts, own_signature or (PLACEHOLDER_SIGNATURE if turn.calls else ""))
    return parts
