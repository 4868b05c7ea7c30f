"""Finds the phrases in a query, and judges by their neighbours whether they are meant as times."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from episodestore.periods.compound import Found, read_period
from episodestore.periods.model import Ordinal, Period, TimeReading
from episodestore.periods.sessions import read_ordinal
from episodestore.periods.simple import Clock
from episodestore.periods.tokens import Words
from episodestore.periods.vocabulary import WEEKDAYS, is_frame, may_name_a_time, word_set

CUES = word_set("in on during over throughout from around within at")
# Month, day and season names that are ordinary words too.
DOUBLE_AGENTS = word_set("may march mar spring fall sat sun wed mon")
# What can follow a time, and can hardly follow "may" the verb or 2000 the quantity.
CLAUSE_WORDS = word_set(
    """
    about regarding on in at for with to from and but when while that what which who where why how
    i we you he she they it there did do does was were is are had the a an my our please
    """
)
NOT_AFTER = word_set("next every each coming upcoming")
# "Our last chat about Rome" is the last of those about Rome, and need not be the last of all.
RESTRICTIONS = word_set("about on regarding concerning of with where when to for that")
LONGEST_OPENING = 8  # tokens before a phrase's first time word
MAX_TIME_WORDS = 100  # past these, a query is a pasted document


class Phrase(NamedTuple):
    when: Period | Ordinal
    start: int
    stop: int


def best_reading(query: str, now: datetime, day_first: bool | None) -> TimeReading | None:
    words = Words(query)
    best = max(_phrases(words, Clock(now, day_first)), key=_weight, default=None)
    if not best:
        return None
    start = _with_preposition(words, best.start)
    subject = words.without(start, best.stop)
    return TimeReading(best.when, words.written(best.start, best.stop), subject, is_frame(subject))


def whole_period(text: str, now: datetime, day_first: bool | None) -> Period | None:
    if text.lower() == "now":
        return Period(now, now)
    words = Words(text)
    for start in (0, words.skip("in|on|during|over|from", 0)):
        found = read_period(words, start, Clock(now, day_first))
        if found and found.stop == len(words):
            return found.period
    return None


def _weight(phrase: Phrase) -> tuple[bool, int]:
    """Of several phrases, the one spelt out at most length is likeliest to be the point."""
    return isinstance(phrase.when, Period), phrase.stop - phrase.start


def _phrases(words: Words, clock: Clock) -> Iterator[Phrase]:
    resume = 0
    for index in _possible_starts(words):
        if index < resume:
            continue
        if ordinal := read_ordinal(words, index):
            resume = ordinal[1]
            if _means_sessions(words, index, resume):
                yield Phrase(ordinal[0], index, resume)
        elif found := read_period(words, index, clock):
            resume = found.stop
            if _means_a_period(words, index, found, clock):
                yield Phrase(found.period, index, resume)


def _possible_starts(words: Words) -> list[int]:
    anchors = [index for index in range(len(words)) if may_name_a_time(words.word(index))]
    return sorted(
        {
            index
            for anchor in anchors[:MAX_TIME_WORDS]
            for index in range(max(0, anchor - LONGEST_OPENING), anchor + 1)
        }
    )


def _with_preposition(words: Words, start: int) -> int:
    if words.word(start - 1) in CUES | {"of"}:
        start -= 1
    return start - 1 if words.word(start - 1) in ("back", "sometime") else start


def _means_sessions(words: Words, start: int, stop: int) -> bool:
    before = words.word(start - 1)
    if before in ("before", "after", "since", "until"):
        return False
    if is_frame(words.without(start, stop)):
        return True
    phrase = {words.word(index) for index in range(start, stop)}
    if "time" in phrase:  # "the last time I ran" is about running
        return "the" not in phrase or not phrase.isdisjoint({"talked", "spoke", "chatted"})
    if phrase & {"ago", "back"}:
        return True
    # "Our previous chat" is said of any earlier one.
    if words.word(stop) in RESTRICTIONS or phrase & {"previous", "prior"}:
        return False
    # "The first call" and "session 2" may be anybody's, or a program's.
    is_talk = not phrase & {"call", "calls", "meeting", "meetings", "talk", "talks"}
    return "our" in phrase or (is_talk and before in CUES)


def _means_a_period(words: Words, start: int, found: Found, clock: Clock) -> bool:
    before, after = words.word(start - 1), words.word(found.stop)
    last = words.word(found.stop - 1)
    written = words.written(found.stop - 1, found.stop)
    ends_clause = not after[:1].isalnum() or after in CLAUSE_WORDS
    phrase = [words.word(index) for index in range(start, found.stop)]

    if before in NOT_AFTER or (after == "of" and not last[0].isdigit()):  # "last year of school"
        return False
    if before in ("the", "my", "his", "her", "our", "their", "your") and phrase[0] == "last":
        return False  # "our last night in Rome"
    if found.needs_cue and before not in CUES - {"at"}:
        # Only a weekday stands alone, and not in "Black Friday deals".
        is_weekday = phrase[0] in WEEKDAYS and phrase[0].endswith("day")
        return (
            is_weekday
            and (before == "" or before[0].islower())
            and _stands_alone(words, start, found.stop)
        )
    if re.fullmatch(r"\d{4}", last) and not any(map(_is_name, phrase)):
        # "in 2048 bytes", "listens on 2024"
        return ends_clause and before != "on" and int(last) <= clock.now.year
    if last in DOUBLE_AGENTS and not (written.istitle() and last in ("may", "march")):
        return ends_clause  # "this may fail", "in Spring Boot"
    if phrase[0] in DOUBLE_AGENTS and len(phrase) == 2 and not last.isdigit():
        return ends_clause and (
            before in CUES or words.written(start, start + 1).istitle() or written[0].isdigit()
        )
    if phrase == ["may", "1"] and not written.isdigit():  # "May one ask"
        return before in CUES
    return True


def _is_name(word: str) -> bool:
    return word.isalpha() and may_name_a_time(word)


def _stands_alone(words: Words, start: int, stop: int) -> bool:
    """Whether a bare weekday follows talk of conversing, as in "what did we say Friday about…"."""
    after = words.word(stop)
    opening = words.query[: words.tokens[start].start]
    return is_frame(opening) and (
        not after[:1].isalnum() or after in CLAUSE_WORDS or is_frame(after)
    )
