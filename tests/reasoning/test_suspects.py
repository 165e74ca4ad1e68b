"""What is offered when nothing in the text shows a cause."""

import pytest

from ibdoctor.knowledge.findings import known_ids
from ibdoctor.knowledge.suspects import suspicions
from tests.jobs.outputs import nccl, ucx
from tests.node.outputs import down, ibstat, lspci, on
from tests.support import alarms, diagnosis_of, faults, fires, silent

FAILS_IN_BATCH = "Our MPI jobs fail when they are submitted through Slurm."
RETRY = "Failed status transport retry counter exceeded (12) for wr_id 2"


def test_the_table_names_known_statements_and_findings():
    for each in suspicions():
        assert each.complaints
        assert set(each.suspects) <= known_ids()


@pytest.mark.parametrize(
    ("description", "first"),
    [
        (FAILS_IN_BATCH, "verbs.memlock-limit"),
        ("With a second host, mpirun never returns.", "mpi.launch-blocked"),
        ("The copy stays well below line rate.", "pci.link-degraded"),
        ("The guest has a VF, and its port stays down.", "link.vf-disabled"),
        ("NFS over RDMA hangs. Over TCP the export is fine.", "nfs.rdma-unstable-kernel"),
        ("The test fails only between racks.", "subnet.split"),
    ],
)
def test_a_description_gets_its_usual_suspects_and_no_alarm(description, first):
    diagnosis = diagnosis_of(description)
    assert faults(diagnosis)[0] == first
    assert not alarms(diagnosis)
    assert diagnosis.next


def test_no_complaint_has_no_suspects():
    assert not faults(diagnosis_of("We submit our MPI jobs through Slurm.", ibstat()))


def test_a_cause_in_evidence_displaces_them():
    assert faults(diagnosis_of(FAILS_IN_BATCH, "bash: orted: command not found")) == ["mpi.remote-path"]


def test_what_the_output_contradicts_is_not_suspected():
    assert "sm.missing" in faults(diagnosis_of("I cannot ping the other node."))
    assert "sm.missing" not in faults(diagnosis_of("I cannot ping the other node.", ibstat()))
    assert "pci.link-degraded" not in faults(diagnosis_of("The copy is very slow.", lspci()))


def test_circumstances_order_a_symptom_s_causes_and_follow_it():
    described = "MPI fails on our NDR fabric, which runs the stock OpenSM."
    assert faults(diagnosis_of(described, RETRY))[:2] == ["verbs.retry-exceeded", "sm.outdated"]
    assert "sm.outdated" not in faults(diagnosis_of(RETRY))


def test_a_guess_at_why_follows_what_is_proven():
    training = ibstat(down(physical="PortConfigurationTraining"))
    assert set(faults(diagnosis_of(training))[1:3]) == {"link.incompatible-ends", "link.errors"}


def test_an_unknown_error_is_not_taken_for_health():
    assert faults(diagnosis_of(ucx("cn1", "the frobnicator is out of tune")))


def test_a_known_error_is_not_unknown_too():
    known = nccl("g1", "NET/IB : Unable to open device mlx5_0", level="WARN")
    assert [each.signature.name for each in diagnosis_of(known).cluster.hosts[0].events("", "unknown-error")] == [""]


def test_a_module_that_is_said_not_to_be_loaded():
    fires("driver.module-missing", "The client is rejected. The ib_ipoib module is not loaded.", confidence="possible")
    silent("driver.module-missing", "The ib_ipoib module is not loaded, and all is well.")


def test_a_laptop_has_no_fabric_to_miss():
    notice = "was unable to find any relevant network interfaces:\nModule: OpenFabrics (openib)\n  Host: cn1"
    fires("mpi.tcp-fallback", notice)
    assert not faults(diagnosis_of("I am learning MPI on my laptop.", notice))


def test_a_hint_goes_once_a_proven_cause_accounts_for_its_lines():
    one_way = "With mpirun it works from cn2 to cn1, but the reverse fails."
    lookups = on("cn1", "getent hosts cn1 cn2", "10.0.0.1 cn1\n"), on("cn2", "getent hosts cn2", "10.0.0.2 cn2\n")
    assert "mpi.launch-blocked" in faults(diagnosis_of(one_way))
    assert faults(diagnosis_of(one_way, *lookups)) == ["host.name-resolution"]
