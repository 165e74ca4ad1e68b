"""The options and the ending that every diagnosing command shares."""

import os
from argparse import ArgumentParser, Namespace

from ibdoctor.cli import output
from ibdoctor.cli.statuses import Status
from ibdoctor.model.diagnosis import Diagnosis, Verdict
from ibdoctor.model.errors import InputError
from ibdoctor.model.site import Site
from ibdoctor.reports.formats import FORMATS, render
from ibdoctor.workflows.site import load_site

_STATUSES = {Verdict.HEALTHY: Status.HEALTHY, Verdict.FAULT: Status.FAULT, Verdict.UNDECIDED: Status.UNDECIDED}


def add_site_option(parser: ArgumentParser) -> None:
    parser.add_argument("--site", metavar="FILE", help="the site's own rules (default: /etc/ibdoctor/site.toml)")


def add_report_options(parser: ArgumentParser) -> None:
    parser.add_argument("--format", choices=FORMATS, default="text", help="the report's format (default: text)")
    parser.add_argument("-o", "--output", metavar="FILE", help="write the report to this file")
    parser.add_argument("-v", "--verbose", action="store_true", help="show every finding and all its evidence")
    parser.add_argument(
        "--ignore", metavar="ID", action="append", default=[], help="leave this finding out; repeatable"
    )
    add_site_option(parser)
    parser.add_argument("--redact", action="store_true", help="replace names, addresses, GUIDs, serials and keys")
    add_redaction_options(parser)


def add_redaction_options(parser: ArgumentParser) -> None:
    parser.add_argument("--vendor", action="store_true", help="redact, but keep the serials and GUIDs of hardware")
    parser.add_argument(
        "--mapping", metavar="FILE", help="where redaction keeps and finds its aliases (default: OUTPUT.mapping.json)"
    )


def mapping_of(arguments: Namespace) -> str | None:
    """None where the output is no file that a mapping could lie beside."""
    target = arguments.output
    is_file = target not in (None, "-") and not target.startswith("/dev/")
    if is_file and arguments.mapping and os.path.realpath(arguments.mapping) == os.path.realpath(target):
        raise InputError("the mapping and the output must be different files")
    mapping: str | None = arguments.mapping or (f"{target}.mapping.json" if is_file else None)
    return mapping


def tell_of_mapping(mapping: str | None) -> None:
    if mapping:
        output.warn(f"keep {mapping} to yourself: it undoes the aliases")


def site_of(arguments: Namespace) -> Site:
    return load_site(arguments.site, ignore=[name for names in arguments.ignore for name in names.split(",")])


def wants_redaction(arguments: Namespace) -> bool:
    return bool(arguments.redact or arguments.vendor or arguments.mapping)


def report(diagnosis: Diagnosis, arguments: Namespace) -> Status:
    if wants_redaction(arguments):
        from ibdoctor.workflows.redact import redact_diagnosis

        mapping = mapping_of(arguments)
        diagnosis = redact_diagnosis(diagnosis, mapping=mapping, vendor=arguments.vendor)
        tell_of_mapping(mapping)
    if arguments.format == "text":
        colour = output.wants_colour() and not arguments.output
        text = render(diagnosis, verbose=arguments.verbose, colour=colour, width=output.width())
    else:
        text = render(diagnosis, arguments.format)
    output.write(text, arguments.output)
    return _STATUSES[diagnosis.verdict]
