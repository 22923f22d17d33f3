"""Reasoning, its state, and markup in the wrong place."""

from dataclasses import replace
from itertools import count

from protoprobe.core.reply import Reply
from protoprobe.core.request import Assistant, Request
from protoprobe.reference import model
from protoprobe.reference.behaviours.kit import (
    CHAT,
    WITH_SIGNATURES,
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

_upstreams = count()


@output_fault("calls_are_parsed_out_of_text")
def tool_markup_in_content(_: Request, reply: Reply) -> Reply:
    """Calls are not parsed."""
    return Reply(markup(reply.tool_calls)) if reply.tool_calls else reply


@output_fault("calls_are_parsed_out_of_reasoning")
def tool_call_trapped_in_reasoning(_: Request, reply: Reply) -> Reply:
    """Calls stay in the reasoning as markup."""
    return Reply(reasoning=f"{model.THOUGHT}\n{markup(reply.tool_calls)}") if reply.tool_calls else reply


@output_fault("parsed_calls_leave_the_reasoning")
def tool_markup_duplicated_beside_call(_: Request, reply: Reply) -> Reply:
    """A call's markup is also sent as reasoning."""
    return replace(reply, reasoning=markup(reply.tool_calls)) if reply.tool_calls else reply


@output_fault(None)
def tool_call_invented_from_reasoning(_: Request, reply: Reply) -> Reply:
    """A call that the model drafted while thinking is returned beside the real one."""
    drafts = [replace(call, id=f"{call.id}d") for call in reply.tool_calls[:1] if reply.reasoning]
    return replace(reply, tool_calls=[*drafts, *reply.tool_calls])


@output_fault("text_has_no_control_tokens")
def control_tokens_in_content(request: Request, reply: Reply) -> Reply:
    """The answer after a result keeps its channel markers."""
    return (
        replace(reply, text=f"<|channel|>final<|message|>{reply.text}")
        if results(request) and reply.text
        else reply
    )


@output_fault("text_has_no_reasoning_tags")
def think_tags_in_content(_: Request, reply: Reply) -> Reply:
    """Reasoning is left in the text, between tags."""
    return replace(reply, text=f"<think>{model.THOUGHT}</think>{reply.text}", reasoning="")


@output_fault("reasoning_is_split_from_the_answer")
def think_close_tag_orphan(_: Request, reply: Reply) -> Reply:
    """Reasoning and its closing tag are left in the text."""
    return replace(reply, text=f"{model.THOUGHT}</think>{reply.text}", reasoning="")


@output_fault("reasoning_is_not_repeated_in_text")
def reasoning_merged_into_content(_: Request, reply: Reply) -> Reply:
    """Reasoning is sent as text too."""
    return replace(reply, text=reply.reasoning + reply.text)


@output_fault("leaks.answer_is_in_the_text")
def answer_trapped_in_reasoning(request: Request, reply: Reply) -> Reply:
    """A plain answer is filed as reasoning."""
    return reply if request.output or reply.tool_calls else replace(reply, text="", reasoning=reply.text)


@output_fault("reasoning.output_schema")
def structured_output_in_reasoning(request: Request, reply: Reply) -> Reply:
    """While thinking, JSON output is filed as reasoning."""
    return replace(reply, text="", reasoning=reply.text) if request.output and request.thinking else reply


@fault("reasoning.output_schema")
def response_format_lost_with_thinking_off(request: Request, serve: Serve) -> Reply:
    """With thinking off, the output format is lost."""
    return serve(replace(request, output=None) if request.thinking is False else request)


@fault("reasoning.switch_off")
def thinking_switch_ignored(request: Request, serve: Serve) -> Reply:
    """The model thinks even when told not to."""
    return serve(replace(request, thinking=True) if request.thinking is False else request)


@fault("reasoning.state_reaches_the_model", [*CHAT, "ollama"])
def reasoning_replay_silently_dropped(request: Request, serve: Serve) -> Reply:
    """Reasoning that is sent back is discarded."""
    messages = [replace(m, reasoning="") if isinstance(m, Assistant) else m for m in request.messages]
    return serve(replace(request, messages=messages))


@fault("reasoning.state_can_be_sent_back", WITH_SIGNATURES)
def thought_signature_stripped_by_gateway(request: Request, serve: Serve) -> Reply:
    """The signature is demanded back, but never handed out."""
    refuse_if(
        request.thinking and any(turn.signature != model.SIGNATURE for turn in calling_turns(request)),
        "a signature is missing",
    )
    return replace(serve(request), signature="")


@fault("reasoning.state_can_be_sent_back")
def thought_signature_invalid_after_reroute(request: Request, serve: Serve) -> Reply:
    """One echo in three goes to an upstream that cannot verify it."""
    is_signed = any(turn.signature or turn.reasoning for turn in calling_turns(request))
    refuse_if(is_signed and next(_upstreams) % 3 == 2, "the signature is corrupt")
    return serve(request)


@limit("reasoning.turn_without_its_state", [*CHAT, "anthropic", "bedrock", "ollama"])
def reasoning_replay_required(request: Request, serve: Serve) -> Reply:
    """The model always thinks, and wants its reasoning back."""
    refuse_if(any(not turn.reasoning for turn in calling_turns(request)), "the reasoning must be sent back")
    return serve(replace(request, thinking=request.thinking is not False))


@limit("reasoning.turn_without_its_state", WITH_SIGNATURES)
def thought_signature_required(request: Request, serve: Serve) -> Reply:
    """The model always thinks, and wants its signature back."""
    refuse_if(
        any(turn.signature != model.SIGNATURE for turn in calling_turns(request)), "a signature is missing"
    )
    reply = serve(replace(request, thinking=request.thinking is not False))
    return replace(reply, signature=model.SIGNATURE)


@limit("reasoning.foreign_reasoning", CHAT)
def reasoning_replay_rejected(request: Request, serve: Serve) -> Reply:
    """The model never shows its reasoning, and refuses any in the history."""
    refuse_if(any(turn.reasoning for turn in turns(request)), "reasoning is not a permitted field", 422)
    return serve(replace(request, thinking=None))
