"""The three ways to ask for a value, on the same tasks. This measures the model: only the rules can fail it."""

import pytest

from protoprobe.agent.extraction import MODES
from protoprobe.fixtures import SCENARIOS
from protoprobe.probing.modes import MODE_CASES, measure_mode


@pytest.mark.once
@pytest.mark.requests(MODE_CASES)
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("task", ["decision", "extraction", "action"])
def test_task_is_solved(provider, task, mode):
    """Asked in this mode, the model gives the right value for at least one case of the task."""
    measure_mode(provider, task, SCENARIOS[f"mode_{task}"], mode)
