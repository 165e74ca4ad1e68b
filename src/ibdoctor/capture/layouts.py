"""What a file's place in a sosreport or sysinfo-snapshot says about it."""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import IO

from ibdoctor.model.documents import Document

# A support case's number may follow the name. A shorter number is taken as part of it, as in gpu-07.
_BUNDLE = re.compile(
    r"(?:^|/)(?:sosreport-(?P<sos>[^/]+?)(?:[-.]\d{7,})?-(?:\d{4}-\d\d-\d\d|\d{14})"
    r"|sysinfo-snapshot-v[\d.]+-(?P<snapshot>[^/]+?)-\d{8}-\d{4})[^/]*/(?P<inside>.*)"
)
# Of the thousands of files in a vendor's bundle, these can say something about InfiniBand.
_USEFUL = re.compile(
    r"sos_commands/(?:infiniband|mellanox_firmware|rdma|pci|ipmitool|kdump)/"
    r"|sos_commands/(?:kernel/(?:dmesg|lsmod|uname|modinfo)|networking/(?:ip_|ethtool_-i)|logs/journalctl"
    r"|lustre/lnetctl|filesys/mount|rpm/|dpkg/dpkg_-l)"
    r"|var/log/(?:messages|syslog|kern|dmesg|opensm|slurm)|var/crash/.*dmesg"
    r"|etc/(?:hosts$|os-release|rdma/|opensm/|ofed/)|proc/(?:cmdline|mounts)$"
    r"|commands_txt_output/|pcie_files/|firmware/(?:mst)?(?:flint|mlxconfig|mstconfig|config)|cables/"
    r"|dmesg|journal|ibnetdiscover|ibdiagnet"
)
_SYSFS_FILE = re.compile(
    r"(?:^|/)(sys/(?:class/|devices/\S{1,300}?/)(?:"
    r"infiniband/[^/]+/(?:\w+|ports/\d+/(?:\w+|gids/0|counters(?:_ext)?/\w+))|net/ib[^/]*/\w+))$"
)
_COMMAND_FOLDERS = ("sos_commands/", "firmware/")


def is_worth_reading(path: str) -> bool:
    bundle = _BUNDLE.search(path)
    return bundle is None or bool(_USEFUL.match(bundle["inside"]) or _SYSFS_FILE.match(bundle["inside"]))


def bundled_document(name: str, path: str, opener: Callable[[], AbstractContextManager[IO[bytes]]]) -> Document:
    bundle = _BUNDLE.search(path)
    host = bundle["sos"] or bundle["snapshot"] if bundle else ""
    if sysfs := _SYSFS_FILE.search(path):
        return Document(name, opener, host, f"cat /{sysfs[1]}", bundled=True)
    return Document(name, opener, host, _command(bundle["inside"]) if bundle else "", bundled=True)


def _command(inside: str) -> str:
    """Undoes the collector's naming, as far as the readers need it."""
    if inside.startswith(("etc/", "proc/")):
        return f"cat /{inside}"
    if not inside.startswith(_COMMAND_FOLDERS):
        return ""
    name = re.sub(r"([0-9a-f]{4})_([0-9a-f]{2})_([0-9a-f]{2}\.\d)", r"\1:\2:\3", inside.rpartition("/")[2])
    return re.sub(r"(?<!\bibv)(?<!mlx[45])(?<!ofed)(?<!ompi)(?<!ucx)_", " ", name)
