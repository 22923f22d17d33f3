"""What the first screen and the summary say."""

import pytest
from report.pages import headline_of, text_of
from report.samples import BASIC, REQUIRED, exchange, faulty, finding, result, run_of, sound

from protoprobe.core.findings import Level, Verdict
from protoprobe.gate.decide import compare
from protoprobe.gate.policy import Policy, Waiver
from protoprobe.report.advice import advice_for
from protoprobe.report.html import render_html
from protoprobe.report.markdown import render_markdown
from protoprobe.report.marks import Tone, tone_of
from protoprobe.report.tables import Table
from protoprobe.runs.conclusion import Conclusion
from protoprobe.runs.decision import Drift, Status
from protoprobe.runs.model import ProviderInfo, Trial
from protoprobe.runs.rates import Rate

RULE = finding().rule
UNREACHABLE = result(REQUIRED, verdict=Verdict.UNREACHABLE, reason="HTTP 429")


def gated(baseline, candidate, *policy):
    candidate.gate = compare(baseline, candidate, *policy)
    return candidate


def both_formats(run):
    return text_of(render_html(run, [])), render_markdown(run).replace("`", "")


@pytest.mark.parametrize(
    ("run", "tone", "title"),
    [
        (sound(), "good", "No fault found"),
        (faulty(), "bad", "Not safe"),
        (sound(partial=True), "doubt", "Not verified"),
        (run_of(result(BASIC), UNREACHABLE), "doubt", "Not verified"),
        (run_of(result(BASIC, verdict=Verdict.INCONCLUSIVE)), "doubt", "Not verified"),
        (run_of(providers=[ProviderInfo(name="acme", outage="no such model")]), "doubt", "Not verified"),
        (run_of(), "doubt", "Not verified"),
        (run_of(*sound("a").results, *faulty("b").results), "bad", "Not safe: 1 of 2 providers"),
        (gated(sound(), sound()), "good", "Safe to switch"),
        (gated(faulty(), faulty()), "good", "Safe to switch"),
        (gated(sound(), faulty()), "bad", "Not safe to switch"),
        (gated(sound(), sound(partial=True)), "doubt", "Not verified"),
    ],
)
def test_headline(run, tone, title):
    page = render_html(run, [])
    assert headline_of(page) == (tone, title)
    assert render_markdown(run).splitlines()[0].endswith(title.lower())
    if tone == "doubt":
        assert "good" not in page[page.index("<main>") :].partition("</section>")[0]


def test_a_fault_is_told_once_with_its_count_and_advice():
    run = run_of(*(result(f"choice.p{number}[whole]", findings=[finding()]) for number in range(3)))
    for text in both_formats(run):
        assert text.count("A required call is made.") == 1
        for part in ("3 probes", "The agent gets prose.", "Do not count on a required call."):
            assert part in text


def test_a_partial_run_says_so_even_when_it_fails():
    assert all("This run is partial" in text for text in both_formats(faulty(partial=True)))


def test_a_simulated_provider_is_labelled_wherever_it_is_named():
    providers = [ProviderInfo(name="mimic", simulated=True), ProviderInfo(name="acme")]
    run = run_of(*faulty("mimic").results, *sound().results, providers=providers)
    for text in (text_of(render_html(run, [exchange("x1", "mimic")])), render_markdown(run)):
        assert text.replace("(", "").count("mimic simulated") == text.count("mimic") > 2


@pytest.mark.parametrize(
    ("run", "words"),
    [
        (gated(sound(), faulty()), "regression"),
        (gated(faulty(), faulty()), "known"),
        (gated(faulty(), sound()), "no longer seen"),
        (gated(sound(), run_of(result(BASIC))), "passed before, and has no result now"),
        (gated(sound(), run_of(result(BASIC), UNREACHABLE)), "Run these probes again"),
        (gated(sound(), faulty(), Policy(waive=[Waiver(rule=RULE, reason="we retry")])), "we retry"),
    ],
)
def test_changes_from_the_baseline_are_listed(run, words):
    assert all(words in text for text in both_formats(run))


def test_rates_come_with_intervals_and_the_drop_that_could_hide():
    def measured(hits):
        return run_of(result(BASIC, rates={"arguments valid": {"all": Rate(hits, 100)}}))

    for text in both_formats(gated(measured(100), measured(76))):
        assert "76/100 = 76% (67–83%)" in text
    for text in both_formats(gated(measured(100), measured(99))):
        assert "could have hidden" in text


def test_drift_and_the_gates_notes_are_listed():
    run = gated(sound(), sound())
    run.gate.decisions[0].drift = [Drift(path="usage.cost", before=[], after=["number"])]
    run.gate.decisions[0].notes = ["F1 of call-or-not is 0.91"]
    assert all("usage.cost" in text and "call-or-not is 0.91" in text for text in both_formats(run))


def test_a_fault_in_some_trials_shows_its_rate():
    trials = [Trial(verdict=Verdict.FAIL, rules={RULE: "x1"}), *[Trial(verdict=Verdict.PASS)] * 4]
    run = run_of(result(REQUIRED, findings=[finding()], repeats=trials))
    assert all("1/5 = 20%" in text for text in both_formats(run))
    assert "streamed, fail, in 1/5 trials" in render_html(run, [])


def test_recorded_traffic_is_counted_in_exchanges():
    run = run_of(result(RULE, findings=[finding()], measures={"exchanges": "3 of 120"}))
    traffic = {"acme": Conclusion(Status.FAILED, "errors in 3 exchanges")}
    text = text_of(render_html(run, [exchange("x1")], traffic))
    assert "errors in 3 exchanges" in text and "3 of 120" in text
    assert "1 probe" not in text and "Latency" not in text


def test_latency_is_that_of_successful_responses():
    sent = [exchange(f"x{n}", seconds=n / 100) for n in range(1, 21)] + [exchange("y", status=500, seconds=9)]
    assert "acme 100 ms 190 ms 20" in text_of(render_html(sound(), sent))


def test_a_warning_is_not_shown_as_a_clean_pass():
    page = render_html(run_of(result(BASIC, findings=[finding(level=Level.WARNING)])), [])
    assert 'class="chip warn" aria-label="whole, pass with a warning"' in page


def test_tables_are_shown_with_marks(monkeypatch):
    table = Table(
        "Keywords", "How to read it.", ["keyword", "acme"], [["enum", "ignored"], ["type", "enforced"]]
    )
    monkeypatch.setattr("protoprobe.report.html.tables_of", lambda run: [table])
    monkeypatch.setattr("protoprobe.report.markdown.tables_of", lambda run: [table])
    page, summary = both_formats(sound())
    assert "enum ✕ ignored type ✓ enforced" in page
    assert "| enum | ignored |" in summary


@pytest.mark.parametrize(
    ("text", "tone"),
    [
        ("pass, 0.05 s", Tone.GOOD),
        ("refused: minLength", Tone.LIMIT),
        ("not shown", Tone.DOUBT),
        ("No mode was measured.", None),
        ("pass_the_salt", None),
    ],
)
def test_only_well_known_words_get_a_mark(text, tone):
    assert tone_of(text) is tone


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("choice.required_overrides_the_prompt", "required call"),
        ("choice.not_written_yet", "tool choice"),
        ("newdialect_chunk_is_whole", "streaming off"),
        ("mine.own_probe", "Do not rely"),
        ("own_rule", "adapter"),
    ],
)
def test_advice_falls_back_by_area_and_family(rule, words):
    assert words in advice_for(rule)
