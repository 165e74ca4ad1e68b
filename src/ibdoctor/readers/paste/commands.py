"""Recognises prompts and command lines."""

import re
from functools import cache

from ibdoctor.model.evidence import Value
from ibdoctor.readers import catalog

_HOST = r"(?P<{}>[A-Za-z0-9][\w.-]{{0,80}}+)"
_PROMPT = re.compile(
    r"(?:\([\w.-]+\) ?)?(?:"
    rf"\[(?:[\w.-]++@|\w{{1,32}}?(?:_at_| at )){_HOST.format('redhat')}[^\]]{{0,200}}\] ?[#$%]"
    rf"|[\w.-]++@{_HOST.format('debian')}(?:[: ] ?[~/\w][^ #$]{{0,200}}+|\[[^ #$]{{0,200}}+|:)? ?[#$%>]"
    rf"|(?=[a-z]){_HOST.format('bare')}[#$](?= [a-z./])"
    rf"|{_HOST.format('suse')}(?::[~/]| ~)[^ #$]{{0,200}}+ ?[#$>]"
    r"|(?:\[[^\]]{0,80}\]|(?:ba)?sh-[\d.]+|~)?\$(?= )|(?:\[[\w. ~/-]{1,80}\]|(?:ba)?sh-[\d.]+)#(?= )"
    r")\s*+(?P<command>.*)"
)
_STYLES = ("redhat", "debian", "suse", "bare")
_WEAK_PROMPT = re.compile(rf"(?:{_HOST.format('host')}? ?[#$%] ?|\++ |Invoked Command: )(?P<command>.*)")
_ARGUMENTS = re.compile(
    r"\S++(?: ?:| +(?:[-|/]|\S*\d|(?:a|addr|link|show|sel|hosts|pkeys|portinfo|net|SMIR|status)\b).*)?"
)
_WRAPPER = re.compile(
    r"(?:sudo(?: -\w+)*|time|watch|\w+=\S*+"
    r"|ssh(?: -\w+)* (?:[\w.-]+@)?(?P<remote>[\w.-]+)"
    r"|ansible [^|]{1,200}? -a|salt [^|]{1,200}? cmd\.run"
    r"|(?:clush|pdsh)(?: +(?:-\w*[wgxlf] +\S+|-\S+))*)\s++['\"]?|(?:/[\w.+-]++)*/(?=\w)|\./"
)
_COMMON_PROGRAMS = (
    "cat grep egrep tail head ls dmesg journalctl mpirun mpiexec srun sbatch ping systemctl service modprobe "
    "export opensm mount cd echo dkms ifup nvidia-smi"
)


class Command(Value, frozen=True):
    text: str
    prompt_host: str = ""
    remote_host: str = ""


def command_in(body: str) -> Command | None:
    if prompt := _PROMPT.match(body):
        return parse_command(prompt["command"], next(filter(None, prompt.group(*_STYLES)), ""))
    # '#' also starts comments, and a bare word starts sentences: only a known program counts.
    weak = _WEAK_PROMPT.match(body)
    command = parse_command(weak["command"], weak["host"] or "") if weak else parse_command(body)
    if command.text.partition(" ")[0].rstrip(":") in _programs() and (weak or _ARGUMENTS.fullmatch(command.text)):
        return None if re.match(r"\S+: \S", command.text) else command
    return None


def parse_command(text: str, prompt_host: str = "") -> Command:
    remote, position = "", 0
    while wrapper := _WRAPPER.match(text, position):
        remote, position = wrapper["remote"] or remote, wrapper.end()
    command = text[position:].rstrip(": ")
    if position and text[position - 1] in "'\"":
        command = command.replace(text[position - 1], "", 1)
    return Command(command, prompt_host, remote)


@cache
def _programs() -> frozenset[str]:
    return frozenset((*catalog.by_program(), *_COMMON_PROGRAMS.split()))
