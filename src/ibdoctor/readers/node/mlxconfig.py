"""mlxconfig and mstconfig: the protocol that each port is set to."""

import re
from collections.abc import Iterator

from ibdoctor.model.evidence import Fact
from ibdoctor.model.hardware import LinkLayer, Port
from ibdoctor.readers.blocks import Block

_DEVICE = re.compile(r"(?:PCI )?device:\s++(\S+)", re.IGNORECASE)
_SETTING = re.compile(r"\*?\s*LINK_TYPE_P(\d)((?:\s++(?:[A-Z]{2,3}\(\d\)|\d)){1,3})$")
# 3 is VPI: the port senses its partner.
_LAYERS = {"1": LinkLayer.INFINIBAND, "2": LinkLayer.ETHERNET}


def read(block: Block) -> Iterator[Port]:
    device = block.option("-d", "--dev") if block.ran("mlxconfig", "mstconfig") else ""
    for line in block.lines:
        if named := _DEVICE.match(line.body):
            device = named[1]
        elif setting := _SETTING.match(line.body):
            # The columns are Next Boot; or Next Boot, New; or Default, Current, Next Boot.
            layers = [_LAYERS.get(code) for code in re.findall(r"\d", setting[2])]
            current = layers[1] if len(layers) == 3 else None
            yield Port(
                device,
                int(setting[1]),
                link_layer=Fact(current, line) if current else None,
                next_link_layer=Fact(layers[-1], line) if layers[-1] else None,
            )
