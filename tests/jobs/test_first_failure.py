import pytest

from tests.jobs.outputs import completion, nccl_start
from tests.support import alarms, comes_first, diagnosis_of, fires, silent

ELSEWHERE = "job.not-the-network"
WATCHDOG = "[rank2]:[E ProcessGroupNCCL.cpp:563] [Rank 2] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=9, OpType=ALLREDUCE)"
OWN_FAILURES = [
    "[rank5]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB",
    "[rank5]: RuntimeError: CUDA error: an illegal memory access was encountered",
    "[rank5]: FileNotFoundError: [Errno 2] No such file or directory: 'shard-17.bin'",
    "slurmstepd: error: Detected 1 oom_kill event in StepId=71.0. Some of the step tasks have been OOM Killed.",
]


@pytest.mark.parametrize("failure", OWN_FAILURES)
@pytest.mark.parametrize("follower", [completion("g1"), WATCHDOG])
def test_a_ranks_own_failure_explains_what_follows(failure, follower):
    comes_first(ELSEWHERE, failure, follower, confidence="likely")


@pytest.mark.parametrize("failure", OWN_FAILURES)
def test_a_failure_after_the_transport_error_is_no_excuse(failure):
    silent(ELSEWHERE, completion("g1"), failure)


def test_an_exception_that_only_reports_nccl_is_no_own_failure():
    silent(ELSEWHERE, "[rank5]: RuntimeError: NCCL communicator was aborted on rank 5.", completion("g1"))


def xid(time):
    return f"May  1 {time} g9 kernel: NVRM: Xid (PCI:0000:3b:00): 79, pid=71, GPU has fallen off the bus."


def test_a_gpu_error_counts_only_shortly_before():
    retry = f"May  1 10:00:20 {completion('g1')}"
    assert comes_first(ELSEWHERE, retry, xid("10:00:00")).hosts == ("g9",)
    silent(ELSEWHERE, retry, xid("10:05:00"))
    silent(ELSEWHERE, retry, xid("02:00:00"))


def test_a_watchdog_alone_convicts_nobody():
    fires("nccl.watchdog-timeout", WATCHDOG)
    comes_first(ELSEWHERE, WATCHDOG, confidence="possible")
    assert not alarms(diagnosis_of(WATCHDOG))


def test_a_retry_error_alone_convicts_nobody():
    assert alarms(diagnosis_of(completion("g1"))) == ["verbs.retry-exceeded"]


def test_flushes_point_at_the_real_error():
    log = [completion(f"g{n}", status=5, vendor=249) for n in range(20)]
    log.insert(11, completion("g40"))
    assert comes_first("verbs.retry-exceeded", *log).hosts == ("g40",)
    flushed = fires("verbs.flushed", *log)
    assert flushed.count == 20
    assert "line 12" in flushed.summary
    silent("verbs.flushed", completion("g40"))


@pytest.mark.parametrize("own_errors", [(), (completion("g9", "10.0.0.1", tail=" hca mlx5_0"),)])
def test_the_common_peer_is_named_first(own_errors):
    starts = [nccl_start(f"g{n}", f"10.0.0.{n}") for n in (1, 2, 3, 9)]
    errors = [completion(f"g{n}", "10.0.0.9") for n in (1, 2, 3)]
    found = fires("verbs.retry-exceeded", *starts, *errors, *own_errors)
    assert found.hosts[0] == "g9"
    assert "3 nodes time out against this one" in found.summary


def test_errors_all_over_name_no_peer():
    errors = [completion(f"g{n}", f"10.0.0.{n // 2}") for n in range(20, 28)]
    assert "against this one" not in fires("verbs.retry-exceeded", *errors).summary
