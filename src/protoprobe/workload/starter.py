"""The files that `protoprobe init` writes."""

PLUGIN_SWITCH = 'pytest_plugins = ["protoprobe"]'

_PROVIDER = """\
# Use it with --provider=mine. As it stands, it reaches a llama.cpp server on this computer.
url = "http://127.0.0.1:8080/v1"
dialect = "openai-chat"
concurrency = 4
# model = "the-model's-name"    # A local server that has one model needs none.
# key_env = "MY_PROVIDER_KEY"   # The variable that holds the key, never the key itself.
"""

_SCENARIOS = """\
# Each scenario is a probe, streamed and whole. The rules judge every reply; `expect` says what the
# model should do, and a model that falls short of it is inconclusive, not a failure.
format: 1

tools:
  track_order:
    description: Look up where an order is.
    parameters:
      type: object
      properties:
        order: {type: string, description: The order's number.}
      required: [order]
      additionalProperties: false

scenarios:
  order_is_tracked:
    system: You are a shop's assistant.
    tools: [track_order]
    prompts:  # Wordings of the same thing, tried in turn.
      - Where is my order "A-1042"?
      - Call track_order for "A-1042".
    expect:
      calls:
        - name: track_order
          arguments: {order: A-1042}

  result_is_passed_on:
    tools: [track_order]
    history:
      - user: Where is my order "A-1042"?
      - calls:
          - name: track_order
            arguments: {order: A-1042}
      - result: {depot: Tromsø}
    expect:
      calls: []
      text_contains: Tromsø
"""

_PROBE = '''\
"""Probes in Python, for what a scenario file cannot say. Each runs on every provider, streamed and whole."""

from protoprobe import Result, Tool, User

STOCK = Tool(
    "count_stock",
    "Count the items in stock.",
    {"type": "object", "properties": {"item": {"type": "string"}}, "required": ["item"]},
)


def test_long_result_is_accepted(provider):
    """A tool result of a few thousand characters is accepted."""
    question = User('Call count_stock for "lamps".')
    reply = provider.ask([question], tools=[STOCK])
    # What the model chooses to do is assumed, not asserted: a weak model is no fault of the server.
    provider.assume(reply.finished and reply.tool_calls, "the model did not call the tool")
    results = [Result.of(call, "One lamp is on the shelf. " * 100) for call in reply.tool_calls]
    provider.ask([question, reply.turn, *results], tools=[STOCK])
'''

_RULES = '''\
"""Your own rules. Each judges every exchange of every probe; its name is its id."""

from protoprobe import Evidence, rule


@rule("warning", breaks="The column that stores call ids is too narrow.")
def call_id_fits_our_database(seen):
    """A call's id has at most 48 characters."""
    for call in seen.reply.tool_calls:
        if call.id and len(call.id) > 48:
            return Evidence(received=call.id, expected="at most 48 characters")
    return None
'''

_TOOLS = """\
{
  "tools": [
    {
      "name": "track_order",
      "description": "Look up where an order is.",
      "inputSchema": {
        "type": "object",
        "properties": {"order": {"type": "string"}},
        "required": ["order"]
      }
    },
    {
      "name": "refund",
      "description": "Refund an order.",
      "inputSchema": {
        "type": "object",
        "properties": {
          "order": {"type": "string"},
          "cents": {"type": "integer", "minimum": 1},
          "reason": {"type": "string", "enum": ["damaged", "late", "unwanted"]}
        },
        "required": ["order", "cents", "reason"]
      }
    }
  ]
}
"""

_REQUEST = (
    '{"messages": [{"role": "user", "content": "%s"}], "max_tokens": 1024, "tools": [{"type": "function", '
    '"function": {"name": "track_order", "description": "Look up where an order is.", "parameters": '
    '{"type": "object", "properties": {"order": {"type": "string"}}, "required": ["order"]}}}]}\n'
)
_QUESTIONS = ("Where is my order A-1042?", "Has order B-77 been sent yet?", "Thanks, that is all.")

FILES = {
    "conftest.py": f"{PLUGIN_SWITCH}\n",
    "providers/mine.toml": _PROVIDER,
    "probes/shop.yaml": _SCENARIOS,
    "probes/test_stock.py": _PROBE,
    "probes/rules.py": _RULES,
    "workload/tools.json": _TOOLS,
    "workload/requests.jsonl": "".join(_REQUEST % question for question in _QUESTIONS),
}
