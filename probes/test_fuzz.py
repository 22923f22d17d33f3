"""Generated requests, to find the faults that no fixed probe sends. These run only under `-m fuzz`."""

import pytest

from protoprobe.fuzzing.effort import Effort

pytestmark = [pytest.mark.fuzz, pytest.mark.once]


# --probe-fuzz-seed and --probe-fuzz-budget replace this parameter.
@pytest.mark.parametrize("effort", [Effort()], ids=["seeded"])
def test_generated_requests(provider, effort):
    """Whatever the schema, names, history and token limit, a forced call or strict output keeps every rule."""
    from protoprobe.fuzzing.verifier import fuzz  # Hypothesis is slow to import, and most runs do not fuzz.

    fuzz(provider, effort)
