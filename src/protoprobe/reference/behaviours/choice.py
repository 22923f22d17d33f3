"""Tool choice and the parallel switch."""

from dataclasses import replace

from protoprobe.core.jsontext import dumps
from protoprobe.core.reply import Finish, Reply
from protoprobe.core.request import Request, Tool
from protoprobe.reference import model
from protoprobe.reference.behaviours.kit import (
    CRASH,
    WITH_CHOICE,
    WITH_NONE,
    WITH_PARALLEL_SWITCH,
    fault,
    limit,
    markup,
    output_fault,
    refuse_if,
    results,
)
from protoprobe.reference.service import Serve


@fault("named_choice_calls_that_tool", WITH_CHOICE)
def tool_choice_named_ignored(request: Request, serve: Serve) -> Reply:
    """A named choice is treated as `auto`."""
    return serve(replace(request, tool_choice=None) if isinstance(request.tool_choice, Tool) else request)


@fault("required_choice_makes_a_call", WITH_CHOICE)
def tool_choice_required_ignored(request: Request, serve: Serve) -> Reply:
    """`required` is treated as `auto`."""
    return serve(replace(request, tool_choice=None) if request.tool_choice == "required" else request)


@fault("choice.required_overrides_the_prompt", WITH_CHOICE)
def tool_choice_required_only_forbids_stopping(request: Request, serve: Serve) -> Reply:
    """Under `required` the model may talk on and on, and only cannot stop."""
    free = serve(replace(request, tool_choice=None))
    if request.tool_choice != "required" or free.tool_calls:
        return serve(request)
    return replace(free, text=free.text * 12, finish=Finish.LENGTH)


@output_fault("choice.required_lets_the_model_stop", WITH_CHOICE)
def tool_choice_required_runaway(request: Request, reply: Reply) -> Reply:
    """Under `required` the call repeats until the token limit."""
    if request.tool_choice != "required":
        return reply
    return replace(
        reply,
        tool_calls=[replace(reply.tool_calls[0], id=f"call_{n}") for n in range(request.max_tokens or 99)],
    )


@fault("none_choice_makes_no_call", WITH_NONE)
def tool_choice_none_ignored(request: Request, serve: Serve) -> Reply:
    """`none` is treated as `auto`."""
    return serve(replace(request, tool_choice=None) if request.tool_choice == "none" else request)


@output_fault("text_has_no_call_markup", WITH_NONE)
def tool_choice_none_leaks_markup(request: Request, reply: Reply) -> Reply:
    """`none` only turns the parser off."""
    calls = model.draft(request).tool_calls if request.tool_choice == "none" and not request.output else []
    return replace(reply, text=markup(calls)) if calls else reply


@fault("output_is_not_swallowed", WITH_NONE)
def tool_choice_none_swallows_output(request: Request, serve: Serve) -> Reply:
    """Under `none` a call is parsed and then thrown away."""
    if request.tool_choice != "none" or request.output:
        return serve(request)
    return replace(serve(replace(request, tool_choice=None)), tool_calls=[], finish=Finish.STOP)


@fault(CRASH, WITH_CHOICE)
def tool_choice_forced_crashes_server(request: Request, serve: Serve) -> Reply:
    """A forced call in a stream is an internal error."""
    refuse_if(request.forces_call and request.stream, "internal error", 500)
    return serve(request)


@fault(None, WITH_CHOICE)
def tool_choice_auto_always_calls(request: Request, serve: Serve) -> Reply:
    """Under `auto` the grammar allows nothing but a call."""
    is_auto = request.tools and request.tool_choice in (None, "auto")
    return serve(replace(request, tool_choice="required") if is_auto else request)


@fault("parallel_off_gives_one_call", WITH_PARALLEL_SWITCH)
def parallel_false_ignored(request: Request, serve: Serve) -> Reply:
    """The parallel switch is ignored in streams."""
    return serve(replace(request, parallel=None) if request.stream else request)


@fault("choice.auto_with_an_output_schema")
def response_format_suppresses_tools(request: Request, serve: Serve) -> Reply:
    """With an output format the model cannot call."""
    return serve(
        replace(request, tool_choice="none") if request.output and not request.forces_call else request
    )


@limit("choice.named_overrides_the_prompt", WITH_CHOICE)
def tool_choice_object_rejected(request: Request, serve: Serve) -> Reply:
    """A named choice is refused."""
    refuse_if(isinstance(request.tool_choice, Tool), "the choice must be none, auto or required")
    return serve(request)


@limit("choice.none_overrides_the_prompt", WITH_NONE)
def tool_choice_none_unsupported(request: Request, serve: Serve) -> Reply:
    """`none` is refused."""
    refuse_if(request.tool_choice == "none", "calls cannot be forbidden")
    return serve(request)


@limit("reasoning.call_while_thinking", WITH_CHOICE)
def tool_choice_forced_rejected_with_thinking(request: Request, serve: Serve) -> Reply:
    """A forced call is refused while thinking."""
    refuse_if(request.forces_call and request.thinking, "thinking does not allow a forced call")
    return serve(request)


@limit("parallel.switch_off_allows_one_call", WITH_PARALLEL_SWITCH)
def parallel_flag_rejected(request: Request, serve: Serve) -> Reply:
    """The parallel switch is refused."""
    refuse_if(request.parallel is not None, "the parallel switch is not supported")
    return serve(request)


@limit("choice.auto_with_an_output_schema")
def response_format_with_tools_rejected(request: Request, serve: Serve) -> Reply:
    """Tools and an output format together are refused."""
    refuse_if(request.tools and request.output, "tools cannot be combined with an output format")
    return serve(request)


@output_fault("forced_call_is_parsed", WITH_CHOICE)
def tool_choice_required_call_left_in_text(request: Request, reply: Reply) -> Reply:
    """Under `required` the grammar makes the model write its call as JSON, which nothing parses."""
    if request.tool_choice != "required":
        return reply
    return Reply(dumps([{"name": call.name, "parameters": call.arguments} for call in reply.tool_calls]))


@fault("choice.forced_after_a_result", WITH_CHOICE)
def tool_choice_forced_only_in_the_first_round(request: Request, serve: Serve) -> Reply:
    """Once there is a result, a forced choice is treated as `auto`."""
    return serve(replace(request, tool_choice=None) if request.forces_call and results(request) else request)


@fault("choice.none_in_a_later_round", WITH_NONE)
def tool_choice_none_only_in_the_first_round(request: Request, serve: Serve) -> Reply:
    """Once there is a result, `none` is treated as `auto`."""
    is_lost = request.tool_choice == "none" and results(request)
    return serve(replace(request, tool_choice=None) if is_lost else request)


@fault("parallel.switch_off_in_a_later_round", WITH_PARALLEL_SWITCH)
def parallel_false_only_in_the_first_round(request: Request, serve: Serve) -> Reply:
    """Once there is a result, the parallel switch is ignored."""
    return serve(replace(request, parallel=None) if results(request) else request)
