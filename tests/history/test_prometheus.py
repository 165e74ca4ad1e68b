"""Debian's Prometheus and promtool on the endpoint, the metrics and the rules."""

import json
import re
import shlex
import socket
import subprocess
from pathlib import Path
from urllib.error import URLError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest

from ibdoctor.cli.main import build_parser
from ibdoctor.reports.prometheus import render_prometheus
from tests.history.running import running, until
from tests.lab.debian import unpack
from tests.lab.nodes import Node
from tests.support import ROOT

pytestmark = pytest.mark.lab
RULES = ROOT / "integrations/prometheus/ibdoctor.rules.yml"


@pytest.fixture(scope="module")
def prometheus():
    return unpack("prometheus")


def promtool(prometheus, *arguments, stdin=""):
    done = subprocess.run([prometheus.program("promtool"), *arguments], input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def test_the_rules_pass_promtool_and_fire_when_they_should(prometheus):
    promtool(prometheus, "check", "rules", RULES)
    promtool(prometheus, "test", "rules", Path(__file__).with_name("alerts.yml"))


def test_the_metrics_pass_promtool_and_are_those_that_the_rules_use(prometheus, cable):
    metrics = render_prometheus(cable.sample(SymbolErrorCounter=500).diagnosis())
    promtool(prometheus, "check", "metrics", stdin=metrics)
    assert set(re.findall(r"ibdoctor_\w+", RULES.read_text())) <= set(
        re.findall(r"^ibdoctor_\w+", metrics, re.MULTILINE)
    )


def test_prometheus_scrapes_a_fault_from_loopback(prometheus, tmp_path):
    node, ours, theirs = Node(tmp_path / "n1"), free_port(), free_port()
    job = {"job_name": "ib", "scrape_interval": "1s", "static_configs": [{"targets": [f"127.0.0.1:{ours}"]}]}
    settings = {"global": {"evaluation_interval": "1s"}, "rule_files": [str(RULES)], "scrape_configs": [job]}
    (tmp_path / "prometheus.yml").write_text(json.dumps(settings))
    server = (
        f"--config.file={tmp_path}/prometheus.yml",
        f"--storage.tsdb.path={tmp_path}/data",
        f"--web.listen-address=127.0.0.1:{theirs}",
    )

    def query(expression):
        url = f"http://127.0.0.1:{theirs}/api/v1/query?{urlencode({'query': expression})}"
        try:
            with build_opener(ProxyHandler({})).open(url, timeout=10) as answer:
                return [each["metric"] for each in json.load(answer)["data"]["result"]]
        except URLError:
            return []

    with (
        running("watch", "--root", node.root, "--db", tmp_path / "h.db", "--interval", 0.2, "--listen", ours),
        running(*server, program=prometheus.program("prometheus"), stderr=subprocess.DEVNULL),
    ):
        until(lambda: query('ibdoctor_verdict{verdict="healthy"} == 1'))
        listening = [line.split()[1] for line in Path("/proc/net/tcp").read_text().splitlines() if " 0A " in line]
        assert [address for address in listening if address.endswith(f":{ours:04X}")] == [f"0100007F:{ours:04X}"]
        node.port(folder="counters", link_downed=6)
        [alert] = until(lambda: query('ALERTS{alertname="InfiniBandFault"}'))
    assert (alert["id"], alert["node"], alert["device"], alert["port"]) == ("link.flapping", "n1", "mlx5_0", "1")


def test_systemd_accepts_the_unit_and_the_command_its_options(tmp_path):
    systemd, text = unpack("systemd"), (ROOT / "integrations/systemd/ibdoctor-watch.service").read_text()
    program, *arguments = shlex.split(re.search(r"^ExecStart=(.*)", text, re.MULTILINE)[1])
    assert build_parser(["watch"]).parse_args(arguments).listen == "9799"
    unit = tmp_path / "ibdoctor-watch.service"
    unit.write_text(text.replace(program, "/bin/true"))
    private = ":".join(str(each.parent) for each in systemd.root.rglob("libsystemd-shared-*.so"))
    env = {
        **systemd.env,
        "LD_LIBRARY_PATH": f"{private}:{systemd.env['LD_LIBRARY_PATH']}",
        "SYSTEMD_UNIT_PATH": f"{systemd.root}/lib/systemd/system:{systemd.root}/usr/lib/systemd/system",
    }
    command = [systemd.program("systemd-analyze"), "verify", "--man=no", "--recursive-errors=no", unit]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert (done.returncode, unit.name in done.stderr) == (0, False), done.stderr
