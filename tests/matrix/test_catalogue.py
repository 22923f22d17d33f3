"""Every reported fault has a behaviour of the right kind. `protoprobe matrix` shows that each is caught."""

import json

from support.shared import ROOT, shared_path

from protoprobe.core.behaviour import Kind
from protoprobe.reference.behaviours import all_behaviours

KINDS = {
    "violation": {Kind.FAULT},
    "disputed": {Kind.FAULT, Kind.STYLE},
    "restriction": {Kind.LIMIT},
    "model": {Kind.MODEL},
}


def test_each_entry_can_be_injected_on_its_dialect():
    wrong = []
    for entry in json.loads(shared_path("faults/catalogue.json").read_text()):
        matching = [each for each in all_behaviours() if each.name == entry["id"]]
        on_its_dialect = entry["dialect"] == "any" or any(
            each.applies_to(entry["dialect"]) for each in matching
        )
        if not (matching and on_its_dialect and {each.kind for each in matching} <= KINDS[entry["nature"]]):
            wrong.append((entry["id"], entry["dialect"], entry["nature"], [each.kind for each in matching]))
    assert not wrong


def test_faults_that_cannot_be_seen_are_few_and_documented():
    invisible = {each.name for each in all_behaviours() if each.kind is Kind.FAULT and not each.shown_by}
    manual = (ROOT / "docs" / "faults.md").read_text()
    assert len(invisible) <= 10
    assert [name for name in invisible if f"| `{name}` |" not in manual] == []
