"""Every reader, by the package that holds it."""

import re
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path

from ibdoctor.model.evidence import Value
from ibdoctor.readers.blocks import Block, Tool

Reader = Callable[[Block], Iterable[Value]]
_PROGRAM = re.compile(r"(?:^|; ?|\$\()(?:do )?(?:sudo )?([\w.-]++)")


@cache
def tools() -> dict[Tool, str]:
    packages = sorted(f"{__package__}.{path.parent.name}" for path in Path(__file__).parent.glob("*/__init__.py"))
    return {tool: package for package in packages for tool in getattr(import_module(package), "TOOLS", ())}


@cache
def by_program() -> dict[str, list[Tool]]:
    table: dict[str, list[Tool]] = {}
    for tool in tools():
        for program in tool.programs:
            table.setdefault(program, []).append(tool)
    return table


@lru_cache(maxsize=1024)
def for_command(command: str) -> list[Tool]:
    """The readers of its first program, and of those that it runs after a semicolon or in a substitution."""
    return [tool for program in _PROGRAM.findall(command) for tool in by_program().get(program, ())]


@cache
def reader(tool: Tool) -> Reader:
    read: Reader = import_module(f"{tools()[tool]}.{tool.name}").read
    return read
