"""Building HTML. A string is text unless it is an `Html`, so nothing gets into a page unescaped by oversight."""

import re
from collections.abc import Iterable
from html import escape

from protoprobe.core.terminal import printable
from protoprobe.report.clipping import clip
from protoprobe.report.marks import SIGNS, Tone
from protoprobe.runs.model import ProviderInfo

MAX_CHARACTERS, MAX_NAME = 700, 60


class Html(str):
    __slots__ = ()


Content = str | None | Iterable["Content"]


def tag(name: str, /, *content: Content, **attributes: str | int | bool | None) -> Html:
    """`class_="a", data_key=1, open=True` become `class="a" data-key="1" open`. None and False are left out."""
    written = "".join(
        f" {key.rstrip('_').replace('_', '-')}" + ("" if value is True else f'="{_text(str(value))}"')
        for key, value in attributes.items()
        if value is not None and value is not False
    )
    return Html(f"<{name}{written}>" + ("" if name in ("input", "meta") else f"{join(content)}</{name}>"))


def join(content: Content) -> Html:
    if isinstance(content, Html):
        return content
    if isinstance(content, str):
        return Html(_text(clip(content, MAX_CHARACTERS)))
    return Html("".join(map(join, content or ())))


def prose(text: str) -> Html:
    """A sentence in which `backticks` mark code."""
    parts = re.split("`([^`]+)`", clip(text, MAX_CHARACTERS))
    return join(tag("code", part) if odd % 2 else part for odd, part in enumerate(parts))


def identifier(name: str) -> Html:
    """Code that may wrap after an underscore."""
    return tag("code", Html(join(name).replace("_", "_<wbr>")))


def sign(tone: Tone) -> Html:
    return tag("span", SIGNS[tone], class_="sign", aria_hidden="true")


def badge(tone: Tone, text: str) -> Html:
    return tag("span", sign(tone), text, class_=f"badge {tone}")


def provider_name(provider: ProviderInfo) -> Html:
    simulated = [" ", tag("span", "simulated", class_="simulated")] if provider.simulated else None
    name, half = provider.name, MAX_NAME // 2
    if len(name) <= MAX_NAME:
        return join([tag("span", name, class_="name"), simulated])
    # Names that are alike differ at the end, so it is the middle that goes.
    short = f"{name[:half]}…{name[-half:]}"
    return join([tag("span", short, class_="name", title=clip(name, MAX_CHARACTERS)), simulated])


def scroller(label: str, content: Content) -> Html:
    """Lets something wide scroll by itself on a narrow screen, by keyboard too."""
    return tag("div", content, class_="scroller", tabindex=0, role="group", aria_label=label)


def grid(columns: Iterable[Content], rows: Iterable[Iterable[Content]], class_: str = "") -> Html:
    """A table whose first column names the rows."""
    head = tag("thead", tag("tr", (tag("th", column, scope="col") for column in columns)))
    body = (
        tag("tr", (tag("td", cell) if n else tag("th", cell, scope="row") for n, cell in enumerate(row)))
        for row in rows
    )
    return tag("table", head, tag("tbody", body), class_=f"grid {class_}".strip())


def _text(text: str) -> str:
    return escape(printable(text))
