"""Weak models on a correct server. None of them may draw a `fail`."""

import html
import random
from dataclasses import replace

from protoprobe.core.behaviour import Kind, Stage, behaviour
from protoprobe.core.reply import Finish, Reply
from protoprobe.core.request import Call, Request, Result, User
from protoprobe.reference import model
from protoprobe.reference.behaviours.kit import (
    Decorator,
    markup,
    results,
    turns,
    with_calls,
    with_values,
)
from protoprobe.reference.comprehension import Wish


def weak(shown_by: str | None = None) -> Decorator:
    return behaviour(Kind.MODEL, Stage.MODEL, shown_by)


@weak()
def never_calls(request: Request, reply: Reply) -> Reply:
    """It never calls a tool unless forced."""
    return replace(reply, text=model.words(request), tool_calls=[])


@weak("choice.auto_allows_an_answer")
def always_calls(request: Request, reply: Reply) -> Reply:
    """It calls a tool whenever it can."""
    if reply.tool_calls or not request.tools:
        return reply
    return Reply(tool_calls=[model.make_call(request, Wish(request.tools[0]))])


@weak()
def ignores_the_prompt(request: Request, _: Reply) -> Reply:
    """It says the same, or calls the last tool with stock values, whatever is asked."""
    deaf = replace(request, messages=[User("")])
    if request.tools and not results(request):
        return Reply(tool_calls=[model.make_call(deaf, Wish(request.tools[-1]))])
    return Reply(model.words(deaf))


@weak()
def one_call_at_a_time(_: Request, reply: Reply) -> Reply:
    """It never makes two calls at once."""
    return replace(reply, tool_calls=reply.tool_calls[:1])


@weak("parallel.calls_keep_the_order_asked")
def calls_in_reverse(_: Request, reply: Reply) -> Reply:
    """It makes calls in the opposite order to the one asked."""
    return replace(reply, tool_calls=reply.tool_calls[::-1])


@weak("calls_are_not_duplicates")
def repeats_its_call(_: Request, reply: Reply) -> Reply:
    """It makes its first call twice."""
    again = [replace(call, id=f"{call.id}b") for call in reply.tool_calls[:1]]
    return replace(reply, tool_calls=[*reply.tool_calls, *again])


@weak()
def calls_on_a_whim(request: Request, reply: Reply) -> Reply:
    """It makes the call that it was asked for half of the time."""
    return reply if random.random() < 0.5 else replace(reply, text=model.words(request), tool_calls=[])


@weak()
def rambles(_: Request, reply: Reply) -> Reply:
    """It talks until the token limit."""
    return replace(reply, text=f"{reply.text} And there is more to say. " * 200)


@weak()
def ignores_results(request: Request, reply: Reply) -> Reply:
    """It takes no notice of what a tool returned."""
    return replace(reply, text="I cannot say.") if results(request) and reply.text else reply


@weak()
def reads_results_by_position(request: Request, _: Reply) -> Reply:
    """It credits results to calls by position, although it is shown their ids."""
    ids = iter([call.id for turn in turns(request) for call in turn.calls])
    messages = [replace(m, call_id=next(ids)) if isinstance(m, Result) else m for m in request.messages]
    return model.draft(replace(request, messages=messages))


@weak()
def writes_calls_as_prose(request: Request, reply: Reply) -> Reply:
    """It writes its call as bare JSON, or in markup too broken to parse."""
    if not reply.tool_calls:
        return reply
    text = markup(reply.tool_calls)
    return Reply(
        text.split("\n")[1] if request.stream else text.replace('"arguments"', "args").replace("}\n", "")
    )


@weak("reply_is_not_empty")
def empty_success(request: Request, reply: Reply) -> Reply:
    """It says nothing after a result."""
    return Reply() if results(request) else reply


@weak("arguments.shell_characters")
def arguments_html_escaped(_: Request, reply: Reply) -> Reply:
    """It writes HTML entities in values."""
    return with_values(reply, str, html.escape)


@weak("arguments.backslashes")
def arguments_escape_level_wrong(_: Request, reply: Reply) -> Reply:
    """It writes a line break as a backslash and an n."""
    return with_values(reply, str, lambda text: text.replace("\n", "\\n"))


@weak("arguments_fit_the_schema")
def arguments_swallow_next_parameter(_: Request, reply: Reply) -> Reply:
    """Its first value runs on and swallows the others."""

    def swallowed(call: Call) -> Call:
        (key, value), *rest = (call.arguments or {"": ""}).items()
        return Call.from_value(call.id, call.name, {key: f"{value}</parameter>{rest}"}) if rest else call

    return with_calls(reply, swallowed)


@weak("call_names_a_declared_tool")
def tool_name_undeclared(_: Request, reply: Reply) -> Reply:
    """It makes up the names of tools."""
    return with_calls(reply, lambda call: replace(call, name=call.name.title()))


@behaviour(Kind.MODEL, Stage.OUTPUT, "generation_succeeds", ["gemini", "bedrock"])
def gemini_malformed_function_call(_: Request, reply: Reply) -> Reply:
    """Its calls are too broken to use, and the server says so."""
    return Reply(finish=Finish.FAILED) if reply.tool_calls else reply


@weak()
def terse(request: Request, reply: Reply) -> Reply:
    """Its answers and its values are a few characters long."""
    is_free = not any(tool.strict for tool in request.tools)
    return replace(with_values(reply, str, lambda text: text[:4] if is_free else text), text=reply.text[:6])
