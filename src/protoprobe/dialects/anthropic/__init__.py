"""Anthropic Messages."""

import re

from protoprobe.core.reading import Traits
from protoprobe.dialects.anthropic import envelope_rules, refusals, reply, request, serve, stream_rules
from protoprobe.dialects.base import Dialect
from protoprobe.dialects.framing import read_json_or_events
from protoprobe.dialects.openai_chat.reply import read_models
from protoprobe.dialects.openai_chat.serve import write_models
from protoprobe.dialects.typed_events import frame_typed

__all__ = ["DIALECT", "envelope_rules", "stream_rules"]

# Google Cloud serves the same bodies under a path of its own.
_ROUTE = re.compile(r"/v1/messages/?$|/anthropic/models/(?!count-tokens)[^/]+:(?:streamR|r)awPredict$")
_SIDE_ROUTE = re.compile(r"/v1/messages/.|/v1/(?:models|files)\b|/count-tokens:")

DIALECT = Dialect(
    name=reply.NAME,
    traits=Traits(spare_last_event="message_stop"),
    recognises=lambda path: bool(_ROUTE.search(path)),
    is_side_route=lambda path: bool(_SIDE_ROUTE.search(path)) and not _ROUTE.search(path),
    token_limit_fields=("max_tokens",),
    key_header=("x-api-key", ""),
    other_key_headers=(("authorization", "Bearer "),),
    headers={"anthropic-version": "2023-06-01"},
    write_request=request.write,
    models_path="/v1/models",
    read_models=read_models,
    read_request=request.read,
    read_body=read_json_or_events,
    read_reply=reply.read,
    base_path="",
    check_request=refusals.check,
    write_reply=serve.write_reply,
    write_error=serve.write_error,
    write_models=write_models,
    frame=frame_typed,
)
