"""The tool loop."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Unpack

import msgspec

from protoprobe.agent.client import Asks, Options, Prompt, as_messages
from protoprobe.agent.errors import ProviderError, TurnLimitError
from protoprobe.agent.history import sendable_turn, shortened, window
from protoprobe.agent.tools import FunctionTool
from protoprobe.agent.transcript import Step, Transcript
from protoprobe.core.errors import UsageError
from protoprobe.core.jsontext import JsonObject, dumps, excerpt
from protoprobe.core.reply import Reply
from protoprobe.core.request import Call, Result, Tool
from protoprobe.parsing import ParseError, parse_json

Toolbox = Mapping[str, FunctionTool[..., Any]]

_HELD_BACK = "another call in the same turn was wrong. Send this one again with the corrected call."


@dataclass(frozen=True)
class _Job:
    arguments: JsonObject
    run: Callable[[], object]


def run_tools(
    provider: Asks,
    prompt: Prompt,
    *,
    max_turns: int = 10,
    max_result_chars: int = 8000,
    max_messages: int = 100,
    **options: Unpack[Options],
) -> Transcript:
    """Ask, run the `tools` that the model calls, and ask again, until it answers in words.

    Raises TurnLimitError, or ProviderError; each carries the transcript so far.
    """
    limits = {"max_turns": max_turns, "max_result_chars": max_result_chars, "max_messages": max_messages}
    for name, limit in limits.items():
        if limit < 1:
            raise UsageError(f"{name} must be at least 1, not {limit}")
    toolbox, transcript = _toolbox(options.get("tools", ())), Transcript(as_messages(prompt))
    while True:
        try:
            reply = provider.ask(window(transcript.messages, max_messages), **options)
        except ProviderError as error:
            error.transcript = transcript
            raise
        transcript.replies.append(reply)
        jobs = [_prepare(call, reply, toolbox) for call in reply.tool_calls]
        recovered = {number: job.arguments for number, job in enumerate(jobs) if isinstance(job, _Job)}
        turn = sendable_turn(reply, len(transcript.messages), recovered)
        if not reply.tool_calls:
            if reply.text.strip():  # Providers refuse a history with a blank turn.
                transcript.messages.append(turn)
            transcript.text = reply.final_text or reply.refusal
            transcript.finished = reply.finished and bool(reply.final_text.strip()) and not reply.refusal
            return transcript
        if len(transcript.replies) >= max_turns:
            raise TurnLimitError(transcript)
        steps = [_within(max_result_chars, step) for step in _take_steps(jobs, reply.tool_calls, turn.calls)]
        transcript.steps += steps
        transcript.messages += [turn, *(step.result for step in steps)]
        if any(step.ran for step in steps) and options.get("tool_choice") not in (None, "auto", "none"):
            options["tool_choice"] = None  # A model that is forced on every turn can never answer.


def _toolbox(tools: Sequence[Tool]) -> Toolbox:
    toolbox = {}
    for each in tools:
        if not isinstance(each, FunctionTool):
            name = getattr(each, "name", None) or getattr(each, "__name__", each)
            raise UsageError(f"tool {name}: the loop can only run what @tool has made")
        if each.name in toolbox:
            raise UsageError(f"two tools are named {each.name}")
        toolbox[each.name] = each
    return toolbox


def _take_steps(jobs: Sequence[_Job | str], calls: Sequence[Call], echoes: Sequence[Call]) -> list[Step]:
    """Run all the calls or none: a later call may count on an earlier one, which a retry would put after it."""
    is_sound = all(isinstance(job, _Job) for job in jobs)
    steps = []
    for job, call, echo in zip(jobs, calls, echoes, strict=True):
        if is_sound and isinstance(job, _Job):
            steps.append(_run(job, call, echo))
        else:
            text = f"Error: this call was not run, because {job if isinstance(job, str) else _HELD_BACK}"
            steps.append(Step(call, Result.of(echo, text, is_error=True), ran=False))
    return steps


def _within(limit: int, step: Step) -> Step:
    return replace(step, result=replace(step.result, text=shortened(step.result.text, limit)))


def _prepare(call: Call, reply: Reply, toolbox: Toolbox) -> _Job | str:
    """The call, ready to run, or else why it cannot be."""
    cut = "it was cut off. Send it again, shorter if you can."
    if not reply.finished:
        return cut
    if call.name not in toolbox:
        return (
            f"there is no tool named {excerpt(call.name, 80)}. The tools are: {', '.join(toolbox) or 'none'}."
        )
    chosen = toolbox[call.name]
    try:
        # Some servers write "no arguments" as no text.
        parsed = parse_json(call.raw.strip() or "{}", chosen.parameters)
        if "missing-closing-brace" in parsed.repairs:
            return cut
        return _Job(parsed.value, partial(chosen.function, **chosen.converted(parsed.value)))
    except ValueError as error:
        problem = error.message if isinstance(error, ParseError) else error
        return f"its arguments {excerpt(call.arguments or call.raw)} are invalid: {problem}. Correct them."


def _run(job: _Job, call: Call, echo: Call) -> Step:
    try:
        value = job.run()
    except Exception as error:
        text = f"Error: the tool raised {type(error).__name__}: {error}"
        return Step(call, Result.of(echo, text, is_error=True), ran=True, error=error)
    return Step(call, Result.of(echo, _as_text(value)), ran=True)


def _as_text(value: object) -> str:
    try:
        return value if isinstance(value, str) else dumps(msgspec.to_builtins(value, enc_hook=str))
    except (TypeError, ValueError, RecursionError):
        return repr(value)  # The tool has run, so the model must hear of it in some form.
