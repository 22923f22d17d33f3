import json
from dataclasses import dataclass
from pathlib import Path

import pytest
from support.simulating import WEATHER, asking, simulate

from protoprobe.cli import main


@dataclass
class Checked:
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def check(tmp_path, monkeypatch, capsys):
    """Runs the command in process, in a fresh folder, on `content` saved as `name`."""
    monkeypatch.chdir(tmp_path)

    def run(content, *options, name="log"):
        if isinstance(content, list):
            content = "".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in content)
        if content is not None:
            Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return Checked(main(["check", name, *options]), *capsys.readouterr())

    return run


@pytest.fixture
def good():
    """The record of a sound streamed call to get_weather for Tromsø."""
    request = asking('Call get_weather with city = "Tromsø".', tools=[WEATHER], stream=True)
    record = simulate("openai-chat", request).exchange.to_json()
    record["request"]["url"] = "https://llm.example/v1/chat/completions"
    record["response"]["headers"] = {"content-type": "text/event-stream"}
    return record


@pytest.fixture
def calling():
    """Makes the record of an unstreamed call with the given argument text."""

    def record(arguments, id="bad"):
        call = {"id": "c1", "type": "function", "function": {"name": "f", "arguments": arguments}}
        message = {"role": "assistant", "content": None, "tool_calls": [call]}
        choices = [{"index": 0, "message": message, "finish_reason": "tool_calls"}]
        body = {"id": "r", "object": "chat.completion", "created": 1, "model": "m", "choices": choices}
        asked = {"messages": [], "tools": [{"type": "function", "function": {"name": "f"}}]}
        return {
            "id": id,
            "provider": "p",
            "request": {"url": "https://llm.example/v1/chat/completions", "body": asked},
            "response": {"status": 200, "body": json.dumps(body)},
        }

    return record
