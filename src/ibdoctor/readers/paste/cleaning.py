"""Takes off what mail clients, forums and terminals put on a line."""

import re

_ESCAPE = re.compile(r"(?:\x1b|\^\[|\\033|␛)\[[0-9;?]{0,40}[A-Za-z]|\x1b\][^\x07\x1b]{0,300}\x07|\x1b\(B")
_FENCE = re.compile(r"\A(?:```|~~~)\w*+\s*+$")
_ENTITIES = {"&gt;": ">", "&lt;": "<", "&quot;": '"', "&#39;": "'", "&nbsp;": " ", "&amp;": "&"}
_MARKUP = re.compile(r"`++|(?<!\*)\*\*(?![* ])|(?<![* ])\*\*(?!\*)|</?(?:code|pre|br)/?>|" + "|".join(_ENTITIES))
_PLAIN = str.maketrans(
    {
        **dict.fromkeys([*range(9), *range(14, 32), 127, 0x200B, 0x200E, 0x200F, 0xFEFF, 0xAD]),
        **dict.fromkeys("\r\v\f\u00a0\u2002\u2003\u2007\u2009\u202f\u3000", " "),
        **dict.fromkeys("\u2018\u2019\u201a\u2032", "'"),
        **dict.fromkeys("\u201c\u201d\u201e", '"'),
        **dict.fromkeys("\u2010\u2011\u2212", "-"),
        **dict.fromkeys("\u2013\u2014", "--"),
        "\u2026": "...",
        "\uff1a": ":",
    }
)
# Anything but the printable ASCII that no markup uses. One class is far quicker than a list of the markup.
_UNUSUAL = re.compile(r"[^\t -%'-)+-\[\]_a-}]")


def clean(text: str) -> str:
    if _UNUSUAL.search(text) or "</" in text or "<br" in text:
        text = _ESCAPE.sub("", text).translate(_PLAIN)
        text = _MARKUP.sub(lambda match: _ENTITIES.get(match[0], ""), _FENCE.sub("", text.lstrip("> \t")))
    text = text.lstrip("> \t")
    # Some mail clients quote with a bar. A table has more than one.
    return (text[1:] if text[:1] == "|" and text.count("|") == 1 else text).strip()
