"""Tool choice and the parallel switch."""

from dataclasses import replace

from protoprobe.core.behaviour import Kind, Stage, behaviour
from protoprobe.core.reply import Reply
from protoprobe.core.request import Request, Tool
from protoprobe.reference.service import Serve


@behaviour(Kind.FAULT, Stage.SERVER, "named_choice_calls_that_tool")
def tool_choice_named_ignored(request: Request, serve: Serve) -> Reply:
    """A named choice is treated as `auto`."""
    return serve(replace(request, tool_choice=None) if isinstance(request.tool_choice, Tool) else request)
