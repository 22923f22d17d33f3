import pytest

PROBES = """
import pytest
from protoprobe import Tool

WEATHER = Tool("get_weather", "Get the weather.", {"type": "object", "properties": {"city": {"type": "string"}}})

@pytest.mark.parametrize("city", ["Oslo", "Lima", "Quito"])
def test_calls(provider, city):
    provider.ask("Say hello.")
    reply = provider.ask(f"What is the weather in {city}?", tools=[WEATHER])
    provider.count("call made", bool(reply.tool_calls))
    provider.measures["sample"] = provider.sample
    provider.assume(reply.tool_calls, "no call")

def test_asks_twice(provider):
    for _ in range(2):
        provider.ask("What is the weather in Oslo?", tools=[WEATHER], fresh=True)
"""


@pytest.fixture
def project(tmp_path):
    """A folder whose test_own.py has eight quick probes."""
    (tmp_path / "test_own.py").write_text(PROBES)
    return tmp_path
