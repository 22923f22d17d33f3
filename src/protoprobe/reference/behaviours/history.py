"""What happens to the conversation so far."""

from dataclasses import replace
from itertools import count, pairwise

from protoprobe.core.behaviour import Refusal
from protoprobe.core.reply import Reply
from protoprobe.core.request import Assistant, Request, Result, System, User
from protoprobe.reference.behaviours.kit import (
    ACCEPTED,
    CHAT,
    CRASH,
    OPENAI,
    WITH_IDS,
    WITH_PARALLEL_SWITCH,
    calling_turns,
    fault,
    limit,
    markup,
    output_fault,
    refuse_if,
    results,
    turns,
)
from protoprobe.reference.service import Serve


@fault(ACCEPTED, CHAT)
def history_null_content_rejected(request: Request, serve: Serve) -> Reply:
    """Null text beside calls is refused."""
    refuse_if(
        any(t.text is None and not t.omit_text for t in calling_turns(request)), "content must be a string"
    )
    return serve(request)


@fault("history.content_beside_calls", CHAT)
def history_omitted_content_rejected(request: Request, serve: Serve) -> Reply:
    """A turn with calls and no text field is refused."""
    refuse_if(any(turn.omit_text for turn in turns(request)), "content is required")
    return serve(request)


@fault(CRASH)
def history_arguments_not_decoded(request: Request, serve: Serve) -> Reply:
    """The template fails on the arguments of an earlier call."""
    refuse_if(any(call.arguments for turn in turns(request) for call in turn.calls), "template error", 500)
    return serve(request)


@fault("history.result_reaches_the_model")
def history_tool_role_breaks_template(request: Request, serve: Serve) -> Reply:
    """The template knows no results."""
    refuse_if(results(request), "roles must alternate between user and assistant")
    return serve(request)


@fault("errors.broken_arguments_in_history", OPENAI)
def history_bad_arguments_poison_session(request: Request, serve: Serve) -> Reply:
    """An earlier call with broken arguments is an internal error."""
    refuse_if(
        any(c.arguments is None for turn in turns(request) for c in turn.calls), "JSON parse error", 500
    )
    return serve(request)


@fault("parallel.results_in_order")
def parallel_results_not_grouped(request: Request, serve: Serve) -> Reply:
    """Two results in a row are refused."""
    pairs = pairwise(isinstance(message, Result) for message in request.messages)
    refuse_if(any(map(all, pairs)), "the numbers of calls and results differ")
    return serve(request)


@fault("parallel.results_are_paired_by_id")
def parallel_results_matched_by_position(request: Request, serve: Serve) -> Reply:
    """Ids are dropped, so results pair with calls by position."""
    call_ids, result_ids = count(), count()
    messages = list(request.messages)
    for position, message in enumerate(messages):
        if isinstance(message, Assistant):
            messages[position] = replace(
                message, calls=[replace(c, id=str(next(call_ids))) for c in message.calls]
            )
        elif isinstance(message, Result):
            messages[position] = replace(message, call_id=str(next(result_ids)))
    return serve(replace(request, messages=messages))


@fault("history.result_as_parts", WITH_PARALLEL_SWITCH)
def tool_result_parts_rejected(request: Request, serve: Serve) -> Reply:
    """A result as text parts is refused."""
    refuse_if(any(result.as_parts for result in results(request)), "a result must be a string")
    return serve(request)


@fault("history.result_as_parts", WITH_PARALLEL_SWITCH)
def tool_result_parts_not_delivered(request: Request, serve: Serve) -> Reply:
    """A result as text parts reaches the model empty."""
    messages = [replace(m, text="") if isinstance(m, Result) and m.as_parts else m for m in request.messages]
    return serve(replace(request, messages=messages))


@fault("errors.orphan_result", WITH_IDS)
def orphan_tool_result_accepted(request: Request, serve: Serve) -> Reply:
    """A result that answers no call is accepted."""
    ids = {call.id for turn in turns(request) for call in turn.calls}
    messages = [
        User(m.text) if isinstance(m, Result) and m.call_id not in ids else m for m in request.messages
    ]
    return serve(replace(request, messages=messages))


@fault("errors.missing_result")
def missing_tool_result_accepted(request: Request, serve: Serve) -> Reply:
    """A call with no result is accepted."""
    messages = [m for m in request.messages if results(request) or m not in calling_turns(request)]
    return serve(replace(request, messages=messages))


@output_fault("history.foreign_id", WITH_IDS)
def id_format_in_history_breaks_calling(request: Request, reply: Reply) -> Reply:
    """After a foreign id, calls stay in the text."""
    is_foreign = any(
        not (call.id or "").startswith("call_") for turn in turns(request) for call in turn.calls
    )
    return Reply(markup(reply.tool_calls)) if is_foreign and reply.tool_calls else reply


@fault("errors.oversized_input")
def prompt_silently_truncated(request: Request, serve: Serve) -> Reply:
    """A long message is cut to fit."""
    return serve(
        replace(
            request, messages=[replace(m, text=m.text[-8000:]) if m.text else m for m in request.messages]
        )
    )


@fault(CRASH)
def client_error_returned_as_500(request: Request, serve: Serve) -> Reply:
    """A bad request is an internal error."""
    try:
        return serve(request)
    except Refusal as refusal:
        raise Refusal(str(refusal), 500) from None


@limit("history.foreign_id", WITH_IDS)
def id_foreign_format_rejected(request: Request, serve: Serve) -> Reply:
    """An id that this server would not mint is refused."""
    refuse_if(
        any(not (result.call_id or "").startswith("call_") for result in results(request)), "invalid call id"
    )
    return serve(request)


@limit("history.user_message_straight_after_a_result")
def history_user_after_tool_rejected(request: Request, serve: Serve) -> Reply:
    """A user message straight after a result is refused."""
    pairs = pairwise(request.messages)
    refuse_if(
        any(isinstance(a, Result) and isinstance(b, User) for a, b in pairs), "a user cannot follow a tool"
    )
    return serve(request)


@limit("history.history_with_no_tools_declared")
def history_tool_turns_need_tools(request: Request, serve: Serve) -> Reply:
    """Earlier calls are refused unless tools are declared."""
    refuse_if(results(request) and not request.tools, "tools must be declared")
    return serve(request)


@limit("calls.developer_message", OPENAI)
def developer_role_rejected(request: Request, serve: Serve) -> Reply:
    """The developer role is refused."""
    refuse_if(any(isinstance(m, System) and m.developer for m in request.messages), "unknown role", 422)
    return serve(request)
