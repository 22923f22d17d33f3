"""Taking known keys out of what a server sends back, however it spells them."""

import logging
import re
import threading
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from itertools import accumulate
from weakref import WeakSet

from protoprobe.core.placeholders import DUMMY_KEY

# An error message may clip the key that it quotes, so this much of a key's start is an echo too.
TELLING_START = 24
SHORTEST_QUOTED_DUMMY = 6
# pytest cuts a long value anywhere, so in its words this much of any part of a key is masked.
TELLING_PIECE = 10

_STRING_MEMBER = re.compile(rb'"(\w{1,40})":\s?"((?:[^"\\\n]++|\\.)*+)"')
_NUMBER_MEMBER = re.compile(rb'":\s?(\d+)')
_LONGEST_DELTA = 2048

Key = tuple[re.Pattern[bytes], bytes]  # Its spellings, and what stands for it.
Span = tuple[int, int]
# The places of one echo, which has several when it is spread over a stream, and what stands for it.
Echo = tuple[list[Span], bytes]


class Redactor:
    def __init__(self, stand_ins: Mapping[str, str]) -> None:
        self._keys: list[Key] = []
        self._dummies: list[Key] = []
        self._secrets = {key: name for key, name in stand_ins.items() if not DUMMY_KEY.fullmatch(key)}
        # No echo of a secret lacks any of these, unless it has escapes that spell them.
        self._letters = [re.sub(r"[\W_]", "", secret[:TELLING_START]).encode() for secret in stand_ins]
        for secret in sorted(stand_ins, key=len, reverse=True):
            stand_in = stand_ins[secret].encode()
            if secret in self._secrets:
                self._keys.append((_any_spelling(secret), stand_in))
            elif len(secret) >= SHORTEST_QUOTED_DUMMY:
                whole_word = rb'(?<![\w\\{-])%s(?![\w-]|"\s*:)' % re.escape(secret.encode())
                self._dummies.append((re.compile(whole_word), stand_in))
        if self:
            with _REGISTERING:
                _IN_USE.add(self)

    def __bool__(self) -> bool:
        return bool(self._keys or self._dummies)

    def text(self, text: str, *, is_error: bool = False) -> str:
        return self.whole(text.encode(errors="backslashreplace"), is_error=is_error).decode()

    def shortened(self, text: str) -> str:
        """Also mask what is left of a key that was cut."""
        text = self.text(text)
        for secret, stand_in in self._secrets.items():
            for end in range(TELLING_PIECE, len(secret) + 1):
                if (piece := secret[end - TELLING_PIECE : end]) in text:
                    rest = "".join(f"{re.escape(char)}?+" for char in secret[end:])
                    text = re.sub(re.escape(piece) + rest, stand_in, text)
        return text

    def whole(self, data: bytes, *, is_error: bool = False, in_place: bool = False) -> bytes:
        """Mask each key that is in one piece. A key that could be a word is masked only in an error."""
        if not self._may_hold_an_echo(data):
            return data
        return _without(self._keys + self._dummies * is_error, data, in_place)

    def body(self, data: bytes, *, is_error: bool = False, in_place: bool = False) -> bytes:
        """Also mask each key that a stream delivers in pieces. `in_place` keeps every offset."""
        if not self._may_hold_an_echo(data):
            return data
        data = self.whole(data, is_error=is_error, in_place=in_place)
        for by_position in (False, True) if self._keys else ():
            data = _masked(data, list(self._spread_echoes(data, by_position)), in_place)
        return data

    def without_foreign_keys(self, data: bytes) -> bytes:
        """Mask the keys of other providers, unless they are this one's too."""
        own = [pattern for pattern, _ in self._keys]
        for other in _in_use():
            if other is not self and other._may_hold_an_echo(data):
                data = _without([key for key in other._keys if key[0] not in own], data, in_place=False)
        return data

    def _may_hold_an_echo(self, data: bytes) -> bool:
        lacking = (letters.translate(None, data) for letters in self._letters)
        return not all(lacking) or rb"\u" in data or rb"\\" in data

    def _spread_echoes(self, data: bytes, by_position: bool) -> Iterator[Echo]:
        for spans in _strands(data, by_position):
            joined = b"".join(data[start:end] for start, end in spans)
            for pattern, stand_in in self._keys:
                if matches := list(pattern.finditer(joined)):
                    offsets = [0, *accumulate(end - start for start, end in spans)]
                    yield from ((_places(match.span(), spans, offsets), stand_in) for match in matches)


_IN_USE: WeakSet[Redactor] = WeakSet()
_REGISTERING = threading.Lock()


def redact_every_key(text: str) -> str:
    """For text that belongs to no one provider, such as a traceback."""
    for redactor in _in_use():
        text = redactor.shortened(text)
    return text


def _in_use() -> list[Redactor]:
    with _REGISTERING:
        return list(_IN_USE)


def _redact_record(record: logging.LogRecord) -> bool:
    record.msg, record.args = redact_every_key(record.getMessage()), ()
    return True


# At the debug level it logs each response's headers.
logging.getLogger("httpcore.http11").addFilter(_redact_record)


def _any_spelling(secret: str) -> re.Pattern[bytes]:
    """Each character as it is, or escaped as in JSON (also JSON within JSON), a URL or HTML."""
    parts = []
    for position, char in enumerate(secret):
        code, plain = ord(char), re.escape(char)
        spellings = [rf"\\{{1,4}}u(?i:{code:04x})", plain]
        if not char.isalnum():
            spellings += [rf"\\{{1,7}}{plain}", rf"(?i:%{code:02x}|&#x0*{code:x};)|&#0*{code};"]
        parts.append(f"(?:{'|'.join(spellings)}){'?+' * (position >= TELLING_START)}")
    return re.compile("".join(parts).encode())


def _strands(data: bytes, by_position: bool) -> Iterator[list[Span]]:
    """The places of the strings that a client might join: those under one name, in any dialect.

    Parallel calls may take turns under one name, and then the numbers on each line tell them apart.
    """
    strands: defaultdict[Hashable, list[Span]] = defaultdict(list)
    end = 0
    for line in data.splitlines(keepends=True) if by_position else [data]:
        start, end = end, end + len(line)
        if by_position and len(line) > _LONGEST_DELTA:
            continue
        numbers = b",".join(_NUMBER_MEMBER.findall(line)) if by_position else b""
        for member in _STRING_MEMBER.finditer(data, start, end):
            strands[member[1], numbers].append(member.span(2))
    return (spans for spans in strands.values() if len(spans) > 1)


def _places(match: Span, spans: list[Span], offsets: list[int]) -> list[Span]:
    """Where a match in the joined `spans` lies in the body. Span n begins at `offsets[n]` when joined."""
    first, last = (bisect_right(offsets, offset) - 1 for offset in (match[0], match[1] - 1))
    shifts = ((spans[n], spans[n][0] - offsets[n]) for n in range(first, last + 1))
    return [(max(start, match[0] + shift), min(end, match[1] + shift)) for (start, end), shift in shifts]


def _without(keys: list[Key], data: bytes, in_place: bool) -> bytes:
    for pattern, stand_in in keys:
        data = _masked(data, [([match.span()], stand_in) for match in pattern.finditer(data)], in_place)
    return data


def _masked(data: bytes, echoes: list[Echo], in_place: bool) -> bytes:
    edits = sorted(
        (start, end, b"*" * (end - start) if in_place else stand_in * (number == 0))
        for spans, stand_in in echoes
        for number, (start, end) in enumerate(spans)
    )
    pieces, done = [], 0
    for start, end, replacement in edits:
        pieces += [data[done:start], replacement]
        done = max(done, end)
    return b"".join([*pieces, data[done:]]) if edits else data
