"""The three ways in which the firmware tools name an adapter."""

from ibdoctor.model.evidence import Fact, Quote
from ibdoctor.model.hardware import MST_DEVICE, Adapter
from ibdoctor.readers import values


def adapter_at(device: str, quote: Quote) -> Adapter:
    if mst := MST_DEVICE.search(device):
        return Adapter(quote, part_id=Fact(int(mst[1]), quote), mst_name=mst[0])
    if address := values.pci_address(device):
        return Adapter(quote, pci_address=address)
    return Adapter(quote, device if device.isidentifier() else "")
