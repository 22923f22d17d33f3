"""Parts of a request that are accepted and never reach the model."""

from collections.abc import Callable
from dataclasses import replace

from protoprobe.core.reply import Reply
from protoprobe.core.request import Assistant, Call, Message, Request, Result, System
from protoprobe.reference.behaviours.kit import CHAT, fault, results
from protoprobe.reference.service import Serve


def _with_messages(request: Request, change: Callable[[Message], Message]) -> Request:
    return replace(request, messages=list(map(change, request.messages)))


def _with_results(request: Request, text: Callable[[Result], str]) -> Request:
    return _with_messages(request, lambda m: replace(m, text=text(m)) if isinstance(m, Result) else m)


@fault("calls.instructions_reach_the_model")
def system_prompt_replaced_by_tools(request: Request, serve: Serve) -> Reply:
    """With tools on offer, the system prompt is dropped."""
    kept = [m for m in request.messages if not (request.tools and isinstance(m, System))]
    return serve(replace(request, messages=kept))


@fault("calls.description_reaches_the_model")
def tool_description_dropped(request: Request, serve: Serve) -> Reply:
    """The model is not shown what a tool is for."""
    return serve(replace(request, tools=[replace(tool, description=None) for tool in request.tools]))


@fault("history.earlier_round_reaches_the_model")
def tool_results_of_earlier_rounds_dropped(request: Request, serve: Serve) -> Reply:
    """Only the latest result keeps its text."""
    return serve(_with_results(request, lambda result: result.text if result is results(request)[-1] else ""))


@fault("history.chinese_in_a_result_is_kept")
def tool_result_reduced_to_ascii(request: Request, serve: Serve) -> Reply:
    """A result loses every character beyond ASCII."""
    return serve(_with_results(request, lambda result: result.text.encode("ascii", "ignore").decode()))


@fault("history.result_as_parts", CHAT)
def tool_result_later_parts_dropped(request: Request, serve: Serve) -> Reply:
    """Only the first part of a result is read."""
    return serve(_with_results(request, lambda r: r.text.partition("\n")[0] if r.as_parts else r.text))


@fault("history.earlier_round_reaches_the_model")
def history_arguments_dropped(request: Request, serve: Serve) -> Reply:
    """Earlier calls reach the model with no arguments."""

    def emptied(message: Message) -> Message:
        if not isinstance(message, Assistant):
            return message
        return replace(message, calls=[Call.from_value(call.id, call.name, {}) for call in message.calls])

    return serve(_with_messages(request, emptied))


@fault("history.earlier_round_reaches_the_model")
def history_text_beside_calls_dropped(request: Request, serve: Serve) -> Reply:
    """An earlier turn that has calls loses its text."""
    return serve(
        _with_messages(request, lambda m: replace(m, text="") if isinstance(m, Assistant) and m.calls else m)
    )
