"""Real traffic and case files, which live beside the checkout and are not part of it."""

import gzip
import json
import os
from pathlib import Path

import pytest

from protoprobe.core.exchange import Exchange

ROOT = Path(__file__).resolve().parents[2]


def unavailable(reason):
    """Skip, except in CI, which installs everything and so must never skip."""
    if os.environ.get("PROTOPROBE_NO_SKIPS"):
        pytest.fail(reason)
    pytest.skip(reason)


def shared_path(relative):
    path = ROOT.parent / "shared" / relative
    if not path.exists():
        unavailable(f"../shared/{relative} is not beside the checkout")
    return path


def real_traffic(dialect):
    with gzip.open(shared_path(f"traffic/{dialect}.jsonl.gz"), "rt", encoding="utf-8") as lines:
        return [Exchange.from_json(json.loads(line)) for line in lines]
