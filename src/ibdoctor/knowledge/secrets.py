"""Where secrets stand in tool output and configuration."""

import re
from collections.abc import Callable, Iterator, Mapping

HIDDEN = "********"

# P_Keys and Q_Keys are not secrets, and a diagnosis needs them.
_KEY = r"""(?ix)(?P<label>
        (?<![a-z])(?:(?:m|sm|sa|cc|vs|am|n2n|pm)[_ -]?key|(?:manager|management)\ key|key_mgr_seed)
            (?:[\s.:="'`*|,(<>]|\b(?:is|of|to|was|now|set|value)\b){1,60}+
      | \b(?:smp|sa|perf|cc|ib|sm|vend|dump_)[a-z]{3,12}\ [^|;\n]{0,100}?(?<!\S)-y\ ?
      | \bopensm\ [^|;\n]{0,100}?(?<!\S)(?-i:-k)\ ?
      | ^[\s>]{0,9}0x[0-9a-f]{16}\ (?=0x[0-9a-f]{16}\s*$)  # A line of OpenSM's guid2mkey.
    )(?P<value>0x[0-9a-f]{1,16}|[0-9a-f]{2}(?::[0-9a-f]{2}){7}|[0-9a-f]{16}|\d{1,20})\b"""
_PASSWORD = r"""(?x)(?P<label>
        (?i:password|passwd|secret|token|api_?key|(?:secret|access)_key)["']?\ ?[=:]\ ?
      | --password\  | \b(?:ipmitool\ [^|;]{0,200}?-P|sshpass\ -p)\ ? | (?<=://)[\w.-]{1,60}:(?=[^\s@/]{1,200}@)
    )(?P<value>"[^"]{1,200}"|'[^']{1,200}'|\S{1,200}(?=@[\w.-]{3})|\S++)"""
# The patterns above are compiled only for text that has one of these.
_MAY_HOLD_ONE = re.compile(r"key|pass|secret|token|://| -[ypk]|0x\w{16} 0x", re.IGNORECASE)
_LONG_HEX = r"\b(?:0[xX])?([0-9a-fA-F]{8,16})\b"
_SMALLEST_RECOGNISABLE_KEY = 1 << 28
_REACH_OF_A_LABEL = 100
# OpenSM's defaults: no key, and 1 in either byte order.
_DEFAULT_KEYS = (0, 1, 1 << 56)


def without_secrets(line: str, stand_in: Callable[[int], str] = lambda _: HIDDEN) -> str:
    """Passwords become stars, and each management key becomes what `stand_in` gives for it."""

    def key(match: re.Match[str]) -> str:
        value = _value(match)
        return match[0] if value in _DEFAULT_KEYS else match["label"] + stand_in(value)

    if not _MAY_HOLD_ONE.search(line):
        return line
    return re.sub(_PASSWORD, rf"\g<label>{HIDDEN}", re.sub(_KEY, key, line))


def keys_in(text: str) -> Iterator[int]:
    """The labelled keys, also where a line has been wrapped after the label."""
    for word in re.finditer(r"[kK](?<![pqPQ].)[eE][yY]", text):
        start, end = max(0, word.start() - len("management ")), word.end() + _REACH_OF_A_LABEL
        if match := re.compile(_KEY).search(text, start, end):
            yield _value(match)


def without_known_keys(text: str, stand_ins: Mapping[int, str]) -> str:
    """A key that has a label in one place may stand without one in another."""

    def key(match: re.Match[str]) -> str:
        value = int(match[1], 16)
        is_secret = value >= _SMALLEST_RECOGNISABLE_KEY and value not in _DEFAULT_KEYS
        return stand_ins.get(value, match[0]) if is_secret else match[0]

    return re.sub(_LONG_HEX, key, text) if stand_ins else text


def _value(match: re.Match[str]) -> int:
    text = match["value"].replace(":", "")
    return int(text, 10 if text.isdecimal() and len(text) != 16 else 16)
