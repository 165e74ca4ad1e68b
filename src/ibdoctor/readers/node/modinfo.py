"""modinfo, and the module files that a package lists."""

import re
from collections.abc import Iterator

from ibdoctor.model.evidence import Fact
from ibdoctor.model.system import ModuleFile
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block
from ibdoctor.readers.fields import Fields, stanzas

_HEADER = re.compile(r"(?:filename:\s*+)?((?:/usr)?/lib/modules/\S{1,300}/([\w-]++)\.ko(?:\.\w+)?)$")
_KERNEL_FOLDER = re.compile(r"/lib/modules/([^/]++)/(?:extra|updates)/")


def read(block: Block) -> Iterator[ModuleFile]:
    for header, line, body in stanzas(block.lines, _HEADER):
        if block.ran("modinfo", "rpm", "dpkg") or line.body.startswith("filename"):
            folder = _KERNEL_FOLDER.search(header[1])
            built_for = Fields(body).get(values.word, "vermagic") or (Fact(folder[1], line) if folder else None)
            yield ModuleFile(header[2].replace("-", "_"), Fact(header[1], line), built_for)
