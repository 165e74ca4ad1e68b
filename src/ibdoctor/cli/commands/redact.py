"""Make a copy that is safe to post and gives the same diagnosis.

Host and user names, addresses, GUIDs, serial numbers and keys get consistent aliases.
Read the copy before you post it: a name that stands only in a sentence may be missed.

examples:
  ibdoctor redact report.txt -o post.txt
  ibdoctor redact scan.tar.gz -o return.tar.gz --vendor        keep serials and GUIDs
  ibdoctor redact report.txt -o post.txt --also orion,mlopez   replace these words too
  ibdoctor redact --restore answer.txt --mapping post.txt.mapping.json
"""

import sys
from argparse import ArgumentParser, Namespace

from ibdoctor.cli import output
from ibdoctor.cli.reporting import add_redaction_options, mapping_of, tell_of_mapping
from ibdoctor.cli.statuses import Status
from ibdoctor.model.errors import InputError
from ibdoctor.model.nodesets import expand


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="a file, folder, archive or saved scan; - is standard input")
    parser.add_argument("-o", "--output", metavar="FILE", help="the copy; of a folder or archive it is a tar.gz")
    add_redaction_options(parser)
    parser.add_argument("--also", metavar="NAMES", default="", help="more names to replace, as a node set")
    parser.add_argument("--restore", action="store_true", help="put the originals from --mapping back into PATH")


def run(arguments: Namespace) -> int:
    from ibdoctor.workflows.redact import redact, restore

    output.refuse_to_replace(arguments.output, [arguments.path])
    if arguments.restore:
        if not arguments.mapping:
            raise InputError("--restore needs the --mapping that was written with the copy")
        _write(restore(arguments.path, arguments.mapping), arguments.output)
        return Status.HEALTHY
    mapping = mapping_of(arguments)
    copy = redact(arguments.path, mapping=mapping, vendor=arguments.vendor, also=expand(arguments.also))
    if copy.is_archive and arguments.output in (None, "-") and sys.stdout.isatty():
        raise InputError("the copy is an archive; name a file for it with -o")
    _write(copy.content, arguments.output)
    tell_of_mapping(mapping)
    for gap in copy.left_out:
        output.warn(f"left out {gap.what}: {gap.because}")
    if copy.kept_names:
        output.warn(f"kept these host names, which are ordinary words: {', '.join(copy.kept_names)}; see --also")
    if copy.changed_findings:
        output.warn(f"the copy's diagnosis differs from the original's on {', '.join(copy.changed_findings)}")
    return Status.UNDECIDED if copy.changed_findings else Status.HEALTHY


def _write(content: bytes, path: str | None) -> None:
    from ibdoctor.workflows.redact import save_copy

    if path is None or path == "-":
        sys.stdout.buffer.write(content)
    else:
        save_copy(path, content)
