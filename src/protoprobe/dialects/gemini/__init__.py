"""Gemini generateContent, on the Gemini API and on Vertex AI."""

from dataclasses import replace

from protoprobe.core.exchange import Exchange
from protoprobe.core.reading import Reading, Traits
from protoprobe.dialects.base import Dialect
from protoprobe.dialects.gemini import framing, reply, request_reader, request_writer, rules, serve

__all__ = ["DIALECT", "rules"]


class _Gemini(Dialect):
    def read(self, exchange: Exchange) -> Reading:
        seen = super().read(exchange)
        if framing.is_array(exchange):  # The one stream that is rightly labelled as plain JSON.
            seen.traits = replace(seen.traits, stream_content_type="application/json")
        return seen


DIALECT = _Gemini(
    name=reply.NAME,
    traits=Traits(call_ids=False, finish_marks_calls=False),
    recognises=lambda path: bool(request_reader.ROUTE.search(path)),
    is_side_route=lambda path: path.endswith((":countTokens", ":embedContent", ":batchEmbedContents")),
    token_limit_fields=("maxOutputTokens",),
    key_header=("x-goog-api-key", ""),
    write_request=request_writer.write,
    models_path="/models",
    read_models=reply.read_models,
    read_request=request_reader.read,
    read_body=framing.read_body,
    read_reply=reply.read,
    base_path="/v1beta",
    write_reply=serve.write_reply,
    write_error=serve.write_error,
    write_models=serve.write_models,
    frame=framing.frame,
)
