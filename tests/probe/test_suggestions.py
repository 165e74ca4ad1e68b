"""A snapshot that cannot decide points to the probe or the watch that can."""

import pytest

from ibdoctor import diagnose_text, render
from tests.lab.nodes import Cluster
from tests.paste.reports import ibstatus
from tests.support import run


@pytest.mark.parametrize(
    ("complaint", "command"),
    [
        ("MPI jobs hang on node01.", "--tests launch"),
        ("Our MPI jobs are very slow.", "--tests mpi"),
        ("It cannot ping the others.", "--tests ipoib"),
        ("The link drops now and then.", "ibdoctor watch"),
    ],
)
def test_a_complaint_leads_to_its_own_test(complaint, command):
    assert command in render(diagnose_text(f"{complaint}\n\nnode01$ ibstatus\n{ibstatus()}"), "text")


def test_a_bad_node_that_looks_sound_is_to_be_probed_against_two_good_ones(tmp_path):
    cluster = Cluster(tmp_path)
    cluster.add("n1", "n2", "n3", "n4")
    assert "ibdoctor probe -w 'n[1-2,4]'" in run("scan", "-w", "n[1-4]", "--bad", "n4", env=cluster.env).stdout
    assert "probe" not in run("scan", "-w", "n[1-4]", env=cluster.env).stdout
