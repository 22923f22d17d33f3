from pathlib import Path

import pytest

from protoprobe.agent.client import encode
from protoprobe.config.files import dialects_in, load_provider, provider_files
from protoprobe.config.provider import is_loopback
from protoprobe.config.spec import Overrides, resolve, resolve_all
from protoprobe.core.errors import UsageError
from protoprobe.core.request import Request, User
from protoprobe.transport.credentials import Credentials

FILE = 'url = "http://127.0.0.1:1/v1"\nmodel = "模型"\n'


@pytest.mark.parametrize("path", provider_files().values(), ids=lambda path: path.stem)
def test_preset_loads_with_the_right_limit(path):
    for dialect in dialects_in(path):
        provider = load_provider(path, dialect)
        assert provider.concurrency == (1 if is_loopback(provider.url) else 8)


def test_every_form_of_spec(tmp_path):
    (tmp_path / "mine.toml").write_text(FILE)
    assert resolve("ollama:qwen3:8b", Overrides(model="other")).model == "qwen3:8b"
    assert resolve("ollama", Overrides(model="other")).model == "other"
    assert resolve(str(tmp_path / "mine.toml"), Overrides()).model == "模型"
    by_url = resolve("https://user:secret@example.test/v1/?key=secret", Overrides())
    assert (by_url.name, by_url.dialect, by_url.key_env) == (
        "example.test/v1",
        "openai-chat",
        "PROTOPROBE_API_KEY",
    )


def test_users_folder_wins(tmp_path):
    (tmp_path / "openai.toml").write_text(FILE)
    assert resolve("openai", Overrides(), [tmp_path]).url == "http://127.0.0.1:1/v1"


def test_same_name_twice_stays_apart(tmp_path):
    (tmp_path / "ollama.toml").write_text(FILE)
    providers = resolve_all(["ollama", "ollama", str(tmp_path / "ollama.toml")], Overrides(), [])
    assert [provider.name for provider in providers] == ["ollama", "ollama~2"]


def test_file_as_windows_saves_it(tmp_path):
    (tmp_path / "a.toml").write_text(FILE.replace("\n", "\r\n"), encoding="utf-8-sig", newline="")
    assert load_provider(tmp_path / "a.toml").model == "模型"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("concurency = 2", "unknown field `concurency`. Did you mean concurrency"),
        ('concurrency = "2"', "`concurrency`"),
        ("concurrency = 0", "`concurrency`"),
        ('api_key = "sk-secret"', "name a variable in `key_env`"),
        ('key_env = "sk-secret"', "not the key itself"),
        ('dialect = "openai"', "Did you mean openai-chat"),
        ('token_limit_field = "tokens"', "max_completion_tokens or max_tokens"),
        ('[headers]\nx = "a\\nb"', "one-line"),
        ("timeout = \n", "line 3"),
    ],
)
def test_bad_file_names_file_and_field(tmp_path, line, message):
    (tmp_path / "bad.toml").write_text(FILE + line)
    with pytest.raises(UsageError) as raised:
        load_provider(tmp_path / "bad.toml")
    assert "bad.toml" in str(raised.value)
    assert message in str(raised.value)
    assert "sk-secret" not in str(raised.value)


def test_missing_file_is_named():
    with pytest.raises(UsageError, match=r"absent\.toml"):
        load_provider(Path("absent.toml"))


def test_settings_reach_the_wire(tmp_path, monkeypatch):
    monkeypatch.setenv("MY_KEY", " sk-0123456789\n")
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-this-provider")
    extras = (
        'key_env = "MY_KEY"\ntoken_limit_field = "max_tokens"\n[headers]\nX-Team = "a"\n[body]\nseed = 7\n'
    )
    (tmp_path / "mine.toml").write_text(FILE + extras)
    provider = load_provider(tmp_path / "mine.toml")
    _, body = encode(provider, Request(messages=[User("hi")], max_tokens=9))
    assert (body["seed"], body["max_tokens"]) == (7, 9)
    credentials = Credentials(provider)
    assert (credentials.headers["authorization"], credentials.headers["x-team"]) == (
        "Bearer sk-0123456789",
        "a",
    )
    assert credentials.shown_headers["authorization"] == "Bearer ${MY_KEY}"
    assert "authorization" not in Credentials(resolve("http://127.0.0.1:1/v1", Overrides())).headers
