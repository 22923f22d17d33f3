"""How many requests a selection will send, said before the first is."""

from collections.abc import Sequence

import pytest

from protoprobe.plugin.collection import case_of
from protoprobe.plugin.plan import Plan
from protoprobe.runs.conclusion import counted

# Requests for each probe with no `requests` marker. A test holds the average to the reference run.
# Probes that share their answers send the fewest, and a model that needs several tries at a prompt sends the most.
FEWEST, AVERAGE, MOST = 0.8, 1.25, 3.0


def estimate_line(items: Sequence[pytest.Item], plan: Plan) -> str:
    cases = {item: case for item in items if (case := case_of(item))}
    if not cases:
        return ""
    first = next(iter(cases.values())).provider
    markers = [item.get_closest_marker("requests") for item, case in cases.items() if case.provider == first]
    stated = [marker.args[0] for marker in markers if marker and marker.args]
    what = counted(len(markers), "probe") + (f" × {plan.repeat:,}" if plan.repeat > 1 else "")
    if plan.recording:
        return f"protoprobe: {what}, replayed from {plan.recording.path}; no request is sent"
    fewest, average, most = (
        1 + round(plan.repeat * (sum(stated) + each * (len(markers) - len(stated))))
        for each in (FEWEST, AVERAGE, MOST)
    )
    spread = f" (usually {fewest:,} to {most:,})" if fewest < most else ""
    cap = f", capped at {plan.budget:,}" if plan.budget else ""
    return f"protoprobe: {what}, about {counted(average, 'request')}{spread} for each provider{cap}"
