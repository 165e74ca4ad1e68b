"""Takes off the stack of prefixes that loggers and launchers put before a message."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from ibdoctor.readers.blocks import Line
from ibdoctor.readers.paste.cleaning import clean

Row = tuple[int, str, str]
"""A line's number, its text, and that text cleaned."""

_TIME = r"\d\d:\d\d:\d\d"
_SYSLOG_DATE = rf"[A-Za-z]{{3}} +\d{{1,2}} {_TIME}(?:\.\d+)?"
_ISO_DATE = rf"\d{{4}}[-/]\d\d[-/]\d\d[T ]{_TIME}(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?"
_NAME = r"[A-Za-z0-9][\w.-]{0,80}+"
_PREFIX = re.compile(
    rf"""(?:
      (?P<opensm>{_SYSLOG_DATE})\ \d+\ \[\w+\]\ 0x\w+\ ->
    | (?P<syslog>{_SYSLOG_DATE}|(?!.{{19}},){_ISO_DATE})\ (?!INFO|WARN|ERROR|DEBUG|infiniband\b)(?P<syslog_host>{_NAME})
        \ (?:(?:kern\.\w+\ )?kernel:|(?=[A-Za-z][\w./-]*+(?:\[\d+\])?:\ ))
    | \[(?P<bracketed>\ *\d+\.\d{{3,6}}|[A-Za-z]{{3}}\ {_SYSLOG_DATE}\ \d{{4}}|{_ISO_DATE})\](?:\[\ *[TC]\d+\])?
    | (?P<bare>{_ISO_DATE}|{_SYSLOG_DATE})(?=\ )
    | \d+,\d+,(?P<kmsg>\d+),[-c+][^;]{{0,40}};
    | <\d{{1,3}}> | kern\ *:\w+\ *: | kernel:
    | \[(?P<process_host>(?=[\d.]*[A-Za-z]){_NAME}):\d{{2,}}\ *(?::\ *\w+\ *){{0,2}}\]
    | \[(?P<ompi_host>{_NAME})\](?=\[\[\d+,)
    | (?P<nccl_host>{_NAME}):\d+:\d+\ (?=\[\d+\]|NCCL)
    | \[\d+,(?P<mpirun_rank>\d+)\]<std\w+>:
    | \[(?:rank|default)(?P<torch_rank>\d+)\]:
    | (?P<srun_rank>\d{{1,6}}):(?:\ |$)(?!\ *0x|\S+:\ <|\S+\ +inet|(?:ACTIVE|DOWN|INIT|LinkUp|Polling|Disabled|CA)$)
    )\s*+""".replace("{3} +", r"{3}\ +").replace("{1,2} ", r"{1,2}\ "),
    re.VERBOSE,
)
_STAMPS = ("opensm", "syslog", "bracketed", "bare")
_SHELL_PREFIX = re.compile(rf"({_NAME}):(?:[ \t]|$)")
_HOST_OR_RANK = re.compile(rf"(?:\d++|\[[\w,]++\](?:<std\w++>)?|(?P<host>{_NAME})):")
_TRACED_COMMAND = re.compile(r"\+{1,3} [a-z/]")
_HOST_LIKE = re.compile(r"[a-z][a-z.-]*+\d[a-z\d.-]*+|\d+\.\d+\.\d+\.\d+")
_NOT_A_HOST = re.compile(
    r"(?:ib|eth|em|bond|br|vlan|hfi|qib|rxe|siw|uverbs|umad|port|lane|cpu|gpu|nic|md|sha|ext|nfs|ipv|x|python|"
    r"mthca|irdma|psm|docker|virbr|nvme|scsi|ata|usb|tty|step|case|rank|mlx|ucx|o2ib|tcp|p\d+p|pmi)v?\d[\w.-]*"
    r"|(?:ib[psoP]|en[psoPx]|roce[ps])\d.*|.*\.(?:so|c|cc|cpp|h|py|sh|ko|log|conf|txt|out|service)(?:\.\d+)*"
    r"|.*_.*|k?o2iblnd|i40e|i40iw|e1000e?|tg3|bnx2x?|cxgb4|i8042|i2c|inet6|pmi2|mpi4py|libpsm2|.*\.(?:x86|el\d).*",
    re.IGNORECASE,
)
_LEAST_LINES_OF_AN_ODD_NAME = 5


def is_host_name(word: str) -> bool:
    return bool(_HOST_LIKE.fullmatch(word)) and not _NOT_A_HOST.fullmatch(word)


def to_lines(source: str, numbered: Iterable[tuple[int, str]]) -> list[Line]:
    return _lines(source, _rows(numbered))


def lines_and_host(source: str, numbered: Iterable[tuple[int, str]]) -> tuple[list[Line], str]:
    """A prefix that every line has tells the lines' host, and nothing about any one of them."""
    rows = _rows(numbered)
    prefixes = {(match := _HOST_OR_RANK.match(body)) and (match[0], match["host"]) for _, _, body in rows if body}
    prefix, host = (prefixes.pop() if len(prefixes) == 1 else None) or ("", "")
    if not prefix or (host and not is_host_name(host)):
        return _lines(source, rows), ""
    return _lines(source, [(number, text, clean(body[len(prefix) :])) for number, text, body in rows]), host or ""


def _rows(numbered: Iterable[tuple[int, str]]) -> list[Row]:
    return [(number, raw := text.rstrip("\r"), clean(raw)) for number, text in numbered]


def _lines(source: str, rows: Sequence[Row]) -> list[Line]:
    hosts = _shell_hosts([body for _, _, body in rows])
    return [_peeled(source, number, text, body, hosts) for number, text, body in rows]


def _shell_hosts(bodies: Sequence[str]) -> set[str]:
    """The `name:` prefixes that pdsh or clush wrote, as opposed to `ib0:` and `hca_id:`."""
    counts: Counter[str] = Counter()
    before_a_field: Counter[str] = Counter()
    before_a_command = set()
    for body in bodies:
        if match := _SHELL_PREFIX.match(body):
            if _TRACED_COMMAND.match(body, match.end()):
                before_a_command.add(match[1])
            counts[match[1]] += match.end() < len(body)
            before_a_field[match[1]] += body[match.end() : match.end() + 1].isspace()
    odd = {name for name, n in before_a_field.items() if n >= _LEAST_LINES_OF_AN_ODD_NAME and counts[name] > n}
    odd |= before_a_command
    return {name for name, n in counts.items() if n and (is_host_name(name) or (name in odd and not name.isdigit()))}


def _peeled(source: str, number: int, text: str, body: str, shell_hosts: set[str]) -> Line:
    host = rank = stamp = ""
    if shell_hosts and (shell := _SHELL_PREFIX.match(body)) and shell[1] in shell_hosts:
        host, body = shell[1], body[shell.end() :].lstrip()
    position = 0
    while match := _PREFIX.match(body, position):
        position, kind = match.end(), match.lastgroup or ""
        if kind.endswith("_host"):
            # The innermost name is the process's own; an outer one may be its launcher's.
            host = match[kind]
        elif kind.endswith("_rank"):
            rank = match[kind]
        elif kind == "kmsg":
            stamp = f"{int(match[kind][:20]) / 1e6:.6f}"
        if kind and not stamp:
            stamp = next(filter(None, match.group(*_STAMPS)), "").strip()
    return Line(source, number, text, body[position:], host, rank, stamp)
