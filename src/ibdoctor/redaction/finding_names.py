"""Recognises host, switch, user and domain names, and serial numbers, by where they stand in a line."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from ibdoctor.redaction.names import NODE_SET, Kind, members_of
from ibdoctor.redaction.vocabulary import is_device, is_ordinary_word, is_public_domain

Found = Iterator[tuple[str, Kind]]

_NAME = r"[A-Za-z0-9][\w.-]{0,200}+"
_START = r"(?<![\w.-])"
_HOSTS = rf"{_NAME}(?::\d+)?(?:,{_NAME}(?::\d+)?){{0,200}}"
_TIME = r"\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[+-]\d\d:?\d\d)?"
_USER = r"[A-Za-z][\w.-]{0,63}+"
_FAN_OUT = r"\b(?:clush|pdsh|srun|sbatch) [^|;]{0,80}?-w"
_SAYS_A_HOST = "host|node|server|client|peer|machine|on|from|ssh|ping|processor"
_USUAL_STEMS = "node|compute|worker|server|login|host|dgx|gpu|cn|nid|oss|mds"
_SAYS_A_SERIAL = r"(?i:serial(?:[ _]?(?:number|num|no))?|service tag|\bs/?n)"
_AFTER_A_GUID = r"^0x[0-9a-f]{16}\s++\"|^Switch: 0x\w+ |guid 0x\w+(?:: '| \()|lid [\d-]+ \""
_ENDINGS = (
    "com|org|net|edu|gov|mil|int|io|ai|eu|local|localdomain|lan|cluster|internal|intranet|corp|hpc|cloud|"
    "at|au|be|br|ca|ch|cn|cz|de|dk|es|fi|fr|gr|hk|hu|ie|il|it|jp|kr|mx|nl|no|nz|pt|ru|sa|se|sg|tr|tw|uk|us|"
    "za|ac\\.\\w\\w"
)

# A pattern is tried only on lines with one of its hints.
# What stands in `host` is surely a name. In `maybe` it is one only if it looks like one, as node07 does.
_PLACES = [
    (hints.split("|"), re.compile(pattern))
    for hints, pattern in (
        ("@", rf"{_START}(?<!\w/)(?P<user>[A-Za-z_][\w.+-]{{0,63}}+)@(?P<host>{_NAME})"),
        (":~|:/", rf"^[\s>]*+(?P<host>{_NAME}):[~/]\S{{0,200}}+ ?[#$>]"),
        ("kernel: |]: ", rf"{_TIME} (?P<host>{_NAME}) (?:(?:kern\.\w+ )?kernel|[A-Za-z][\w./-]{{0,60}}+\[\d+\]): "),
        (": ", rf"{_TIME} (?P<maybe>{_NAME}) [A-Za-z][\w./-]{{0,60}}+: "),
        ("[", rf"\[(?![0-9a-f]{{4}}:\w{{4}}\])(?P<host>{_NAME})(?::\d{{2,}} *(?:: *\w+ *){{0,2}}\]|\](?=\[\[\d+,))"),
        ("nccl|:rank|:pid|psm|ipath|hfi",
         rf"{_START}(?P<host>{_NAME})(?::\d+:\d+ (?:\[\d+\]|NCCL)|:(?:rank|pid)\d|\.\d{{3,7}}(?:PSM|ipath|hfi))"),
        (":", rf"^[\s>]*+(?P<maybe>{_NAME}):(?:\s|$)(?!(?:[0-9a-f]{{2}} ){{4}})"),
        (":/", rf"{_START}(?P<maybe>{_NAME}):/(?!/)"),
        (" nfs", rf"{_START}(?P<host>{_NAME}):/\S*+ ++(?:on )?/\S*+ ++(?:type )?nfs"),
        ("host", rf"(?i:host(?:name)?|hostname set to)\"? *+[=:<] *+[\"'<]?(?P<host>{_HOSTS})(?!=| [a-z]++ [a-z])"),
        ("linux", rf"\bLinux (?P<host>{_NAME}) \d\.\d+\.\d"),
        (" -h|-host|-nodelist| -w", rf"(?:\s(?:-H|--?hosts?|--nodelist)|{_FAN_OUT})[ =](?P<host>{_HOSTS})"),
        ("name=|list=", rf"\b(?:NodeName|NodeList|NodeHostName|NODELIST)=(?P<host>{_HOSTS})"),
        (_SAYS_A_HOST, rf"\b(?i:{_SAYS_A_HOST})s?:? ['\"(]?(?=(?P<maybe>{_HOSTS}))"),
        (_USUAL_STEMS, rf"{_START}(?P<maybe>(?:{_USUAL_STEMS})-?\d{{2,5}})(?![\w.-])"),
        ("", r"^[\s>]*+(?:\d++ ++)?(?P<maybe>[a-z][a-z-]{0,30}+\d{2,5})\s*+$"),  # What `hostname` prints.
        (": task", rf"\bsrun: (?:error: )?(?P<host>{_NAME}): tasks? \d"),
        (" cancelled", rf"\b(?:JOB|STEP) [\w.+]{{1,40}} ON (?P<host>{_NAME}) CANCELLED"),
        ("failure", rf"\b[Nn]ode failure on (?P<host>{_NAME})"),
        ("ssh: ", rf"\bssh: (?:connect to host|Could not resolve hostname) (?P<host>{_NAME})"),
        ("connection ", rf"\bConnection (?:to|closed by|reset by) (?P<host>{_NAME}) (?:closed|port \d)"),
        ("permanently", rf"Permanently added '(?P<host>{_HOSTS})'"),
        ("clush: |pdsh@", rf"\b(?:clush|pdsh@{_NAME}): (?P<host>{_HOSTS})(?: \(\d+\))?: "),
        (" | ", rf"^[\s>]*+(?P<host>{_NAME}) \| (?:CHANGED|SUCCESS|FAILED|UNREACHABLE)"),
        ("slurmstepd-", rf"\bslurmstepd-(?P<host>{_NAME}): "),
        ("pid", rf"\bPid +\d+ on +(?P<host>{_NAME})"),
        (".", rf"^[\s>]*+(?:\d{{1,3}}\.){{3}}\d{{1,3}}[ \t]++(?P<host>{_NAME}(?:[ \t]++{_NAME}){{0,5}})\s*+(?:#|$)"),
        ("slots", rf"^[\s>]*+(?P<host>{_NAME})\s++(?:max_)?slots="),
        ("sosreport-", r"sosreport-(?P<host>[\w.-]{1,100}?)(?:[-.]\d{7,})?-(?:\d{4}-\d\d-\d\d|\d{14})"),
        ("sysinfo-", r"sysinfo-snapshot-v[\d.]+-(?P<host>[\w.-]{1,100}?)-\d{8}-\d{4}"),
        (".", rf"{_START}(?P<dotted>(?:[A-Za-z0-9][\w-]{{0,62}}+\.){{1,8}}(?:{_ENDINGS}))(?![\w(-]|\.\w)"),
        ("[", rf"{_START}(?P<set>{NODE_SET})"),
        # Node descriptions.
        ("mf0;", rf"MF0;(?P<switch>{_NAME})"),
        (" hca-| mlx| hfi| qib| mthca| ibp",
         rf"(?:[\"']|^CA: ) *+(?P<host>{_NAME}) (?:HCA-\d|(?:mlx\d|hfi1|qib|mthca|ibp)\w*+ *+[\"':])"),
        ('# "', r"\"[SHR]-[0-9a-f]{16}\"[^#]{0,60}# \"(?P<description>[^\"]{1,64})\""),
        ("ports", r"^[\s>]*+(?:Ca|Switch)\s*: 0x\w+ ports \d+ \"(?P<description>[^\"]{1,64})\""),
        ("==>", r"\] \"(?P<description>[^\"]{1,64})\""),
        ("0x", rf"(?:{_AFTER_A_GUID})(?P<description>[^\"')]{{1,80}})"),
        ("' - '", r"(?:\( | - )'(?P<description>[^']{1,64})'"),
        ("errors for", r"Errors for (?:0x\w+ )?\"(?P<description>[^\"]{1,64})\""),
        ("desc", r"(?i:node[ _]?desc(?:ription)?)\"?(?:[.:=]++) *+\"?(?P<description>[^\"\\]{1,64})"),
        ("/u|/mlx|/hca", rf"{_START}(?P<host>{_NAME})/(?:U\d+|mlx\d_\d+|HCA-\d+)/P\d"),
        # Users and serial numbers.
        ("/home|/user", rf"/(?:home\d?|[uU]sers?|homes)/(?P<user>{_USER})"),
        ("user", rf"\b(?:[Uu]ser(?:Id|[Nn]ame)?=|USER=|(?:for|by) user )(?P<user>{_USER})"),
        ("uid=|logname=| for ",
         rf"(?:\buid=\d+\(|\bLOGNAME=|(?:Accepted|Failed) (?:publickey|password) for )(?P<user>{_USER})"),
        ("serial|service tag|sn|s/n",
         rf"{_SAYS_A_SERIAL}\"?[ \t.]*+[:=|#]?[ \t\"]*+(?P<serial>{_NAME})"),
        ("mt", r"\b(?P<serial>MT\d{4}[0-9A-Z]{6,7})\b"),
        ("-", r"\b(?P<serial>[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12})\b"),
        ("specific|machine", r"(?:Vendor specific|[Mm]achine[ -](?:ID|id)): (?P<serial>[0-9a-f]{32})\b"),
    )
]  # fmt: skip
_HINTS = [(hint, pattern) for hints, pattern in _PLACES for hint in hints]
_LOOKS_LIKE_A_HOST = re.compile(r"(?!(?:cpu|gpu|nic)\d$)[a-z][a-z-]*+\d[a-z\d.-]*+")
_VENDOR_DESCRIPTION = re.compile(r"\b(?:Mellanox|NVIDIA|Voltaire|QLogic|Intel|Obsidian|Infiniscale|MT\d+) ")


def names_in(line: str) -> Found:
    lowered = line.lower()
    for pattern in {pattern for hint, pattern in _HINTS if hint in lowered}:
        for match in pattern.finditer(line):
            for place, text in match.groupdict().items():
                yield from _names_at(place, text)


def host_names(text: str, kind: Kind = Kind.HOST) -> Found:
    """Takes a list of names, each with or without its domain."""
    for name in re.findall(_NAME, text):
        host, _, domain = name.strip("._-").partition(".")
        if not re.search("[A-Za-z]", host) or is_public_domain(name) or is_device(name):
            continue
        if not is_ordinary_word(host):
            yield host, kind
        if re.search("[A-Za-z]", domain) and not is_ordinary_word(domain):
            yield domain, Kind.DOMAIN


def names_in_description(text: str, kind: Kind = Kind.HOST) -> Found:
    """A node description is a name and a device, a switch's name in its vendor's frame, or the vendor's default."""
    if framed := re.search(r"MF0;([\w.-]+)|# *([\w.-]+)", text):
        yield from host_names(framed[1] or framed[2], Kind.SWITCH)
    elif not _VENDOR_DESCRIPTION.search(text):
        first, _, rest = text.strip().partition(" ")
        yield from host_names(first, kind)
        yield from _likely_hosts(rest)


def serial_numbers(text: str) -> Found:
    text = text.strip("._- ")
    is_guid = re.fullmatch(r"(?:\w\w-){7}\w\w", text)
    if len(text) >= 6 and re.search("[1-9]", text) and not is_guid:
        yield text, Kind.SERIAL


def _likely_hosts(text: str) -> Found:
    for name in re.findall(_NAME, text):
        if _LOOKS_LIKE_A_HOST.fullmatch(name):
            yield from host_names(name)


def _dotted(name: str) -> Found:
    labels = name.split(".")
    if len(labels) > 2 or (is_ordinary_word(labels[-1]) and len(labels[-1]) > 3):
        yield from host_names(name)
    elif not is_public_domain(name) and not is_ordinary_word(labels[0]):
        yield name, Kind.DOMAIN


def _user(name: str) -> Found:
    if not is_ordinary_word(name := name.strip("._-")) and not is_device(name):
        yield name, Kind.USER


@lru_cache(1 << 14)
def _names_at(place: str, text: str) -> tuple[tuple[str, Kind], ...]:
    return tuple(_NAMES_AT[place](text))


_NAMES_AT: dict[str, Callable[[str], Found]] = {
    "host": host_names,
    "switch": lambda text: host_names(text, Kind.SWITCH),
    "maybe": _likely_hosts,
    "set": lambda text: host_names(" ".join(members_of(text))),
    "description": names_in_description,
    "dotted": _dotted,
    "user": _user,
    "serial": serial_numbers,
}
