"""Whatever a provider says stays text. The summary is rendered by GitHub's own parser."""

import re
from html import unescape
from html.parser import HTMLParser

import cmarkgfm
from cmarkgfm.cmark import Options
from hypothesis import given
from hypothesis import strategies as st
from report.samples import HOSTILE, hostile

from protoprobe.report.html import render_html
from protoprobe.report.markdown import render_markdown
from protoprobe.report.markdown_text import code, prose, table
from protoprobe.report.tables import Table

PIECES = [
    *"`|\\*_~<>[]()!@#&:.$ \n",
    "``",
    "a",
    "1",
    "www.a.test",
    "http://a.test",
    "a@b.test",
    "<b>",
    "GH-1",
]
foreign_text = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


def rendered(markdown):
    return cmarkgfm.github_flavored_markdown_to_html(markdown, Options.CMARK_OPT_UNSAFE)


def outside_code(html):
    return re.sub("<code>[^<]*</code>", "", html)


def with_hostile_table(monkeypatch, module):
    table = Table(HOSTILE, HOSTILE, [HOSTILE] * 2, [[HOSTILE, f"refused: {HOSTILE}"]])
    monkeypatch.setattr(f"protoprobe.report.{module}.tables_of", lambda run: [table])
    return hostile()


@given(foreign_text)
def test_text_in_markdown_is_only_words_and_code(text):
    for written in (code(text), prose(text)):
        html = outside_code(rendered(f"Seen: {written}"))
        assert re.findall("<[^>]*>", html) == ["<p>", "</p>"]
        assert not re.search(r"[@#$]|GH-\d|:\w", unescape(html))
        assert rendered(table(["a", "b"], [[written, "last"]])).count("<td>last</td>") == 1


@given(foreign_text.map(lambda text: text.replace("\n", "").strip()).filter(bool))
def test_code_in_markdown_is_quoted_exactly(text):
    assert unescape(re.search("<code>(.*)</code>", rendered(f"Seen: {code(text)}"))[1]) == text


def test_a_hostile_summary_has_only_its_own_markup(monkeypatch):
    summary = render_markdown(with_hostile_table(monkeypatch, "markdown")[0])
    html = rendered(summary)
    own = {"h2", "h3", "h4", "p", "strong", "code", "blockquote", "ul", "li", "details", "summary"}
    assert set(re.findall(r"<([^\s/>]+)", html)) <= own | {"table", "thead", "tbody", "tr", "th", "td"}
    assert "@octocat" in html and "@" not in outside_code(html)
    assert html.count("<td>") == 2 * 7 + 2
    assert summary.replace("\n", "").isprintable()


def test_a_hostile_page_has_only_its_own_markup(monkeypatch):
    page = render_html(*with_hostile_table(monkeypatch, "html"))
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda name, attributes: tags.append((name, dict(attributes)))
    parser.feed(page)
    assert not [tag for tag in tags if tag[0] == "img" or {"src", "onerror"} & tag[1].keys()]
    assert all(attributes["href"].startswith("#") for name, attributes in tags if name == "a")
    assert [a["type"] for name, a in tags if name == "script" and "data-keys" not in a] == ["module"]
    assert page.replace("\n", "").isprintable()
    assert r"\x1b[31m\u202e\ud800" in page
