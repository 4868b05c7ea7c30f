"""Finds the phrases in a query, and judges by their neighbours whether they are meant as times."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from episodestore.text.periods.compound import Found, read_period
from episodestore.text.periods.meanings import Ordinal, Period, TimeReading
from episodestore.text.periods.sessions import read_ordinal
from episodestore.text.periods.simple import Clock
from episodestore.text.periods.tokens import Words
from episodestore.text.periods.vocabulary import (
    MONTHS,
    WEEKDAYS,
    is_broad,
    is_frame,
    may_name_a_time,
)
from episodestore.text.words import word_set

CUES = word_set("in on during over throughout from around within")
# Month, day and season names that are ordinary words too.
HOMONYMS = word_set("may march mar spring fall sat sun wed mon")
# What can follow a time, and can hardly follow "may" the verb or 2000 the quantity.
CLAUSE_WORDS = word_set(
    """
    about regarding on in at for with to from and but when while that what which who where why how
    i we you he she they it there did do does was were is are had the a an my our please
    """
)
NOT_PAST = word_set("next every each coming upcoming")
DETERMINERS = word_set("the my his her our their your")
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
    phrases = _phrases(words, Clock(now, day_first))
    best = max(phrases, key=lambda phrase: _weight(words, phrase), default=None)
    if not best:
        return None
    start = _with_preposition(words, best.start)
    subject = words.without(start, best.stop)
    phrase = words.written(best.start, best.stop)
    return TimeReading(best.when, phrase, subject, is_frame(subject), is_broad(subject))


def whole_period(text: str, now: datetime, day_first: bool | None) -> Period | None:
    if text.lower() == "now":
        return Period(now, now)
    words = Words(text)
    for start in (0, words.skip("in|on|during|over|from", 0)):
        found = read_period(words, start, Clock(now, day_first))
        if found and found.stop == len(words):
            return found.period
    return None


def _weight(words: Words, phrase: Phrase) -> tuple[bool, bool, int]:
    """Of several phrases, the most explicit is likeliest to be the point."""
    has_year = bool(re.search(r"\d{4}", words.written(phrase.start, phrase.stop)))
    return isinstance(phrase.when, Period), has_year, phrase.stop - phrase.start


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
    if words.word(start - 1) in CUES | {"at", "of"}:
        start -= 1
    return start - 1 if words.word(start - 1) in ("back", "sometime") else start


def _means_sessions(words: Words, start: int, stop: int) -> bool:
    before = words.word(start - 1)
    if before in ("before", "after", "since", "until"):
        return False
    if is_frame(words.without(start, stop)):
        return True
    phrase = set(words.between(start, stop))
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
    phrase = words.between(start, found.stop)
    if before in NOT_PAST or (before in DETERMINERS and phrase[0] == "last"):
        return False  # "next Friday", "our last night in Rome"
    if after == "of" and not phrase[-1][0].isdigit():
        return False  # "last year of school"
    ends_clause = not after[:1].isalnum() or after in CLAUSE_WORDS
    if found.needs_cue and before not in CUES:
        # Only a weekday can do without: "what did we say Friday", but not "Black Friday deals".
        is_weekday = phrase[0] in WEEKDAYS and phrase[0] not in HOMONYMS
        opening = words.query[: words.tokens[start].start]
        return is_weekday and is_frame(opening) and (ends_clause or is_frame(after))
    if re.fullmatch(r"\d{4}", phrase[-1]) and not any(map(_is_time_word, phrase)):
        # "in 2000 words", "listens on 2024", "in 2048"
        return ends_clause and before != "on" and int(phrase[-1]) <= clock.now.year
    return _homonym_fits(words, start, found.stop, ends_clause)


def _is_time_word(word: str) -> bool:
    return word.isalpha() and may_name_a_time(word)


def _homonym_fits(words: Words, start: int, stop: int, ends_clause: bool) -> bool:
    """Tell the month from the verb, and the season from the framework."""
    phrase, written = words.between(start, stop), words.written(stop - 1, stop)
    if phrase[-1] in HOMONYMS:  # "this may fail", "in Spring Boot"
        return ends_clause or (phrase[-1] in MONTHS and written.istitle())
    if len(phrase) == 2 and phrase[0] in HOMONYMS and written.isalpha():
        # "you may first check", "May one ask"
        is_name = words.written(start, start + 1).istitle() and phrase[1] != "1"
        return is_name or words.word(start - 1) in CUES
    return True
