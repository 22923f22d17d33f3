"""The ids, names and number of calls, and how a reply says that it ended."""

from dataclasses import replace
from itertools import count

from protoprobe.core.jsontext import is_json
from protoprobe.core.reply import Finish, Reply
from protoprobe.core.request import Request
from protoprobe.reference.behaviours.kit import (
    ACCEPTED,
    OPENAI,
    WITH_CHOICE,
    WITH_FINISH_FOR_CALLS,
    WITH_IDS,
    fault,
    limit,
    output_fault,
    refuse_if,
    results,
    with_calls,
    with_raw,
)
from protoprobe.reference.service import Serve


@output_fault("call_has_an_id", WITH_IDS)
def id_missing_or_empty(_: Request, reply: Reply) -> Reply:
    """Call ids are empty."""
    return with_calls(reply, lambda call: replace(call, id=""))


@output_fault("call_ids_are_distinct")
def id_duplicate_in_turn(_: Request, reply: Reply) -> Reply:
    """A call's id is made from its tool's name."""
    return with_calls(reply, lambda call: replace(call, id=f"call_{call.name}"))


@output_fault("call_id_is_new")
def id_reused_across_turns(_: Request, reply: Reply) -> Reply:
    """Ids count from zero in each reply."""
    return replace(
        reply, tool_calls=[replace(call, id=f"call_{n}") for n, call in enumerate(reply.tool_calls)]
    )


@output_fault("calls.ids_differ_between_replies")
def id_follows_the_request(request: Request, reply: Reply) -> Reply:
    """The same request gives the same ids."""
    ids = (f"call_{len(request.messages)}_{n}" for n in count())
    return with_calls(reply, lambda call: replace(call, id=next(ids)))


@output_fault("call_id_is_short")
def id_carries_signature(_: Request, reply: Reply) -> Reply:
    """A signature rides in the id."""
    return with_calls(reply, lambda call: replace(call, id=f"{call.id}__thought__{'c2ln' * 60}"))


@output_fault("call_has_a_name")
def name_missing(_: Request, reply: Reply) -> Reply:
    """Calls have an empty name."""
    return with_calls(reply, lambda call: replace(call, name=""))


@output_fault("call_name_has_no_control_tokens")
def control_tokens_in_tool_name(request: Request, reply: Reply) -> Reply:
    """After a tool round, a channel marker follows the name."""
    return (
        with_calls(reply, lambda call: replace(call, name=f"{call.name}<|channel|>commentary"))
        if results(request)
        else reply
    )


@fault("parallel.no_call_is_lost")
def parallel_later_calls_lost(request: Request, serve: Serve) -> Reply:
    """Only the first call is returned."""
    reply = serve(request)
    return replace(reply, tool_calls=reply.tool_calls[:1])


@fault("framing.same_calls_streamed_or_not")
def stream_tool_calls_vanish(request: Request, serve: Serve) -> Reply:
    """A stream loses the calls that the model chose to make."""
    reply = serve(request)
    is_lost = request.stream and reply.tool_calls and not request.forces_call
    return replace(reply, tool_calls=[], finish=Finish.STOP) if is_lost else reply


@output_fault("framing.same_order_streamed_or_not")
def stream_calls_reversed(request: Request, reply: Reply) -> Reply:
    """A stream gives the calls in the opposite order to the one in which the model wrote them."""
    return replace(reply, tool_calls=reply.tool_calls[::-1]) if request.stream else reply


@fault("calls.many_tools")
def tool_list_silently_cut(request: Request, serve: Serve) -> Reply:
    """Only the first 32 tools reach the model."""
    return serve(replace(request, tools=request.tools[:32]))


@fault(ACCEPTED)
def tool_description_required(request: Request, serve: Serve) -> Reply:
    """A tool with no description is refused."""
    refuse_if(any(not tool.description for tool in request.tools), "failed to build the prompt")
    return serve(request)


@limit("calls.name_comes_back_exactly")
def tool_name_rule_stricter(request: Request, serve: Serve) -> Reply:
    """A name that starts with a digit is refused."""
    refuse_if(any(tool.name[:1].isdigit() for tool in request.tools), "invalid function name")
    return serve(request)


@output_fault("finish_reports_the_calls", WITH_FINISH_FOR_CALLS)
def finish_stop_with_tool_calls(_: Request, reply: Reply) -> Reply:
    """Calls end with a plain stop."""
    return replace(reply, finish=Finish.STOP)


@output_fault("finish_for_calls_has_a_call", WITH_FINISH_FOR_CALLS)
def finish_tool_calls_without_calls(request: Request, reply: Reply) -> Reply:
    """With tools on offer, every reply says that it has calls."""
    return replace(reply, finish=Finish.CALLS) if request.tools else reply


@fault("finish_is_given")
def finish_reason_never_set(request: Request, serve: Serve) -> Reply:
    """There is no finish reason."""
    return replace(serve(request), finish=None)


@fault("truncation.cut_text")
def truncated_text_reported_stop(request: Request, serve: Serve) -> Reply:
    """Text that was cut ends with a plain stop."""
    reply = serve(request)
    return reply if reply.tool_calls else replace(reply, finish=Finish.STOP)


@fault("cut_call_is_reported", OPENAI)
def truncated_call_reported_finished(request: Request, serve: Serve) -> Reply:
    """A call that was cut is presented as finished."""
    reply = serve(request)
    return replace(reply, finish=Finish.CALLS) if reply.tool_calls else reply


@fault("truncation.cut_call")
def truncated_call_repaired_into_valid_json(request: Request, serve: Serve) -> Reply:
    """A call that was cut is closed into valid JSON."""
    reply = serve(request)
    closed = with_raw(reply, lambda raw: next(filter(is_json, (raw, raw + '"}', raw + "}")), "{}"))
    return replace(closed, finish=Finish.CALLS) if reply.tool_calls else reply


@fault("token_limit_is_kept")
def token_limit_ignored(request: Request, serve: Serve) -> Reply:
    """The token limit is ignored."""
    return serve(replace(request, max_tokens=None))


@output_fault("calls.name_comes_back_exactly", WITH_CHOICE)
def tool_name_sanitised(_: Request, reply: Reply) -> Reply:
    """Dashes in a name come back as underscores."""
    return with_calls(reply, lambda call: replace(call, name=call.name.replace("-", "_")))


@fault("parallel.no_later_call_is_lost")
def parallel_third_call_lost(request: Request, serve: Serve) -> Reply:
    """Only the first two calls are returned."""
    reply = serve(request)
    return replace(reply, tool_calls=reply.tool_calls[:2])


@output_fault("truncation.uncut_reply_is_not_reported_cut")
def finish_length_on_complete_calls(_: Request, reply: Reply) -> Reply:
    """A reply with calls says that it met the token limit."""
    return replace(reply, finish=Finish.LENGTH) if reply.tool_calls else reply


@output_fault("truncation.uncut_reply_is_not_reported_cut", OPENAI)
def finish_filtered_on_plain_text(_: Request, reply: Reply) -> Reply:
    """Every answer in words says that a content filter stopped it."""
    return reply if reply.tool_calls else replace(reply, finish=Finish.FILTERED)
