"""Reads the times that logs print."""

import re
from datetime import UTC, datetime

from ibdoctor.model.evidence import Clock, Moment

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAMED_MONTH = re.compile(r"([a-z]{3}) +(\d+) (\d\d):(\d\d):(\d\d)(\.\d+)?(?: (\d{4}))?$")
_ANY_LEAP_YEAR = 1972
_LONGEST_UPTIME = 1e9


def moment(stamp: str) -> Moment | None:
    """Times without a zone are counted as if they were UTC; their clock says so."""
    try:
        if named := _NAMED_MONTH.search(stamp.lower()):
            month, day, hour, minute, second, fraction, year = named.groups()
            date = (int(year or _ANY_LEAP_YEAR), MONTHS.index(month) + 1, int(day))
            seconds = datetime(*date, int(hour), int(minute), int(second), tzinfo=UTC).timestamp()
            return Moment(seconds + float(fraction or 0), Clock.LOCAL if year else Clock.LOCAL_NO_YEAR)
        if ":" in stamp:
            time = datetime.fromisoformat(stamp.replace("/", "-"))
            return Moment(
                time.replace(tzinfo=time.tzinfo or UTC).timestamp(), Clock.UTC if time.tzinfo else Clock.LOCAL
            )
        return Moment(float(stamp), Clock.UPTIME if float(stamp) < _LONGEST_UPTIME else Clock.UTC) if stamp else None
    except ValueError:
        return None
