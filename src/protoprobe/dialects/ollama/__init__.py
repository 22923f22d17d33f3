"""Ollama's own /api/chat."""

from protoprobe.core.reading import Traits
from protoprobe.dialects.base import Dialect
from protoprobe.dialects.ollama import reply, request, rules, serve

__all__ = ["DIALECT", "rules"]

DIALECT = Dialect(
    name=reply.NAME,
    traits=Traits(call_ids=False, finish_marks_calls=False, stream_content_type=serve.STREAM_CONTENT_TYPE),
    recognises=lambda path: path.endswith(request.PATH),
    is_side_route=lambda path: path.endswith(("/api/tags", "/api/show", "/api/ps", "/api/embed")),
    token_limit_fields=(request.TOKEN_LIMIT_FIELD,),
    write_request=request.write,
    models_path="/api/tags",
    read_models=reply.read_models,
    read_request=request.read,
    read_body=reply.read_body,
    read_reply=reply.read,
    base_path="",
    write_reply=serve.write_reply,
    write_error=serve.write_error,
    write_models=serve.write_models,
    frame=serve.frame,
)
