"""Rewrites a query as plain words, which the grammar matches with small regular expressions.

"On Oct. twenty-fifth?" becomes `on oct 25th ?`. Quotations, paths and identifiers stay in one
piece, so that no rule sees a date inside them.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from episodestore.text.periods.vocabulary import (
    CARDINALS,
    MONTHS,
    ORDINALS,
    TIME_WORDS,
    WEEKDAYS,
)
from episodestore.text.words import word_set

CHUNK = re.compile(
    r"""(?P<quoted>"[^"]{0,300}"|“[^”]{0,300}”|`[^`]{0,300}`|['‘][^'‘’]{0,300}['’](?!\w))"""
    r"|(?P<word>[\w/\\~$@#.-]*\w(?:[-./\\:@#+='’]+\w+)*+[/(]?|[/\\~$@#.-]++)"
    r"|\S"
)
NAMED_DATE = re.compile(r"(\d\d?)-([a-z]{3,9})-(\d{4})")
HYPHENATED = TIME_WORDS | CARDINALS.keys() | word_set("mid early late to last hundred")
SHORT_NAMES = {name for name in (*MONTHS, *WEEKDAYS) if len(name) <= 4} - {"may", "june", "july"}
ABBREVIATION = re.compile(rf"\b(?:{'|'.join(SHORT_NAMES)})\Z", re.IGNORECASE)


class Token(NamedTuple):
    word: str
    start: int  # where it stands in the query
    end: int


class Words:
    """A query's tokens, with patterns matched over whole ones."""

    def __init__(self, query: str) -> None:
        self.query = query
        self.tokens = list(_with_digits(list(_split(query))))
        self._line = "".join(f"{token.word} " for token in self.tokens)
        self._offsets = [0, *accumulate(len(token.word) + 1 for token in self.tokens)]

    def __len__(self) -> int:
        return len(self.tokens)

    def word(self, index: int) -> str:
        """The plain word, or nothing beyond either end."""
        return self.tokens[index].word if 0 <= index < len(self) else ""

    def between(self, start: int, stop: int) -> list[str]:
        return [token.word for token in self.tokens[start:stop]]

    def written(self, start: int, stop: int) -> str:
        return self.query[self.tokens[start].start : self.tokens[stop - 1].end]

    def without(self, start: int, stop: int) -> str:
        before = self.query[: self.tokens[start].start].rstrip(", \t\n")
        after = self.query[self.tokens[stop - 1].end :].lstrip(",: \t\n")
        text = f"{before} {after}" if after.strip("?!. ") else before + after
        return text.replace("( )", "").strip() if re.search(r"\w", text) else ""

    def match(self, pattern: str, index: int) -> tuple[re.Match[str], int] | None:
        """The match that starts at a token, and the index of the token after it."""
        match = _compiled(pattern).match(self._line, self._offsets[index])
        return (match, index + match[0].count(" ")) if match else None

    def skip(self, pattern: str, index: int) -> int:
        found = self.match(pattern, index)
        return found[1] if found else index


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(f"(?:{pattern}) ", re.ASCII)


def one_of(words: Iterable[str]) -> str:
    return f"(?:{'|'.join(sorted(words))})"


def _split(query: str) -> Iterator[Token]:
    for chunk in CHUNK.finditer(query):
        word, (start, end) = chunk[0].lower().replace("’", "'"), chunk.span()
        stem = word.removesuffix("'s")
        if chunk["quoted"]:
            yield Token("<quoted>", start, end)
        elif word == "." and ABBREVIATION.search(query, max(0, start - 4), start):
            continue
        elif stem in TIME_WORDS and stem not in MONTHS:  # "yesterday's", but April's is a person's
            yield Token(stem, start, end)
        elif date := NAMED_DATE.fullmatch(word):
            yield from (Token(part, start, end) for part in date.groups())
        elif _is_compound(word):
            for part in re.finditer(r"[^-]+|-", word):
                yield Token(part[0], start + part.start(), start + part.end())
        else:
            yield Token("-" if word in ("–", "—") else word, start, end)


def _is_compound(word: str) -> bool:
    """Whether a hyphen joins words of ours ("mid-June", "3-25") and not an identifier's."""
    parts = word.split("-")
    if all(part in HYPHENATED for part in parts) or re.fullmatch(r"mid-\d{4}", word):
        return len(parts) > 1
    return bool(re.fullmatch(r"\d\d?(?:st|nd|rd|th)?-\d\d?(?:st|nd|rd|th)?|\d{4}-\d{4}", word))


def _with_digits(tokens: list[Token]) -> Iterator[Token]:
    """Turn numbers in words into digits; every ordinal ends in `th`, even `1th`."""
    index = 0
    while index < len(tokens):
        token = tokens[index]
        word, length = _number([each.word for each in tokens[index : index + 6]])
        yield Token(word, token.start, tokens[index + length - 1].end)
        index += length


def _number(words: list[str]) -> tuple[str, int]:
    """The first word, or the number that starts with it, and how many words that takes."""
    if digits := re.fullmatch(r"([0-9]+)(?:st|nd|rd)", words[0]):
        return f"{digits[1]}th", 1
    if words[1:2] == ["hundred"] and (words[0] == "a" or words[0] in CARDINALS):
        total, length = 100 * CARDINALS.get(words[0], 1), 2
    elif words[0] in CARDINALS or words[0] in ORDINALS:
        total, length = 0, 0
    else:
        return words[0], 1
    for index, word in enumerate(words[length:], start=length):
        if word == "-" or (word == "and" and total % 100 == 0):
            continue
        value = CARDINALS.get(word) or ORDINALS.get(word)
        room = 101 if total % 100 == 0 else 10 if total % 10 == 0 and total % 100 > 10 else 0
        if not value or value >= room:
            break
        total, length = total + value, index + 1
        if word in ORDINALS:
            return f"{total}th", length
    return str(total), length
