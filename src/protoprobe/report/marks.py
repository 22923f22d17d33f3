"""The sign that goes with each well-known word, so that colour never carries a meaning alone."""

import re
from enum import StrEnum


class Tone(StrEnum):
    """Worst first."""

    BAD = "bad"
    DOUBT = "doubt"
    WARN = "warn"
    LIMIT = "limit"
    NEUTRAL = "neutral"
    GOOD = "good"


SIGNS = {Tone.BAD: "✕", Tone.DOUBT: "?", Tone.WARN: "!", Tone.LIMIT: "⊘", Tone.NEUTRAL: "·", Tone.GOOD: "✓"}

_WORDS = {
    Tone.BAD: "fail failed error ignored dropped crashed crashes invalid different differs silently regression",
    Tone.DOUBT: "inconclusive unreachable unverified unknown",
    Tone.WARN: "warning partly partial repaired",
    Tone.LIMIT: "unsupported refused rejected inexpressible",
    Tone.NEUTRAL: "note",
    Tone.GOOD: "pass passed enforced same valid works fixed callable",
}
_TONES = {word: tone for tone, words in _WORDS.items() for word in words.split()}
_FIRST_WORD = re.compile(r"[a-z]+(?=$|[ :,;])")


def tone_of(text: str) -> Tone | None:
    """The tone of a text that opens with a well-known word, such as `refused: minLength`."""
    word = _FIRST_WORD.match(text.lower())
    return _TONES.get(word[0]) if word else None
