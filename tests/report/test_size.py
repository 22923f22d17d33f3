"""A report is bounded, keeps the evidence for findings first, and says what it left out."""

import random
import tracemalloc
from dataclasses import replace

from report.pages import evidence_of, text_of
from report.samples import REQUIRED, exchange, faulty, finding, result, run_of, sound

from protoprobe.report import html
from protoprobe.report.html import cells, evidence, render_html
from protoprobe.report.markdown import render_markdown

SENT = exchange("x1")


def noisy(count, size):
    """Exchanges that do not compress, and then the one that has a finding."""
    noise = random.Random(0)
    for number in range(count):
        yield replace(SENT, id=f"n{number}", body=noise.randbytes(size // 2).hex().encode())
    yield SENT


def passes_then_a_fault(count):
    passes = (result(f"calls.p{number}[whole]", exchanges=[f"n{number}"]) for number in range(count))
    return run_of(*passes, result(REQUIRED, findings=[finding()]))


def test_an_ordinary_run_is_whole():
    page = render_html(sound(), [exchange("the first request, of no probe"), SENT])
    assert 'id="left-out"' not in page
    assert [held["body"] for cell in evidence_of(page) for held in cell] == [SENT.body.decode()]


def test_the_page_is_bounded_and_keeps_the_evidence_for_findings(monkeypatch):
    monkeypatch.setattr(html, "MAX_ARCHIVE_BYTES", 300_000)
    page = render_html(passes_then_a_fault(200), noisy(200, 20_000))
    held = [exchanges[0] for exchanges in evidence_of(page)]
    assert len(page) < 700_000
    assert held[0]["body"] == SENT.body.decode()
    assert f"holds {len(list(filter(None, held)))} of 201 exchanges" in text_of(page)


def test_the_log_is_never_held_whole(monkeypatch):
    monkeypatch.setattr(evidence, "MAX_HELD_BYTES", 500_000)
    run = passes_then_a_fault(200)
    render_html(run, [])  # Imports are not what is measured.
    tracemalloc.start()
    page = render_html(run, noisy(200, 90_000))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 6_000_000
    assert evidence_of(page)[0][0]["body"] == SENT.body.decode()


def test_a_matrix_that_is_too_long_keeps_its_failing_rows(monkeypatch):
    monkeypatch.setattr(cells, "MAX_CELLS", 10)
    page = render_html(passes_then_a_fault(50), [])
    assert page.count('<a href="#calls') == 9 and page.count('class="chip bad"') == 1
    assert "10 of 51 results" in text_of(page)


def test_a_huge_stream_keeps_the_offending_chunk():
    body = b"".join(b'data: {"n":%d,"pad":"%s"}\n\n' % (number, b"x" * 200) for number in range(5000))
    run = run_of(result(REQUIRED, findings=[finding(event=2500)]))
    [[held]] = evidence_of(render_html(run, [replace(SENT, body=body)]))
    events = {number: data for number, _, data in held["events"]}
    assert events[2500].startswith('{"n":2500,') and {0, 4999} < events.keys() and len(events) < 200
    assert held["isCut"]


def test_a_huge_request_gives_no_broken_curl_line():
    [held], _ = evidence_of(render_html(faulty(), [replace(SENT, request_body={"a": "b" * 500_000})]))
    assert held["curl"] is None and held["isCut"]


def test_the_summary_fits_a_comment():
    texts = dict.fromkeys(("received", "expected", "requirement", "breaks"), "界" * 5000)
    findings = [finding(f"rule_{number}", **texts) for number in range(40)]
    summary = render_markdown(run_of(*(result(REQUIRED, f"p{number}", findings) for number in range(30))))
    assert 20_000 < len(summary.encode()) <= 60_000
    assert "cut short" in summary and "10 more providers" in summary


def test_one_long_list_is_shortened_and_not_dropped():
    texts = dict.fromkeys(("received", "expected", "requirement", "breaks"), "界" * 5000)
    summary = render_markdown(
        run_of(result(REQUIRED, findings=[finding(f"r_{n}", **texts) for n in range(40)]))
    )
    assert "`r_0`" in summary and "cut short" in summary
