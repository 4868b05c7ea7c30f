"""Show the passage of an episode that matched."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from os.path import commonprefix

from episodestore.records import Episode
from episodestore.search.terms import Phrase
from episodestore.search.weighing import WeighedTerm
from episodestore.storage import keyword_text
from episodestore.text.words import stem

WIDTH = 220
LEAD = 50  # how much is shown before the first word that matched
MOST_HITS_A_TERM = 20
CLOSEST_TURN_BONUS = 0.25
NOT_ASCII = re.compile(r"[^\x00-\x7f]")


class Highlighter:
    def __init__(self, terms: Sequence[WeighedTerm]) -> None:
        terms = [each for each in terms if each.share]
        self._shares = [each.share for each in terms]
        self._whole_share = sum(self._shares)
        self._patterns = [
            re.compile("|".join(map(_pattern, each.term.spellings))) for each in terms
        ]

    def snippet(self, episode: Episode, closest_position: int | None) -> str:
        """The stretch with the most of the query's words, or else the turn closest in meaning."""

        best, passage = 0.0, None
        for turn in sorted(episode.turns, key=lambda turn: turn.position != closest_position):
            # A stray word or two say less than the meaning does.
            head_start = CLOSEST_TURN_BONUS * (turn.position == closest_position)
            text = turn.content or "\n".join(i.caption or i.text or "" for i in turn.images)
            weight, start = self._densest(text, WIDTH, to_beat=best - head_start)
            if weight + head_start > best:
                best, passage = weight + head_start, (text, start)
        return _excerpt(*passage, WIDTH) if passage else episode.summary

    def excerpt(self, text: str, width: int) -> str:
        return text if len(text) <= width else _excerpt(text, self._densest(text, width)[1], width)

    def _densest(self, text: str, width: int, to_beat: float = 0) -> tuple[float, int]:
        """The weight of the terms in the text's best stretch, and where that starts."""
        if self._whole_share <= to_beat:
            return 0, 0
        plain = _plain(text)
        hits = sorted(
            (found.start(), index)
            for index, pattern in enumerate(self._patterns)
            for found in islice(pattern.finditer(plain), MOST_HITS_A_TERM)
        )
        if sum(self._shares[term] for term in {term for _, term in hits}) <= to_beat:
            return 0, 0
        best = (0.0, 0)
        for number, (start, _) in enumerate(hits):
            near = {
                term for at, term in hits[number : number + 30] if at < start + width - 2 * LEAD
            }
            if (weight := sum(self._shares[term] for term in near)) > best[0]:
                best = (weight, start)
        return best


def _plain(text: str) -> str:
    """Lower case without accents, one character for one, so that places stay the same."""
    if not text.isascii():
        text = NOT_ASCII.sub(lambda found: _fold(found[0]), text)
    return text.lower()


@lru_cache(maxsize=4096)
def _fold(character: str) -> str:
    parts = unicodedata.normalize("NFKD", character)
    return parts[0] if all(map(unicodedata.combining, parts[1:])) else character


@lru_cache(maxsize=1024)
def _start_of(word: str) -> str:
    """A pattern for what the word's forms begin with."""
    for sign in ("++", "#"):
        if (name := word.removesuffix(keyword_text.spell_sign("", sign))) not in (word, ""):
            return re.escape(name + sign)
    start = re.escape(commonprefix([_plain(word), stem(word)]) or _plain(word))  # noqa: RUF071
    # A short word inside another is chance; a long one is part of an identifier.
    return f"{start}(?<![a-z]{start})" if len(word) < 6 and word.isascii() else start


def _pattern(phrase: Phrase) -> str:
    return r"[a-z]{0,6}[\W_]{0,3}".join(map(_start_of, phrase))


def _excerpt(text: str, at: int, width: int) -> str:
    start = max(0, min(at - LEAD, len(text) - width))
    if start and (space := text.find(" ", start, at)) >= 0:
        start = space + 1
    end = start + width
    if end < len(text) and (space := text.rfind(" ", end - LEAD, end)) >= 0:
        end = space
    shown = " ".join(text[start:end].split())
    return f"{'...' if start else ''}{shown}{'...' if end < len(text) else ''}"
