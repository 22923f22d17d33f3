from collections.abc import Collection
from difflib import get_close_matches

MOST_LISTED = 50


def did_you_mean(word: str, known: Collection[str]) -> str:
    """A sentence that offers the names nearest to `word`, or else all of them, if they are few."""
    if near := get_close_matches(word.lower(), list(known)):
        return f"Did you mean {' or '.join(near)}?"
    if len(known) > MOST_LISTED:
        return f"None of the {len(known)} names is near it."
    return f"Choose from: {', '.join(sorted(known))}."
