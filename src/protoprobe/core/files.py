from pathlib import Path

from protoprobe.core.errors import UsageError


def read_text(path: Path) -> str:
    """A user's text file. Editors on Windows start one with a byte order mark."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise UsageError(f"{path}: not UTF-8 text (byte {error.start}); save it as UTF-8") from None
