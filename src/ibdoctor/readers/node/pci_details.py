"""The lines that lspci -k and -vvv print below a device."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from ibdoctor.model.evidence import Fact
from ibdoctor.model.pci import PciDevice, PcieLink
from ibdoctor.readers.blocks import Line
from ibdoctor.readers.fields import Fields

_LINK = re.compile(r"Speed (\d{1,3}(?:\.\d)?)GT/s[^,]{0,20}, Width x([1-9]\d?)")
_SECONDARY = re.compile(r"Bus: primary=\w\w, secondary=(\w\w)")
_UNASSIGNED = re.compile(r"(?:Region \d: )?Memory at <(?:unassigned|ignored)>")
_SET_FLAG = re.compile(r"\b(\w++)\+")
# Probing the bus at boot sets this on healthy machines.
_ROUTINE_ERROR = "UnsupReq"


def with_details(device: PciDevice, lines: Sequence[Line]) -> PciDevice:
    if not lines:
        return device
    fields = Fields(lines)
    # The regions of its virtual functions are listed among the capabilities, and may well have no address.
    own = lines[: next((n for n, line in enumerate(lines) if line.body.startswith("Capabilities:")), len(lines))]
    modules = fields.text("kernel modules")
    return replace(
        device,
        link=fields.get(_link, "lnksta"),
        best_link=fields.get(_link, "lnkcap"),
        driver=fields.text("kernel driver in use") or (modules and Fact("", modules.quote)),
        slot=fields.text("physical slot"),
        acs_redirects=fields.get(lambda text: "ReqRedir+" in text or "CmpltRedir+" in text, "acsctl"),
        errors=_errors(fields),
        all_ones=device.all_ones or next((Fact(True, line) for line in own if "header type 7f" in line.body), None),
        unassigned=next((Fact(True, line) for line in own if _UNASSIGNED.match(line.body)), None),
    )


def bus_below(lines: Sequence[Line]) -> str | None:
    return next((match[1] for line in lines if (match := _SECONDARY.match(line.body))), None)


def _link(text: str) -> PcieLink | None:
    match = _LINK.search(text)
    return PcieLink(float(match[1]), int(match[2])) if match else None


def _errors(fields: Fields) -> tuple[Fact[str], ...]:
    status, mask = fields.get(_SET_FLAG.findall, "uesta"), fields.get(_SET_FLAG.findall, "uemsk")
    ignored = {_ROUTINE_ERROR, *(mask.value if mask else ())}
    return tuple(Fact(name, status.quote) for name in status.value if name not in ignored) if status else ()
