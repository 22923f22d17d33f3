"""A strict schema that cannot be applied verifies nothing, in a probe, a replay or a log."""

import json

import pytest
from support import inline

from protoprobe import Output, Tool
from protoprobe.reference.service import respond
from protoprobe.workload.request_checks import replay
from protoprobe.workload.samples import survey

SOUND = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
REMOTE = {"type": "object", "properties": {"n": {"$ref": "other.json"}}, "required": ["n"]}


def lenient(url, raw):
    """A server that has its own idea of the other document."""
    return respond(url, raw.replace(b'"$ref":"other.json"', b'"type":"integer"'))


def body(schema):
    tool = {"type": "function", "function": {"name": "count", "parameters": schema, "strict": True}}
    return {"model": "m", "messages": [{"role": "user", "content": "count n = 1"}], "tools": [tool]}


@pytest.mark.parametrize(
    ("options", "verdict", "reason"),
    [
        ({"tools": [Tool("count", "Count.", REMOTE, strict=True)]}, "inconclusive", 'schema of "count"'),
        ({"output": Output(REMOTE, "count")}, "inconclusive", "output schema"),
        ({"tools": [Tool("count", "Count.", REMOTE)]}, "pass", ""),
        ({"tools": [Tool("count", "Count.", SOUND, strict=True)]}, "pass", ""),
        ({"output": Output(SOUND, "count")}, "pass", ""),
    ],
)
def test_a_probe(verify, options, verdict, reason):
    result = verify(lambda provider: provider.ask("count n = 1", **options), lenient)
    assert result.verdict == verdict
    assert reason in result.reason


@pytest.mark.parametrize(
    ("schemas", "verdict"), [([REMOTE] * 2, "inconclusive"), ([REMOTE, SOUND, REMOTE], "pass")]
)
def test_own_requests(verify, saved, schemas, verdict):
    files = survey([saved("r.jsonl", "\n".join(json.dumps(body(schema)) for schema in schemas))])
    result = verify(lambda provider: replay(provider, files, lambda: None, print), lenient)
    (warning,) = result.findings
    assert result.verdict == verdict
    assert warning.received.startswith('answers not validated: the strict schema of "count"')
    assert warning.received.endswith("(2)")


@pytest.mark.parametrize(("schema", "status"), [(SOUND, 0), (REMOTE, 2)])
def test_a_log(tmp_path, saved, schema, status):
    url = "https://llm.example/v1/chat/completions"
    answer = b"".join(respond(url, json.dumps(body(SOUND)).encode()).chunks).decode()
    line = {"request": {"url": url, "body": body(schema)}, "response": {"status": 200, "body": answer}}
    done = inline.command(tmp_path, "check", saved("log.jsonl", json.dumps(line)))
    assert done.status == status
    assert ("log.jsonl:1: schema not applied" in done.output) == bool(status)
