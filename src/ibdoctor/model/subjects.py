"""What a finding is about."""

from ibdoctor.model.evidence import Value

UNNAMED = "this node"
"""Stands for the host of text that does not say where it came from."""


class Place(Value, frozen=True):
    """A node, or a part of one. With no node, it is the whole job or fabric."""

    node: str = ""
    device: str = ""
    port: int = 0
    interface: str = ""
    is_switch: bool = False

    @property
    def label(self) -> str:
        if self.is_switch:
            return f"{self.node} port {self.port}" if self.port else self.node
        part = self.interface or (f"{self.device}/{self.port}" if self.device and self.port else self.device)
        if not part:
            return self.node or "the cluster"
        return part if self.is_anywhere else f"{self.node} {part}"

    @property
    def is_anywhere(self) -> bool:
        return self.node in ("", UNNAMED)

    @property
    def is_named_host(self) -> bool:
        # Host names have no spaces; labels such as 'good node' do.
        return bool(self.node) and not self.is_switch and " " not in self.node

    def touches(self, other: "Place") -> bool:
        """Whether the two may be the same thing, or one a part of the other."""
        if self.node != other.node and not (self.is_anywhere or other.is_anywhere):
            return False
        pairs = ((self.device, other.device), (self.port, other.port))
        return all(ours == theirs for ours, theirs in pairs if ours and theirs)


class Subject(Value, frozen=True):
    """One place, or the two ends of a link."""

    places: tuple[Place, ...]
    traits: tuple[tuple[str, str], ...] = ()
    """Such as ('firmware', '20.31.1014'): what many subjects of one fault may have in common."""

    @property
    def label(self) -> str:
        return " <-> ".join(place.label for place in self.places)


EVERYWHERE = Subject((Place(),))
