from dataclasses import replace
from functools import partial
from random import Random

import pytest

from protoprobe.core.metaschema import subschemas
from protoprobe.core.reply import Reply
from protoprobe.dialects import DIALECTS
from protoprobe.fuzzing.effort import Effort
from protoprobe.plugin.suite import built_in_suite
from protoprobe.probing.execute import execute
from protoprobe.probing.prober import Prober
from protoprobe.reference.behaviours.kit import refuse_if, schema_parts, with_raw

PLANTED = {
    "streamed-key-escaped-twice": ("strict_arguments_fit_the_schema", "property name: escaped character"),
    "nullable-enum-in-array-unenforced": ("strict_output_fits_the_schema", "enum"),
    "ref-after-parallel-calls-crashes": ("request_does_not_crash_the_server", "earlier parallel calls"),
    "cut-inside-array-reported-as-finished": ("cut_call_is_reported", "array"),
    "named-choice-matched-by-prefix": ("named_choice_calls_that_tool", "other tool: similar name"),
}


def has(keyword, request):
    return any(keyword in part and "type" in part for part in schema_parts(request))


def crashing_on(keyword):
    def fault(request, serve):
        refuse_if(has(keyword, request), "internal error", 500)
        return serve(request)

    return fault


def failing_at_random(share, status=None):
    chance = Random(1)

    def fault(request, serve):
        is_hit = chance.random() < share
        refuse_if(is_hit and status, "try later", status)
        return with_raw(serve(request), lambda raw: raw[:-1] if is_hit else raw)

    return fault


def prose_when_required(request, serve):
    return Reply("Hello.", finish=serve(replace(request, tools=[], tool_choice=None, max_tokens=None)).finish)


def required_never_calls(request, serve):
    return prose_when_required(request, serve) if request.tool_choice == "required" else serve(request)


def properties_in(scenario):
    tools = [tool for tool in scenario.get("tools", []) if tool["name"] == "save_record"]
    schema = scenario["output"]["schema"] if "output" in scenario else tools[0]["parameters"]
    return sum(len(part.get("properties", {})) for _, part in subschemas(schema))


@pytest.fixture(scope="module")
def planted(fuzzed):
    return fuzzed(*PLANTED, budget=Effort().budget, seed=1)


@pytest.mark.parametrize("fault", PLANTED)
def test_a_planted_fault_is_found_shrunk_confirmed_and_reported_once(planted, fault):
    rule, trait = PLANTED[fault]
    (found,) = (each for each in planted.faults if rule in {finding.rule for finding in each.findings})
    assert trait in found.needs
    assert found.is_minimal and properties_in(found.scenario) <= 2
    assert found.resent.hits == found.resent.trials == 3


def test_nothing_but_the_planted_faults_is_found(planted):
    assert planted.result.verdict == "fail"
    assert len(planted.discoveries) == len(PLANTED)


def test_the_default_suite_misses_the_planted_faults(direct):
    endpoint, suite = direct("openai-chat", PLANTED), built_in_suite()
    assert len(suite) > 100
    for probe, function in suite:
        prober = Prober(endpoint, probe)
        assert execute(partial(function, provider=prober), prober).verdict != "fail", probe.id


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_faultless_provider_passes_with_no_finding(fuzzed, dialect):
    run = fuzzed(budget=40, dialect=dialect)
    assert (run.result.verdict, run.result.findings, run.discoveries) == ("pass", [], [])


@pytest.mark.parametrize("budget", [20, 27, 45])
def test_shrinking_resending_and_health_checks_stay_within_the_budget(fuzzed, budget):
    run = fuzzed(crashing_on("items"), budget=budget)
    assert len(run.bodies) == run.result.measures["requests"] <= budget
    assert run.faults and all(each.resent.hits == 3 for each in run.faults)
    assert not run.faults[0].is_minimal or budget > 27


def test_a_pervasive_cause_neither_eats_the_budget_nor_hides_another(fuzzed):
    run = fuzzed(required_never_calls, crashing_on("multipleOf"), budget=140)
    pervasive, hidden = run.faults
    assert (pervasive.findings[0].rule, pervasive.needs) == ("required_choice_makes_a_call", [])
    assert "multipleOf" in hidden.needs
    spoiled = [body for body in run.bodies if body.get("tool_choice") == "required"]
    assert len(spoiled) < len(run.bodies) / 6


def test_a_schema_that_is_never_enforced_is_one_cause_and_not_one_for_each_keyword(fuzzed):
    run = fuzzed("strict-tool-schema-unenforced", "output-schema-treated-as-json-mode", budget=90)
    assert [(each.findings[0].rule, each.needs) for each in run.faults] == [
        ("strict_arguments_fit_the_schema", ["strict"]),
        ("strict_output_fits_the_schema", []),
    ]


def test_a_fault_that_breaks_several_rules_in_several_modes_is_one_cause(fuzzed):
    (found,) = fuzzed("tool-markup-in-content", budget=35).faults
    assert found.modes == ["required choice", "named choice"]
    assert "calls_are_parsed_out_of_text" in {finding.rule for finding in found.findings}


def test_a_name_is_shrunk_out_of_its_nesting(fuzzed):
    def fault(request, serve):
        refuse_if(
            any(
                "$ref" in list(part.get("required", ())) and part.get("type") == "object"
                for part in schema_parts(request)
            ),
            "bad schema",
            500,
        )
        return serve(request)

    (found,) = fuzzed(fault, budget=100).faults
    assert found.scenario["tools"][0]["parameters"]["properties"] == {"$ref": {"type": "string"}}


def test_two_causes_of_one_symptom_are_told_apart(fuzzed):
    run = fuzzed(crashing_on("pattern"), crashing_on("maxItems"), budget=140)
    assert sorted(set(each.needs) & {"pattern", "maxItems"} == {"pattern"} for each in run.faults) == [0, 1]


def test_an_honest_refusal_is_no_failure_and_is_then_avoided(fuzzed):
    def no_enums(request, serve):
        refuse_if(has("enum", request), "enum is not supported")
        return serve(request)

    run = fuzzed(no_enums, budget=90)
    assert (run.result.verdict, run.result.findings) == ("pass", [])
    assert [(each.is_refusal, each.needs) for each in run.discoveries] == [(True, ["enum"])]
    assert run.result.measures["refused"] < run.result.measures["generated"] / 3


@pytest.mark.parametrize("share", [0.05, 0.3, 0.6])
def test_a_flaky_fault_is_one_cause_with_a_rate(fuzzed, share):
    run = fuzzed(failing_at_random(share), budget=100)
    (found,) = run.faults
    assert found.findings[0].rule == "arguments_are_json"
    assert found.resent.hits < found.resent.trials or found.met.hits < found.met.trials
    assert " resends" in run.result.findings[0].message
    assert run.result.measures["generated"] > 35


def test_a_5xx_that_comes_and_goes_is_a_warning_with_a_rate(fuzzed):
    run = fuzzed(failing_at_random(0.15, 503), budget=100)
    assert run.result.verdict == "pass"
    assert [finding.level for finding in run.result.findings] == ["warning"]
    assert len(run.faults) == 1


def test_a_flaky_5xx_does_not_hide_a_steady_one(fuzzed):
    run = fuzzed(failing_at_random(0.08, 503), crashing_on("pattern"), budget=140)
    (steady,) = (each for each in run.faults if each.findings[0].level == "error")
    assert "pattern" in steady.needs


def test_rate_limits_are_waited_out_and_counted(fuzzed):
    run = fuzzed(failing_at_random(0.2, 429), budget=50)
    assert (run.result.verdict, run.result.findings) == ("pass", [])
    assert len(run.bodies) == run.result.measures["requests"] <= 50


def refusing_all_but_prose(request, serve):
    refuse_if(request.tools or request.output, "not supported")
    return serve(request)


def never_finishing(request, serve):
    return serve(replace(request, max_tokens=1))


@pytest.mark.parametrize("fault", [refusing_all_but_prose, never_finishing])
def test_a_run_that_exercises_nothing_is_inconclusive_and_stops_early(fuzzed, fault):
    run = fuzzed(fault, budget=500, dialect="ollama")
    assert run.result.verdict == "inconclusive"
    assert run.result.reason.startswith("only 0 of ")
    assert len(run.bodies) < 150


@pytest.mark.parametrize(
    ("faults", "verdict"), [((), "unreachable"), (("arguments-double-encoded",), "fail")]
)
def test_an_outage_is_no_fault_and_loses_nothing_found(fuzzed, faults, verdict):
    sent = []

    def going_down(request, serve):
        sent.append(request)
        refuse_if(len(sent) > 25, "down", 503)
        return serve(request)

    run = fuzzed(*faults, going_down)
    assert run.result.verdict == verdict
    assert len(run.faults) == len(faults)
    assert "request_does_not_crash_the_server" not in {finding.rule for finding in run.result.findings}
