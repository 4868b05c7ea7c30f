"""Conversations by their order: "our last chat", "sessions 2 through 4"."""

import re
from collections.abc import Callable

from episodestore.text.periods.meanings import Ordinal
from episodestore.text.periods.simple import COUNT, THROUGH, count_range
from episodestore.text.periods.tokens import Words, one_of
from episodestore.text.periods.vocabulary import MONTHS, SESSION_NOUNS, UNITS

NOUN = f"(?:chat )?{one_of(SESSION_NOUNS)}"
OUR = "(?:(?:our|the|my) (?:very )?)?"
LAST = "(?:last|latest|previous|prior|most recent)"
WE_TALKED = "(?:we|you and i) (?:talked|spoke|chatted)(?! (?:about|of) )"
A = r"#?(?P<a>[1-9]\d{0,3})"
B = r"#?(?P<b>[1-9]\d{0,3})"
# In "our chat 3 days ago" and "our chat 3 May", the number is not the chat's.
NOT_COUNTING = (
    rf"(?! (?:{one_of({*UNITS, *SESSION_NOUNS, *MONTHS, 'weekend'})}s?|(?:{THROUGH}|or) \d+) )"
)


def _numbered(match: re.Match[str]) -> Ordinal | None:
    first, last = sorted([int(match["a"]), int(match.groupdict().get("b") or match["a"])])
    two_apart = " and " in match[0] and not match[0].startswith("between") and last > first + 1
    return None if two_apart else Ordinal(first, last)


def _from_newest(match: re.Match[str]) -> Ordinal:
    return Ordinal(-int(match["a"]), -int(match["a"]))


def _ago(match: re.Match[str]) -> Ordinal | None:
    least, most = count_range(match["count"])
    return Ordinal(-most, -least) if least else None


def _newest(match: re.Match[str]) -> Ordinal | None:
    count = count_range(match.groupdict().get("count"))[1]
    return Ordinal(-count, -1) if count else None


def _oldest(match: re.Match[str]) -> Ordinal | None:
    count = count_range(match.groupdict().get("count"))[1]
    return Ordinal(1, count) if count else None


RULES: tuple[tuple[str, Callable[[re.Match[str]], Ordinal | None]], ...] = (
    (f"{OUR}{A}th {NOUN}", _numbered),
    (f"{NOUN} (?:number )?{A}{NOT_COUNTING}", _numbered),
    (f"(?:between )?{NOUN}s? {A} (?:{THROUGH}|and) (?:{NOUN} )?{B}{NOT_COUNTING}", _numbered),
    (f"(?:between )?{OUR}{A}th (?:{NOUN} )?(?:{THROUGH}|and) {OUR}{B}th {NOUN}s?", _numbered),
    (f"{OUR}{A}th (?:- )?(?:to |from )?(?:- )?(?:last|most recent) {NOUN}", _from_newest),
    (
        f"{OUR}(?:penultimate {NOUN}|(?:{NOUN}|time) before (?:the )?last(?: 1)?)",
        lambda _: Ordinal(-2, -2),
    ),
    (f"{COUNT} {NOUN}s? (?:ago|back)", _ago),
    (f"{OUR}{LAST} {NOUN}|{OUR}last time(?: {WE_TALKED})?", _newest),
    (f"{OUR}(?:{LAST}|past) {COUNT} {NOUN}s", _newest),
    (f"{OUR}(?:(?:earliest|oldest) {NOUN}|1th time {WE_TALKED})", _oldest),
    (f"{OUR}1th {COUNT} {NOUN}s", _oldest),
)


def read_ordinal(words: Words, index: int) -> tuple[Ordinal, int] | None:
    """The longest phrase that starts at a token, and the index of the token after it."""
    readings = [
        (ordinal, hit[1])
        for pattern, read in RULES
        if (hit := words.match(pattern, index)) and (ordinal := read(hit[0]))
    ]
    return max(readings, key=lambda reading: reading[1], default=None)
