"""One generated situation. Every default is the plainest choice, and every other choice is a trait."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from protoprobe.core.jsontext import dumps
from protoprobe.core.request import Assistant, Call, Message, Output, Request, Result, System, Tool, User
from protoprobe.dialects.subsets import subset_for
from protoprobe.fuzzing.nodes import Node, holding, is_within, schema_of, traits_of
from protoprobe.fuzzing.pools import DESCRIPTIONS, TEXTS, TOOL_NAMES, Pool
from protoprobe.fuzzing.wishes import Stance, wished
from protoprobe.probing.preflight import GREETING

Mode = Literal["required", "named", "output"]
MODES: tuple[Mode, ...] = ("required", "named", "output")
Wording = Stance | Literal["unrelated", "two calls"]

CALL_IDS = Pool(["call0000", "call_Ab3dEf6hIj9lMn2pQr5tUv8", "toolu_01-a", "", "c" * 63])
LOOK_UP = Tool("look_up", "Look a word up.", schema_of(holding(Node(name="word"))))
NEIGHBOURS = ("plain", "no parameters", "similar name", "crowd")
CROWD = 12
LIMITS = (1, 2, 4, 6, 9, 12, 16, 17, 20, 24, 32)
CUT = "tight token limit"


@dataclass(frozen=True)
class Turn:
    """An earlier part of the conversation. All but the first two fields are about `calls`."""

    kind: Literal["chat", "system", "developer", "calls"] = "chat"
    text: str = TEXTS.plain  # For calls, both an argument and the result.
    count: int = 1
    preamble: str | None = None
    id: str = CALL_IDS.plain
    own_tool: bool = False  # They are to the tool under test.
    is_error: bool = False
    as_parts: bool = False
    is_open: bool = False  # As the last turn, it comes after the prompt, so that its results end the request.

    @property
    def traits(self) -> set[str]:
        traits = {"history", *TEXTS.traits("history text", self.text)}
        if self.kind != "calls":
            return traits | (set() if self.kind == "chat" else {"system message", f"{self.kind} message"})
        signs = {
            "earlier call": True,
            "earlier parallel calls": self.count > 1,
            "text beside an earlier call": self.preamble is not None,
            "empty text beside an earlier call": self.preamble == "",
            "earlier call to the same tool": self.own_tool,
            "error result": self.is_error,
            "result as parts": self.as_parts,
        }
        return traits | CALL_IDS.traits("call id", self.id) | {name for name, holds in signs.items() if holds}


@dataclass(frozen=True)
class Case:
    mode: Mode = "required"
    strict: bool = False  # Of the tool. An output schema always is.
    schema: Node = field(default_factory=lambda: holding(Node()))
    wording: Wording = "fights"
    name: str = TOOL_NAMES.plain  # Of the tool or the output schema.
    description: str | None = DESCRIPTIONS.plain
    neighbours: tuple[str, ...] = ()
    comes_first: bool = False  # Among the tools.
    history: tuple[Turn, ...] = ()
    stream: bool = False
    limit: int | None = None  # A token limit that is likely to cut the reply.
    parallel: bool | None = None
    thinking: bool | None = None

    @property
    def is_strict(self) -> bool:
        return self.strict or self.mode == "output"

    def is_within(self, dialect: str) -> bool:
        subset = subset_for(dialect, strict=self.is_strict)
        return is_within(self.schema, subset) and bool(re.fullmatch(subset.tool_name, self.name, re.ASCII))

    def request(self, ample: int) -> Request:
        """`ample` is the token limit unless the case has its own."""
        schema, others = schema_of(self.schema), self._other_tools()
        tool = Tool(self.name, self.description, schema, self.strict)
        is_output = self.mode == "output"
        tools = others if is_output else [tool, *others] if self.comes_first else [*others, tool]
        return Request(
            messages=list(self._messages()),
            tools=tools,
            tool_choice=None if is_output else tool if self.mode == "named" else "required",
            parallel=self.parallel if tools else None,
            output=Output(schema, self.name) if is_output else None,
            max_tokens=self.limit or ample,
            thinking=self.thinking,
            stream=self.stream,
        )

    @cached_property
    def traits(self) -> frozenset[str]:
        """The mode is kept apart. The wording is left out, since it only brings out what the server allows."""
        traits = traits_of(self.schema) | TOOL_NAMES.traits("name", self.name)
        traits |= {f"other tool: {kind}" for kind in self.neighbours if kind != NEIGHBOURS[0]}
        traits = traits.union(*(turn.traits for turn in self.history))
        kinds = [turn.kind for turn in self.history]
        signs = {
            "strict": self.is_strict,
            "other tools": self._other_tools(),
            "first of the tools": self.comes_first,
            "no tool description": self.description is None,
            "several earlier turns": len(kinds) > 1,
            "late system message": {"system", "developer"} & set(kinds[1:]),
            "ends with a result": self._is_resumed,
            "streamed": self.stream,
            CUT: self.limit,
            f"parallel {'on' if self.parallel else 'off'}": self.parallel is not None,
            f"thinking {'on' if self.thinking else 'off'}": self.thinking is not None,
        }
        traits |= DESCRIPTIONS.traits("tool description", self.description or DESCRIPTIONS.plain)
        return frozenset(traits | {trait for trait, holds in signs.items() if holds})

    @property
    def needs(self) -> frozenset[str]:
        """The traits, less one that the history brings with it."""
        return self.traits if self.neighbours else self.traits - {"other tools"}

    @property
    def _is_resumed(self) -> bool:
        return bool(self.history) and self.history[-1].kind == "calls" and self.history[-1].is_open

    def _calls_itself(self, turn: Turn) -> bool:
        return turn.own_tool and self.mode != "output"

    def _other_tools(self) -> list[Tool]:
        was_used = any(turn.kind == "calls" and not self._calls_itself(turn) for turn in self.history)
        offered = {
            "plain": [LOOK_UP],
            "no parameters": [Tool("ping")],
            "similar name": [Tool(f"{self.name[:60]}_all", LOOK_UP.description, LOOK_UP.parameters)],
            "crowd": [Tool(f"spare{number}", None, LOOK_UP.parameters) for number in range(CROWD)],
        }
        kinds = dict.fromkeys([*self.neighbours, *NEIGHBOURS[:was_used]])
        return [tool for kind in kinds for tool in offered[kind]]

    def _messages(self) -> Iterator[Message]:
        for position, turn in enumerate(self.history):
            if turn.kind == "chat":
                yield from (User(f"Note this: {turn.text}"), Assistant(f"Noted: {turn.text}."))
            elif turn.kind != "calls":
                yield System(f"Be brief. {turn.text}", developer=turn.kind == "developer")
            elif self._is_resumed and position == len(self.history) - 1:
                yield from (User(self._prompt()), *self._round(turn, position))
                return
            else:
                yield from (User("Begin."), *self._round(turn, position), Assistant("Done."))
        yield User(self._prompt())

    def _round(self, turn: Turn, position: int) -> list[Message]:
        name, arguments = LOOK_UP.name, {"word": turn.text}
        if self._calls_itself(turn):
            name, arguments = self.name, wished(self.schema, "agrees")
        ids = (f"{turn.id}{2 * position + number}" for number in range(turn.count))
        calls = tuple(Call.from_value(id, name, arguments) for id in ids)
        results = (Result.of(c, turn.text, is_error=turn.is_error, as_parts=turn.as_parts) for c in calls)
        return [Assistant(turn.preamble, calls), *results]

    def _prompt(self) -> str:
        other = next((tool.name for tool in self._other_tools() if self.mode != "output"), None)
        if self.wording == "unrelated":
            prompt = f"Call {other} for the word cat." if other else GREETING
        else:
            value = wished(self.schema, "agrees" if self.wording == "two calls" else self.wording)
            values = " and ".join(f"{_spelt(name)} = {dumps(each)}" for name, each in value.items())
            opening = "Reply with a JSON object" if self.mode == "output" else f"Call {self.name}"
            prompt = f"{opening} with {values or 'nothing in it'}."
            if self.wording == "two calls" and other:
                prompt += f" Call {other} too."
        # The rules take markup for a leak unless the conversation brought it up.
        members = (str(member) for node in self.schema.walk() for member in node.members)
        unsaid = dict.fromkeys(member for member in members if "<" in member and member not in prompt)
        return " ".join([prompt, *(f"The text {member} is only data." for member in unsaid)])


def _spelt(name: str) -> str:
    return name if re.fullmatch(r"[\w$-]+", name, re.ASCII) else dumps(name)
