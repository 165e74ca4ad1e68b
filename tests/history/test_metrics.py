from prometheus_client.parser import text_string_to_metric_families

from ibdoctor import diagnose_text
from ibdoctor.cli.following import Announcer
from ibdoctor.model.history import WatchedLink
from ibdoctor.model.subjects import Place
from ibdoctor.reports.prometheus import render_prometheus
from tests.history.story import HOUR, Story
from tests.support import ROOT, run


def series(text, name):
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return [(each.labels, each.value) for each in samples if each.name == f"ibdoctor_{name}"]


def test_a_finding_names_its_port_and_ends_with_the_fault(cable):
    text = render_prometheus(cable.sample(SymbolErrorCounter=500).diagnosis())
    place = {"node": "leaf02", "device": "", "port": "3", "interface": "", "peer": "node01 mlx5_0/1"}
    assert series(text, "finding") == [({"id": "link.errors", "severity": "error", "confidence": "proven", **place}, 1)]
    assert series(text, "link_rate_bytes_per_second") == [(place, 12.5e9)]
    symbols = [(it["node"], n) for it, n in series(text, "port_counts_total") if it["name"] == "SymbolErrorCounter"]
    assert symbols == [("leaf02", 500), ("node01", 0)]
    assert series(render_prometheus(cable.run(HOUR).diagnosis()), "finding") == []


def test_a_name_from_the_fabric_stays_a_label(tmp_path):
    name = 'x"} 1\nibdoctor_verdict{a="\\'
    link = WatchedLink("k", (Place(name, port=1, is_switch=True), Place("n1", "mlx5_0", 1)), (1, 2))
    with Story(tmp_path / "h.db", link) as story:
        text = render_prometheus(story.sample().sample(LinkDownedCounter=5).diagnosis())
    assert series(text, "finding")[0][0]["node"] == name.replace("\n", " ")
    assert len(series(text, "verdict")) == 3


def test_nothing_recognised_is_not_success():
    text = render_prometheus(diagnose_text("hello"))
    assert series(text, "last_run_success") == [({}, 0)]
    assert ({"verdict": "undecided"}, 1) in series(text, "verdict")


def test_any_diagnosis_can_be_metrics():
    done = run("diagnose", ROOT / "examples/slow-link.txt", "--format", "prometheus")
    assert done.returncode == 1
    assert "link.speed-degraded" in [labels["id"] for labels, _ in series(done.stdout, "finding_subjects")]


def test_each_change_is_announced_once(port, capsys):
    announcer = Announcer(findings=True)
    for changes in ({"SymbolErrorCounter": 500}, {"SymbolErrorCounter": 500}, {}):
        announcer.announce(port.sample(**changes).diagnosis())
    announcer.announce(port.run(HOUR).diagnosis())
    lines = [line.split("  ")[1].split(":")[0] for line in capsys.readouterr().err.splitlines()]
    assert lines == ["PROVEN link.errors node01 mlx5_0/1", "CLEARED link.errors node01 mlx5_0/1"]
