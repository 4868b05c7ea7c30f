"""Calendar arithmetic, on the wall clock of each datetime's own zone: a day may have 23 hours."""

from datetime import UTC, datetime, timedelta

from dateutil.relativedelta import relativedelta

from episodestore.text.periods.meanings import Period

SECONDS = {"minute": 60, "hour": 3600}
DAYS = {"day": 1, "week": 7, "fortnight": 14}
MONTHS = {"month": 1, "quarter": 3, "year": 12}


def shift(moment: datetime, count: int, unit: str) -> datetime:
    if unit in SECONDS:  # these are elapsed time, whatever the clocks did meanwhile
        elapsed = timedelta(seconds=count * SECONDS[unit])
        return (moment.astimezone(UTC) + elapsed).astimezone(moment.tzinfo)
    if unit in DAYS:
        return moment + timedelta(days=count * DAYS[unit])
    return moment + relativedelta(months=count * MONTHS[unit])


def midnight(moment: datetime) -> datetime:
    return moment.replace(hour=0, minute=0, second=0, microsecond=0, fold=0)


def lasting(start: datetime, count: int, unit: str) -> Period:
    return Period(start, shift(start, count, unit))


def containing(moment: datetime, unit: str) -> Period:
    """The calendar day, week (from Monday), month, quarter or year around a moment."""
    start = midnight(moment)
    if unit in MONTHS:
        start = start.replace(month=start.month - (start.month - 1) % MONTHS[unit], day=1)
    elif unit != "day":
        start = shift(start, -start.weekday(), "day")
    return lasting(start, 1, unit)


def latest_weekday(now: datetime, weekday: int) -> datetime:
    return shift(midnight(now), -((now.weekday() - weekday) % 7), "day")


def latest_date(now: datetime, month: int | None, day: int) -> datetime:
    """The last time that this date came round, today included; with no month, in any month."""
    this_month = containing(now, "month").start
    for back in range(12 * 8 + 1):  # leap days can be eight years apart
        year, index = divmod(this_month.year * 12 + this_month.month - 1 - back, 12)
        if month in (None, index + 1):
            date = this_month.replace(year=year, month=index + 1) + timedelta(days=day - 1)
            if date.day == day and date <= now:
                return date
    raise ValueError("no such date")


def last_moment(period: Period) -> datetime:
    return period.end - timedelta(microseconds=1)


def days_in(period: Period) -> int:
    return (period.end.date() - period.start.date()).days


def share(period: Period, index: int, parts: int) -> Period:
    """One of a period's equal parts, from 0: in whole months where they divide, or else days."""
    length = relativedelta(period.end, period.start)
    count, unit = length.years * 12 + length.months, "month"
    if not count or count % parts or length.days:
        count, unit = days_in(period), "day"
    if count < parts:
        return period
    return Period(
        shift(period.start, round(count * index / parts), unit),
        shift(period.start, round(count * (index + 1) / parts), unit),
    )


def hours_of(day: Period, first: int, last: int) -> Period:
    return Period(day.start + timedelta(hours=first), day.start + timedelta(hours=last))
