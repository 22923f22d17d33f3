"""Everyday tasks in English and Chinese. A wrong answer is the model's doing, so only the rules can fail these."""

import pytest

from protoprobe.fixtures import SCENARIOS
from protoprobe.probing.play import play


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("task", ["weather", "stock", "meeting", "sentiment"])
def test_task(provider, task, language):
    """An everyday request ends in the right call or answer, intact on the wire."""
    play(provider, SCENARIOS[f"everyday_{task}_{language}"])
