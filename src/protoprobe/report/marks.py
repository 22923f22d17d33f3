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
    Tone.BAD: "fail|failed|error|ignored|dropped|crashed|invalid|different|silently different|regression|no",
    Tone.DOUBT: "inconclusive|unreachable|unverified|not shown|not reached|not answered|not verified",
    Tone.WARN: "warning|partly|repaired",
    Tone.LIMIT: "unsupported|refused|not expressible|no strict mode",
    Tone.NEUTRAL: "note",
    Tone.GOOD: "pass|passed|enforced|same|valid|accepted|fixed|yes",
}
_TONES = {word: tone for tone, words in _WORDS.items() for word in words.split("|")}
_END_OF_WORD = re.compile(r"[:,;]| \(| in \d")


def tone_of(text: str) -> Tone | None:
    """The tone of a well-known word, which may have details after it, as in `refused: minLength`."""
    return _TONES.get(_END_OF_WORD.split(text[:40].lower())[0])
