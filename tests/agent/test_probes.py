"""The probes that are built on the client, and their tables."""

import json
import re
from dataclasses import replace
from functools import partial
from itertools import cycle

import pytest
from support.running import probe
from support.serving import serving

from protoprobe import Call, Finish, Reply
from protoprobe.config.provider import Provider
from protoprobe.core.behaviour import Behaviour, Kind, Refusal, Stage
from protoprobe.core.findings import Verdict
from protoprobe.dialects import DIALECTS
from protoprobe.fixtures import SCENARIOS
from protoprobe.probes import test_agent as agent_probes
from protoprobe.probes import test_measurements as measurement_probes
from protoprobe.probing.endpoint import Endpoint
from protoprobe.probing.execute import execute
from protoprobe.probing.modes import cases, measure_mode
from protoprobe.probing.prober import Prober
from protoprobe.reference import model
from protoprobe.reference.prompted_json import numbers
from protoprobe.reference.service import respond
from protoprobe.report.tables import measurements, modes
from protoprobe.runs.folder import load_run
from protoprobe.runs.model import Probe, ProviderInfo, Result, Run
from protoprobe.runs.rates import Rate

TASKS = ["decision", "extraction", "action"]


def run_probe(body, hook=None, stage=Stage.MODEL, dialect="openai-chat"):
    behaviours = [Behaviour("test", Kind.MODEL, "", stage, hook, None, None)] if hook else []
    with serving(partial(respond, behaviours=behaviours)) as url:
        url = url.removesuffix("/v1") + DIALECTS[dialect].base_path
        provider = Provider(name="p", url=url, dialect=dialect, model="m", stream_usage=False)
        endpoint = Endpoint(provider, lambda exchange: None)
        prober = Prober(endpoint, Probe(name="modes.x", area="modes", variant="once"))
        try:
            return execute(partial(body, prober), prober)
        finally:
            endpoint.close()


def in_mode(mode, task="extraction"):
    return lambda prober: measure_mode(prober, task, SCENARIOS[f"mode_{task}"], mode)


def hits(result, names=modes.STAGES):
    return [modes.Measured(result).rate(name).hits for name in names]


@pytest.mark.parametrize("task", TASKS)
def test_every_case_can_be_solved_from_its_prompt_and_repeats_differ(task):
    scenario = SCENARIOS[f"mode_{task}"]
    schema, drawn = scenario.options["output"].schema, list(cases(scenario, 100, 0))
    for case in drawn:
        assert case.is_answered_by(model.fill(schema, case.prompt[-1].text, strict=True), schema)
    assert drawn[:3] == list(cases(scenario, 3, 0)) != list(cases(scenario, 3, 1))


def test_the_simulated_model_notices_only_numbers_that_stand_alone():
    assert numbers("Send 12 of KT-42, 0.5 kg, to 3rd and v1.2.3 on floor 7.") == [12, 0.5, 7]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_reference_passes_on_every_dialect(dialect):
    for mode in modes.MODES:
        result = run_probe(in_mode(mode), dialect=dialect)
        cannot_force = (dialect, mode) == ("ollama", "tool")
        expected = (Verdict.UNSUPPORTED, [0, 0, 0]) if cannot_force else (Verdict.PASS, [3, 3, 3])
        assert (result.verdict, hits(result), result.findings) == (*expected, [])
    order = run_probe(agent_probes.test_order_is_taken, dialect=dialect)
    assert (order.verdict, order.findings) == (Verdict.PASS, [])


def test_each_stage_is_counted_with_its_cost():
    habits = cycle(["{}", "```json\n{}\n```", "Sure!", "{}"])

    def sloppy(request, reply):
        return replace(reply, text=next(habits).format(reply.text)) if reply.text.startswith("{") else reply

    result = run_probe(in_mode("plain"), sloppy)
    assert (result.verdict, hits(result), result.measures["requests"]) == (Verdict.PASS, [1, 2, 3], 4)


def test_a_valid_but_wrong_value_is_no_success():
    wrong = json.dumps({"customer": "Nobody", "city": "Oslo", "quantity": 3})
    result = run_probe(in_mode("plain"), lambda request, reply: Reply(wrong))
    assert (result.verdict, hits(result)) == (Verdict.INCONCLUSIVE, [0, 0, 0])
    assert [(finding.level, "Nobody" in finding.message) for finding in result.findings] == [("note", True)]


def test_a_server_that_ignores_the_schema_fails_although_the_parser_copes():
    def fenced(request, reply):
        return replace(reply, text=f"```json\n{reply.text}\n```")

    result = run_probe(in_mode("native"), fenced, Stage.OUTPUT)
    assert (result.verdict, hits(result)) == (Verdict.FAIL, [0, 3, 3])
    assert [finding.rule for finding in result.findings] == ["json_output_is_json"]


def test_a_refused_temperature_spoils_only_what_needs_one():
    def no_temperature(request, serve):
        if request.temperature is not None:
            raise Refusal("temperature is not supported")
        return serve(request) if len(request.messages) > 2 else Reply("Sure!", finish=Finish.STOP)

    repaired = run_probe(in_mode("plain"), no_temperature, Stage.SERVER)
    assert (repaired.verdict, hits(repaired)) == (Verdict.PASS, [0, 0, 3])
    body = partial(measurement_probes.test_call_rate_by_temperature, temperature=0.5)
    assert run_probe(body, no_temperature, Stage.SERVER).verdict is Verdict.UNSUPPORTED


def one_call_a_turn(request, reply):
    return replace(reply, tool_calls=reply.tool_calls[:1])


def mute(request, reply):
    return Reply("I cannot help with that.")


def endless(request, reply):
    return Reply("", [Call.from_value(f"id{len(request.messages)}", "check_stock", {"sku": "KT-42"})])


def wrong_city(request, reply):
    calls = [Call.from_text(c.id, c.name, c.raw.replace("Oslo", "Lima")) for c in reply.tool_calls]
    return replace(reply, tool_calls=calls)


def forgetful(request, reply):
    return replace(reply, text=reply.text.replace("37", "38"))


@pytest.mark.parametrize(
    ("habit", "verdict", "stages"),
    [
        (one_call_a_turn, Verdict.PASS, [1, 1, 1]),
        (mute, Verdict.INCONCLUSIVE, [0, 0, 0]),
        (endless, Verdict.INCONCLUSIVE, [0, 0, 0]),
        (wrong_city, Verdict.INCONCLUSIVE, [0, 0, 0]),
        (forgetful, Verdict.INCONCLUSIVE, [1, 1, 0]),
    ],
)
def test_a_weak_model_never_fails_the_order_agent(habit, verdict, stages):
    result = run_probe(agent_probes.test_order_is_taken, habit, Stage.OUTPUT)
    assert (result.verdict, hits(result, modes.AGENT_STAGES)) == (verdict, stages)


def test_refusing_a_tool_with_no_parameters_is_no_failure():
    def picky(request, serve):
        if not all(tool.parameters["properties"] for tool in request.tools):
            raise Refusal("properties must not be empty")
        return serve(request)

    assert run_probe(agent_probes.test_order_is_taken, picky, Stage.SERVER).verdict is Verdict.UNSUPPORTED


def test_a_description_that_matters_is_reported():
    def needs_telling(request, reply):
        return (
            reply if any("tracking" in tool.description for tool in request.tools) else mute(request, reply)
        )

    results = [
        run_probe(partial(measurement_probes.test_call_rate_by_description, wording=wording), needs_telling)
        for wording in ("vague", "precise")
    ]
    assert [result.verdict for result in results] == [Verdict.INCONCLUSIVE, Verdict.PASS]
    table = measurements.tables(Run(format=1, results=results, providers=[ProviderInfo(name="p")]))[1]
    assert "more calls with precise than with vague" in table.note
    assert [row[3] for row in table.rows] == ["12/12 = 100% (76–100%)", "0/12 = 0% (0–24%)"]


def measured(right, size, tokens=100, verdict=Verdict.PASS):
    costs = {"requests": size, "requests_with_usage": size if tokens else 0, "input_tokens": tokens * size}
    rates = {modes.STAGES[-1]: {"all": Rate(right, size)}}
    return modes.Measured(
        Result(probe="x", provider="p", verdict=verdict, findings=[], measures=costs, rates=rates)
    )


@pytest.mark.parametrize(
    ("plain", "tool", "native", "advice"),
    [
        ((0, 3), (0, 3), (3, 3), r"^The sample is too small .*\(3 cases"),
        ((15, 15), (15, 15), (15, 15), "^The sample is too small"),
        ((3, 30), (9, 30), (28, 30), "^Use native: it is right most often"),
        ((3, 30), (22, 30), (25, 30), "^Avoid plain. The sample is too small"),
        ((16, 16, 90), (16, 16, 50), (16, 16, 70), "^Use tool: it takes the fewest tokens"),
        ((16, 16, 90), (16, 16, 0), (2, 16), "^Use plain or tool:"),
        ((0, 60), (0, 60), (18, 60), "^Right less than 50%"),
        ((30, 30, 90), (30, 30, 50, Verdict.FAIL), (0, 0), "^Use plain: .* broke a rule in tool mode"),
        ((0, 0), (0, 0), (0, 0), "^No mode was measured"),
    ],
)
def test_advice_says_only_what_the_intervals_support(plain, tool, native, advice):
    given = modes.advise({"plain": measured(*plain), "tool": measured(*tool), "native": measured(*native)})
    assert re.search(advice, given)


def test_the_whole_command_with_repeats(tmp_path):
    done = probe(tmp_path, "--provider=reference", "-m", "modes or agent or measure", "--probe-repeat=2")
    assert (done.status, set(done.verdicts.values())) == (0, {"pass"}), done.output
    run = load_run(done.folder)
    comparison, advice, orders = modes.tables(run)
    assert [row[:2] for row in comparison.rows] == [[t, m] for t in sorted(TASKS) for m in modes.MODES]
    assert {cell for row in comparison.rows for cell in row[3:6]} == {"6/6 = 100% (61–100%)"}
    assert all("too small" in row[2] for row in advice.rows)
    assert [row[5] for row in orders.rows] == ["2/2 = 100% (34–100%)"] * 2
    assert [
        [row[1] for row in table.rows if row[4].startswith("24/24")] for table in measurements.tables(run)
    ] == [
        ["0", "0.5", "1"],
        ["precise", "vague"],
    ]
    asked = [json.dumps(each["request"]["body"]) for each in done.exchanges]
    assert len({body for body in asked if "give_answer" in body}) > 9  # The second repeat drew new cases.
    assert all(re.fullmatch(r"\d+ / \d+", row[-1]) for row in comparison.rows)
