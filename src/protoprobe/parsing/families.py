"""How each model family writes a call, as data."""

import re
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Parameters:
    """Arguments as one pair of tags each. `opener` has the group `key`, and `type` if the tag gives one."""

    opener: str
    closer: str
    string_type: str | None = None
    """The `type` that means raw text; any other means JSON."""
    padded: bool = False
    """One newline at each end of a value belongs to the markup."""
    reserved: str = ""
    """Pieces of markup that no value holds."""


@dataclass(frozen=True)
class Family:
    """Patterns for `section_opener (head body closer)+ section_closer`, with white space between the parts.

    `head` has the group `name`, unless the body names the tool.
    """

    name: str
    head: str
    body: Literal["envelopes", "object", "gemma", "python"] | Parameters
    closer: str = ""
    section_opener: str = ""
    section_closer: str = ""
    bent: str = ""
    """Found in a marker that is recognisable but not as the family writes it."""
    marked: bool = True


_NAME = r"(?P<name>[\w.-]++)"
_KEY = r"(?P<key>[^<>\n]*+)"
_STARTS_JSON = r"(?=\s*+(?:```\w*+\s*+)?[\[{｛])"
_STARTS_PYTHON = r"(?=\s*+\[?\s*+[\w.-]++\()"
_DSML = r"[｜|]{1,2}DSML[｜|]{1,2} ?"
_DSML_SECTION = rf"{_DSML}(?:function_calls|tool_calls|calls)>"


def _quoted(group: str) -> str:
    return rf"""["“”'](?P<{group}>[^"“”<>\n]*?)["“”']"""


def _deepseek(token: str) -> str:
    return f"<[｜|]{token.replace(' ', '[▁_]')}[｜|]>"


_QWEN_PARAMETERS = Parameters(rf"<parameter={_KEY}>", r"</parameter[^<>\n]{0,40}>", padded=True)

# Where two families start alike, the one with the more particular head comes first.
MARKED_FAMILIES = (
    Family("hermes", rf"<tool_call>{_STARTS_JSON}", "envelopes", "</tool_call>"),
    Family("functionary", rf"<function={_NAME}>(?=\s*+\{{)", "object", "</function>"),
    Family(
        "qwen3-coder",
        rf"<function={_NAME}>(?=\s*+[<{{])",
        _QWEN_PARAMETERS,
        r"</function/?>",
        "<tool_call>",
        "</tool_call>",
        bent=r"</(?:parameter|function)[^>]",
    ),
    Family(
        "glm",
        rf"<tool_call>\s*+{_NAME}(?=\s*+(?:<arg_key>|</tool_call>|\{{))",
        Parameters(
            rf"<arg_key>{_KEY}</arg_key>(?:\s|\\n)*+<arg_value>",
            "</arg_value>",
            reserved="</?arg_(?:key|value)>",
        ),
        "</tool_call>",
    ),
    Family("pythonic", rf"<tool_call>{_STARTS_PYTHON}", "python", "</tool_call>", bent="<tool_call>"),
    Family("mistral", rf"\[TOOL_CALLS\]{_STARTS_JSON}", "envelopes"),
    Family(
        "mistral",
        rf"\[TOOL_CALLS\]\s*+{_NAME}(?:\[CALL_ID\]\w++)?(?:\[ARGS\]|(?=\{{))",
        "object",
        bent=r"(?<!\[ARGS\])\Z",
    ),
    Family("llama", rf"<\|python_tag\|>{_STARTS_JSON}", "envelopes"),
    Family("pythonic", rf"<\|python_tag\|>{_STARTS_PYTHON}", "python"),
    Family("pythonic", rf"<\|python_start\|>{_STARTS_PYTHON}", "python", r"<\|python_end\|>"),
    Family(
        "deepseek-v3",
        rf"{_deepseek('tool call begin')}function{_deepseek('tool sep')}{_NAME}\s*+```(?:json)?",
        "object",
        rf"```(?:\s*+{_deepseek('tool call end')})?",
        _deepseek("tool calls begin"),
        _deepseek("tool calls end"),
        bent=r"\||tool_(?:calls?_(?:begin|end)|sep)｜|\A\s*```\Z",
    ),
    Family(
        "deepseek-v3.1",
        rf"{_deepseek('tool call begin')}{_NAME}{_deepseek('tool sep')}{_STARTS_JSON}",
        "object",
        _deepseek("tool call end"),
        _deepseek("tool calls begin"),
        _deepseek("tool calls end"),
        bent=r"\||tool_(?:calls?_(?:begin|end)|sep)｜",
    ),
    Family(
        "kimi-k2",
        rf"<\|tool_call_begin\|>\s*+{_NAME}(?::\d++)?\s*+<\|tool_call_argument_begin\|>",
        "object",
        r"<\|tool_call_end\|>",
        r"<\|tool_calls_section_begin\|>",
        r"<\|tool_calls_section_end\|>",
    ),
    Family(
        "harmony",
        r"(?:<\|start\|>assistant\s*+)?(?:<\|channel\|>\w++\s++)?"
        rf"to=functions\.{_NAME}\s*+(?:<\|channel\|>\w++\s*+)?(?:<\|constrain\|>\s*+)?(?:json\s*+)?<\|message\|>",
        "object",
        r"<\|(?:call|end|return)\|>",
        bent=r"<\|(?:end|return)\|>",
    ),
    Family("cohere", rf"<\|START_ACTION\|>{_STARTS_JSON}", "envelopes", r"<\|END_ACTION\|>"),
    Family(
        "minimax",
        rf"<invoke name={_quoted('name')}>",
        Parameters(rf"<parameter name={_quoted('key')}>", "</parameter>"),
        "</invoke>",
        "<minimax:tool_call>",
        "</minimax:tool_call>",
        bent="[“”]|='",
    ),
    Family(
        "dsml",
        rf"<{_DSML}invoke name={_quoted('name')}\s*+>",
        Parameters(
            rf"<{_DSML}parameter name={_quoted('key')}(?: string={_quoted('type')})?\s*+>",
            rf"</{_DSML}parameter>",
            string_type="true",
            reserved=_DSML,
        ),
        rf"</{_DSML}invoke>",
        f"<{_DSML_SECTION}",
        f"</{_DSML_SECTION}",
        bent=r"\|DSML|｜｜|[“”]|='",
    ),
    Family(
        "kimi-k3",
        r'<\|open\|>call tool="(?P<name>[^"<\n]*+)"(?: index="\d++")?<\|sep\|>',
        Parameters(
            r'<\|open\|>argument key="(?P<key>[^"<\n]*+)"(?: type="(?P<type>\w++)")?<\|sep\|>',
            r"<\|close\|>argument<\|sep\|>",
            string_type="string",
            reserved=r"<\|(?:open|close|sep)\|>",
        ),
        r"<\|close\|>call<\|sep\|>",
        r"<\|open\|>tools<\|sep\|>",
        r"<\|close\|>tools<\|sep\|>",
    ),
    Family(
        "gemma", rf"<\|tool_call>call:{_NAME}(?=\{{)", "gemma", r"<tool_call\|>|<turn\|>", bent=r"<turn\|>"
    ),
)

UNMARKED_FAMILIES = (
    Family("gemma", rf"call:{_NAME}(?=\{{)", "gemma", r"<tool_call\|>", bent="call:", marked=False),
    Family("pythonic", _STARTS_PYTHON, "python", marked=False),
    Family("bare-json", r"(?=\[?\s*+\{)", "envelopes", marked=False),
)

CALL_OPENER = (
    r"<(?:minimax:)?tool_call>|<function=|<invoke name=|\[TOOL_CALLS\]|<[｜|]tool[▁_]call"
    rf"|<{_DSML}(?:invoke|function_calls|tool_calls|calls)|<\|(?:python_tag|python_start|START_ACTION)\|>"
    r"|<\|open\|>(?:tools|call)|<\|start\|>assistant(?=\s*+(?:<\|channel\|>\w++\s++)?to=)"
    r"|<\|channel\|>\w++\s++to=|to=functions\."
)
"""Where a call in any marked family may start."""

PARAMETER_CLOSER = "|".join(
    family.body.closer for family in MARKED_FAMILIES if isinstance(family.body, Parameters)
)

CALL_REMNANT = (
    r"</tool_call>|</function>|<tool_call\|>|\[ARGS\]|<\|tool_call_end\|>|<\|call\|>|<｜tool▁call▁end｜>"
)
"""What is left of a call whose opening marker is lost."""


def match(pattern: str, text: str, at: int) -> re.Match[str] | None:
    """`pattern` at `at`, after any white space. Each compiles on first use, as few are ever met."""
    return re.compile(rf"\s*+(?:{pattern})").match(text, at)
