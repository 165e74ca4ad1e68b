"""Reads a site's file, and refuses a mistake with its line."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

import msgspec

from ibdoctor.knowledge.findings import known_ids
from ibdoctor.model.errors import InputError
from ibdoctor.model.nodesets import expand
from ibdoctor.model.site import Site

SHORTEST_TEXT = 4
Mistake = tuple[str, str]
"""A path such as `ignore[1].id`, and what is wrong there."""


def load_site(path: Path) -> Site:
    try:
        text = path.read_text(encoding="utf-8-sig")
        table = tomllib.loads(text)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from error
    try:
        site = msgspec.convert(table, Site)
        mistake = next(_mistakes(site), None)
    except msgspec.ValidationError as error:
        mistake = _located(error, table)
    if mistake is None:
        return site
    raise InputError(f"{path}, line {_line_of(mistake[0], text)}: {mistake[1]}")


def _located(error: msgspec.ValidationError, table: dict[str, object]) -> Mistake:
    problem, _, where = str(error).partition(" - at `$.")
    where = where.rstrip("`")
    if "[...]" in where and isinstance(findings := table["finding"], dict):
        # msgspec does not say which key of a table it was converting.
        name = next(name for name in findings if not _converts({"finding": {name: findings[name]}}))
        where = where.replace("[...]", f"[{list(findings).index(name)}]")
    if unknown := re.search(r"unknown field `(.*)`", problem):
        where += f".{unknown[1]}"
    return where.lstrip("."), problem


def _converts(table: dict[str, object]) -> bool:
    try:
        msgspec.convert(table, Site)
    except msgspec.ValidationError:
        return False
    return True


def _mistakes(site: Site) -> Iterator[Mistake]:
    ids = known_ids() | site.finding.keys()

    def unknown(where: str, *used: str) -> Iterator[Mistake]:
        return ((where, f"there is no finding {each!r}") for each in used if each and each not in ids)

    yield from unknown("drain", *(site.drain or ()))
    for index, entry in enumerate(site.finding.values()):
        yield from unknown(f"finding[{index}].causes", *entry.causes)
    for index, expectation in enumerate(site.expect):
        yield from _bad_hosts(f"expect[{index}].hosts", expectation.hosts)
        if expectation.ports < 0 or expectation.rate < 0:
            yield f"expect[{index}]", "ports and rate cannot be negative"
    for index, rule in enumerate(site.ignore):
        yield from unknown(f"ignore[{index}].id", rule.id or " ")
        yield from _bad_hosts(f"ignore[{index}].hosts", rule.hosts)
        if not rule.reason.strip():
            yield f"ignore[{index}].reason", "give a reason"
    for index, signature in enumerate(site.signature):
        where = f"signature[{index}]"
        yield from unknown(f"{where}.shows", signature.shows)
        yield from unknown(f"{where}.suggests", signature.suggests)
        yield from unknown(f"{where}.hints", *signature.hints)
        yield from unknown(f"{where}.allows", *signature.allows)
        yield from unknown(f"{where}.clears", *signature.clears)
        if not signature.findings and not signature.clears:
            yield where, "a signature needs shows, suggests, hints or clears"
        if len(signature.text.strip()) < SHORTEST_TEXT:
            yield f"{where}.text", f"the text needs at least {SHORTEST_TEXT} characters"
        try:
            re.compile(signature.pattern)
        except re.error as error:
            yield f"{where}.pattern", f"the pattern is not a regular expression: {error}"


def _bad_hosts(where: str, hosts: str) -> Iterator[Mistake]:
    try:
        if hosts and not expand(hosts):
            yield where, f"{hosts!r} names no host"
    except InputError as error:
        yield where, str(error)


def _line_of(where: str, text: str) -> int:
    """The line that a path leads to, as far as it can be followed. tomllib keeps no positions."""
    lines, position = text.split("\n"), 0
    for key, index in re.findall(r"([^.\[\]]+)(?:\[(\d+)\])?", where):
        start = re.compile(rf"""\s*\[*\s*["']?{re.escape(key)}["']?\s*[=.\]]""")
        found = [n for n in range(position, len(lines)) if start.match(lines[n])]
        if found:
            is_table = lines[found[0]].lstrip().startswith("[")
            position = found[min(int(index or 0), len(found) - 1) if is_table else 0]
    return position + 1
