"""Phrases built from others: "March last year", "the first week of June", "May to July"."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from episodestore.basics.times import EPOCH
from episodestore.text.periods.arithmetic import (
    containing,
    days_in,
    hours_of,
    last_moment,
    lasting,
    latest_weekday,
    share,
    shift,
)
from episodestore.text.periods.meanings import Period
from episodestore.text.periods.simple import (
    COUNT,
    DAY_PART,
    RULES,
    THROUGH,
    WEEKDAY,
    Clock,
    count_range,
)
from episodestore.text.periods.tokens import Words
from episodestore.text.periods.vocabulary import DAY_PARTS, WEEKDAYS

THIRDS = {"early": 0, "beginning": 0, "start": 0, "mid": 1, "middle": 1, "late": 2, "end": 2}
THIRD_OF = "(early|late)(?: in)?|(mid)(?: -)?|(?:the )?(beginning|start|middle|end) of"
NTH_OF = (
    rf"(?:the )?(?P<nth>[1-5]th|last|final) (?:{COUNT} )?"
    f"(?:(?P<unit>day|week|weekend|month|quarter|half)s?|{WEEKDAY}) (?:of|in)"
)
BESIDE = f"(?:the|{COUNT}) (?P<unit>day|week|month|year)s? (?P<side>before|after)"
CLOCK_TIME = r"(?:at|around) (?P<hour>\d\d?)(?::\d\d ?(?P<half>[ap]m)?| ?(?P<only>[ap]m))"
OPEN_ENDED = "(?:ever )?since|after|before|prior to|until|till|up (?:to|until)"
MAX_NESTING = 2


class Found(NamedTuple):
    period: Period
    stop: int  # the index of the token after the phrase
    cycle: str | None = None  # as in `simple.Rule`
    needs_cue: bool = False


def read_period(words: Words, index: int, clock: Clock) -> Found | None:
    """The longest phrase that starts at a token."""
    try:
        readings = [
            _open_ended(words, index, clock),
            _span(words, index, clock),
            _single(words, index, clock),
        ]
    except (ValueError, OverflowError):  # beyond either end of the calendar
        return None
    return max(filter(None, readings), key=lambda found: found.stop, default=None)


def _open_ended(words: Words, index: int, clock: Clock) -> Found | None:
    after = words.skip(OPEN_ENDED, index)
    found = _single(words, after, clock) if after > index else None
    if not found:
        return None
    word, period = words.word(index), found.period
    if word in ("since", "ever", "after"):
        start = period.end if word == "after" else period.start
        return Found(Period(start, max(start, containing(clock.now, "day").end)), found.stop)
    end = period.start if word in ("before", "prior") else period.end
    return Found(Period(min(EPOCH, end), end), found.stop)


def _span(words: Words, index: int, clock: Clock) -> Found | None:
    between = words.word(index) == "between"
    first_at = words.skip("between|from", index)
    first = _single(words, first_at, clock)
    link = words.match(f"{THROUGH}|and|or", first.stop) if first else None
    if not first or not link:
        return None
    if words.word(link[1]) == "now":
        last: Found | None = Found(containing(clock.now, "day"), link[1] + 1)
    else:
        last = _single(words, link[1], clock)
    if last and first.cycle and not last.cycle:  # "May 3 to June 5, 2021": the year is shared
        first = _single(words, first_at, clock._replace(now=last_moment(last.period)))
    elif last and last.cycle:  # the first time that it comes round after the start
        within_a_cycle = shift(shift(first.period.start, 1, last.cycle), -1, "minute")
        last = _single(words, link[1], clock._replace(now=within_a_cycle))
    if not first or not last:
        return None
    early, late = sorted([first.period, last.period], key=lambda period: period.start)
    # "May and June" is one period; "May and August" is not.
    if words.word(first.stop) in ("and", "or") and not between and early.end != late.start:
        return None
    needs_cue = first.needs_cue and last.needs_cue and first_at == index
    return Found(Period(early.start, max(early.end, late.end)), last.stop, None, needs_cue)


def _single(words: Words, index: int, clock: Clock, depth: int = 0) -> Found | None:
    readings = [_narrowed(words, index, clock)]
    if depth < MAX_NESTING:
        readings += _derived(words, index, clock, depth + 1)
    found = max(filter(None, readings), key=lambda each: each.stop, default=None)
    return _with_time_of_day(words, found) if found and days_in(found.period) == 1 else found


def _simple(words: Words, index: int, clock: Clock) -> Found | None:
    best = None
    for rule in RULES:
        hit = words.match(rule.pattern, index)
        if hit and (not best or hit[1] > best.stop):
            with suppress(ValueError, OverflowError):
                best = Found(rule.read(hit[0], clock), hit[1], rule.cycle, rule.needs_cue)
    return best


def _narrowed(words: Words, index: int, clock: Clock) -> Found | None:
    """A phrase that comes round, pinned by the next: "May 8, 2023", "Tuesday of last week"."""
    found = _simple(words, index, clock)
    if not found or not found.cycle:
        return found
    frame = _simple(words, words.skip(",|of|in", found.stop), clock)
    if not frame or frame.cycle or frame.period != containing(frame.period.start, found.cycle):
        return found
    pinned = _simple(words, index, clock._replace(now=last_moment(frame.period)))
    if not pinned or pinned.period.start < frame.period.start:  # "February 29, 2023"
        return None
    return Found(pinned.period, frame.stop)


def _derived(words: Words, index: int, clock: Clock, depth: int) -> Iterator[Found]:
    """Phrases that open with what they take from another period."""
    for pattern, derive in (
        (THIRD_OF, _third),
        (NTH_OF, _nth),
        (BESIDE, _beside),
        ("the (?P<unit>week|weekend) of", _week_of),
        (f"the {DAY_PART} of", _day_part),
    ):
        if not (hit := words.match(pattern, index)):
            continue
        whole = _single(words, hit[1], clock, depth) or _current_unit(words, hit[1], clock)
        period = derive(hit[0], whole.period) if whole else None
        if whole and period and whole.cycle and period.start > clock.now:
            # Asked on June 3, "late June" is last year's.
            earlier = clock._replace(now=shift(whole.period.start, -1, "day"))
            whole = _single(words, hit[1], earlier, depth)
            period = derive(hit[0], whole.period) if whole else None
        if whole and period:
            yield Found(period, whole.stop, whole.cycle)


def _current_unit(words: Words, index: int, clock: Clock) -> Found | None:
    """The "the year" of "the start of the year"."""
    hit = words.match("the (week|month|year)", index)
    return Found(containing(clock.now, hit[0][1]), hit[1], hit[0][1]) if hit else None


def _third(match: re.Match[str], whole: Period) -> Period:
    return share(whole, THIRDS[match[1] or match[2] or match[3]], 3)


def _nth(match: re.Match[str], whole: Period) -> Period | None:
    unit, count = match["unit"], count_range(match["count"])[1]
    index = int(match["nth"][0]) - 1 if match["nth"][0].isdigit() else -1
    if unit == "half":
        period = share(whole, 1 if index < 0 else index, 2)
    elif unit in (None, "weekend"):
        weekday = 5 if unit else WEEKDAYS[match["weekday"]]
        period = lasting(_nth_weekday(whole, weekday, index), 2 if unit else 1, "day")
    else:
        edge = whole.end if index < 0 else whole.start
        period = lasting(shift(edge, index * count, unit), count, unit)
    return period if whole.start <= period.start < whole.end else None


def _nth_weekday(whole: Period, weekday: int, index: int) -> datetime:
    if index < 0:
        return latest_weekday(last_moment(whole), weekday)
    return latest_weekday(shift(whole.start, 6 + 7 * index, "day"), weekday)


def _beside(match: re.Match[str], other: Period) -> Period:
    unit, before = match["unit"], match["side"] == "before"
    if match["count"] and days_in(other) == 1:  # "two weeks before May 8" is a day
        count = count_range(match["count"])[0]
        return lasting(shift(other.start, -count if before else count, unit), 1, "day")
    count = count_range(match["count"])[1]
    start = shift(other.start, -count, unit) if before else shift(other.end, count - 1, unit)
    return lasting(start, 1, unit)


def _week_of(match: re.Match[str], day: Period) -> Period | None:
    if days_in(day) > 7:
        return None
    week = containing(day.start, "week")
    return week if match["unit"] == "week" else Period(shift(week.end, -2, "day"), week.end)


def _day_part(match: re.Match[str], day: Period) -> Period | None:
    return hours_of(day, *DAY_PARTS[match["part"]]) if days_in(day) == 1 else None


def _with_time_of_day(words: Words, day: Found) -> Found:
    if day.period != containing(day.period.start, "day"):
        return day
    if hit := words.match(f"(?:in the |at )?{DAY_PART}", day.stop):
        return day._replace(period=hours_of(day.period, *DAY_PARTS[hit[0]["part"]]), stop=hit[1])
    if (hit := words.match(CLOCK_TIME, day.stop)) and (hour := int(hit[0]["hour"])) < 24:
        if half := hit[0]["half"] or hit[0]["only"]:
            hour = hour % 12 + (12 if half == "pm" else 0)
        return day._replace(period=hours_of(day.period, hour, hour + 1), stop=hit[1])
    return day
