"""Protocol probes for LLM providers.

Names are imported on first use, so that `protoprobe --help` and `parse_json` do not load what they do not need.
PYTEST_DONT_REWRITE
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from protoprobe.agent.connection import Client as Client
    from protoprobe.agent.connection import connect as connect
    from protoprobe.agent.errors import ExtractionError as ExtractionError
    from protoprobe.agent.errors import ProviderError as ProviderError
    from protoprobe.agent.errors import RefusedError as RefusedError
    from protoprobe.agent.errors import TurnLimitError as TurnLimitError
    from protoprobe.agent.extraction import Extraction as Extraction
    from protoprobe.agent.extraction import extract as extract
    from protoprobe.agent.loop import run_tools as run_tools
    from protoprobe.agent.tools import FunctionTool as FunctionTool
    from protoprobe.agent.tools import tool as tool
    from protoprobe.agent.transcript import Transcript as Transcript
    from protoprobe.core.errors import UsageError as UsageError
    from protoprobe.core.findings import Finding as Finding
    from protoprobe.core.reading import Reading as Reading
    from protoprobe.core.reply import Finish as Finish
    from protoprobe.core.reply import Reply as Reply
    from protoprobe.core.request import Assistant as Assistant
    from protoprobe.core.request import Call as Call
    from protoprobe.core.request import Output as Output
    from protoprobe.core.request import Result as Result
    from protoprobe.core.request import System as System
    from protoprobe.core.request import Tool as Tool
    from protoprobe.core.request import User as User
    from protoprobe.core.rule import Evidence as Evidence
    from protoprobe.core.rule import On as On
    from protoprobe.core.rule import rule as rule
    from protoprobe.parsing import ParseError as ParseError
    from protoprobe.parsing import find_tool_calls as find_tool_calls
    from protoprobe.parsing import parse_json as parse_json
    from protoprobe.recordings.recorder import record as record
    from protoprobe.reference.mock import mock_provider as mock_provider

pytest_plugins = ["protoprobe.plugin"]

_EXPORTS = {
    "agent.connection": ["Client", "connect"],
    "agent.errors": ["ExtractionError", "ProviderError", "RefusedError", "TurnLimitError"],
    "agent.extraction": ["Extraction", "extract"],
    "agent.loop": ["run_tools"],
    "agent.tools": ["FunctionTool", "tool"],
    "agent.transcript": ["Transcript"],
    "core.errors": ["UsageError"],
    "core.findings": ["Finding"],
    "core.reading": ["Reading"],
    "core.reply": ["Finish", "Reply"],
    "core.request": ["Assistant", "Call", "Output", "Result", "System", "Tool", "User"],
    "core.rule": ["Evidence", "On", "rule"],
    "recordings.recorder": ["record"],
    "reference.mock": ["mock_provider"],
    "parsing": ["ParseError", "find_tool_calls", "parse_json"],
}


def __getattr__(name: str) -> Any:
    for module, names in _EXPORTS.items():
        if name in names:
            value = globals()[name] = getattr(import_module(f"protoprobe.{module}"), name)
            return value
    raise AttributeError(f"module 'protoprobe' has no attribute {name!r}")
