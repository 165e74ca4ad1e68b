"""--since and --until."""

import re
import time
from argparse import ArgumentParser, Namespace
from datetime import date, datetime, timedelta

from ibdoctor.model.errors import InputError
from ibdoctor.model.history import ALWAYS, Window

_AGO = re.compile(r"-?(\d{1,9}(?:\.\d+)?) ?(s|sec|second|m|min|minute|h|hour|d|day|w|week)s?(?: ago)?")
_DAY = re.compile(r"(today|yesterday)(?: +(\d\d:\d\d(?::\d\d)?))?")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_EPOCH = re.compile(r"@\d{1,11}(?:\.\d+)?|\d{9,11}(?:\.\d+)?")
_FORMS = "2024-05-01T14:30, with or without a zone; 14:30 or 'yesterday 14:30'; 2h for two hours ago; @1714573800"


def add_window_options(parser: ArgumentParser) -> None:
    parser.add_argument("--since", metavar="TIME", help=f"read a history from this time on: {_FORMS}")
    parser.add_argument("--until", metavar="TIME", help="read a history up to this time")


def window_of(arguments: Namespace) -> Window:
    since = ALWAYS.since if arguments.since is None else _time(arguments.since)
    until = ALWAYS.until if arguments.until is None else _time(arguments.until)
    if since > until:
        raise InputError(f"--since {arguments.since} is later than --until {arguments.until}")
    return Window(since, until)


def _time(text: str) -> float:
    """A time with no zone is local."""
    text = text.strip()
    if text == "now":
        return time.time()
    if day := _DAY.fullmatch(text.lower()):
        text = f"{date.today() - timedelta(days=day[1] == 'yesterday')} {day[2] or '00:00'}"
    if ago := _AGO.fullmatch(text.lower()):
        return time.time() - float(ago[1]) * _SECONDS[ago[2][0]]
    if _EPOCH.fullmatch(text):
        return float(text.removeprefix("@"))
    dated = f"{date.today()} {text}" if re.match(r"\d\d:", text) else text
    try:
        return datetime.fromisoformat(re.sub(r" ?(?:UTC|GMT)$", "Z", dated)).timestamp()
    except (ValueError, OverflowError) as error:
        raise InputError(f"{text!r} is not a time; write {_FORMS}") from error
