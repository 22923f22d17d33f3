def printable(text: str) -> str:
    """`text` with control characters spelt out, so that foreign text cannot drive a terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
