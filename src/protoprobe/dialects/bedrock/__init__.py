"""Amazon Bedrock Converse."""

from protoprobe.core.reading import Traits
from protoprobe.dialects.base import Dialect
from protoprobe.dialects.bedrock import (
    aws,
    eventstream,
    reply,
    request_reader,
    request_writer,
    rules,
    serve,
    stream_rules,
)

__all__ = ["DIALECT", "rules", "stream_rules"]

DIALECT = Dialect(
    name=reply.NAME,
    traits=Traits(stream_content_type=eventstream.CONTENT_TYPE, stream_is_binary=True),
    recognises=lambda path: bool(request_reader.ROUTE.search(path)),
    is_side_route=lambda path: "/model/" in path and path.endswith("/count-tokens"),
    require_packages=aws.require_botocore,
    token_limit_fields=("maxTokens",),
    signing=aws.SIGNING,
    reseal=eventstream.reseal,
    write_request=request_writer.write,
    read_request=request_reader.read,
    read_body=eventstream.read_body,
    read_reply=reply.read,
    base_path="",
    write_reply=serve.write_reply,
    write_error=serve.write_error,
    frame=eventstream.frame,
)
