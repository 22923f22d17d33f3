import os
from typing import TextIO


def printable(text: str) -> str:
    """`text` with control characters spelt out, so that foreign text cannot drive a terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def silence(stream: TextIO) -> None:
    """For a stream that can no longer be written: Python flushes once more on its way out, and would fail aloud."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
