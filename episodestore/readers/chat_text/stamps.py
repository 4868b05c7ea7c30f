"""The date and time that begin a messenger's line, known by their shape in any locale."""

import re
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property

from episodestore.readers.chat_text.day_periods import hour_of_day, is_am_or_pm

_INVISIBLE = "\u200e\u061c\u2066\u2067\u2068\u2069\ufeff"
_VISIBLE = str.maketrans(dict.fromkeys(_INVISIBLE))
_LONGEST = 100
# `\d` and `int` take the digits of every script.
_DATE = (
    r"(?P<first>\d{1,4})(?P<separator>[./年년-]) ?(?P<middle>\d\d?)[./月월-] ?"
    r"(?P<era>R)?(?P<last>\d{1,4})(?!\d)[.日일]?"
)
# A part of the day, or what joins the date to the time. ISO's letters belong to other programs.
_WORDS = r"(?!T\d|Z\b)(?:[^\d\[\]:\-–—,،]|(?<=[^\W\d])-(?=\w)){0,24}?"
_CLOCK = (
    rf"(?P<before>{_WORDS})(?P<hour>\d\d?)(?:[:.]| h )(?P<minute>\d\d)"
    rf"(?:(?:[:.]| min )(?P<second>\d\d))?(?P<after>{_WORDS})"
)
_END = r"(?P<end>(?(bracket)\](?: [-–—](?= )|:)? |(?: [-–—] |: )))"
_SHAPES = (
    re.compile(rf"(?P<bracket>\[)?{_DATE}(?:(?: [^\d\s]{{1,4}})?[,،])? ?{_CLOCK}{_END}"),
    re.compile(rf"(?P<bracket>\[)?{_CLOCK}[,،]? {_DATE}{_END}"),
)
_HANGUL = re.compile("[가-힣]")
_BUDDHIST_ERA, _REIWA_ERA = 543, 2018
_PERSIAN_YEARS = range(1387, 1430)
_PERSIAN_EPOCH = 226_895


@dataclass
class Stamp:
    line: int
    parts: re.Match[str]
    # The rest of the line.
    rest: str
    is_24_hour: bool = False
    # The words of all the file's stamps, which show its language.
    words_in_file: frozenset[str] = frozenset()

    @cached_property
    def style(self) -> tuple[object, ...]:
        """What stays the same throughout one export."""
        parts = self.parts
        has_words = bool(self.words)
        has_long_year = len(parts["last"]) == 4
        frame = parts["bracket"], self.is_android
        return parts.re, frame, parts["separator"], has_words, has_long_year

    @property
    def words(self) -> str:
        return self.parts["after"].strip(" _") or self.parts["before"].strip()

    @property
    def is_android(self) -> bool:
        return not self.parts["bracket"] and self.parts["end"] != ": "

    @property
    def is_year_first(self) -> bool:
        first = self.parts["first"]
        is_korean = bool(_HANGUL.search(self.parts[0])) and len(self.parts["last"]) <= 2
        return len(first) > 2 or int(first) > 31 or is_korean or self.parts["separator"] == "年"

    @property
    def unordered_date(self) -> str:
        """For deciding whether day or month comes first. Nothing if the year does."""
        numbers = (str(int(self.parts[key])) for key in ("first", "middle", "last"))
        return "" if self.is_year_first else self.parts["separator"].join(numbers)

    def time(self, *, day_first: bool) -> datetime | None:
        """With no zone."""
        first, month, last = (int(self.parts[key]) for key in ("first", "middle", "last"))
        year, day = (first, last) if self.is_year_first else (last, first)
        if (not self.is_year_first and not day_first and day <= 12) or month > 12:
            day, month = month, day
        hour = int(self.parts["hour"])
        if not self.is_24_hour or is_am_or_pm(self.words):
            follow_clock = bool(self.parts["after"].strip(" _"))
            hour = hour_of_day(hour, self.words, self.words_in_file, follow_clock=follow_clock)
        try:
            on = _gregorian(year + _REIWA_ERA if self.parts["era"] else year, month, day)
            clock = hour, int(self.parts["minute"]), int(self.parts["second"] or 0)
            return datetime(on.year, on.month, on.day, *clock)  # noqa: DTZ001
        except ValueError:
            return None


def stamps_in(lines: list[str]) -> list[Stamp]:
    stamps = [stamp for number, line in enumerate(lines) if (stamp := stamp_of(number, line))]
    # Beside an hour over 12, words only join the date to the time, and need no looking up.
    joining = {stamp.words for stamp in stamps if int(stamp.parts["hour"]) > 12}
    words = frozenset(stamp.words for stamp in stamps)
    for stamp in stamps:
        stamp.is_24_hour, stamp.words_in_file = stamp.words in joining, words
    return stamps


def stamp_of(number: int, line: str) -> Stamp | None:
    start = line[:_LONGEST].translate(_VISIBLE)
    parts = _SHAPES[0].match(start) or _SHAPES[1].match(start)
    if not parts:
        return None
    # Before a colon, a word is more likely to be a speaker than a part of the day.
    after = parts["after"].strip()
    if parts["end"] == ": " and after and not is_am_or_pm(after):
        return None
    end = parts.end()
    if start[:end] != line[:end]:
        end = [n for n, each in enumerate(line[:_LONGEST]) if each not in _INVISIBLE][end - 1] + 1
    return Stamp(number, parts, line[end:])


def _gregorian(year: int, month: int, day: int) -> date:
    """Phones in Thailand and Iran count other years, of which none could be a chat's in ours."""
    if year in _PERSIAN_YEARS:
        new_year = _PERSIAN_EPOCH + 365 * (year - 1) + (8 * year + 21) // 33
        return date.fromordinal(new_year + 30 * (month - 1) + min(month - 1, 6) + day - 1)
    if year < 100:
        year += 2500 if 52 <= year < 90 else 2000
    return date(year - _BUDDHIST_ERA * (2500 < year < 2700), month, day)
