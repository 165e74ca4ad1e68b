"""Recognises the lines with which people say whose output follows."""

import re

from ibdoctor.model.documents import Origin, Standing
from ibdoctor.readers.paste.prefixes import is_host_name

_MACHINE = r"(?:compute )?(?:node|host|server|machine|system|one|client|box)s?"
_WORKING = r"good|working|healthy|ok|functional|functioning"
_FAILING = r"bad|failing|failed|broken|faulty|problem(?:atic)?|affected|slow|(?:non|not)[- ]?working"
_STANDING = re.compile(
    rf"\b(?:(?P<failing>{_FAILING})|(?P<working>{_WORKING})) {_MACHINE}\b"
    rf"|\b{_MACHINE} (?:that|which) (?:(?P<fails>fails|does ?n[o']t|is broken)|(?P<works>works|is fine))"
    rf"|\((?:(?P<marked_failing>{_FAILING}|fails)|(?P<marked_working>{_WORKING}|works))\)",
    re.IGNORECASE,
)
_ROLE = re.compile(
    rf"\b(?:(?P<role>(?:first|second|third|other|another|sister|old|new) {_MACHINE}|(?:a|its|the) (?:neighbou?r|twin)"
    r"|(?:node|host|server|machine) ?(?:[A-D]|#?\d))\b"
    r"|(?:^|(?:on|from|in|inside) (?:the |my |a )?)(?P<side>server|client|hypervisor|host|guest|vm|"
    r"container)(?: side)?$)",
    re.IGNORECASE,
)
_NAMED = re.compile(
    r"(?:^|\b(?:[Oo]n|[Ff]rom|[Nn]ode|[Hh]ost|[Ss]erver|[Cc]lient):? |\()([a-z][\w.-]{1,60}+)(?=$|\)| \()"
)
_NUMBERED_HOST = re.compile(r"[g-z][a-z-]{0,15}\d{2,4}")
_DECORATION = "=-*#_[] :"
_MOST_WORDS = 5
_MOST_WORDS_BEFORE_A_COLON = 16


def label_in(body: str) -> Origin | None:
    text = body.strip(_DECORATION)
    introduces = body.endswith(":")
    if not text or len(text) > 120 or (": " in text and not _STANDING.match(text)) or body.endswith((".", "?")):
        return None
    if text.count(" ") >= (_MOST_WORDS_BEFORE_A_COLON if introduces else _MOST_WORDS):
        return None
    standing = Standing.UNKNOWN
    if said := _STANDING.search(text):
        standing = Standing.WORKING if "work" in (said.lastgroup or "") else Standing.FAILING
    is_alone = " " not in text and bool(_NUMBERED_HOST.fullmatch(text))
    stands_out = is_alone or introduces or text != body or said or text.lower().startswith(("on ", "from "))
    named = _NAMED.search(text)
    if named and stands_out and is_host_name(named[1]):
        return Origin(named[1], standing=standing)
    if said:
        return Origin(label=f"{standing.value} node", standing=standing)
    if (role := _ROLE.search(text)) and (role["role"] or stands_out):
        name = (role["role"] or f"the {role['side']}").lower().replace(" one", " node")
        return Origin(label=name) if " " in name else Origin(name)
    return None
