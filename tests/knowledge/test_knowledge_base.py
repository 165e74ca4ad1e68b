import re

import pytest

from ibdoctor.knowledge import hardware
from ibdoctor.knowledge.findings import LAYERS, entry, known_ids
from ibdoctor.knowledge.signatures import GROUPS, signatures
from ibdoctor.model.events import Event
from tests.support import diagnosis_of

SIGNATURES = [each for group in GROUPS for each in signatures(group)]


@pytest.mark.parametrize("name", sorted(known_ids()))
def test_entry_is_complete_and_its_causes_exist(name):
    known = entry(name)
    assert name.partition(".")[0] in LAYERS
    assert all((known.title, known.meaning, known.fix, known.source))
    assert set(known.causes) <= known_ids()


def test_no_finding_causes_itself():
    def reach(name, path):
        assert name not in path, " <- ".join((*path, name))
        for cause in entry(name).causes:
            reach(cause, (*path, name))

    for name in known_ids():
        reach(name, ())


@pytest.mark.parametrize("signature", SIGNATURES, ids=lambda each: each.text)
def test_signature_fires_on_its_sample(signature):
    assert signature.source
    assert {*signature.findings, *signature.clears} <= known_ids()
    diagnosis = diagnosis_of(*[signature.sample] * signature.at_least)
    assert signature in [event.signature for _, event in diagnosis.cluster.all(Event)]
    if signature.findings:
        found = next(each for each in diagnosis.findings if each.id in signature.findings)
        assert signature.says
        assert not re.search(r"<[a-z ]+>", found.instances[0].detail), "a blank was left unfilled"


def test_unless_names_a_signature():
    assert {name for each in SIGNATURES for name in each.unless} <= {each.name for each in SIGNATURES}


def test_opcodes_name_known_findings():
    assert {each.shows or each.suggests for each in hardware.opcodes().values()} - {""} <= known_ids()
