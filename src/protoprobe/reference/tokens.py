"""The simulated tokenizer, and the token limit."""

import re
from dataclasses import replace

from protoprobe.core.jsontext import dumps
from protoprobe.core.reply import Finish, Reply, Usage
from protoprobe.core.request import Assistant, Call, Request, Result

_TOKEN = re.compile(r" ?[A-Za-z]{1,6}|\d{1,3}|\s{1,4}|.", re.DOTALL)


def tokenize(text: str) -> list[str]:
    return _TOKEN.findall(text)


def prompt_size(request: Request) -> int:
    parts = [dumps([tool.name, tool.description, tool.parameters]) for tool in request.tools]
    for message in request.messages:
        parts += ["<turn>", message.text or ""]
        if isinstance(message, Assistant):
            parts += [message.reasoning, *(f"{call.id} {call.name} {call.raw}" for call in message.calls)]
        elif isinstance(message, Result):
            parts.append(message.call_id or "")
    return len(tokenize(" ".join(filter(None, parts))))


def metered(request: Request, reply: Reply) -> Reply:
    """`reply` cut at the token limit, with its finish reason and usage."""
    used, was_cut = 0, False

    def spend(text: str) -> str:
        nonlocal used, was_cut
        tokens = tokenize(text)
        kept = tokens if request.max_tokens is None else tokens[: max(0, request.max_tokens - used)]
        used, was_cut = used + len(kept), was_cut or len(kept) < len(tokens)
        return "".join(kept)

    reasoning = spend(reply.reasoning)
    thought = used
    text = spend(reply.text)
    calls = [Call.from_text(c.id, c.name, spend(c.raw)) for c in reply.tool_calls if spend("call")]
    finish = Finish.LENGTH if was_cut else reply.finish or (Finish.CALLS if calls else Finish.STOP)
    size = prompt_size(request)
    usage = Usage(input=size, output=used, reasoning=thought, total=size + used)
    return replace(reply, reasoning=reasoning, text=text, tool_calls=calls, finish=finish, usage=usage)
