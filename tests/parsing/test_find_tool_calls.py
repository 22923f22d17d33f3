"""`find_tool_calls` on every family's markup: whole, repeated, cut, quoted and bent."""

import contextlib
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from protoprobe.parsing import REASONING_MARKERS, ParseError, find_markers, find_tool_calls
from protoprobe.strategies import json_objects, schema_of

ARGUMENTS = {"port": "007", "cabins": 12, "extras": {"meals": ["早餐"], "pets": False}}
TOOLS = {"book": schema_of(ARGUMENTS) | {"required": ["port"]}, "ping": {"type": "object"}}


def dumps(value):
    return json.dumps(value, ensure_ascii=False)


def envelope(arguments, name="name", key="arguments"):
    return dumps({name: "book", key: arguments})


def tagged(template, arguments, types=("", "")):
    return "".join(
        template.format(key=key, value=value, type=types[0])
        if isinstance(value, str)
        else template.format(key=key, value=dumps(value), type=types[1])
        for key, value in arguments.items()
    )


def gemma(value):
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{gemma(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(gemma, value)) + "]"
    return f'<|"|>{value}<|"|>' if isinstance(value, str) else dumps(value)


def keywords(arguments):
    return "book(" + ", ".join(f"{key}={value!r}" for key, value in arguments.items()) + ")"


def dsml(space, wrapper):
    tag = f"｜DSML｜{space}"
    parameter = f'<{tag}parameter name="{{key}}" string="{{type}}">{{value}}</{tag}parameter>\n'
    return (
        f"<{tag}{wrapper}>\n",
        lambda a: f'<{tag}invoke name="book">\n{tagged(parameter, a, ("true", "false"))}</{tag}invoke>',
        "\n",
        f"\n</{tag}{wrapper}>",
    )


QWEN = "<parameter={key}>\n{value}\n</parameter>\n"
GLM = "<arg_key>{key}</arg_key>\n<arg_value>{value}</arg_value>\n"
MINIMAX = '<parameter name="{key}">{value}</parameter>\n'
XTML = '<|open|>argument key="{key}" type="{type}"<|sep|>{value}<|close|>argument<|sep|>'
BEGIN, SEP, END = "<｜tool▁call▁begin｜>", "<｜tool▁sep｜>", "<｜tool▁call▁end｜>"

# By family and variant: what stands before the calls, one call, what is between two, and what follows.
JSON_BODIES = {
    "hermes": ("", lambda a: f"<tool_call>\n{envelope(a)}\n</tool_call>", "\n", ""),
    "mistral list": ("[TOOL_CALLS] [", envelope, ", ", "]"),
    "mistral args": ("", lambda a: f"[TOOL_CALLS]book[ARGS]{dumps(a)}", "", ""),
    "mistral id": ("", lambda a: f"[TOOL_CALLS]book[CALL_ID]aB3dE6gH9[ARGS]{dumps(a)}", "", ""),
    "llama": ("<|python_tag|>", lambda a: envelope(a, key="parameters"), "; ", "<|eom_id|>"),
    "functionary": ("", lambda a: f"<function=book>{dumps(a)}</function>", "", ""),
    "deepseek-v3": (
        "<｜tool▁calls▁begin｜>",
        lambda a: f"{BEGIN}function{SEP}book\n```json\n{dumps(a)}\n```{END}",
        "\n",
        "<｜tool▁calls▁end｜>",
    ),
    "deepseek-v3.1": (
        "<｜tool▁calls▁begin｜>",
        lambda a: f"{BEGIN}book{SEP}{dumps(a)}{END}",
        "",
        "<｜tool▁calls▁end｜>",
    ),
    "kimi-k2": (
        "<|tool_calls_section_begin|>",
        lambda a: (
            f"<|tool_call_begin|>functions.book:0<|tool_call_argument_begin|>{dumps(a)}<|tool_call_end|>"
        ),
        "",
        "<|tool_calls_section_end|>",
    ),
    "harmony channel first": (
        "",
        lambda a: f"<|channel|>commentary to=functions.book <|constrain|>json<|message|>{dumps(a)}<|call|>",
        "<|start|>assistant",
        "",
    ),
    "harmony recipient first": (
        "",
        lambda a: (
            f"<|start|>assistant to=functions.book<|channel|>commentary json<|message|>{dumps(a)}<|call|>"
        ),
        "",
        "",
    ),
    "cohere": ("<|START_ACTION|>[", lambda a: envelope(a, "tool_name", "parameters"), ",", "]<|END_ACTION|>"),
    "bare-json": ("", envelope, "\n", ""),
}
FORMS = JSON_BODIES | {
    "qwen3-coder": (
        "",
        lambda a: f"<tool_call>\n<function=book>\n{tagged(QWEN, a)}</function>\n</tool_call>",
        "\n",
        "",
    ),
    "glm": ("", lambda a: f"<tool_call>book\n{tagged(GLM, a)}</tool_call>", "\n", ""),
    "minimax": (
        "<minimax:tool_call>\n",
        lambda a: f'<invoke name="book">\n{tagged(MINIMAX, a)}</invoke>',
        "\n",
        "\n</minimax:tool_call>",
    ),
    "dsml 3.2": dsml("", "function_calls"),
    "dsml 4": dsml("", "tool_calls"),
    "dsml 4.1": dsml(" ", "calls"),
    "kimi-k3": (
        "<|open|>tools<|sep|>",
        lambda a: (
            f'<|open|>call tool="book" index="1"<|sep|>{tagged(XTML, a, ("string", "object"))}<|close|>call<|sep|>'
        ),
        "",
        "<|close|>tools<|sep|>",
    ),
    "gemma": ("", lambda a: f"<|tool_call>call:book{gemma(a)}<tool_call|>", "", ""),
    "pythonic wrapped": ("<|python_start|>[", keywords, ", ", "]<|python_end|>"),
    "pythonic": ("[", keywords, ", ", "]"),
}
UNMARKED = {"bare-json", "pythonic"}
each_form = pytest.mark.parametrize("form", FORMS)


def write(form, *calls):
    before, call, between, after = FORMS[form]
    return before + between.join(map(call, calls)) + after


def arguments_in(text, tools=TOOLS):
    return [call.arguments for call in find_tool_calls(text, tools)]


@each_form
def test_well_formed_calls_need_no_repair(form):
    text = write(form, ARGUMENTS, {"port": " it's\n<b>\n"})
    assert [
        (call.name, call.arguments, call.markup, call.marked, call.repairs)
        for call in find_tool_calls(text, TOOLS)
    ] == [
        ("book", arguments, form.split()[0], form not in UNMARKED, ())
        for arguments in (ARGUMENTS, {"port": " it's\n<b>\n"})
    ]
    assert bool(find_markers(text)) == (form not in UNMARKED)


@each_form
def test_a_call_may_follow_prose_or_reasoning(form):
    call, draft = write(form, ARGUMENTS), write(form, {"port": "draft"})
    assert arguments_in(f"I'll use `book` (once).\n{call}") == [ARGUMENTS]
    assert arguments_in(f"Perhaps\n{draft}\n</think>{call}") == [ARGUMENTS]
    for opener, closer in REASONING_MARKERS:
        assert arguments_in(f"{opener}{draft}{closer}{call}") == [ARGUMENTS]


@each_form
def test_quoted_markup_and_other_tools_are_not_calls(form):
    call = write(form, {"port": "Cork"})
    assert arguments_in(f"For example:\n````\n{call}\n````") == []
    assert arguments_in(f"You would write {call} to book it.") == []
    assert arguments_in(f"Write `{call}`") == []
    assert arguments_in(f"<think>\n{call}\n</think>No need.") == []
    assert arguments_in(call, {"ping": {}}) == []


@each_form
def test_no_prefix_gives_other_arguments(form):
    text = write(form, ARGUMENTS)
    for end in range(len(text)):
        try:
            found = arguments_in(text[:end])
        except ParseError as error:
            assert error.reason == "truncated", text[:end]
        else:
            assert found == [ARGUMENTS] or (found == [] and end < text.index("port")), text[:end]


@given(st.sampled_from(list(JSON_BODIES)), json_objects())
def test_json_bodies_carry_any_arguments(form, arguments):
    arguments["markup"] = write(form, {})
    assert arguments_in(write(form, arguments), {"book": None}) == [arguments]


@each_form
def test_a_lost_or_doubled_tag_never_changes_a_value(form):
    second = {"cabins": 3, "port": "Oslo"}
    text = write(form, ARGUMENTS, second)
    for tag in re.finditer(r"<[^<>]*>|\[[A-Z_]+\]|[{}\[\]]", text):
        for copies in (0, 2):
            with contextlib.suppress(ParseError):
                found = arguments_in(text[: tag.start()] + tag[0] * copies + text[tag.end() :])
                # A Qwen tag that goes leaves its line behind, which belongs to the value.
                assert [each | {"port": each["port"].strip()} for each in found] in ([], [ARGUMENTS, second])


CORK = {"port": "Cork"}


@pytest.mark.parametrize(
    ("text", "repairs"),
    [
        (write("hermes", CORK).removesuffix("</tool_call>"), "missing-closing-marker"),
        (write("hermes", CORK).replace("}}", "}"), "missing-closing-brace"),
        (write("hermes", CORK).replace("}}", "}}}"), "extra-closing-bracket"),
        (write("hermes", dumps(CORK)), "double-encoded"),
        (write("hermes", {"Port": "Cork"}).replace('"', "'"), "key-case single-quotes"),
        (f"<tool_call>```json\n{envelope(CORK)}\n```</tool_call>", "fenced"),
        (f"```xml\n{write('hermes', CORK)}\n```", "fenced"),
        (f"```json\n{envelope(CORK)}\n```", "fenced"),
        (f'{{"type": "function", "function": {envelope(CORK)}}}', "nested-envelope"),
        (write("qwen3-coder", CORK).removeprefix("<tool_call>"), "missing-opening-marker"),
        (write("qwen3-coder", CORK).replace("</parameter>", "</parameter/>"), "bent-marker"),
        (write("qwen3-coder", CORK).replace("</parameter>\n", ""), "missing-closing-marker"),
        (write("dsml 4", CORK).replace("｜", "||"), "bent-marker"),
        (write("dsml 4", CORK).replace('"port"', "“port”"), "bent-marker"),
        (
            f'<｜DSML｜tool_calls><｜DSML｜invoke name="book">{dumps(CORK)}</｜DSML｜invoke></｜DSML｜tool_calls>',
            "",
        ),
        (write("glm", CORK).replace("</arg_key>\n", "</arg_key>\\n"), ""),
        (write("gemma", CORK).replace("<tool_call|>", "<turn|>"), "bent-marker"),
        (f"call:book{gemma(CORK)}", "bent-marker missing-closing-marker"),
        (f"[TOOL_CALLS]book{dumps(CORK)}", "bent-marker"),
        (f"<tool_call>book{dumps(CORK)}</tool_call>", "json-body"),
        (keywords(CORK), "missing-list-brackets"),
    ],
)
def test_each_departure_is_named(text, repairs):
    (call,) = find_tool_calls(text, TOOLS)
    assert (call.arguments, call.repairs) == (CORK, tuple(repairs.split()))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (write("hermes", CORK) + "\n<tool_call>", "truncated"),
        ("<think>" + write("hermes", CORK), "truncated"),
        ('<tool_call>{"name": "book", "arguments": {"port": "Cork"</tool_call>', "ambiguous"),
        (write("hermes", CORK) + "\n<tool_call>and the same again</tool_call>", "ambiguous"),
        ('<tool_call>{"name": "book", "arguments": {"port": "Cork"}, "cabins": 2}</tool_call>', "ambiguous"),
        ('[TOOL_CALLS]book[ARGS]{"port": "Cork"}, "cabins": 2}', "ambiguous"),
        (write("qwen3-coder", {"port": write("qwen3-coder", CORK)}), "ambiguous"),
        (write("glm", {"count": 2}).replace("book", "ping"), "ambiguous"),
        (write("minimax", {"port": "a </parameter> b"}), "ambiguous"),
        ('[book("Cork")]', "ambiguous"),
        (write("hermes", {"port": 7}), "schema"),
        (write("hermes", [1]), "schema"),
        (write("hermes", CORK) + write("hermes", CORK).replace("book", "sink"), "schema"),
    ],
)
def test_refusals(text, reason):
    with pytest.raises(ParseError) as caught:
        find_tool_calls(text, TOOLS)
    assert caught.value.reason == reason


@pytest.mark.parametrize(
    "text",
    [
        "Calls go in <tool_call> tags, or after [TOOL_CALLS] in some models.",
        'The format is <tool_call>{"name": ..., "arguments": ...}</tool_call> for Qwen.',
        f"You sent:\n> <tool_call>{envelope(CORK)}</tool_call>",
        "book(port) reserves a cabin.",
        'In Python:\nbook(port="Cork")',
        '{"name": "book", "pages": 300}',
        '{"name": "book", "description": "Reserve a cabin", "parameters": {}}',
        f"{envelope(CORK)}\nThat is what a call looks like.",
        "<think>Should I book(",
    ],
)
def test_talk_about_tools_is_not_a_call(text):
    assert find_tool_calls(text, TOOLS) == []


def test_a_call_may_have_no_arguments():
    assert arguments_in("<tool_call>ping</tool_call>") == arguments_in("[ping()]") == [{}]


def test_markers_are_listed_once_each_in_order():
    assert find_markers("a </tool_call> [TOOL_CALLS] </tool_call>") == ["</tool_call>", "[TOOL_CALLS]"]
    assert find_markers("if a < b[0] then <b>call</b> <think>") == []
