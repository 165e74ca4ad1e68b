"""Devices on a host's PCI bus."""

from ibdoctor.model.evidence import Fact, Quote, Value


class PcieLink(Value, frozen=True):
    transfers: float
    """GT/s on each lane."""
    lanes: int

    @property
    def capacity(self) -> float:
        """Gb/s after line coding and before packet overhead."""
        coding = 0.8 if self.transfers <= 5 else 128 / 130
        return self.transfers * self.lanes * coding

    def __str__(self) -> str:
        return f"{self.transfers:g} GT/s x{self.lanes}"


class PciDevice(Value, frozen=True):
    """An adapter function, or a bridge on the way to one."""

    quote: Quote
    address: str
    description: str = ""
    parent: str = ""
    """The address of the bridge above."""
    link: Fact[PcieLink] | None = None
    best_link: Fact[PcieLink] | None = None
    driver: Fact[str] | None = None
    """Empty where the listing would have named one."""
    slot: Fact[str] | None = None
    acs_redirects: Fact[bool] | None = None
    errors: tuple[Fact[str], ...] = ()
    """Uncorrectable AER errors that are set or counted."""
    in_recovery: Fact[bool] | None = None
    """It carries a flash-recovery id, so it has no working firmware."""
    all_ones: Fact[bool] | None = None
    """Its configuration space reads as 0xff: it has stopped answering."""
    unassigned: Fact[bool] | None = None
    """A memory region that the system gave no address."""
    is_bridge: bool = False
    part_id: int = 0
    is_ethernet: bool = False
    """Its class is Ethernet controller, which follows the protocol that the port is set to."""


class BusListing(Value, frozen=True):
    """A listing of the bus that would have shown any adapter."""

    quote: Quote
    adapters: int
