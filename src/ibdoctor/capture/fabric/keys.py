"""M_Keys, from OpenSM's cache. A wrong key raises a trap, so none is ever guessed."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ibdoctor.model.errors import InputError

_HEX = r"0x([0-9a-f]{1,16})"
_KEY = re.compile(rf"^[ \t]*+{_HEX}[ \t]+{_HEX}\b", re.IGNORECASE | re.MULTILINE)
_NEIGHBOUR = re.compile(rf"^{_HEX}:(\d{{1,3}})[ \t]+{_HEX}:", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Keys:
    by_port_guid: Mapping[int, int] = field(default_factory=dict, repr=False)
    neighbours: Mapping[tuple[int, int], int] = field(default_factory=dict)
    common: int = field(default=0, repr=False)
    """The key of every port, where they all have the same."""

    def of(self, port_guid: int) -> int:
        return self.by_port_guid.get(port_guid, self.common)

    def behind(self, port_guid: int, port: int) -> int:
        """The key of a port's neighbour, which will not say who it is without it."""
        return self.of(self.neighbours.get((port_guid, port), 0)) if self.neighbours else self.common


def load_keys(path: str) -> Keys:
    """Where ports have keys of their own, the file `neighbors` beside guid2mkey says who is behind each port."""
    if not path:
        return Keys()
    keys = {int(guid, 16): int(key, 16) for guid, key in _KEY.findall(_text_of(Path(path)))}
    if not keys:
        raise InputError(f"{path} holds no keys; each line of a guid2mkey file is a port GUID and its key, in hex")
    if len(distinct := set(keys.values()) - {0}) <= 1:
        return Keys(keys, common=max(distinct, default=0))
    cables = _NEIGHBOUR.findall(_text_of(Path(path).with_name("neighbors")))
    return Keys(keys, {(int(guid, 16), int(port)): int(peer, 16) for guid, port, peer in cables})


def _text_of(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"cannot read {path}, which the M_Keys need: {error.strerror}") from error
