"""The special tokens and tags that model families put round calls and reasoning."""

import re

REASONING_MARKERS: tuple[tuple[str, str], ...] = (
    ("<think>", "</think>"),
    ("[THINK]", "[/THINK]"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|open|>think<|sep|>", "<|close|>think<|sep|>"),
    ("<|channel|>analysis<|message|>", "<|end|>"),
)
"""Opener and closer. The opener is often part of the prompt, so that a reply shows only the closer."""

# Prompts ask for these, so no server should be blamed for them; but a draft inside one is no answer either.
_PROMPTED_REASONING = tuple(
    (f"<{tag}>", f"</{tag}>") for tag in ("thinking", "thought", "reasoning", "scratchpad")
)
_CLOSER_OF = dict(REASONING_MARKERS + _PROMPTED_REASONING)

REASONING_OPENER = "|".join(map(re.escape, _CLOSER_OF))
# Harmony's <|end|> ends any message, so alone it says nothing; "assistantfinal" is its stripped remnant.
REASONING_CLOSER = "|".join(
    [re.escape(closer) for closer in _CLOSER_OF.values() if closer != "<|end|>"] + ["assistantfinal"]
)

# A draft may quote the closer inside a JSON string, so those are stepped over.
_CLOSER_OR_STRING = {
    opener: re.compile(rf'({re.escape(closer)})|[:,\[] ?"(?:[^"\\\n]|\\.)*+"(?=[,}}\]\n])')
    for opener, closer in _CLOSER_OF.items()
}

_CALL_MARKER = re.compile(
    r"</?(?:minimax:)?tool_call>|<\|tool_call>|<tool_call\|>|\[(?:TOOL_CALLS|ARGS|CALL_ID)\]"
    r"|<(?:function|parameter)=[\w.-]++>|</(?:function|parameter|invoke)>|</?arg_(?:key|value)>"
    r'|<(?:invoke|parameter) name="[\w.-]++">|<｜tool▁(?:calls?▁(?:begin|end)|sep)｜>'
    r"|<\|(?:python_(?:tag|start|end)|tool_calls_section_(?:begin|end)|tool_call_(?:argument_begin|begin|end)"
    r'|(?:START|END)_ACTION|call|constrain|")\|>|<\|channel\|>commentary|to=functions\.[\w.-]++'
    r"|</?[｜|]{1,2}DSML[｜|]{1,2} ?\w*+|<\|(?:open|close)\|>(?:tools|call|argument)\b"
)


def find_markers(text: str) -> list[str]:
    """The call-markup tokens in `text`, of any family, quoted or not: each once, in order of appearance."""
    if "<" not in text and "[" not in text and "to=" not in text:
        return []
    return list(dict.fromkeys(_CALL_MARKER.findall(text)))


def reasoning_end(text: str, opener: re.Match[str]) -> int | None:
    """Where the reasoning block that `opener` starts is over, or None if it never is."""
    for match in _CLOSER_OR_STRING[opener[0]].finditer(text, opener.end()):
        if match[1]:
            return match.end()
    return None
