import json
import tarfile

import pytest

from tests.lab.nodes import NO_MANAGER, Node
from tests.lab.slurm import slurm
from tests.lab.sshd import wait_until
from tests.live.support import named
from tests.support import IBDOCTOR, ROOT, run

pytestmark = pytest.mark.lab


@pytest.fixture(scope="module")
def running_slurm():
    with slurm("n1", "n2") as cluster:
        yield cluster


@pytest.fixture
def batch(running_slurm):
    yield running_slurm
    running_slurm("scontrol", "update", "NodeName=n[1-2]", "State=UNDRAIN")


@pytest.fixture
def health_check(batch, tmp_path):
    def call(node, damage=lambda root: root, settings="DRAIN=yes"):
        root = tmp_path / f"root{len(list(tmp_path.iterdir()))}"
        damage(Node(root).program("checker", script=f'exec {IBDOCTOR} "$@" --root {root}'))
        (root / "conf").write_text(f"IBDOCTOR={root}/bin/checker\n{settings}\n")
        program = ROOT / "integrations/slurm/ibdoctor-healthcheck"
        return batch(program, SLURMD_NODENAME=node, IBDOCTOR_SLURM_CONF=str(root / "conf"))

    return call


def test_it_only_reports_until_told_to_drain(batch, health_check):
    assert health_check("n1", Node.unplug, settings="").startswith("would drain: link.down")
    assert batch.reason("n1") == "none"


def test_drain_and_resume(batch, health_check):
    health_check("n1", Node.unplug)
    assert batch.reason("n1").startswith("link.down mlx5_0/1")
    health_check("n1", lambda root: root.program("checker", status=1))
    assert batch("sinfo", "-h", "-n", "n1", "-o", "%t").startswith("drain")
    health_check("n1")
    assert (batch("sinfo", "-h", "-n", "n1", "-o", "%t")[:4], batch.reason("n1")) == ("idle", "none")


def test_a_dead_subnet_manager_drains_nothing(batch, health_check):
    assert health_check("n1", lambda root: root.port(**NO_MANAGER)).startswith("sm.missing")
    assert batch.reason("n1") == "none"


def test_the_cap(batch, health_check):
    for node in ("n1", "n2"):
        said = health_check(node, Node.unplug, "DRAIN=yes MOST_DRAINED=1")
    assert (said.startswith("not drained"), batch.reason("n2")) == (True, "none")


def test_other_peoples_reasons_stay(batch, health_check):
    batch("scontrol", "update", "NodeName=n1", "State=DRAIN", "Reason=bad DIMM")
    health_check("n1", Node.unplug)
    health_check("n1")
    assert batch.reason("n1") == "bad DIMM"


def test_a_scan_inside_a_job_sees_the_jobs_own_limit_and_settings(batch, tmp_path):
    work = f"ulimit -l 64; export UCX_TLS=tcp,self NCCL_AUTH_TOKEN=hush; srun sh -c 'touch {tmp_path}/$SLURMD_NODENAME; exec sleep 300'"
    job = batch("sbatch", "--parsable", "-N2", "-o", "/dev/null", "--wrap", work)
    wait_until(lambda: (tmp_path / "n1").exists() and (tmp_path / "n2").exists(), "the job")
    result = run("scan", "--job", job, "--format", "json", "--save", tmp_path / "job.tgz", env=batch.env)
    assert ("verbs.memlock-limit", ["n1", "n2"]) in named(json.loads(result.stdout))
    with tarfile.open(tmp_path / "job.tgz") as archive:
        text = archive.extractfile("n2").read()
    assert (b"UCX_TLS=tcp,self" in text, b"hush" in text) == (True, False)
    assert run("scan", "--job", "999", env=batch.env).returncode == 2
