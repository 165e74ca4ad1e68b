import pytest
from hypothesis import given
from hypothesis import strategies as st

from ibdoctor.probing.blame import Pair, switches_at_fault
from ibdoctor.probing.rounds import first_round
from ibdoctor.probing.waves import waves
from tests.probe.simulation import Simulation, named, names, noisy_cluster
from tests.support import alarms, faults, finding


def launches(is_blocked):
    return lambda one, other: {"ssh": "passed", "tcp": "failed: timed out" if is_blocked(one, other) else "passed"}


def bandwidth(figure):
    return lambda one, other: {"bandwidth": f"passed: {figure(one, other)} Gb/s"}


@pytest.mark.parametrize(("bad_share", "seed"), [(0, 1), (0.01, 2), (0.05, 3), (0.05, 4)])
def test_exactly_the_bad_nodes_of_1024_are_named_with_their_directions_in_four_rounds(bad_share, seed):
    bad, answer = noisy_cluster(1024, bad_share, seed)
    simulation = Simulation("bandwidth", names(1024), answer)
    assert named(simulation.diagnosis()) == bad
    assert len(simulation.rounds) <= 4
    assert len(simulation.trials) < 1.5 * 1024


@given(st.integers(3, 20), st.data(), st.sampled_from([("from",), ("to",), ("from", "to")]))
def test_one_bad_node_is_named_wherever_it_stands(count, data, ways):
    bad = data.draw(st.sampled_from(names(count)))
    answer = launches(lambda one, other: (one == bad and "from" in ways) or (other == bad and "to" in ways))
    assert named(Simulation("launch", names(count), answer).diagnosis()) == {bad: ways}


@given(st.integers(4, 24), st.data())
def test_up_to_half_of_the_nodes_may_be_dead(count, data):
    bad = data.draw(st.sets(st.sampled_from(names(count)), max_size=count // 2))
    accused = named(Simulation("launch", names(count), launches(lambda *pair: bad & set(pair))).diagnosis())
    assert set(accused) == bad


def test_a_healthy_cluster_takes_one_round():
    simulation = Simulation("launch", names(17), launches(lambda *_: False))
    assert list(simulation.rounds) == [1]
    assert not faults(simulation.diagnosis())


def test_two_nodes_cannot_tell_which_end_it_is():
    diagnosis = Simulation("launch", names(2), launches(lambda one, _: one == "n0001")).diagnosis()
    blocked = finding(diagnosis, "mpi.launch-blocked")
    assert (blocked.hosts, blocked.confidence.value) == (("n0001", "n0002"), "likely")
    assert "from n0001 to n0002" in blocked.summary
    assert "third, good node" in blocked.summary


def test_a_rule_against_one_peer_blames_the_pair():
    diagnosis = Simulation("launch", names(8), launches(lambda *pair: pair == ("n0003", "n0004"))).diagnosis()
    assert list(named(diagnosis)) == ["n0003 <-> n0004"]
    assert alarms(diagnosis) == ["mpi.launch-blocked"]


def test_a_failure_that_does_not_come_back_is_no_alarm():
    failures = iter([True])
    assert not faults(Simulation("launch", names(8), launches(lambda *_: next(failures, False))).diagnosis())


def test_when_everything_fails_the_search_stops_and_says_so():
    simulation = Simulation("launch", names(64), launches(lambda *_: True))
    assert list(simulation.rounds) == [1, 2]
    assert "every pair of n[0001-0064]" in finding(simulation.diagnosis(), "mpi.launch-blocked").summary


def test_a_site_that_forbids_ssh_between_nodes_raises_no_alarm():
    answer = {"ssh": "failed: Permission denied (publickey).", "tcp": "passed"}
    diagnosis = Simulation("launch", names(16), lambda *_: answer).diagnosis()
    assert finding(diagnosis, "mpi.launch-blocked").confidence.value == "possible"
    assert not alarms(diagnosis)


def test_a_node_that_stops_answering_is_not_blamed_and_its_partner_is_still_tested():
    simulation = Simulation(
        "launch", names(8), lambda *pair: {} if "n0004" in pair else launches(lambda *_: False)(*pair)
    )
    assert not faults(simulation.diagnosis())
    passed = [trial for trial in simulation.trials if trial.outcome.value == "passed"]
    assert "n0003" in {trial.sender.node for trial in passed} & {trial.receiver.node for trial in passed}


def test_a_slow_receiver_is_set_against_its_peers():
    diagnosis = Simulation(
        "bandwidth", names(8), bandwidth(lambda _, other: 50 if other == "n0005" else 97)
    ).diagnosis()
    slow = finding(diagnosis, "link.low-bandwidth")
    assert (slow.hosts, slow.confidence.value) == (("n0005",), "proven")
    assert "is low: 50 Gb/s, where peers get 97. The other direction works." in slow.summary


@pytest.mark.parametrize(("microseconds", "expected"), [(2.4, {}), (9, {"n0002": ("from",)})])
def test_latency_may_be_a_few_switches_longer(microseconds, expected):
    def answer(one, _):
        return {"latency": f"passed: {microseconds if one == 'n0002' else 1.1} us"}

    diagnosis = Simulation("latency", names(8), answer).diagnosis()
    assert named(diagnosis) == expected
    assert alarms(diagnosis) == ["link.high-latency"] * len(expected)


@given(st.integers(2, 60), st.integers(1, 9), st.integers(1, 8))
def test_the_first_round_has_every_node_in_both_roles_and_its_waves_are_disjoint(count, per_switch, most):
    nodes = names(count)
    switch_of = {node: f"leaf{position // per_switch}" for position, node in enumerate(nodes)}
    pairs = first_round(nodes, switch_of)
    assert {pair.sender for pair in pairs} == {pair.receiver for pair in pairs} == set(nodes)
    packed = waves(pairs, most, switch_of)
    assert sorted(pair for wave in packed for pair in wave) == sorted(pairs)
    assert all(len(wave) <= most and len({node for pair in wave for node in pair}) == 2 * len(wave) for wave in packed)


def test_pairs_that_could_share_a_cable_do_not_run_together():
    switch_of = {"a": "one", "b": "one", "c": "two", "d": "two"}
    assert len(waves([Pair("a", "c"), Pair("b", "d")], 8, switch_of)) == 2
    assert len(waves([Pair("a", "b"), Pair("c", "d")], 8, switch_of)) == 1
    assert len(waves([Pair("a", "b"), Pair("c", "d")], 8, {}, repeats={Pair("a", "b"), Pair("c", "d")})) == 2


def test_a_bad_spine_accuses_no_leaf():
    ring = [Pair(one, other) for one, other in zip("abcd", "bcda", strict=True)]
    assert not list(switches_at_fault(ring, {node: node.upper() for node in "abcd"}))
