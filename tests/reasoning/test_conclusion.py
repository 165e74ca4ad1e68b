"""Reasoning knows no particular fault, so these tests invent their own."""

import pytest

from ibdoctor.assembly.cluster import assemble
from ibdoctor.model.documents import Origin, Record
from ibdoctor.model.entries import Entry, Severity
from ibdoctor.model.entries import Test as Command
from ibdoctor.model.evidence import Fact, Quote
from ibdoctor.model.observations import cannot_tell, hints, rules_out, shows, suggests
from ibdoctor.model.site import Ignore, Site
from ibdoctor.model.statements import Complaint, Statement
from ibdoctor.model.subjects import Place, Subject
from ibdoctor.model.system import Kernel
from ibdoctor.reasoning.conclusion import conclude
from tests.node import outputs
from tests.support import fires

QUOTE = Quote("test", 1, "a line")


def entry(**keys):
    return Entry(**{"title": "t", "severity": Severity.ERROR, "meaning": "m", "fix": "f", **keys})


ENTRIES = {
    "x.symptom": entry(symptom=True, causes=("x.common", "x.rare"), complaints=(Complaint.SLOW,)),
    "x.common": entry(tests=(Command("look {device} {peer}", "why"),)),
    "x.rare": entry(tests=(Command("dig", "why"),)),
    "x.side": entry(complaints=(Complaint.CRASH,)),
    "x.lasting": entry(lasting=True),
}


def on(host, device="mlx5_0", **traits):
    return Subject((Place(host, device, 1),), tuple(traits.items()))


def diagnosis(*observations, said=None, failing=(), ignore=()):
    records = [Record(Origin(host), "uname", Kernel(Fact("6.1", QUOTE))) for host in ("n1", "n2")]
    records += [Record(Origin(), "", Statement(said, QUOTE))] if said else []
    return conclude(assemble(records, Site(finding=ENTRIES, ignore=ignore), failing), observations)


def ranking(*observations, **options):
    return [(each.id, each.confidence.value) for each in diagnosis(*observations, **options).findings]


SYMPTOM = shows("x.symptom", on("n1"), "Slow.", QUOTE)


def test_a_bare_symptom_is_followed_by_its_candidates_which_quote_it():
    assert ranking(SYMPTOM) == [("x.symptom", "proven"), ("x.common", "possible"), ("x.rare", "possible")]
    assert diagnosis(SYMPTOM).findings[1].evidence == (QUOTE,)


def test_a_hinted_cause_precedes_its_symptom_and_a_candidate_follows():
    order = [name for name, _ in ranking(SYMPTOM, hints("x.rare", on("n1"), "", QUOTE))]
    assert order == ["x.rare", "x.symptom", "x.common"]


def test_a_proven_cause_ends_the_guessing():
    result = diagnosis(SYMPTOM, shows("x.rare", on("n1"), "", QUOTE), hints("x.common", on("n1"), "", QUOTE))
    assert [(each.id, each.explains) for each in result.findings] == [("x.rare", ("x.symptom",)), ("x.symptom", ())]
    assert not result.next


@pytest.mark.parametrize("elsewhere", [on("n2"), on("n1", "mlx5_1")])
def test_a_cause_elsewhere_explains_nothing(elsewhere):
    result = diagnosis(SYMPTOM, shows("x.rare", elsewhere, "", QUOTE))
    assert not next(each for each in result.findings if each.id == "x.rare").explains


def test_what_is_ruled_out_is_listed_with_its_reason():
    result = diagnosis(
        SYMPTOM, rules_out("x.common", on("n1"), "it is fine"), suggests("x.common", on("n1"), "", QUOTE)
    )
    assert [each.id for each in result.findings] == ["x.symptom", "x.rare"]
    assert [(each.id, each.because) for each in result.ruled_out] == [("x.common", "it is fine")]
    assert result.next[0].command == "dig"


def test_one_fault_on_many_subjects_is_one_finding_with_what_they_share():
    (finding,) = diagnosis(
        *(shows("x.side", on(f"n{n}", board="B", firmware=str(n)), "", QUOTE) for n in range(1, 17))
    ).findings
    assert (len(finding.hosts), finding.shared) == (16, (("board", "B"),))
    assert "n[1-16]" in finding.summary


@pytest.mark.parametrize(("said", "first"), [(Complaint.SLOW, "x.symptom"), (Complaint.CRASH, "x.side")])
def test_what_explains_the_complaint_comes_first(said, first):
    assert ranking(SYMPTOM, shows("x.side", on("n1"), "", QUOTE), said=said)[0][0] == first


def test_a_fault_that_working_nodes_have_too_is_demoted_and_kept():
    everywhere = [shows("x.side", on(host), "", QUOTE) for host in ("n1", "n2")]
    result = diagnosis(*everywhere, hints("x.rare", on("n1"), "", QUOTE), failing=["n1"])
    assert [(each.id, each.demoted, each.severity) for each in result.findings] == [
        ("x.rare", False, Severity.ERROR),
        ("x.side", True, Severity.ERROR),
    ]


def test_a_past_fault_is_harmless_unless_it_is_of_a_lasting_kind():
    result = diagnosis(
        shows("x.side", on("n1"), "", QUOTE, past=True), shows("x.lasting", on("n1"), "", QUOTE, past=True)
    )
    assert [(each.id, each.severity) for each in result.findings] == [
        ("x.lasting", Severity.WARNING),
        ("x.side", Severity.INFO),
    ]


def test_the_next_command_is_filled_in_and_safe_for_a_shell():
    assert diagnosis(SYMPTOM).next[0].command == "look mlx5_0 n2"
    assert diagnosis(shows("x.symptom", on("n1", "a; reboot"), "", QUOTE)).next[0].command == "look 'a; reboot' n2"


def test_ignoring_is_by_host_and_port_and_is_counted():
    rule = Ignore("x.side", "spare port", hosts="n[1-2]", ports=("mlx5_1/1",))
    result = diagnosis(
        *(shows("x.side", each, "", QUOTE) for each in (on("n1"), on("n1", "mlx5_1"), on("n3", "mlx5_1"))),
        ignore=(rule,),
    )
    assert [each.label for each in result.findings[0].subjects] == ["n1 mlx5_0/1", "n3 mlx5_1/1"]
    assert [(each.reason, each.count) for each in result.ignored] == [("spare port", 1)]


def test_what_could_not_be_told_is_said_once_for_all_hosts():
    (gap,) = diagnosis(*(cannot_tell("x.side", on(host), "needs ibstat") for host in ("n1", "n2"))).not_checked
    assert gap.hosts == ("n1", "n2")


@pytest.mark.parametrize(("others", "is_named"), [("16.35.2000", False), ("16.28.1000", True)])
def test_a_shared_trait_is_named_only_if_the_other_nodes_lack_it(others, is_named):
    def node(number, link):
        text = outputs.ibstat(link(guid=number << 8 | 1), guid=number << 8)
        return outputs.on(f"cn{number}", "ibstat", text if link is outputs.down else text.replace("16.35.2000", others))

    nodes = (node(number, outputs.down if number < 3 else outputs.port) for number in range(1, 9))
    assert (("firmware", "16.35.2000") in fires("link.down", *nodes).shared) is is_named
