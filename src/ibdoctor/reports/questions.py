"""What vendors ask before they answer, so that a request can say at once what it still lacks."""

from collections.abc import Callable

from ibdoctor.model.cluster import Cluster
from ibdoctor.model.diagnosis import Diagnosis
from ibdoctor.model.documents import Standing
from ibdoctor.model.evidence import Value
from ibdoctor.model.hardware import Port
from ibdoctor.model.mpi import OpenMpiBuild
from ibdoctor.model.subnet import SubnetManager
from ibdoctor.model.system import Kernel, KernelTrace, ModuleFile, Packages, VendorStack


class Question(Value, frozen=True):
    about: str
    command: str
    is_answered: Callable[[Cluster], bool]
    asked_for: tuple[str, ...] = ("",)
    """How the ids start of the findings that bring it up."""


def open_questions(diagnosis: Diagnosis) -> list[Question]:
    ids = ["", *(finding.id for finding in diagnosis.findings if not finding.candidate)]
    relevant = (each for each in _QUESTIONS if any(name.startswith(each.asked_for) for name in ids))
    return [each for each in relevant if not each.is_answered(diagnosis.cluster)]


def _has(*kinds: type[Value]) -> Callable[[Cluster], bool]:
    return lambda cluster: any(any(cluster.all(kind)) for kind in kinds)


def _a_port_has(fact: Callable[[Port], object]) -> Callable[[Cluster], bool]:
    return lambda cluster: any(fact(port) for host in cluster.hosts for _, port in host.ports())


def _has_firmware(cluster: Cluster) -> bool:
    return any(adapter.firmware and adapter.board_id for host in cluster.hosts for adapter in host.adapters)


def _has_modes_to_compare(cluster: Cluster) -> bool:
    hosts = [host for host in cluster.hosts if any(each.mode for each in host.interfaces)]
    return len(hosts) > 1 or any(host.standing is Standing.WORKING for host in hosts)


_LINKS = ("link.", "cable.")
_QUESTIONS = (
    Question("The adapter's firmware and board id", "ibv_devinfo", _has_firmware),
    Question("The kernel and distribution", "uname -a; cat /etc/os-release", _has(Kernel)),
    Question(
        "Which driver: the vendor's or the distribution's",
        "ofed_info -s; modinfo ib_core",
        _has(VendorStack, ModuleFile, Packages),
    ),
    Question(
        "The cable's part number",
        "mlxlink -d <device> -m",
        _a_port_has(lambda port: port.cable and port.cable.part),
        _LINKS,
    ),
    Question("The port's error counters", "perfquery -x", _a_port_has(lambda port: port.samples), _LINKS),
    Question(
        "The switch's model and firmware",
        "vendstat -N <switch LID>",
        lambda cluster: any(each.firmware for each in cluster.fabric.switches),
        (*_LINKS, "switch."),
    ),
    Question(
        "The health of the rest of the fabric",
        "ibdoctor scan --fabric",
        lambda cluster: bool(cluster.fabric.links),
        (*_LINKS, "sm.", "nfs.", "verbs.retry"),
    ),
    Question("Which subnet manager is master", "sminfo", _has(SubnetManager), ("sm.", "ipoib.", "partition.")),
    Question(
        "The IPoIB mode and MTU on a working node too", "ip -d link show type ipoib", _has_modes_to_compare, ("ipoib.",)
    ),
    Question(
        "The kernel's trace from the crash",
        "cat /var/crash/*/vmcore-dmesg.txt",
        _has(KernelTrace),
        ("host.crash", "nfs.rdma-unstable"),
    ),
    Question(
        "The transports that Open MPI was built with",
        "ompi_info | grep -E 'btl|pml|mtl'",
        lambda cluster: any(build.components for _, build in cluster.all(OpenMpiBuild)),
        ("mpi.",),
    ),
)
