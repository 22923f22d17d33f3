"""OpenAI Responses."""

import re

from protoprobe.core.reading import Traits
from protoprobe.dialects.base import Dialect
from protoprobe.dialects.framing import read_json_or_events
from protoprobe.dialects.openai_chat.reply import read_models
from protoprobe.dialects.openai_chat.serve import write_error, write_models
from protoprobe.dialects.openai_responses import (
    ending_rules,
    envelope_rules,
    refusals,
    reply,
    request,
    serve,
    stream_rules,
)
from protoprobe.dialects.typed_events import frame_typed

__all__ = ["DIALECT", "ending_rules", "envelope_rules", "stream_rules"]

# Counting, compacting, and fetching or resuming a response whose request was sent earlier.
_SIDE_ROUTE = re.compile(r"/responses/.|/conversations\b")

DIALECT = Dialect(
    name=reply.NAME,
    traits=Traits(finish_marks_calls=False),
    recognises=lambda path: path.endswith(request.PATH),
    is_side_route=lambda path: bool(_SIDE_ROUTE.search(path)) and not path.endswith(request.PATH),
    token_limit_fields=("max_output_tokens",),
    write_request=request.write,
    models_path="/models",
    read_models=read_models,
    read_request=request.read,
    read_body=read_json_or_events,
    read_reply=reply.read,
    base_path="/v1",
    check_request=refusals.check,
    write_reply=serve.write_reply,
    write_error=write_error,
    write_models=write_models,
    frame=frame_typed,
)
