from collections.abc import Collection
from difflib import get_close_matches


def did_you_mean(word: str, known: Collection[str]) -> str:
    """A sentence that offers the names nearest to `word`, or all of them when none is near."""
    if near := get_close_matches(word.lower(), list(known)):
        return f"Did you mean {' or '.join(near)}?"
    return f"Choose from: {', '.join(sorted(known))}."
