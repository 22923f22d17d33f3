"""The page in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from report.samples import REQUIRED, exchange, faulty, finding, hostile, result, run_of, sound
from support.shared import unavailable

from protoprobe.core.findings import Verdict
from protoprobe.dialects import DIALECTS
from protoprobe.report.html import render_html
from protoprobe.runs.curl import curl_line

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
SENT = exchange("x1")
RUN = run_of(
    *sound("good").results,
    *faulty().results,
    result("parallel.off[whole]", "good", verdict=Verdict.UNSUPPORTED, reason="HTTP 400"),
    result("parallel.off[whole]", "acme", verdict=Verdict.UNSUPPORTED, reason="HTTP 400"),
)
# The least contrast, as WCAG defines it, between any text and what lies behind it.
LEAST_CONTRAST = """() => {
    const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((c) => ((c / 255 + 0.055) / 1.055) ** 2.4)
        .reduce((sum, c, n) => sum + c * [0.2126, 0.7152, 0.0722][n], 0.05);
    const behind = (node) => {
        const colour = getComputedStyle(node).backgroundColor;
        return colour === "rgba(0, 0, 0, 0)" ? behind(node.parentElement) : colour;
    };
    const ratio = (node) => light(getComputedStyle(node).color) / light(behind(node));
    const texts = [...document.querySelectorAll("body *")].filter((n) => n.checkVisibility() && n.textContent);
    return Math.min(...texts.map((node) => Math.max(ratio(node), 1 / ratio(node))));
}"""

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def tab():
    chromium = shutil.which("chromium") or unavailable("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET).new_page()


@pytest.fixture
def show(tab, tmp_path):
    """Opens a report, and fails the test on any script error, breach of the policy or request."""
    file, trouble = tmp_path / "report.html", []
    listeners = {
        "pageerror": lambda error: trouble.append(error),
        "console": lambda message: trouble.append(message.text),
        "request": lambda request: request.url.startswith(file.as_uri()) or trouble.append(request.url),
    }

    def show(run=RUN, exchanges=(SENT,), link="", width=1200):
        file.write_text(render_html(run, exchanges), encoding="utf-8")
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto(file.as_uri() + link)
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield show
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert trouble == []


def test_a_cell_opens_its_evidence_and_back_closes_it(show):
    page = show()
    expect(page.get_by_text("Do not count on a required call.")).to_be_in_viewport()
    page.locator("a.chip.bad").click()
    dialog = page.get_by_role("dialog")
    for part in (
        "A required call is made.",
        "on acme",
        "HTTP 200 in 250 ms",
        '"content": "Weather in Oslo?"',
    ):
        expect(dialog).to_contain_text(part)
    assert dialog.locator(".curl").text_content() == curl_line(SENT)
    assert dialog.locator(".raw").text_content().endswith(SENT.body.decode())
    page.go_back()
    expect(dialog).to_be_hidden()


@pytest.mark.parametrize("dialect", ["openai-chat", "anthropic", "ollama", "bedrock"])
def test_a_link_opens_the_stream_with_the_offending_chunk_marked(show, dialect):
    sent = exchange("x1", dialect=dialect)
    event = DIALECTS[dialect].read_body(sent).events[1]
    page = show(run_of(result(REQUIRED, findings=[finding(event=event.number)])), [sent], f"#{REQUIRED}/acme")
    expect(page.locator(".offending samp")).to_have_text(f"{event.name or ''} {event.data}")
    expect(page.locator(".offending")).to_contain_text("error: required_choice_makes_a_call")


def test_a_clean_stream_is_shown_chunk_by_chunk_too(show):
    page = show(sound(), link=f"#{REQUIRED}/acme")
    expect(page.locator(".chunks li")).to_have_count(SENT.body.count(b"\n\n"))


def test_the_keyboard_reaches_everything(show):
    page = show()
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()
    for key in ("Tab", "Tab", "Tab", "Tab", "ArrowDown", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("dialog .finding")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator("a.chip.bad")).to_be_focused()
    expect(page).to_have_url(page.url.partition("#")[0])
    page.keyboard.press("Enter")
    expect(page.locator("dialog .finding")).to_be_visible()


def test_filters(show):
    page = show()
    rows = page.locator(".matrix tbody th > code:visible")
    for name, value, expected in [
        ("show", "fail", ["required"]),
        ("show", "trouble", ["required", "off"]),
        ("show", "differs", ["required"]),
        ("area", "calls", ["one_tool"]),
    ]:
        page.select_option(f"select[name={name}]", value)
        expect(rows).to_have_text(expected)
        page.select_option(f"select[name={name}]", "")
    page.get_by_role("searchbox").fill("MAKES_a_call")
    expect(rows).to_have_text(["required"])
    page.select_option("select[name=provider]", label="good")
    expect(page.locator("a.chip:visible")).to_have_text(["✓ streamed"])
    page.get_by_role("searchbox").fill("nothing like it")
    expect(page.locator("output")).to_have_text("No row matches")


def test_foreign_text_stays_text_and_fits_a_phone(show):
    page = show(*hostile(), width=360)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.locator(".links a").first.click()
    expect(page.locator("dialog .raw")).to_contain_text(r"<script>window.hacked=1</script>")
    expect(page.locator("dialog .finding")).to_contain_text(r"\u{1b}[31m\u{202e}\u{d800}")
    assert page.evaluate("[window.hacked ?? null, document.images.length]") == [None, 0]
    assert page.locator(".content").evaluate("node => node.scrollWidth <= node.clientWidth")


def test_text_is_legible_in_light_and_dark(show):
    page, backgrounds = show(link=f"#{REQUIRED}/acme"), set()
    expect(page.locator(".offending")).to_be_visible()
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert page.evaluate(LEAST_CONTRAST) >= 4.5
    assert len(backgrounds) == 2


def test_the_policy_stops_a_script_that_is_not_the_pages_own(tab):
    planted = render_html(RUN, []).replace("</main>", "</main><script>window.planted = 1</script>")
    tab.set_content(planted)
    assert tab.evaluate("window.planted") is None
    tab.goto("about:blank")
