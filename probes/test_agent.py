"""A whole agent, built on the public client. This measures the model: only the rules can fail it."""

import pytest

from protoprobe import ExtractionError, TurnLimitError, extract, run_tools, tool
from protoprobe.core.jsontext import dumps, excerpt
from protoprobe.fixtures import SCENARIOS, SCHEMAS
from protoprobe.probing.modes import Meter

# No prompt holds these, so the record is right only if each tool ran on the right arguments.
RECORD = {"order_number": "QZ-4471", "units_in_stock": 37, "shipping_cents": 1290}
# One for each tool, one to spare for a correction, and the answer.
TURNS = 5
LENGTH = 160


def fact(name):
    return f"{name} = {dumps(RECORD[name])}"


@tool
def check_stock(sku: str) -> str:
    """Count the units of a product that are in stock.

    Args:
        sku: The product's code.
    """
    if sku.strip().upper() != "KT-42":
        raise LookupError(f"no product has the code {sku}")
    return fact("units_in_stock")


@tool
def quote_shipping(city: str) -> str:
    """Get the price of shipping to a city.

    Args:
        city: The city's name.
    """
    if "oslo" not in city.lower():
        raise LookupError(f"we do not ship to {city}")
    return fact("shipping_cents")


@tool
def issue_order_number() -> str:
    """Issue the number for a new order."""
    return fact("order_number")


@pytest.mark.requests(TURNS)
def test_order_is_taken(provider):
    """An agent runs three tools in a loop, answers, and writes the order record as structured output."""
    tools = [check_stock, quote_shipping, issue_order_number]
    # Some providers honestly refuse a tool with no parameters.
    meter = Meter(provider, length=LENGTH, without={"tools": [check_stock, quote_shipping]})
    try:
        transcript = run_tools(meter, SCENARIOS["order"].conversations[0], tools=tools, max_turns=TURNS)
    except TurnLimitError as error:
        transcript = error.transcript
    facts = {step.call.name: step.result.text for step in transcript.steps if not step.result.is_error}
    missing = [each.name for each in tools if each.name not in facts]
    is_answered = not missing and transcript.finished
    meter.score({"order tools all used": not missing, "order answered": is_answered})
    record = write_record(Meter(provider, length=LENGTH), facts.values()) if is_answered else None
    meter.score({"order recorded": record == RECORD})
    provider.assume(not missing, f"the model made no good call to {' or '.join(missing)}")
    provider.assume(is_answered, "the model ran every tool but gave no final answer")
    provider.assume(record == RECORD, f"the model's record is not what the tools said: {excerpt(record)}")


def write_record(meter, facts):
    # A new conversation: some providers refuse tool turns without tools, and others tools beside a schema.
    prompt = "\n".join(["Write the order record as JSON, from these tool results.", *facts])
    try:
        return extract(meter, prompt, SCHEMAS["order_record"], mode="native", self_repair=False).value
    except ExtractionError as error:
        return str(error)
