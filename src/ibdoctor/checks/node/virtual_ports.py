"""Virtual functions and Socket Direct ports that stay down."""

from collections.abc import Iterator

from ibdoctor.checks.check import each_host
from ibdoctor.checks.node.ports import HostPort, ports_of
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.evidence import value_of
from ibdoctor.model.hardware import PhysicalState
from ibdoctor.model.host import Host
from ibdoctor.model.observations import Observation, hints, rules_out, shows, suggests
from ibdoctor.model.statements import Complaint
from ibdoctor.model.subnet import VirtualFunction

_FEW_HOSTS = 16


def virtual_reasons(down: HostPort) -> Iterator[Observation]:
    subject, port = down.subject, down.port
    if value_of(port.physical) is PhysicalState.LINK_UP:
        for finding in ("cable.unsupported", "cable.unplugged", "adapter.wrong-port-type", "link.incompatible-ends"):
            yield rules_out(finding, subject, "the cable has a link")
    if missing := down.zero_guid:
        yield shows("link.vf-no-guid", subject, "Its GUID is zero.", missing)
    elif value_of(port.physical) is PhysicalState.LINK_UP:
        detail = "The cable has a link, and the subnet manager has not brought this virtual port up."
        yield (hints if down.is_virtual else suggests)(
            "sm.virtualization-off", subject, detail, port.physical, port.state
        )
        if down.is_virtual:
            yield hints("link.vf-disabled", subject, "The host's policy may hold it down.", down.state, cost=-1)
    else:
        yield hints("link.vf-disabled", subject, "The host's policy may hold it down.", down.state)


@each_host
def virtual_functions(host: Host, cluster: Cluster) -> Iterator[Observation]:
    """Functions that no guest uses are left disabled and without a GUID, so this needs a sign of trouble."""
    functions = host.all(VirtualFunction)
    if not functions:
        return
    guests = cluster.hosts[:_FEW_HOSTS]
    is_down = any(each.is_virtual and each.is_down for guest in (host, *guests) for each in ports_of(guest))
    no_carrier = any(value_of(each.enabled) and value_of(each.carrier) is False for each in host.interfaces)
    if not (cluster.doubt or no_carrier):
        return
    stance = suggests if is_down or no_carrier or cluster.said(Complaint.LINK_DOWN, Complaint.UNREACHABLE) else hints
    named = [each for each in functions if each.port_guid != 0]
    disabled = [each for each in named or functions if each.link_state == "disable"]
    if not named:
        yield stance("link.vf-no-guid", host.subject(), "No virtual function has a port GUID.", functions[0].quote)
    if disabled:
        detail = f"Virtual function {disabled[0].index} of {disabled[0].interface} has link-state disable."
        yield stance("link.vf-disabled", host.subject(), detail, disabled[0].quote, count=len(disabled))
    else:
        yield rules_out("link.vf-disabled", host.subject(), "no function in use has link-state disable")


CHECKS = (virtual_functions,)
