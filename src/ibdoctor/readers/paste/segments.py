"""Cuts a paste into blocks, each the output of one command on one host."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ibdoctor.model import frames
from ibdoctor.model.documents import Origin
from ibdoctor.model.errors import InputError
from ibdoctor.model.events import SHORTEST_WRAPPED_LINE
from ibdoctor.model.nodesets import expand
from ibdoctor.readers.blocks import Block, Line
from ibdoctor.readers.paste.commands import command_in, parse_command
from ibdoctor.readers.paste.labels import label_in
from ibdoctor.readers.paste.prefixes import is_host_name

_RULE = re.compile(r"-{15,16}")
_GATHERED_HOSTS = re.compile(r"([\w.,\[\]-]+)(?: \(\d+\))?")
_ANSIBLE_HOST = re.compile(r"([\w.-]{1,253}) \| (?:CHANGED|SUCCESS|FAILED) \| rc=-?\d+ >>")
_SALT_HOST = re.compile(r"([\w.-]{1,253}):")
_MOST_WRAPPED_PIECES = 3


def blocks(lines: Sequence[Line], host: str = "", command: str = "") -> list[Block]:
    cutter = _Cutter(Block(Origin(host), [], command, lines[0] if command and lines else None))
    skipped = 0
    for index, line in enumerate(_with_wrapped_pieces_claimed(lines)):
        if skipped:
            skipped -= 1
        elif line.body.startswith("---") and (gathered := _gathered_hosts(lines[index : index + 3])):
            cutter.gather(gathered)
            skipped = 2
        else:
            cutter.take(line)
    # A command that other hosts answered did not run where it was typed, so its silence there shows nothing.
    answered = {block.command_line for block in cutter.blocks if _has_text(block)}
    return [each for each in cutter.blocks if _has_text(each) or (each.command and each.command_line not in answered)]


def _has_text(block: Block) -> bool:
    return any(line.body for line in block.lines)


class _Cutter:
    def __init__(self, first: Block) -> None:
        self.blocks: list[Block] = []
        self._shell = first.origin
        self._label: Origin | None = None
        self._start(first)

    def take(self, line: Line) -> None:
        if line.body.startswith(frames.MARK):
            self._frame(line)
        elif line.host and line.body.startswith("+ ") and (traced := command_in(line.body)):
            self._by_host[line.host] = self._add(Block(Origin(line.host), [], traced.text, line))
        elif line.host or line.stamp or line.rank or not line.body or not self._is_boundary(line):
            self._lines_of(line.host).append(line)

    def gather(self, hosts: list[str]) -> None:
        """What follows is the identical output of several hosts, so their blocks share one list."""
        self._start(replace(self._current, origin=Origin(hosts[0])))
        self.blocks += (replace(self.blocks[-1], origin=Origin(host)) for host in hosts[1:])

    def _is_boundary(self, line: Line) -> bool:
        if command := command_in(line.body):
            self._enter(command.prompt_host)
            origin = Origin(command.remote_host) if command.remote_host else self._shell
            self._start(Block(origin, [], command.text, line))
            return True
        if host := self._host_that_answers(line):
            self.gather([host])
            return True
        if label := label_in(line.body):
            self._shell = self._label = label
            self._start(Block(label, []))
        return False

    def _host_that_answers(self, line: Line) -> str:
        """Ansible and Salt name each host on a line above its output."""
        if header := _ANSIBLE_HOST.fullmatch(line.body):
            return header[1]
        asked = self._current.command_line
        header = _SALT_HOST.fullmatch(line.body) if asked and " cmd.run " in asked.text else None
        return header[1] if header and (is_host_name(header[1]) or not line.text[:1].isspace()) else ""

    def _enter(self, host: str) -> None:
        if host and host != self._shell.host:
            label = self._label if self._label and not self._label.host else Origin()
            self._shell = replace(label, host=host)
        self._label = None

    def _frame(self, line: Line) -> None:
        block = Block(Origin(line.host) if line.host else self._shell, [])
        if header := frames.HEADER.match(line.body):
            origin = Origin(line.host or header["host"])
            block = Block(origin, [], parse_command(header["command"]).text, line, float(header["time"] or 0) or None)
        if line.host:
            self._by_host[line.host] = self._add(block)
        else:
            self._start(block)

    def _start(self, block: Block) -> None:
        self._current = block
        self._by_host: dict[str, list[Line]] = {"": self._add(block)}

    def _lines_of(self, host: str) -> list[Line]:
        if host not in self._by_host:
            same = host == self._current.origin.host
            origin = replace(self._label, host=host) if self._label and not self._label.host else Origin(host)
            self._by_host[host] = self._by_host[""] if same else self._add(replace(self._current, origin=origin))
        return self._by_host[host]

    def _add(self, block: Block) -> list[Line]:
        lines: list[Line] = []
        self.blocks.append(replace(block, lines=lines))
        return lines


def _gathered_hosts(lines: Sequence[Line]) -> list[str]:
    """The hosts in a header of `clush -b` or dshbak."""
    if len(lines) < 3 or not (_RULE.fullmatch(lines[0].body) and _RULE.fullmatch(lines[2].body)):
        return []
    match = _GATHERED_HOSTS.fullmatch(lines[1].body)
    try:
        return expand(match[1], groups=False) if match else []
    except InputError:
        return []


def _with_wrapped_pieces_claimed(lines: Sequence[Line]) -> Iterator[Line]:
    """A line or two with no prefix, straight after a long line with one, is the rest of that line."""
    owner, pieces = "", 0
    for index, line in enumerate(lines):
        if line.host:
            owner, pieces = line.host, 0
            if len(line.text) >= SHORTEST_WRAPPED_LINE:
                following = lines[index + 1 : index + 2 + _MOST_WRAPPED_PIECES]
                run = next((n for n, each in enumerate(following) if _starts_afresh(each)), len(following))
                pieces = run if run <= _MOST_WRAPPED_PIECES else int(following[0].body[:1].islower())
        elif pieces and not line.stamp and not line.body.endswith(":"):
            pieces -= 1
            yield replace(line, host=owner)
            continue
        else:
            pieces = 0
        yield line


def _starts_afresh(line: Line) -> bool:
    return bool(line.host or not line.body.strip("-") or command_in(line.body))
