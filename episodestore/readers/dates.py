"""Times as transcripts spell them, and a date for a transcript that gives none."""

import re
import warnings
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from itertools import pairwise

from episodestore.basics.times import in_assumed_zone
from episodestore.errors import UnreadableError
from episodestore.readers.interface import Notice, ReadOptions
from episodestore.readers.source import Source

Numbers = tuple[int, int, int]

NUMERIC_DATE = r"(\d{1,4})([./-]) ?(\d{1,2})[./-] ?(\d{1,4})\.?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th|\.)?"
DATE_IN_TEXT = re.compile(
    rf"(?i)(?<![\d.])(?P<date>\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{4}}"
    rf"|\b{_MONTH} {_DAY},? \d{{4}}|{_DAY}[ -]{_MONTH},?[ -]\d{{4}})(?!\d)"
    r"(?:(?:T|,? at |,? | [-–·•] )(?P<time>\d\d?:\d\d(?::\d\d)?(?:\.\d+)?(?:\s?[ap]\.?m\b)?)"
    r"(?P<zone>Z\b|[+-]\d\d:?\d\d| ?\(?(?:GMT|UTC)(?:[+-]\d\d?(?::?\d\d)?)?| [ECMP][SD]T| CES?T)?)?"
)
_DATE_IN_NAME = re.compile(
    r"(?P<utc>GMT)?(?<![0-9a-f])((?:19|20)\d\d)([-_.]?)(\d\d)\3(\d\d)"
    r"(?:(?:[T_ -]| at )(\d\d)[-_.:]?(\d\d)(?:[-_.:]?(\d\d))?)?(?![0-9a-f])"
)
_ZONE_HOURS = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8}
_ZONE_HOURS |= {"PDT": -7, "CET": 1, "CEST": 2, "BST": 1, "JST": 9}
_ZONES = {name: timezone(timedelta(hours=hours)) for name, hours in _ZONE_HOURS.items()}
# Seconds since 1970 stay below this until the year 5138, so more means a finer unit.
_LARGEST_SECONDS = 1e11


def moment(value: object, zone: tzinfo) -> datetime | None:
    """A time that a program wrote: ISO text, or epoch seconds, milliseconds or finer."""
    try:
        if isinstance(value, str):
            if not re.fullmatch(r"\d{9,19}(\.\d+)?", value.strip()):
                return in_zone(datetime.fromisoformat(value.strip()), zone)
            value = float(value)
        if isinstance(value, int | float) and not isinstance(value, bool) and 0 < value < 1e20:
            while value > _LARGEST_SECONDS:
                value /= 1000
            return datetime.fromtimestamp(value, UTC)
    except (ValueError, OverflowError, OSError):
        pass
    return None


def in_zone(time: datetime, zone: tzinfo) -> datetime | None:
    if not 1900 <= time.year <= 9000:
        return None  # a placeholder, such as the year 1
    return time.astimezone(UTC) if time.tzinfo else in_assumed_zone(time, zone)


def spelled_moment(text: str, zone: tzinfo, day_first: bool) -> datetime | None:
    """A time as a person or a spreadsheet wrote it. It must have at least a year and a month."""
    if found := moment(text, zone):
        return found
    if len(text) > 80:
        return None
    from dateutil import parser

    # dateutil reads GMT+2 as POSIX does, as two hours behind, and would swap 2024/03/05 too.
    text = re.sub(r"\(?(?:GMT|UTC)(?=[+-])", " ", " ".join(text.split()))
    day_first = day_first and not re.match(r"\d{4}", text)
    try:
        with warnings.catch_warnings(action="ignore"):
            blank = datetime(4, 1, 1)  # noqa: DTZ001
            parsed = parser.parse(text, default=blank, dayfirst=day_first, tzinfos=_ZONES)
        return in_zone(parsed, zone)
    except (ValueError, ArithmeticError):
        return None


def is_day_first(dates: Sequence[str], options: ReadOptions) -> bool:
    """Decide once for a file's dates, in their order: by a value over 12, or by their sequence."""
    found = [match for date in dates if (match := re.match(rf"\D*{NUMERIC_DATE}", date))]
    found = [match for match in found if len(match[1]) <= 2]
    numbers = [(int(match[1]), int(match[3]), int(match[4])) for match in found]
    day_first = any(first > 12 for first, _, _ in numbers)
    month_first = any(second > 12 for _, second, _ in numbers)
    if day_first != month_first:
        return day_first
    if options.date_order != "auto":
        return options.date_order == "day-first"
    unclear = [match for match in found if int(match[1]) != int(match[3])]
    # No country puts the month first and dots between.
    if all(match[2] == "." for match in unclear):
        return True
    by_day = _ascends([(year, second, first) for first, second, year in numbers])
    by_month = _ascends([(year, first, second) for first, second, year in numbers])
    if by_day != by_month and not day_first:
        return by_day
    date = unclear[0].string[unclear[0].start(1) : unclear[0].end(4)]
    raise UnreadableError(
        f"dates such as {date} may have the day or the month first; "
        'set ingest.date_order to "day-first" or "month-first"'
    )


def _ascends(dates: list[Numbers]) -> bool:
    return all(earlier <= later for earlier, later in pairwise(dates))


def date_in(text: str, options: ReadOptions) -> datetime | None:
    """The first date in a header or a name."""
    for match in DATE_IN_TEXT.finditer(text):
        spelled = " ".join(filter(None, match.group("date", "time", "zone"))).replace("(", "")
        if found := spelled_moment(spelled, options.zone, is_day_first([spelled], options)):
            return found
    return None


def guess_start(source: Source, header: str = "") -> tuple[datetime, list[Notice]]:
    """When a conversation began: by its header, else its file's name, else the file's time."""
    notes = []
    for text, where in ((header, "header"), (source.path.name, "name")):
        try:
            found = _date_in_name(text, source.options.zone) if where == "name" else None
            found = found or date_in(text, source.options)
        except UnreadableError as ambiguity:
            notes.append(Notice("note", f"the date in the {where} was not used: {ambiguity}"))
            continue
        if found and where == "name":
            notes.append(Notice("note", "the date was taken from the file's name"))
        if found:
            return found, notes
    notes.append(Notice("note", "the date was taken from the file's modification time"))
    return source.modified, notes


def _date_in_name(name: str, zone: tzinfo) -> datetime | None:
    for match in _DATE_IN_NAME.finditer(name):
        year, month, day, *clock = (part or "00" for part in match.group(2, 4, 5, 6, 7, 8))
        date, name_zone = f"{year}-{month}-{day}", UTC if match["utc"] else zone
        if found := moment(f"{date}T{':'.join(clock)}", name_zone) or moment(date, name_zone):
            return found
    return None


def offset_of(clock: str) -> timedelta:
    """`1:02:03.5` or `2:03`, counted from the start of a recording."""
    seconds = 0.0
    for part in clock.replace(",", ".").split(":"):
        seconds = seconds * 60 + float(part)
    return timedelta(seconds=seconds)
