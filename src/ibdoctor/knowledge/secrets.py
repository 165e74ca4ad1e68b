"""Where secrets stand in tool output and configuration."""

import re
from collections.abc import Callable

HIDDEN = "********"

# P_Keys and Q_Keys are not secrets, and a diagnosis needs them.
_KEY = re.compile(
    r"""(?P<label>
        (?<![a-z])(?:(?:m|sm|sa|cc|vs|am|n2n|pm)[_ -]?key|key_mgr_seed)
            (?:[\s.:="']{1,60}+(?:(?:is|of|to|value)\ )?|\ ?\()
      | \b(?:smp|sa|perf|cc|ib|sm)(?:query|info|portstate|netdiscover|linkinfo|queryerrors|route|tracert)
            \ [^|;]{0,100}?-y\ ?
      | ^0x[0-9a-f]{16}\ (?=0x[0-9a-f]{16}\s*$)  # A line of OpenSM's guid2mkey.
    )(?P<value>0x[0-9a-f]{1,16}|[0-9a-f]{16}|\d{1,20})\b""",
    re.IGNORECASE | re.VERBOSE,
)
_PASSWORD = re.compile(
    r"""(?P<label>
        (?i:password|passwd|secret|token|api_?key|(?:secret|access)_key)["']?\ ?[=:]\ ?
      | --password\  | \b(?:ipmitool\ [^|;]{0,200}?-P|sshpass\ -p)\ ? | (?<=://)[\w.-]{1,60}:(?=[^\s@/]{1,200}@)
    )(?P<value>"[^"]{1,200}"|'[^']{1,200}'|\S{1,200}(?=@[\w.-]{3})|\S++)""",
    re.VERBOSE,
)
_MAY_HOLD_ONE = re.compile(r"key|pass|secret|token|://|-[yp]|^0x", re.IGNORECASE)
# OpenSM's defaults: no key, and 1 in either byte order.
_DEFAULT_KEYS = (0, 1, 1 << 56)


def without_secrets(line: str, stand_in: Callable[[int], str] = lambda _: HIDDEN) -> str:
    """Passwords become stars, and each management key becomes what `stand_in` gives for it."""

    def key(match: re.Match[str]) -> str:
        text = match["value"]
        value = int(text, 10 if text.isdecimal() and len(text) != 16 else 16)
        return match[0] if value in _DEFAULT_KEYS else match["label"] + stand_in(value)

    if not _MAY_HOLD_ONE.search(line):
        return line
    return _PASSWORD.sub(rf"\g<label>{HIDDEN}", _KEY.sub(key, line))
