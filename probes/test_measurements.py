"""What makes the model call a tool. These run only under `-m measure`, and only the rules can fail them."""

import pytest

from protoprobe.fixtures import SCENARIOS, TOOLS
from protoprobe.probing.modes import RATE_CASES, measure_calls

pytestmark = [pytest.mark.measure, pytest.mark.once, pytest.mark.requests(RATE_CASES)]

WEATHER = TOOLS["get_weather"]


@pytest.mark.parametrize("temperature", [0, 0.5, 1])  # Anthropic and Bedrock take nothing above 1.
def test_call_rate_by_temperature(provider, temperature):
    """At this temperature, the model calls a tool that the question needs but does not name."""
    provider.measures |= {"factor": "temperature", "setting": str(temperature)}
    measure_calls(provider, SCENARIOS["implied_weather"], WEATHER, tools=[WEATHER], temperature=temperature)


@pytest.mark.parametrize("wording", ["vague", "precise"])
def test_call_rate_by_description(provider, wording):
    """With a description worded this way, the model picks the tool that the question needs."""
    provider.measures |= {"factor": "description", "setting": wording}
    parcels = TOOLS[f"{wording}_parcel_tool"]
    measure_calls(provider, SCENARIOS["implied_parcel"], parcels, tools=[WEATHER, parcels])
