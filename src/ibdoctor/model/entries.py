"""The shape of what the knowledge base says about one finding id."""

from enum import Enum

from msgspec import Struct

from ibdoctor.model.statements import Complaint


class Severity(Enum):
    INFO = "info"
    WARNING = "warning"
    ERROR = "error"


class Test(Struct, frozen=True, forbid_unknown_fields=True):
    command: str
    why: str
    tool: str = ""
    """The reader of this command's output. Once that has been read, the test is not asked for."""
    on_a_switch: str = ""
    """The command to give instead where the subject has no host, only switches."""


class Entry(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """docs/adding-a-fault.md describes the keys."""

    title: str
    severity: Severity
    meaning: str
    fix: str
    source: str = ""
    complaints: tuple[Complaint, ...] = ()
    causes: tuple[str, ...] = ()
    symptom: bool = False
    far_causes: bool = False
    harms_peers: bool = False
    lasting: bool = False
    weight: int = 0
    tests: tuple[Test, ...] = ()


class Explanation(Struct, frozen=True):
    """What an id, a message, an opcode or a part number means."""

    name: str
    title: str
    source: str
    note: str = ""
    entry: Entry | None = None
