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
    slot: Fact[str] | None = None
    acs_redirects: Fact[bool] | None = None
    errors: tuple[Fact[str], ...] = ()
    """Uncorrectable AER errors that are set or counted."""
