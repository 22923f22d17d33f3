"""OpenAI Chat Completions."""

from protoprobe.core.reading import Traits
from protoprobe.dialects.base import Dialect
from protoprobe.dialects.framing import frame_event, read_json_or_events
from protoprobe.dialects.openai_chat import (
    client_rules,
    envelope_rules,
    extra_rules,
    reply,
    request,
    serve,
    stream_rules,
)

__all__ = ["DIALECT", "client_rules", "envelope_rules", "extra_rules", "stream_rules"]

DIALECT = Dialect(
    name=reply.NAME,
    traits=Traits(),
    recognises=lambda path: path.endswith(request.PATH),
    token_limit_fields=request.TOKEN_LIMIT_FIELDS,
    write_request=request.write,
    models_path="/models",
    read_models=reply.read_models,
    read_request=request.read,
    read_body=read_json_or_events,
    read_reply=reply.read,
    base_path="/v1",
    write_reply=serve.write_reply,
    write_error=serve.write_error,
    write_models=serve.write_models,
    frame=frame_event,
)
