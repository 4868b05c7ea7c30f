"""The two ways in: a phrase somewhere in a query, and a text that is one phrase."""

import re
from contextlib import suppress
from datetime import datetime, tzinfo

from episodestore.errors import InvalidInputError
from episodestore.text.periods.meanings import Period, TimeReading
from episodestore.text.periods.vocabulary import may_name_a_time

EXAMPLES = '"yesterday", "last week", "3 days ago", "March", "8 May 2023" or 2023-05-08T14:30'


def find_time(
    query: str, now: datetime, zone: tzinfo, day_first: bool | None = None
) -> TimeReading | None:
    """The time that a query asks about, if any. Every text is valid.

    `day_first` settles dates such as 5/8/2023; left open, the month comes first.
    """
    if not may_name_a_time(query):
        return None
    from episodestore.text.periods import (
        phrases,  # compiles the grammar, which most queries never need
    )

    return phrases.best_reading(query, _local(now, zone), day_first)


def parse_period(text: str, now: datetime, zone: tzinfo, day_first: bool | None = None) -> Period:
    """Read the value of `since` or `until`: one phrase, or an ISO date or time.

    ISO text is an instant, and a date its midnight. So `since` is always the period's start, and
    `until` always its end.
    """
    text = text.strip()
    if re.match(r"\d{4}-?\d\d-?\d\d(?!\d)", text):
        with suppress(ValueError, OverflowError):
            instant = _local(datetime.fromisoformat(text), zone)
            return Period(instant, instant)
    from episodestore.text.periods import phrases

    now = _local(now, zone)
    period = phrases.whole_period(text, now, day_first)
    if period is None:
        raise InvalidInputError(f"cannot read {text!r:.60} as a time; try {EXAMPLES}")
    # A wall in the wrong place hides results without a word, so this is no time to guess.
    if day_first is None and "/" in text and period != phrases.whole_period(text, now, True):
        raise InvalidInputError(
            f"{text!r:.60} could have the day or the month first; "
            'write it like "8 May 2023" or 2023-05-08'
        )
    return period


def _local(moment: datetime, zone: tzinfo) -> datetime:
    return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)
