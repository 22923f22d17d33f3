"""Every way to save an exchange gives the same judgement, and damage costs only what it touches."""

import base64
import gzip
import json
import random
import zlib
from pathlib import Path

import pytest
import yaml
from support.shared import shared_path

from protoprobe.recordings import bodies, json_values, reader

TROMSO = [("get_weather", {"city": "Tromsø"})]


def calls_of(checked):
    return [[(c["name"], c["arguments"]) for c in line["reply"]["tool_calls"]] for line in checked.lines]


def line(record):
    return json.dumps(record, ensure_ascii=False)


def b64(data):
    return base64.b64encode(data).decode()


def har_entry(record, **content):
    request, response = record["request"], record["response"]
    return {
        "request": {"method": "POST", "url": request["url"], "postData": {"text": line(request["body"])}},
        "response": {
            "status": 200,
            "headers": [{"name": "Content-Type", "value": "text/event-stream"}],
            "content": {"text": response["body"]} | content,
        },
    }


def har(*entries):
    return {"log": {"version": "1.2", "entries": entries}}


def interaction(record, **response):
    request = {"method": "post", "uri": record["request"]["url"], "body": line(record["request"]["body"])}
    return {"request": request, "response": {"status": {"code": 200}} | response}


def raw(record):
    return record["response"]["body"].encode()


def cassette(record, **response):
    return yaml.safe_dump(
        {"interactions": [interaction(record, **response), interaction(record, **response)]}
    )


# Each holds the record twice.
SAVED = {
    "no last newline": lambda r: f"{line(r)}\n{line(r)}",
    "CRLF and blank lines": lambda r: f"\r\n{line(r)}\r\n  \r\n{line(r)}\r\n\r\n",
    "joined files with BOMs": lambda r: f"\ufeff{line(r)}\n" * 2,
    "UTF-16": lambda r: (f"{line(r)}\r\n" * 2).encode("utf-16"),
    "gzip members": lambda r: gzip.compress(f"{line(r)}\n".encode()) * 2,
    "array": lambda r: line([r, r]),
    "indented array": lambda r: json.dumps([r, r], indent=2),
    "indented objects": lambda r: f"{json.dumps(r, indent=2)}\n" * 2,
    "HAR": lambda r: "\ufeff" + json.dumps(har(har_entry(r), har_entry(r)), indent=2),
    "HAR in base64": lambda r: line(har(*[har_entry(r, text=b64(raw(r)), encoding="base64")] * 2)),
    "gzipped HAR": lambda r: gzip.compress(line(har(har_entry(r), har_entry(r))).encode()),
    "vcrpy": lambda r: "# Ours.\n---\n" + cassette(r, body={"string": raw(r).decode()}),
    "vcrpy with gzip": lambda r: cassette(r, body={"string": gzip.compress(raw(r))}),
    "vcrpy with deflate": lambda r: cassette(
        r,
        body={"string": zlib.compress(raw(r))},
        headers={"Content-Encoding": ["deflate"], "Content-Type": ["text/event-stream"]},
    ),
    "vcrpy with a stale encoding": lambda r: cassette(
        r,
        body={"string": raw(r)},
        headers={"content-encoding": ["br"], "content-type": ["text/event-stream"]},
    ),
    "older vcrpy for httpx": lambda r: cassette(r, status=None, status_code=200, content=raw(r).decode()),
    "go-vcr": lambda r: cassette(r, status="200 OK", code=200, body=raw(r).decode()),
    "Betamax": lambda r: line(
        {"http_interactions": [interaction(r, body={"string": "", "base64_string": b64(raw(r))})] * 2}
    ),
}


@pytest.mark.parametrize("form", SAVED)
def test_each_form_gives_the_same_result(check, good, form):
    checked = check(SAVED[form](good), "--json")
    assert (checked.status, calls_of(checked)) == (0, [TROMSO] * 2)
    assert [line["findings"] for line in checked.lines] == [[], []]


def test_what_a_line_leaves_out_is_inferred(check, good):
    request = {"method": "Post ", "url": good["request"]["url"], "body": line(good["request"]["body"])}
    response = {"status": "200", "body_base64": b64(gzip.compress(raw(good)))}
    checked = check(["", {"request": request, "response": response}], "--json")
    (judged,) = checked.lines
    assert (judged["id"], judged["provider"], judged["dialect"]) == ("log:2", "llm.example", "openai-chat")
    assert (checked.status, calls_of(checked)) == (0, [TROMSO])


def test_a_parsed_response_body(check, calling):
    record = calling("{}")
    record["response"]["body"] = json.loads(record["response"]["body"])
    assert calls_of(check([record], "--json")) == [[("f", {})]]


@pytest.mark.parametrize(
    ("name", "dialect", "count", "errors"),
    [
        ("go-vcr.yaml", "openai-chat", 1, {"chat_call_type_is_function"}),
        ("pydantic-ai-parsed-body.yaml", "openai-chat", 2, {"call_has_an_id"}),
        ("ruby-vcr-binary.yml", "bedrock", 4, set()),
        ("ruby-vcr.yml", "openai-chat", 1, set()),
        ("vcrpy-gzip.yaml", "gemini", 1, set()),
        ("vcrpy-plain.yaml", "gemini", 1, set()),
    ],
)
def test_real_cassettes(check, name, dialect, count, errors):
    checked = check(shared_path(f"traffic/cassettes/{name}").read_bytes(), "--json")
    assert [line["dialect"] for line in checked.lines] == [dialect] * count
    assert all(line["reply"]["text"] or line["reply"]["tool_calls"] for line in checked.lines)
    assert {f["rule"] for line in checked.lines for f in line["findings"] if f["level"] == "error"} == errors
    assert checked.status == bool(errors)


def responding(record, **response):
    return line(record | {"response": {"status": 200} | response}).encode()


DAMAGED = {
    "not JSON: Unterminated string": lambda r: line(r)[:-10].encode(),
    "not JSON: Expecting value": lambda r: b"[INFO] started",
    "nested too deeply": lambda r: b'{"a":' * 100_000,
    "not an exchange": lambda r: b"17",
    "not UTF-8": lambda r: line(r).encode("latin-1"),
    "valid base64": lambda r: responding(r, body_base64="%%%"),
    "gzip body that is truncated": lambda r: responding(r, body_base64=b64(gzip.compress(raw(r))[:-20])),
    "no decoder": lambda r: responding(r, body_base64=b64(b"\xff"), headers={"content-encoding": "lzma"}),
    "no response body": lambda r: responding(r),
    "no response status": lambda r: line(r | {"response": None}).encode(),
    "request's body is missing": lambda r: line(r | {"request": {"url": r["request"]["url"]}}).encode(),
    "URL is not valid": lambda r: line(r | {"request": {"url": "http://["}}).encode(),
    "unknown protocol: POST https://h.example/x": lambda r: b'{"request": {"url": "https://h.example/x"}}',
    'the dialect "cohere"': lambda r: line(r | {"dialect": "cohere"}).encode(),
}


@pytest.mark.parametrize("position", [0, 1])
@pytest.mark.parametrize("reason", DAMAGED)
def test_a_damaged_line_is_named_and_the_rest_is_judged(check, good, reason, position):
    lines = [line(good).encode()] * 2
    lines.insert(position, DAMAGED[reason](good))
    checked = check(b"\n".join(lines), "--json")
    assert (checked.status, calls_of(checked)) == (2, [TROMSO] * 2)
    assert checked.err.startswith(f"log:{position + 1}: ")
    assert reason in checked.err


def test_a_damaged_item_of_an_array(check, good):
    checked = check(json.dumps([good, {"a": "damage"}, good], indent=1).replace('"damage"', "?"), "--json")
    assert (checked.status, calls_of(checked)) == (2, [TROMSO] * 2)


def test_truncated_gzip_is_judged_as_far_as_it_goes(check, good):
    whole = gzip.compress("".join(f"{line(good | {'id': number})}\n" for number in range(100)).encode())
    checked = check(whole[:-100], "--json")
    assert checked.status == 2
    assert 50 < len(checked.lines) < 100
    assert f"log:{len(checked.lines) + 1}: unreadable: the gzip data is truncated" in checked.err


def test_size_limits(check, good, monkeypatch):
    for module in (reader, json_values):
        monkeypatch.setattr(module, "LONGEST_LINE", 2**16)
    monkeypatch.setattr(bodies, "LARGEST_BODY", 2**16)
    bomb = responding(good, body_base64=b64(gzip.compress(b" " * 2**20))).decode()
    checked = check(["x" * 2**18, bomb, good], "--json")
    assert [line["place"] for line in checked.lines] == ["log:3"]
    assert "log:1: unreadable: a line of over" in checked.err
    assert "log:2: unreadable: a body that inflates" in checked.err


LAUGHS = "a0: &a0 [ha]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("interactions: !!python/object/apply:os.mkdir [built]", "not plain data"),
        (LAUGHS, "aliases expand"),
        ("interactions: " + "[" * 100_000, "nest"),
        ("interactions:\n- request: 'cut", "line 2"),
        ("name: a workflow", "not an exchange"),
    ],
    ids=["object", "aliases", "depth", "cut", "other"],
)
def test_yaml_that_is_no_cassette(check, text, cause):
    checked = check(text, name="cassette.yaml")
    assert checked.status == 2
    assert cause in checked.err
    assert not Path("built").exists()


def test_other_requests_in_a_har_do_not_count_but_unknown_model_calls_do(check, good):
    def other(method, url, body=""):
        return har_entry(good) | {"request": {"method": method, "url": url, "postData": {"text": body}}}

    asked = line(good["request"]["body"])
    entries = [
        other("GET", "https://llm.example/v1/chat/completions"),  # Lists stored completions.
        other("OPTIONS", "https://llm.example/v1/chat/completions"),
        other("POST", "https://app.example/metrics", '{"clicks": 3}'),
        other("POST", "https://llm.example/v1/messages/count_tokens", asked),
    ]
    assert check(line(har(*entries))).status == 2
    checked = check(line(har(*entries, har_entry(good))))
    assert checked.status == 0
    assert "4 other traffic, first at log#1" in checked.out

    mixed = line(har(*entries, har_entry(good), other("POST", "https://llm.example/v2/ask", asked)))
    checked = check(mixed)
    assert checked.status == 2
    assert "log#6: unknown protocol: POST https://llm.example/v2/ask" in checked.err
    assert check(mixed, "--skip-unknown").status == 0
    assert calls_of(check(mixed, "--dialect=openai-chat", "--json")) == [TROMSO] * 2


def test_a_body_that_the_browser_did_not_keep_is_not_the_providers_fault(check, good):
    checked = check(line(har(har_entry(good, text=""))))
    assert checked.status == 2
    assert "no response body was recorded" in checked.err


def test_fields_of_any_type_never_crash(check, good):
    chance = random.Random(0)
    junk = [None, True, -1, 1e300, "", "\ud800", "${A}", [], [[None]], {}, {"string": 1}, [{"name": 1}]]

    def spoil(value):
        if chance.random() < 0.06:
            return chance.choice(junk)
        if isinstance(value, dict):
            return {key: spoil(item) for key, item in value.items()}
        return [spoil(item) for item in value] if isinstance(value, list | tuple) else value

    good["request"]["headers"] = {"authorization": "Bearer k-0123456789"}
    forms = [good, har(har_entry(good)), {"interactions": [interaction(good, body=raw(good).decode())]}]
    checked = check(
        [good, *(json.dumps(spoil(form)) for form in forms for _ in range(200))], "--json", "--html=r.html"
    )
    assert len(checked.lines) > 200
    assert "judging failed" not in checked.err
