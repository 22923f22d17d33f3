"""Tolerant parsers for model output. They name each repair, and refuse rather than guess."""

from protoprobe.parsing.calls import find_tool_calls
from protoprobe.parsing.markers import REASONING_MARKERS, find_markers
from protoprobe.parsing.results import MAX_DEPTH, MAX_LENGTH, Parsed, ParsedCall, ParseError
from protoprobe.parsing.values import parse_json

__all__ = [
    "MAX_DEPTH",
    "MAX_LENGTH",
    "REASONING_MARKERS",
    "ParseError",
    "Parsed",
    "ParsedCall",
    "find_markers",
    "find_tool_calls",
    "parse_json",
]
