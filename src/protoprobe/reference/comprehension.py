"""What the simulated model understands of a prompt.

It knows a few habits of speech: a tool is wanted when its name, or a word of it, is mentioned; capitalised
words and quoted phrases are the subjects; and `key = <JSON>` dictates a value.
"""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from protoprobe.core.jsontext import JsonObject
from protoprobe.core.request import Tool

_DICTATION = re.compile(r'([\w$-]+|"(?:[^"\\]|\\.)*") = ', re.ASCII)
_SUBJECT = re.compile(r'"([^"]+)"|“([^”]+)”|(?<=[a-z,] )([A-Z][a-z]+)\b')
_NO_TOOLS = re.compile(
    r"\b(?:do not|don't|never) (?:call|use) (?:a|any|the) (?:tool|function)", re.IGNORECASE
)
_HAN_PAIR = re.compile(r"(?=([\u4e00-\u9fff]{2}))")
_COMMON_VERBS = {"get", "set", "check", "save", "list", "find", "look", "the", "for"}


@dataclass(frozen=True)
class Wish:
    """One call that the prompt asks for."""

    tool: Tool
    subject: str | None = None


def dictated(prompt: str) -> JsonObject:
    values = {}
    for match in _DICTATION.finditer(prompt):
        with suppress(ValueError):
            key = json.loads(match[1]) if match[1].startswith('"') else match[1]
            values[key] = json.JSONDecoder().raw_decode(prompt, match.end())[0]
    return values


def subjects(text: str) -> list[str]:
    return list(dict.fromkeys("".join(groups) for groups in _SUBJECT.findall(text)))


def wishes(prompt: str, tools: Sequence[Tool]) -> list[Wish]:
    """The calls that `prompt` asks for, in its order. A tool takes the subjects that follow its mention."""
    if _NO_TOOLS.search(prompt):
        return []
    mentions = _mentions(prompt, tools)
    if len(mentions) > 1 or dictated(prompt):
        ends = [position for position, _ in mentions[1:]] + [len(prompt)]
        passages = [prompt[start:end] for (start, _), end in zip(mentions, ends, strict=False)]
    else:
        passages = [prompt]
    wanted = []
    for (_, tool), passage in zip(mentions, passages, strict=False):
        takes_subjects = (tool.parameters or {}).get("properties") and not dictated(passage)
        named = subjects(passage) if takes_subjects else []
        wanted += [Wish(tool, subject) for subject in named] or [Wish(tool)]
    return wanted


def _mentions(prompt: str, tools: Sequence[Tool]) -> list[tuple[int, Tool]]:
    """Where each wanted tool comes up. Full names outrank words of a name."""
    for cues in (_name, _name_words, _chinese_words):
        found = []
        for tool in tools:
            patterns = (rf"(?<![\w-]){re.escape(cue)}(?![\w-])" for cue in cues(tool))
            if matches := [m for p in patterns if (m := re.search(p, prompt, re.ASCII | re.IGNORECASE))]:
                found.append((min(match.start() for match in matches), tool))
        if found:
            return sorted(found, key=lambda mention: mention[0])
    return []


def _name(tool: Tool) -> list[str]:
    return [tool.name]


def _name_words(tool: Tool) -> list[str]:
    return [word for word in re.findall("[a-z]{3,}", tool.name.lower()) if word not in _COMMON_VERBS]


def _chinese_words(tool: Tool) -> list[str]:
    return _HAN_PAIR.findall(tool.description or "")
