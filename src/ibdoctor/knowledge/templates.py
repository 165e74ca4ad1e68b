"""Fills the {blanks} in the knowledge base's sentences and commands."""

import re
import shlex
from collections.abc import Callable, Mapping

_BLANK = re.compile(r"\{([A-Za-z_]+)\}")


def fill(template: str, values: Mapping[str, object], spell: Callable[[str], str] = str) -> str:
    """A blank with no value is shown as <its name>."""

    def filled(blank: re.Match[str]) -> str:
        value = values.get(blank[1])
        return f"<{blank[1].replace('_', ' ')}>" if value in (None, "") else spell(str(value))

    return _BLANK.sub(filled, template)


def fill_command(template: str, values: Mapping[str, object]) -> str:
    """Values come from other hosts, so each stays one word to a shell, and none becomes an option."""
    safe = {name: value for name, value in values.items() if not str(value).startswith("-")}
    return fill(template, safe, shlex.quote)
