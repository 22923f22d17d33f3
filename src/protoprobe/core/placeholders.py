"""What counts as a secret, and what stands for one in everything that is stored or shown."""

import re

# `${VARIABLE}` where the secret came from the environment, and the mask where it did not.
PLACEHOLDER = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")
MASK = "***"

SECRET_NAME = re.compile("auth|key|token|secret|passw|cookie|sig|credential|session|^code$", re.IGNORECASE)
KEY_SHAPE = re.compile(r"\b(?:sk-|gsk_|xai-|hf_|AIza)[\w-]{16,}")
# Local servers take keys such as "x" or "anything"; masking those in an answer would corrupt it.
DUMMY_KEY = re.compile(r".{0,7}|[A-Za-z]{8,15}|\d{8,15}|\$\{\w+\}")

# A path has no names to go by, and most of its steps are words such as `gpt-4o-mini-2024-07-18`.
_RANDOM_WORD = re.compile(r"(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z\d]{12}|[A-Za-z\d]{24}")


def keys_in_path(path: str) -> list[str]:
    """The steps of a URL's path that look like keys."""
    steps = (step for step in path.split("/") if len(step) >= 16 and not PLACEHOLDER.search(step))
    return [step for step in steps if KEY_SHAPE.search(step) or _RANDOM_WORD.search(step)]


def masked_path(path: str) -> str:
    keys = keys_in_path(path)
    return "/".join(MASK if step in keys else step for step in path.split("/"))
