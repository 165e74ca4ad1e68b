"""mst status, with or without -v. It ties mst devices to PCI addresses and RDMA names."""

import re
from collections.abc import Iterator
from itertools import pairwise

from msgspec.structs import replace

from ibdoctor.model.hardware import Adapter
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block
from ibdoctor.readers.node.devices import adapter_at

_ROW = re.compile(rf"\w++\(rev:\w+\)\s++(\S++)\s++({values.PCI_ADDRESS})(?:\s++((?!net-)[a-z]\w+))?")
_ADDRESS = re.compile(rf"domain:bus:dev\.fn=({values.PCI_ADDRESS})")


def read(block: Block) -> Iterator[Adapter]:
    for line in block.lines:
        if (row := _ROW.match(line.body)) and "_pci_cr" not in row[1]:
            named = adapter_at(row[1] if row[1] != "NA" else "", line)
            yield replace(named, name=row[3] or "", pci_address=values.pci_address(row[2]) or "")
    for line, below in pairwise(line for line in block.lines if line.body):
        if "_pciconf" in line.body and (address := _ADDRESS.match(below.body)):
            yield replace(adapter_at(line.body, line), pci_address=values.pci_address(address[1]) or "")
