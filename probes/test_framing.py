"""Framing and assembly. The rules check the grammar of every stream; these give them streams worth checking."""

from protoprobe.fixtures import SCENARIOS

from protoprobe.core.jsontext import excerpt
from protoprobe.probing.values import carry


def test_plain_answer(provider):
    """A plain answer is well framed from its first byte to its last."""
    provider.prose(SCENARIOS["greeting"])


def test_multibyte_text(provider):
    """Chinese and emoji in text arrive as whole characters."""
    _, reply = provider.first(
        SCENARIOS["recital_zh"],
        lambda reply: reply.finished and not reply.text.isascii(),
        "write Chinese",
        length=64,
    )
    if "\ufffd" in reply.text:  # A weak model can emit half a character by itself.
        provider.warn(f"replacement characters in {excerpt(reply.text)}", "whole characters")


def test_arguments_in_many_pieces(provider):
    """Arguments long enough to need many pieces assemble to exactly what the model wrote."""
    carry(provider, {"text": "one, two {three} [four]: five six seven eight nine ten eleven twelve"})


def test_usage_is_reported(provider):
    """A reply counts its tokens; a stream does so when asked."""
    usage = provider.ask(
        SCENARIOS["greeting"].conversations[0], stream_usage=True, without={"stream_usage": False}
    ).usage
    provider.require(
        usage and usage.input, received=str(usage or "no usage"), expected="a count of the prompt's tokens"
    )
