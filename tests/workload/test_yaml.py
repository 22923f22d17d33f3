"""A YAML value means what it would in JSON."""

import pytest

from protoprobe.core.jsontext import same_json
from protoprobe.core.yamltext import YamlError, load_yaml


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("[no, yes, on, off, NO, 09:30, 12:30, 2027-01-06, 007, 0x1F, 1_000, .inf, .nan, 1e999]", None),
        (
            "[1e3, -2, 0.5, true, false, null, ~, '1', \"true\"]",
            [1000.0, -2, 0.5, True, False, None, None, "1", "true"],
        ),
        ("{1: a, true: b, null: c}", {"1": "a", "true": "b", "null": "c"}),
        ("a: &x {p: 1, q: 2}\nb: {q: 3, <<: *x}", {"a": {"p": 1, "q": 2}, "b": {"p": 1, "q": 3}}),
        ("---\na: |\n  12\n---\n", {"a": "12\n"}),
    ],
)
def test_values(text, value):
    assert same_json(load_yaml(text), text[1:-1].split(", ") if value is None else value)


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nb: 2\na: 3", "line 3: the key 'a' appears twice"),
        (BOMB, "aliases expand"),
        ("a: &a [*a]", "names no value"),
        ("a: !!python/object/apply:os.getcwd []", "not plain data"),
        ("[" * 300 + "]" * 300, "deep"),
        ("a: 1\n---\nb: 2", "second document"),
        ("a: b\n\tc: d", "line 2"),
        ("a: {{name}}", "must be text"),
    ],
    ids=range(8),
)
def test_traps(text, message):
    with pytest.raises(YamlError, match=message):
        load_yaml(text)
