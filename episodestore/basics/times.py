"""Times are aware datetimes in Python, whole milliseconds in the file, and ISO text outside."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from numbers import Real

from episodestore.errors import InvalidInputError

TimeLike = datetime | date | str | float

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MILLISECOND = timedelta(milliseconds=1)
DAY_MS = 86_400_000
FOREVER_MS = 1 << 60
# Too long for a date such as 20240314. Python would read 1701011200000 as a day in the year 1701.
EPOCH_TEXT = re.compile(r"\d{9,}(?:\.\d+)?")
ASSUMED = "assumed"  # names the zone of a time that was written with none


def now() -> datetime:
    return datetime.now(UTC)


def to_ms(moment: datetime) -> int:
    return (moment - EPOCH) // MILLISECOND


def in_assumed_zone(written: datetime, zone: tzinfo) -> datetime:
    offset = written.replace(tzinfo=zone).utcoffset() or timedelta()
    return written.replace(tzinfo=timezone(offset, ASSUMED))


def clock_ms(moment: datetime) -> int | None:
    """The time as it was written, if that named no zone."""
    return to_ms(moment.replace(tzinfo=UTC)) if moment.tzname() == ASSUMED else None


def from_ms(milliseconds: int) -> datetime:
    return EPOCH + milliseconds * MILLISECOND


def to_iso(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def minute(moment: datetime, zone: tzinfo) -> str:
    """For people: the date and the time on their clock."""
    with suppress(OverflowError, ValueError, OSError):  # the year 1 or 9999
        moment = moment.astimezone(zone)
    return moment.isoformat(" ", "minutes")[:16]


def day(moment: datetime, zone: tzinfo) -> str:
    return minute(moment, zone)[:10]


def parse_time(value: object, zone: tzinfo, name: str) -> datetime:
    """Read a caller's datetime, date, ISO text or epoch seconds; `name` goes into the error."""
    try:
        moment = value
        if isinstance(value, str):
            text = value.strip()
            moment = float(text) if EPOCH_TEXT.fullmatch(text) else datetime.fromisoformat(text)
        if isinstance(moment, Real) and not isinstance(moment, bool):
            return datetime.fromtimestamp(float(moment), UTC)
        if isinstance(moment, date):
            if not isinstance(moment, datetime):
                moment = datetime.combine(moment, time())
            return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        pass
    raise InvalidInputError(
        f"{name} must be a datetime, ISO text or epoch seconds, not {value!r:.60}"
    )
