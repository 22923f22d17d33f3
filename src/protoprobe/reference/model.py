"""The simulated model: what it would like to say, before the server holds it to the request."""

import re
import secrets
from dataclasses import replace
from itertools import takewhile

from protoprobe.core.jsontext import Json, JsonObject, dumps
from protoprobe.core.reply import Reply
from protoprobe.core.request import Assistant, Call, Request, Result, System, Tool, User
from protoprobe.reference.calendar import appointments
from protoprobe.reference.comprehension import Wish, dictated, subjects, wishes
from protoprobe.reference.instances import fits, instance, resolved
from protoprobe.reference.prompted_json import numbers, shown_schema

THOUGHT = "The request is clear, so I will do just what it says."
SIGNATURE = "c2ltdWxhdGVkLXNpZ25hdHVyZQ=="

_SPEAK_FIRST = re.compile(r"\bthen call\b", re.IGNORECASE)
_COUNT = re.compile(r"count from (\d{1,4}) to (\d{1,4})", re.IGNORECASE)
_RECITE = re.compile(r"(?:repeat|重复)[^:：]*[:：]\s*(.+)", re.IGNORECASE | re.DOTALL)


def prompt_of(request: Request) -> str:
    """The user's last message, with any day and time in it worked out."""
    prompt = next((m.text for m in reversed(request.messages) if isinstance(m, User)), "")
    system = " ".join(m.text for m in request.messages if isinstance(m, System))
    if when := appointments(f"{system} {prompt}"):
        return f'{prompt} date = "{when[0]}", start = "{when[1]}"'
    return prompt


def draft(request: Request) -> Reply:
    """Do as the prompt says: call what has not been called yet, or else answer in words."""
    turn = list(takewhile(lambda message: not isinstance(message, User), reversed(request.messages)))
    called = {call.name for message in turn if isinstance(message, Assistant) for call in message.calls}
    wanted = [wish for wish in wishes(prompt_of(request), request.tools) if wish.tool.name not in called]
    if wanted:
        preamble = "I will look that up." if _SPEAK_FIRST.search(prompt_of(request)) else ""
        reply = Reply(preamble, [make_call(request, wish) for wish in wanted])
    else:
        reply = Reply(words(request))
    return thoughtful(reply) if request.thinking else reply


def thoughtful(reply: Reply) -> Reply:
    return replace(reply, reasoning=THOUGHT, signature=SIGNATURE)


def words(request: Request) -> str:
    if shown := shown_schema(request):
        return dumps(fill(*shown, strict=True))
    prompt = prompt_of(request)
    if match := _RECITE.search(prompt):
        return match[1]
    if match := _COUNT.search(prompt):
        return ", ".join(map(str, range(int(match[1]), int(match[2]) + 1)))
    if "code fence" in prompt:
        return '```json\n{"greeting": "Hello"}\n```'
    return _report_results(request) or "Hello. I am a simulated model."


def make_call(request: Request, wish: Wish) -> Call:
    tool: Tool = wish.tool
    arguments = fill(
        tool.parameters or {"type": "object"}, prompt_of(request), wish.subject, strict=tool.strict
    )
    return Call.from_value(f"call_{secrets.token_hex(12)}", tool.name, arguments)


def fill(root: JsonObject, prompt: str, subject: str | None = None, *, strict: bool) -> Json:
    """A value for the schema, taken from the prompt where possible. Unless `strict`, dictation outranks it."""
    value, schema = instance(root, root), resolved(root, root)
    if not isinstance(value, dict):
        return value
    said, properties = dictated(prompt), schema.get("properties", {})
    spare = [subject] if subject else [] if said else subjects(prompt)
    figures = [] if said else numbers(prompt)
    for name, part in properties.items():
        part = resolved(part, root)
        mentioned = [
            member for member in part.get("enum", []) if isinstance(member, str) and member in prompt
        ]
        if name in said:
            if not strict or fits(said[name], part, root):
                value[name] = said[name]
        elif name in value and spare and fits(spare[0], part, root):
            value[name] = spare.pop(0)
        elif name in value and mentioned:
            value[name] = mentioned[0]
        elif name in value and figures and fits(figures[0], part, root):
            value[name] = figures.pop(0)
    ordered = {name: value[name] for name in properties if name in value} | value
    is_open = not strict or schema.get("additionalProperties") is True
    return ordered | {name: said[name] for name in said if is_open and name not in properties}


def _report_results(request: Request) -> str:
    """Each result beside the arguments of the call that it answers."""
    results = {message.call_id: message for message in request.messages if isinstance(message, Result)}
    calls = (call for message in request.messages if isinstance(message, Assistant) for call in message.calls)
    return "\n".join(
        f"{' '.join(v if isinstance(v, str) else dumps(v) for v in (call.arguments or {}).values())}: "
        f"{results[call.id].text[:500]}"
        for call in calls
        if call.id in results
    )
