"""What a time phrase can mean."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Period:
    """From `start` up to, and not including, `end`. An exact instant has `start == end`.

    A period with no beginning ("before 2024") starts at `times.EPOCH`.
    """

    start: datetime
    end: datetime


@dataclass(frozen=True)
class Ordinal:
    """Sessions `first` to `last`, inclusive, by start: 1 is the oldest and -1 the newest."""

    first: int
    last: int


@dataclass(frozen=True)
class TimeReading:
    """A query, taken apart into its time and the rest."""

    when: Period | Ordinal
    phrase: str  # the words understood, as they were written
    subject: str  # the query without them
    only_time: bool  # the subject is a mere frame, such as "what did we discuss"
    is_broad: bool = False  # the subject fits any time, as "what did we decide" does
