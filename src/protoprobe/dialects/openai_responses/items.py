"""Reading output items, which a response holds and a request sends back."""

from protoprobe.core.jsontext import JsonObject
from protoprobe.core.request import Call
from protoprobe.dialects.loose import as_objects, as_text
from protoprobe.dialects.openai_chat.reply import read_call, text_of
from protoprobe.dialects.typed_events import type_of


def of_type(items: list[JsonObject], kind: str) -> list[JsonObject]:
    return [item for item in items if type_of(item) == kind]


def calls_in(items: list[JsonObject]) -> list[Call]:
    return [
        read_call({"id": item.get("call_id"), "function": item}) for item in of_type(items, "function_call")
    ]


def text_in(items: list[JsonObject]) -> str:
    return "".join(as_text(part.get("text")) for part in of_type(_parts_in(items), "output_text"))


def refusal_in(items: list[JsonObject]) -> str:
    return "".join(as_text(part.get("refusal")) for part in of_type(_parts_in(items), "refusal"))


def reasoning_in(items: list[JsonObject]) -> str:
    thoughts = of_type(items, "reasoning")
    return "".join(text_of(item.get("content")) or text_of(item.get("summary")) for item in thoughts)


def signature_in(items: list[JsonObject]) -> str:
    signatures = (as_text(item.get("encrypted_content")) for item in of_type(items, "reasoning"))
    return next(filter(None, signatures), "")


def final_answers(items: list[JsonObject]) -> list[str]:
    """The text of each message that is not mere commentary."""
    texts = (text_in([item]) for item in items if item.get("phase") in (None, "final_answer"))
    return list(filter(None, texts))


def is_malformed_part(part: JsonObject) -> bool:
    """Whether a message's part has lost its text, or holds it under a type that clients pass over."""
    if type_of(part) == "output_text":
        return type(part.get("text")) is not str
    return type_of(part) in ("", "text", "input_text")


def _parts_in(items: list[JsonObject]) -> list[JsonObject]:
    return [part for item in of_type(items, "message") for part in as_objects(item.get("content"))]
