"""Phrases of one piece: "yesterday", "May 8th", "the past three days".

Each rule is a pattern over plain words (see `tokens`) and a function that gives its period. A
function raises ValueError for a date that does not exist.
"""

import re
from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from episodestore.text.periods.arithmetic import (
    SECONDS,
    containing,
    hours_of,
    lasting,
    latest_date,
    latest_weekday,
    midnight,
    shift,
)
from episodestore.text.periods.meanings import Period
from episodestore.text.periods.tokens import one_of
from episodestore.text.periods.vocabulary import DAY_PARTS, MONTHS, SEASONS, UNITS, WEEKDAYS

MONTH = f"(?P<month>{one_of(MONTHS)})"
WEEKDAY = f"(?P<weekday>{one_of(WEEKDAYS)})"
DAY_PART = f"(?P<part>{one_of(DAY_PARTS)})"
UNIT = f"(?P<unit>{one_of(UNITS)})s?"
DAY = r"(?:the )?(?P<day>\d\d?)(?:th)?"
LAST_DAY = r"(?:the )?(?P<last>\d\d?)(?:th)?"
NAMED_WEEKDAY = f"(?:{one_of(WEEKDAYS)} (?:, )?)?"  # "Monday, May 8": the date decides
THROUGH = r"(?:to|through|thru|until|till|-)"
COUNT = r"(?P<count>\d{1,4}|an?|(?:a )?couple(?: of)?|(?:a )?few|several)"
VAGUE_COUNTS = {"couple": (2, 3), "few": (2, 5), "several": (3, 7)}


class Clock(NamedTuple):
    now: datetime
    day_first: bool | None


Reader = Callable[[re.Match[str], Clock], Period]


class Rule(NamedTuple):
    pattern: str
    read: Reader
    cycle: str | None  # the unit in which it comes round again, as "May 8" does each year
    needs_cue: bool  # it is a time only after a word such as "in" or "since"


RULES: list[Rule] = []


def rule(
    pattern: str, *, cycle: str | None = None, needs_cue: bool = False
) -> Callable[[Reader], Reader]:
    def register(read: Reader) -> Reader:
        RULES.append(Rule(pattern, read, cycle, needs_cue))
        return read

    return register


def count_range(text: str | None) -> tuple[int, int]:
    """The least and the most that a count can mean."""
    for word in (text or "").split():
        if word.isdigit():
            return int(word), int(word)
        if word in VAGUE_COUNTS:
            return VAGUE_COUNTS[word]
    return 1, 1


def unit_of(match: re.Match[str]) -> str:
    return {"min": "minute", "hr": "hour"}.get(match["unit"], match["unit"])


# Counted back from now


@rule("(?:earlier )?today|earlier in the day")
def _today(match: re.Match[str], clock: Clock) -> Period:
    return containing(clock.now, "day")


@rule("yesterday")
def _yesterday(match: re.Match[str], clock: Clock) -> Period:
    return containing(shift(clock.now, -1, "day"), "day")


@rule(f"(?:(?:earlier )?this|earlier in the) {DAY_PART}|tonight")
def _part_of_today(match: re.Match[str], clock: Clock) -> Period:
    first, last = DAY_PARTS[match["part"] or "night"]
    yesterdays = hours_of(_yesterday(match, clock), first, last)
    # In the small hours, "tonight" is the night that began yesterday.
    return yesterdays if clock.now < yesterdays.end else hours_of(_today(match, clock), first, last)


@rule("last (?P<part>night|evening)")
def _last_night(match: re.Match[str], clock: Clock) -> Period:
    return hours_of(_yesterday(match, clock), *DAY_PARTS[match["part"]])


@rule("the other (?:day|night)")
def _the_other_day(match: re.Match[str], clock: Clock) -> Period:
    return lasting(shift(midnight(clock.now), -7, "day"), 7, "day")


@rule("(?:(?:earlier )?this|the current) (?P<unit>week|month|quarter|year)")
def _this_unit(match: re.Match[str], clock: Clock) -> Period:
    return containing(clock.now, match["unit"])


@rule("(?:last|(?:the )?previous) (?P<unit>week|month|quarter|year)")
@rule("(?:the )?(?P<unit>week|month|quarter|year) (?P<twice>before last)")
def _last_unit(match: re.Match[str], clock: Clock) -> Period:
    back = 2 if "twice" in match.groupdict() else 1
    return containing(shift(clock.now, -back, match["unit"]), match["unit"])


@rule(f"(?:the|this|these) (?:last|past) (?:{COUNT} )?{UNIT}")
@rule(f"(?:past|this previous) (?:{COUNT} )?{UNIT}")
@rule(f"(?:last|(?:the )?previous) {COUNT} {UNIT}")
def _up_to_now(match: re.Match[str], clock: Clock) -> Period:
    unit = unit_of(match)
    start = shift(clock.now, -count_range(match["count"])[1], unit)
    if unit in SECONDS:
        return Period(start, shift(clock.now, 1, "minute"))
    return Period(midnight(start), _today(match, clock).end)


@rule(rf"{COUNT}(?: (?:or|to|-) (?P<most>\d{{1,4}}))? {UNIT} (?:ago|back)")
def _ago(match: re.Match[str], clock: Clock) -> Period:
    least, most = count_range(match["count"])
    most, unit = max(most, int(match["most"] or 0)), unit_of(match)
    if unit == "fortnight":
        least, most, unit = 2 * least, 2 * most, "week"
    if unit in SECONDS:  # nobody means the very minute
        size = SECONDS[unit] // 60
        slack = 60 if unit == "hour" else max(5, most // 2)
        return Period(
            shift(clock.now, -most * size - slack, "minute"),
            shift(clock.now, min(1, slack - least * size), "minute"),
        )
    return Period(
        containing(shift(clock.now, -most, unit), unit).start,
        containing(shift(clock.now, -least, unit), unit).end,
    )


@rule(f"{COUNT} weekends? ago")
@rule("(?:the )?weekend (?P<count>before last)")
def _weekends_ago(match: re.Match[str], clock: Clock) -> Period:
    back = 2 if match["count"] == "before last" else count_range(match["count"])[0]
    monday = containing(clock.now, "week").start
    return lasting(shift(monday, 5 - 7 * back, "day"), 2, "day")


# Known by name: the latest that has begun, or after "last" the latest that is over


@rule(WEEKDAY, cycle="week", needs_cue=True)
@rule(f"this {WEEKDAY}")
@rule(f"(?:last|this past|this last) {WEEKDAY}")
def _weekday(match: re.Match[str], clock: Clock) -> Period:
    weekday = WEEKDAYS[match["weekday"]]
    return _latest(match, clock, lambda now: lasting(latest_weekday(now, weekday), 1, "day"))


@rule("the weekend", cycle="week", needs_cue=True)
@rule("(?:this|last|(?:this|the) (?:past|last|previous)) weekend")
def _weekend(match: re.Match[str], clock: Clock) -> Period:
    return _latest(match, clock, lambda now: lasting(latest_weekday(now, 5), 2, "day"))


@rule(f"(?:the month of )?{MONTH}", cycle="year", needs_cue=True)
@rule(f"(?:this|last|this past) {MONTH}")
def _month(match: re.Match[str], clock: Clock) -> Period:
    month = MONTHS[match["month"]]
    return _latest(match, clock, lambda now: lasting(latest_date(now, month, 1), 1, "month"))


@rule(f"(?:the )?(?P<season>{one_of(SEASONS)})", cycle="year", needs_cue=True)
@rule(f"(?:this|last|(?:this|the) past) (?P<season>{one_of(SEASONS)})")
def _season(match: re.Match[str], clock: Clock) -> Period:
    month = SEASONS[match["season"]]
    return _latest(match, clock, lambda now: lasting(latest_date(now, month, 1), 3, "month"))


def _latest(match: re.Match[str], clock: Clock, as_of: Callable[[datetime], Period]) -> Period:
    period = as_of(clock.now)
    if clock.now < period.end and re.search("last|past|previous", match[0]):
        return as_of(shift(period.start, -1, "day"))
    return period


@rule("q(?P<quarter>[1-4])", cycle="year", needs_cue=True)
def _quarter(match: re.Match[str], clock: Clock) -> Period:
    return lasting(latest_date(clock.now, 3 * int(match["quarter"]) - 2, 1), 1, "quarter")


# Dates. A year after one is read by `compound`, like the "last year" of "May 8 last year".


@rule(r"(?:the year )?(?P<year>19[7-9]\d|20\d\d)", needs_cue=True)
def _year(match: re.Match[str], clock: Clock) -> Period:
    return lasting(_date(clock, int(match["year"]), 1, 1), 1, "year")


@rule(f"{NAMED_WEEKDAY}{MONTH} {DAY}(?: {THROUGH} {LAST_DAY}(?! {one_of(MONTHS)} ))?", cycle="year")
@rule(f"{NAMED_WEEKDAY}{DAY}(?: {THROUGH} {LAST_DAY})? (?:of )?{MONTH}", cycle="year")
@rule(f"between {MONTH} {DAY} and {LAST_DAY}(?! {one_of(MONTHS)} )", cycle="year")
@rule(f"between {DAY} and {LAST_DAY} (?:of )?{MONTH}", cycle="year")
def _days_of_month(match: re.Match[str], clock: Clock) -> Period:
    first = latest_date(clock.now, MONTHS[match["month"]], int(match["day"]))
    last = first.replace(day=int(match["last"] or first.day))
    if last < first:
        raise ValueError("the days run backwards")
    return Period(first, shift(last, 1, "day"))


@rule(
    r"the (?P<day>\d\d?)th(?= (?:[?.,!] |$|of (?:last|this) month))", cycle="month", needs_cue=True
)
def _day_of_any_month(match: re.Match[str], clock: Clock) -> Period:
    return lasting(latest_date(clock.now, None, int(match["day"])), 1, "day")


@rule(r"(?P<year>(?:19|20)\d\d)([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)(?:t\d\d:[\d:.+z-]+)?")
def _year_first(match: re.Match[str], clock: Clock) -> Period:
    return lasting(_date(clock, *map(int, match.group("year", "month", "day"))), 1, "day")


@rule(r"(?P<year>(?:19|20)\d\d)-(?P<month>\d\d)", needs_cue=True)
def _year_and_month(match: re.Match[str], clock: Clock) -> Period:
    return lasting(_date(clock, int(match["year"]), int(match["month"]), 1), 1, "month")


@rule(r"(?P<a>\d\d?)(?P<mark>[-/.])(?P<b>\d\d?)(?P=mark)(?P<year>(?:19|20)\d\d)")
@rule(r"(?P<a>\d\d?)(?P<mark>/)(?P<b>\d\d?)/(?P<year>\d\d)", needs_cue=True)
def _year_last(match: re.Match[str], clock: Clock) -> Period:
    month, day = int(match["a"]), int(match["b"])
    # Those who write dates with dots put the day first.
    day_first = match["mark"] == "." if clock.day_first is None else clock.day_first
    if month > 12 or (day_first and day <= 12):
        month, day = day, month
    year = int(match["year"])
    return lasting(_date(clock, year if year > 99 else 2000 + year, month, day), 1, "day")


def _date(clock: Clock, year: int, month: int, day: int) -> datetime:
    return datetime(year, month, day, tzinfo=clock.now.tzinfo)
