"""Which alias stands for what. It stays with the user."""

import msgspec

from ibdoctor.model.errors import InputError

VERSION = 1


class Mapping(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """Each table goes from the original to its alias. Secret keys are never in it."""

    ibdoctor_mapping: int
    names: dict[str, str] = {}
    """Hosts, switches, users and domains. Each # is a digit that both sides share."""
    serials: dict[str, str] = {}
    hardware: dict[str, str] = {}
    """The first five bytes of a MAC address, which are also five bytes of its card's GUIDs."""
    ipv4: dict[str, str] = {}
    """The first two octets."""
    ipv6: dict[str, str] = {}
    """The first 64 bits."""

    @classmethod
    def empty(cls) -> "Mapping":
        return cls(ibdoctor_mapping=VERSION)

    @classmethod
    def parse(cls, data: bytes, source: str) -> "Mapping":
        try:
            version = msgspec.json.decode(data, type=_Versioned).ibdoctor_mapping
            if version > VERSION:
                raise InputError(f"{source} is from a newer ibdoctor; upgrade to read it")
            mapping = msgspec.json.decode(data, type=cls)
            mapping._check_numbers()
        except (msgspec.DecodeError, ValueError) as error:
            raise InputError(f"{source} is not a mapping that ibdoctor wrote: {error}") from error
        return mapping

    def dump(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self)).decode() + "\n"

    def inverted(self) -> "Mapping":
        names = self.__struct_fields__[1:]
        tables = {name: {alias: original for original, alias in getattr(self, name).items()} for name in names}
        return Mapping(ibdoctor_mapping=VERSION, **tables)

    def _check_numbers(self) -> None:
        for table, size in ((self.hardware, 5), (self.ipv6, 8)):
            if any(len(bytes.fromhex(text)) != size for pair in table.items() for text in pair):
                raise ValueError(f"an address is not {size} bytes long")
        if any(len(bytes(map(int, text.split(".")))) != 2 for pair in self.ipv4.items() for text in pair):
            raise ValueError("a network is not two octets long")


class _Versioned(msgspec.Struct):
    ibdoctor_mapping: int
