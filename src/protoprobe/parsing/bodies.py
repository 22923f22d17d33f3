"""What stands between a call's markers: JSON, Python or tagged parameters."""

import re
from dataclasses import dataclass, field

from protoprobe.core.jsontext import Json, JsonObject
from protoprobe.parsing.families import Family, Parameters, match
from protoprobe.parsing.fitting import declared_key, declared_properties, is_full
from protoprobe.parsing.reader import Reader, read_whole
from protoprobe.parsing.results import ParseError, Unreadable, same, unreadable
from protoprobe.parsing.validation import TYPE_NAMES, allowed_types

_NAME_KEYS = ("name", "tool_name", "tool", "function")
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "input")
_NATIVE_TO_PYTHON = {"single-quotes", "triple-quotes", "python-literals", "trailing-comma", "tuple"}
_NATIVE_TO_KEYWORDS = {"unquoted-keys", "equals-sign", "number-format", "control-characters"}


@dataclass(slots=True)
class Draft:
    """A call as written, not yet checked against its tool."""

    name: str
    arguments: Json
    repairs: set[str] = field(default_factory=set)


def read_body(family: Family, name: str, schema: JsonObject, text: str, at: int) -> tuple[list[Draft], int]:
    if family.body == "envelopes":
        return _envelopes(family, text, at)
    if family.body == "python":
        return _python_calls(text, at)
    draft = Draft(name, {})
    if isinstance(family.body, Parameters) and not match(r"\{", text, at):
        return [draft], _parameters(family, family.body, draft, schema, text, at)
    draft.arguments, end, unclosed = _json(text, at, draft.repairs)
    if unclosed and not is_full(draft.arguments, schema):
        raise unreadable("truncated", "the arguments are not closed", text, end)
    if family.body == "gemma":
        draft.repairs -= {"unquoted-keys", "token-quotes"}
    elif isinstance(family.body, Parameters) and family.name != "dsml":
        draft.repairs.add("json-body")
    return [draft], end


def _json(text: str, at: int, repairs: set[str]) -> tuple[Json, int, bool]:
    """The end is found by parsing, since a string may hold the closing marker."""
    reader = Reader(text)
    fence = match(r"```\w*+", text, at)
    value, end = reader.value(fence.end() if fence else at)
    repairs |= reader.repairs
    if reader.unclosed:
        repairs.add("missing-closing-brace")
    if extra := match(r"\}++", text, end):
        repairs.add("extra-closing-bracket")
        end = extra.end()
    if match(r""",\s*+["']|["']""", text, end):
        raise unreadable("ambiguous", "the arguments go on after their closing brace", text, end)
    if fence:
        repairs.add("fenced")
        end = closing.end() if (closing := match("```", text, end)) else end
    return value, end, reader.unclosed


def _envelopes(family: Family, text: str, at: int) -> tuple[list[Draft], int]:
    """Objects that hold a name and arguments: one, a list, or several in a row."""
    drafts = []
    while True:
        repairs: set[str] = set()
        value, at, unclosed = _json(text, at, repairs)
        if unclosed and not (_first(value, _NAME_KEYS) and _first(value, _ARGUMENT_KEYS)):
            raise unreadable("truncated", "the call is not closed", text, at)
        for item in value if isinstance(value, list) else [value]:
            drafts.append(_open_envelope(item, set(repairs), family.marked))
        separator = match(r"[;,]?\s*+(?=\{)", text, at)
        if not separator:
            return drafts, at
        at = separator.end()


def _open_envelope(envelope: Json, repairs: set[str], marked: bool) -> Draft:
    """A draft with no name stands for JSON that is not a call."""
    if isinstance(envelope, dict) and isinstance(envelope.get("function"), dict):
        envelope = envelope["function"]
        repairs.add("nested-envelope")
    if not isinstance(envelope, dict):
        return Draft("", {})
    names, arguments = _first(envelope, _NAME_KEYS), _first(envelope, _ARGUMENT_KEYS)
    # With a description it is the tool's definition, echoed.
    if not names or not isinstance(envelope[names], str) or "description" in envelope:
        return Draft("", {})
    beside = envelope.keys() - {names, arguments, "id", "tool_call_id", "type", "index"}
    if not marked and (beside or not arguments):
        return Draft("", {})
    if beside:
        raise ParseError("ambiguous", f"{min(beside)[:40]!r} stands beside the arguments of a call")
    if not arguments:
        return Draft(envelope[names], {}, repairs | {"missing-arguments"})
    if names not in _NAME_KEYS[:2] or arguments not in _ARGUMENT_KEYS[:2]:
        repairs.add("envelope-keys")
    return Draft(envelope[names], envelope[arguments], repairs)


def _first(envelope: JsonObject, keys: tuple[str, ...]) -> str | None:
    return next((key for key in keys if key in envelope), None)


def _python_calls(text: str, at: int) -> tuple[list[Draft], int]:
    bracket = match(r"\[", text, at)
    at = bracket.end() if bracket else at
    drafts: list[Draft] = []
    while head := match(r",?\s*+([\w.-]++)\(", text, at):
        reader = Reader(text, python=True)
        arguments, at = reader.members(head.end(), ")")
        if reader.unclosed:
            raise unreadable("truncated", "the call is not closed", text, at)
        repairs = reader.repairs - _NATIVE_TO_PYTHON - _NATIVE_TO_KEYWORDS
        drafts.append(Draft(head[1], arguments, repairs if bracket else repairs | {"missing-list-brackets"}))
    if not bracket:
        return drafts, at
    if closer := match(r",?\s*+\]", text, at):
        return drafts, closer.end()
    if match(r",?\s*+[\w.-]*+\Z", text, at):
        raise unreadable("truncated", "the list of calls is not closed", text, len(text))
    raise unreadable("ambiguous", "expected another call or ']'", text, at)


def _parameters(
    family: Family, tags: Parameters, draft: Draft, schema: JsonObject, text: str, at: int
) -> int:
    while opener := match(tags.opener, text, at):
        raw, at = _raw_value(family, tags, opener, schema, draft.repairs)
        key = opener["key"].strip()
        if family.name == "kimi-k3":
            key = key.replace("&quot;", '"').replace("&amp;", "&")
        stated_type = opener.groupdict().get("type")
        if stated_type is None:
            value = _typed_by_schema(key, raw, schema, draft.repairs)
        else:
            value = raw if stated_type == tags.string_type else _decoded(key, raw, draft.repairs)
        if key in draft.arguments:
            if not same(draft.arguments[key], value):
                raise unreadable("ambiguous", f"the argument {key[:40]!r} has two values", text, at)
            draft.repairs.add("repeated-key")
        draft.arguments[key] = value
    call_closer = "|".join(filter(None, (family.closer, family.section_closer)))
    if not match(call_closer, text, at):
        if closer := re.compile(call_closer).search(text, at):
            raise unreadable("ambiguous", "the call holds more than its arguments", text, closer.start())
        raise unreadable("truncated", "the call is not closed", text, len(text))
    return at


def _raw_value(
    family: Family, tags: Parameters, opener: re.Match[str], schema: JsonObject, repairs: set[str]
) -> tuple[str, int]:
    """Nothing is escaped, so a value that holds the family's own tags cannot be told from damaged markup."""
    text = opener.string
    call_ends = rf"(?:{family.closer})(?=\s*+(?:{family.section_closer or family.closer}|\Z))"
    end = re.compile(f"(?P<closer>{tags.closer})|{tags.opener}|{call_ends}").search(text, opener.end())
    if not end:
        raise unreadable("truncated", "the text ends inside an argument", text, len(text))
    raw = text[opener.end() : end.start()]
    if tags.reserved and re.search(tags.reserved, raw):
        raise unreadable("ambiguous", "an argument holds markup", text, end.start())
    if not end["closer"]:
        next_is_declared = end["key"] is None or end["key"] in declared_properties(schema)
        if not (tags.padded and raw.endswith("\n") and next_is_declared):
            raise unreadable("ambiguous", "an argument is not closed, or holds markup", text, end.start())
        repairs.add("missing-closing-marker")
    if family.bent and re.search(family.bent, opener[0] + (end["closer"] or "")):
        repairs.add("bent-marker")
    if tags.padded:
        newline = "\r\n" if raw.startswith("\r\n") else "\n"
        raw = raw.removeprefix(newline).removesuffix(newline)
    return raw, end.end() if end["closer"] else end.start()


def _decoded(key: str, raw: str, repairs: set[str]) -> Json:
    try:
        return read_whole(raw, repairs)
    except Unreadable as error:
        raise ParseError("ambiguous", f"the argument {key[:40]!r} is not JSON: {error.message}") from None


def _typed_by_schema(key: str, raw: str, schema: JsonObject, repairs: set[str]) -> Json:
    properties = declared_properties(schema)
    described = properties.get(declared_key(key, properties), schema.get("additionalProperties", True))
    types = allowed_types(described, schema)
    if types == {"string"}:
        return raw
    needed: set[str] = set()
    try:
        value = read_whole(raw, needed)
    except Unreadable:
        return raw
    if "string" not in types:
        repairs |= needed - _NATIVE_TO_PYTHON  # Chat templates write these values with Python's str().
        return value
    if isinstance(value, str) or TYPE_NAMES[type(value)] not in types:
        return raw
    if value is None:  # These families have no other way to write null.
        return None
    raise ParseError("ambiguous", f"the schema does not say whether {key[:40]!r} is the string {raw[:40]!r}")
