"""The shared corpus of damaged model output, where it is present."""

import gzip
import json

import pytest
from support.shared import shared_path

from protoprobe.parsing import ParseError, find_tool_calls, parse_json


def outcome(case):
    try:
        if "tool" not in case:
            return {"value": parse_json(case["text"], case["schema"]).value}
        calls = find_tool_calls(case["text"], {case["tool"]: case["schema"]})
        return {"value": calls[0].arguments} if len(calls) == 1 else {"calls": len(calls)}
    except ParseError as error:
        return {"refuse": error.reason}


@pytest.mark.parametrize("name", ["damaged.jsonl.gz", "reported.jsonl"])
def test_every_case_gives_its_value_or_its_refusal(name):
    data = shared_path(f"parsing/{name}").read_bytes()
    cases = [
        json.loads(line) for line in (gzip.decompress(data) if name.endswith(".gz") else data).splitlines()
    ]
    assert cases
    misses = [
        (case["kind"], case["text"], got)
        for case in cases
        if json.dumps(got := outcome(case), sort_keys=True) != json.dumps(case["expect"], sort_keys=True)
    ]
    assert misses == []
