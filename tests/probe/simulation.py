"""A made-up cluster for the real search, the real section format and the real checks."""

import random

from ibdoctor import diagnose_text
from ibdoctor.capture.probes.trials import TrialSteps
from ibdoctor.model.documents import Document
from ibdoctor.model.frames import frame
from ibdoctor.model.probes import Endpoint, ProbeTest, Survey, Trial
from ibdoctor.model.site import Site
from ibdoctor.model.subjects import Place
from ibdoctor.probing.search import search
from ibdoctor.readers.documents import read_documents


def names(count):
    return [f"n{number:04}" for number in range(1, count + 1)]


class Simulation:
    """`answer(sender, receiver)` gives a trial's results, such as {'tcp': 'failed: timed out'}."""

    def __init__(self, test, nodes, answer, switch_of=None, ceiling=None, most=32):
        self.test, self.sections, self.rounds = ProbeTest(test), [], {}
        self._answer = answer
        self.trials = search(nodes, self._attempt, switch_of=switch_of or {}, ceilings=lambda _: ceiling, most=most)

    @property
    def text(self):
        return "".join(self.sections)

    def diagnosis(self):
        return diagnose_text(self.text)

    def _attempt(self, number, waves):
        self.rounds[number] = waves
        steps = TrialSteps(self.test, "1", number, 5, None)
        sections = [self._section(steps, *pair) for wave in waves for pair in wave]
        self.sections += sections
        records = read_documents([Document.of("round", "".join(sections))], Site())
        return [record.item for record in records if isinstance(record.item, Trial)]

    def _section(self, steps, sender, receiver):
        one, other = self._endpoint(sender), self._endpoint(receiver)
        results = self._answer(sender, receiver).items()
        body = "\n".join(f"{one.place.label} -> {other.place.label}: {name} {result}" for name, result in results)
        return frame(sender, steps.title(one, other), 0, body)

    def _endpoint(self, node):
        on_port = self.test in (ProbeTest.BANDWIDTH, ProbeTest.LATENCY)
        return Endpoint(Place(node, "mlx5_0", 1) if on_port else Place(node), Survey(node, (), frozenset(), ()))


def noisy_cluster(count, bad_share, seed):
    """Returns the bad nodes, each with the directions in which it is slow, and the cluster's answers.

    Every measurement has 3% of noise, and one in a hundred is also cut by a passing disturbance.
    """
    chance = random.Random(seed)
    kinds = (("from",), ("to",), ("from", "to"))
    bad = {node: chance.choice(kinds) for node in chance.sample(names(count), int(count * bad_share))}
    share = {node: chance.uniform(0.1, 0.65) for node in bad}

    def answer(sender, receiver):
        slow = [share[node] for node, way in ((sender, "from"), (receiver, "to")) if way in bad.get(node, ())]
        disturbance = chance.uniform(0.3, 0.9) if chance.random() < 0.01 else 1
        return {"bandwidth": f"measured: {97 * min(slow, default=1) * chance.gauss(1, 0.03) * disturbance:.2f} Gb/s"}

    return bad, answer


def named(diagnosis):
    """What the findings accuse, whether surely or not, with the directions that they give."""
    return {
        each.subject.label.removesuffix(" mlx5_0/1"): tuple(
            way for way in ("from", "to") if f" {way} it " in each.detail
        )
        for finding in diagnosis.findings
        if finding.severity.value != "info" and not finding.candidate
        for each in finding.instances
    }
