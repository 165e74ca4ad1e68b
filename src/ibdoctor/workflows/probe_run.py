"""One probe under way: it runs steps, reads what they print, and decides on the next ones."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from functools import partial

from ibdoctor.assembly.cluster import assemble
from ibdoctor.capture.probes import surveys
from ibdoctor.capture.probes.mpi import MpiJob, built_job
from ibdoctor.capture.probes.slurm import other_peoples_jobs
from ibdoctor.capture.probes.steps import Duet, Step
from ibdoctor.capture.probes.transport import run_steps
from ibdoctor.capture.probes.trials import NEEDS, TrialSteps
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.documents import Document, Record
from ibdoctor.model.evidence import Gap
from ibdoctor.model.frames import frame_gap
from ibdoctor.model.probes import ProbeTest, Rail, Survey, Trial
from ibdoctor.model.site import Site
from ibdoctor.probing.blame import Pair
from ibdoctor.probing.eligibility import busy_nodes, never_tested, off_the_rails
from ibdoctor.probing.hardware import Hardware
from ibdoctor.probing.rails import rails
from ibdoctor.probing.search import search
from ibdoctor.readers.documents import read_documents
from ibdoctor.workflows.probe_options import ProbeOptions

Progress = Callable[[str, int, int], None]
"""Given what is being done, and how many of how many of its pairs are finished."""


class ProbeRun:
    def __init__(self, options: ProbeOptions, site: Site, scanned: Sequence[Record], progress: Progress) -> None:
        self.sections: list[str] = []
        """Everything so far, as framed text."""
        self._options, self._site, self._scanned, self._progress = options, site, scanned, progress

    def run(self, nodes: Sequence[str]) -> None:
        options, tests = self._options, self._options.chosen
        is_careful = any(test.loads_links for test in tests) and not options.force
        jobs = other_peoples_jobs() if is_careful else {}
        self._progress("asking the nodes", 0, 1)
        records = self._run([surveys.survey(node, options.timeout) for node in nodes])
        answered = {record.origin.host: record.item for record in records if isinstance(record.item, Survey)}
        reached = {node: answered[node] for node in nodes if node in answered}
        busy = busy_nodes(reached, jobs) if is_careful else {}
        if ProbeTest.BANDWIDTH in tests or ProbeTest.LATENCY in tests:
            excluded = self._site.exclude_adapters
            records += self._run([surveys.hardware(n, excluded, options.timeout) for n in reached if n not in busy])
        # Which ports are up comes from the nodes alone: a scan may be old.
        live, hardware = assemble(records, self._site), Hardware(assemble((*self._scanned, *records), self._site))
        for test in tests:
            unfit = {n: f"{NEEDS[test]} is not installed" for n, own in reached.items() if _lacks_program(test, own)}
            unfit |= busy if test.loads_links else {}
            self._leave_out(test, unfit.items())
            self._test(test, [node for node in reached if node not in unfit], live, hardware)

    def _test(self, test: ProbeTest, nodes: Sequence[str], live: Cluster, hardware: Hardware) -> None:
        hosts = {host.name: host for host in live.hosts}
        found = rails(test, [hosts[node] for node in nodes])
        is_in_use = any(len(rail.endpoints) > 1 for rail in found)
        self._leave_out(test, off_the_rails(test, nodes, found), is_in_use=is_in_use)
        if len(nodes) < 2:
            return
        options = self._options
        if test is ProbeTest.LAUNCH:
            self._progress("looking up names", 0, 1)
            self._run(surveys.lookups(nodes, options.timeout))
        building = partial(built_job, options.mpi_launcher, options.shared_dir, starts_here=options.via == "srun")
        with building() if test is ProbeTest.MPI else nullcontext() as job:
            if isinstance(job, str):
                self._leave_out(test, ((node, job) for node in nodes))
                return
            for rail in (rail for rail in found if len(rail.endpoints) > 1):
                trials = search(
                    list(rail.endpoints),
                    partial(self._round, test, rail, job),
                    switch_of=hardware.switch_of(each.place for each in rail.endpoints.values()),
                    ceilings=hardware.ceiling,
                    most=options.max_pairs,
                )
                self.sections += map(frame_gap, never_tested(trials))

    def _round(
        self, test: ProbeTest, rail: Rail, job: MpiJob | None, number: int, waves: Sequence[Sequence[Pair]]
    ) -> list[Trial]:
        steps = TrialSteps(test, rail.name, number, self._options.timeout, job)
        doing = f"{test.value}, {f'rail {rail.name}, ' if rail.name else ''}round {number}"
        records: list[Record] = []
        done, total = 0, sum(map(len, waves))
        for wave in waves:
            self._progress(doing, done, total)
            records += self._run([steps.between(rail.endpoints[one], rail.endpoints[other]) for one, other in wave])
            done += len(wave)
        return [record.item for record in records if isinstance(record.item, Trial)]

    def _run(self, work: Sequence[Step | Duet]) -> list[Record]:
        start = len(self.sections)
        run_steps(work, self.sections.append, self._options.via, self._options.connection)
        # Steps end in any order, and the same results should give the same report.
        self.sections[start:] = sorted(self.sections[start:])
        return list(read_documents([Document.of("probe", "".join(self.sections[start:]))], self._site))

    def _leave_out(self, test: ProbeTest, reasons: Iterable[tuple[str, str]], *, is_in_use: bool = False) -> None:
        # A node need not have IPoIB, unless others have it or that test was asked for by name.
        requested = is_in_use or bool(self._options.tests) or test is not ProbeTest.IPOIB
        self.sections += (frame_gap(Gap(f"the {test.value} test", why, (node,), requested)) for node, why in reasons)


def _lacks_program(test: ProbeTest, survey: Survey) -> bool:
    return test in NEEDS and NEEDS[test] not in survey.programs
