import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import islice

import pytest

from protoprobe.core.behaviour import Refusal
from protoprobe.core.jsontext import dump_bytes
from protoprobe.core.metaschema import check_schema, subschemas
from protoprobe.core.schema import conforms, violations
from protoprobe.dialects import DIALECTS
from protoprobe.dialects.subsets import SUBSETS
from protoprobe.fuzzing import pools
from protoprobe.fuzzing.case import Case
from protoprobe.fuzzing.drawing import examples
from protoprobe.fuzzing.nodes import Node, holding, schema_of
from protoprobe.fuzzing.scenario import scenario_of
from protoprobe.fuzzing.simplifying import simpler_cases
from protoprobe.fuzzing.strategies import cases
from protoprobe.fuzzing.wishes import wished
from protoprobe.probing.scenarios import Fixtures, load_fixtures
from protoprobe.reference.instances import instance, require_usable

STRICT = (Case("named", strict=True), Case("output"))
EVERY_FORM = (*STRICT, Case("required"))
NUMERIC = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
NEVER = {"oneOf", "allOf", "not", "if", "uniqueItems"}
RULED_OUT = {
    "openai-chat": {"default"},
    "anthropic": NUMERIC | {"minLength", "maxLength", "maxItems"},
    "gemini": {"minLength", "maxLength", "pattern", "default", "const"},
    "bedrock": NUMERIC | {"minLength", "maxLength", "maxItems", "format", "default"},
}


def draw(count, dialect="openai-chat", forms=EVERY_FORM, seed="0"):
    return list(islice(examples(cases(dialect, forms), seed), count))


drawn = cache(draw)


def test_every_dialect_has_a_subset():
    assert SUBSETS.keys() == DIALECTS.keys()


@pytest.mark.parametrize("dialect", RULED_OUT)
def test_strict_schemas_keep_to_the_documented_subset(dialect):
    for case in draw(49, dialect, STRICT):
        schema = schema_of(case.schema)
        assert schema["type"] == "object"
        for steps, part in subschemas(schema):
            assert not part.keys() & (RULED_OUT[dialect] | NEVER)
            assert "$ref" not in part or len(part) == 1
            assert "anyOf" not in part or "type" not in part
            if "properties" in part and dialect != "gemini":
                assert part["additionalProperties"] is False
            if "properties" in part and dialect == "openai-chat":
                assert part["required"] == list(part["properties"])
            if dialect in ("anthropic", "bedrock"):
                assert part.get("minItems", 0) <= 1
                assert steps[:1] != ("$defs",) or part.get("$ref") != f"#/$defs/{steps[1]}"
        assert dialect != "openai-chat" or re.fullmatch("[A-Za-z0-9_-]{1,64}", case.name)


def test_every_request_forces_a_call_or_has_a_strict_output_schema():
    requests = [case.request(100) for case in drawn(98)]
    assert all(request.forces_call or request.output.strict for request in requests)


def test_the_reference_and_the_prompts_can_meet_every_generated_schema():
    for case in drawn(98):
        schema = schema_of(case.schema)
        for value in (instance(schema, schema), wished(case.schema, "agrees"), wished(case.schema, "sparse")):
            assert violations(value, schema) == []


@pytest.mark.parametrize("kind", pools.CONSTRAINTS)
def test_every_constraint_can_be_met_and_is_fought(kind):
    for keywords in (each for group in pools.CONSTRAINTS[kind] for each in group):
        root = holding(Node(kind, keywords=keywords, children=(Node(),) * (kind == "array")))
        schema = schema_of(root)
        assert all(conforms(instance(schema, schema, nth), schema) for nth in range(3)), keywords
        assert "format" in keywords or not conforms(wished(root, "fights"), schema), keywords


def test_a_branch_is_decoded_together_with_the_keywords_beside_it():
    schema = {"type": "object", "anyOf": [{"required": ["a"]}], "properties": {"a": {"type": "boolean"}}}
    assert instance(schema, schema) == {"a": True}


def test_shrinking_offers_only_schemas_that_can_be_met():
    for case in drawn(98)[:6]:
        check_schema(schema_of(case.schema))
        for simpler in simpler_cases(case):
            schema = schema_of(simpler.schema)
            assert conforms(instance(schema, schema), schema)


def test_a_saved_scenario_is_the_same_request(tmp_path):
    requests = [case.request(100) for case in drawn(98)[:40]]
    path = tmp_path / "saved.json"
    path.write_bytes(dump_bytes({"scenarios": {str(n): scenario_of(r) for n, r in enumerate(requests)}}))
    for request, scenario in zip(requests, load_fixtures(path, Fixtures()).scenarios.values(), strict=True):
        assert scenario.conversations == [request.messages]
        assert scenario.stream == request.stream
        for name in ("tools", "tool_choice", "parallel", "output", "max_tokens", "thinking"):
            assert scenario.options.get(name, [] if name == "tools" else None) == getattr(request, name)


def test_a_seed_gives_the_same_cases_in_threads():
    with ThreadPoolExecutor(3) as pool:
        same, other, again = pool.map(lambda seed: draw(55, seed=seed), "010")
    assert same == again == drawn(98)[:55] != other


def test_drawing_scans_no_local_module_and_leaves_no_folder(tmp_path):
    (tmp_path / "local.py").write_text("LIMIT = 4242")
    script = (
        "import local; from hypothesis import strategies; from protoprobe.fuzzing.drawing import examples\n"
        "from hypothesis.internal.conjecture import providers; del providers._get_local_constants\n"
        "next(examples(strategies.integers(0, 9999), '0'))"
    )
    subprocess.run([sys.executable, "-B", "-c", script], cwd=tmp_path, check=True)
    assert [path.name for path in tmp_path.iterdir()] == ["local.py"]


@pytest.mark.parametrize(
    "part",
    [
        {"type": "object", "required": 1},
        {"type": "object", "properties": []},
        {"type": "text"},
        {"type": "string", "pattern": "("},
        {"type": "array", "minItems": 10**9},
        {"$ref": "#/$defs/Missing"},
        {"$ref": "other.json"},
        {"$ref": "#"},
    ],
)
def test_an_unusable_schema_is_refused(part):
    with pytest.raises(Refusal, match=r"^the place: ") as refusal:
        require_usable({"type": "object", "properties": {"a": part}, "required": ["a"]}, "the place")
    assert refusal.value.status == 400
