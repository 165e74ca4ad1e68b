"""Every reader, by the package that holds it."""

from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module
from pathlib import Path

from ibdoctor.model.evidence import Value
from ibdoctor.readers.blocks import Block, Tool

Reader = Callable[[Block], Iterable[Value]]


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


@cache
def reader(tool: Tool) -> Reader:
    read: Reader = import_module(f"{tools()[tool]}.{tool.name}").read
    return read
