"""Show the passage of an episode that matched."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from episodestore.records import Episode, Turn
from episodestore.search.terms import Phrase
from episodestore.search.weighing import WeighedTerm
from episodestore.storage import keyword_text

WIDTH = 220
LEAD = 50  # how much is shown before the first word that matched
MOST_HITS_A_TERM = 20
ENDINGS = re.compile(r"(?<=[a-z]{3})(?:ations?|ings?|ions?|ies|ied|ed|es|ly|[esy])$")


class Highlighter:
    def __init__(self, terms: Sequence[WeighedTerm]) -> None:
        self._shares = [each.share for each in terms]
        self._patterns = [
            re.compile("|".join(map(_pattern, each.term.spellings))) for each in terms
        ]

    def snippet(self, episode: Episode, closest_position: int | None) -> str:
        """The stretch with the most of the query's words, or else the turn closest in meaning."""

        def merit(turn: Turn) -> tuple[float, int, Turn]:
            weight, start = self._densest(turn.content, WIDTH)
            # A stray word or two say less than the meaning does.
            return weight + 0.25 * (turn.position == closest_position), start, turn

        weight, start, turn = max(map(merit, episode.turns), key=lambda found: found[0])
        return _excerpt(turn.content, start, WIDTH) if weight else episode.summary

    def excerpt(self, text: str, width: int) -> str:
        return text if len(text) <= width else _excerpt(text, self._densest(text, width)[1], width)

    def _densest(self, text: str, width: int) -> tuple[float, int]:
        plain = text.lower() if text.isascii() else text.translate(_FOLDING)
        hits = sorted(
            (found.start(), index)
            for index, pattern in enumerate(self._patterns)
            for found, _ in zip(pattern.finditer(plain), range(MOST_HITS_A_TERM), strict=False)
        )
        best = (0.0, 0)
        for number, (start, _) in enumerate(hits):
            near = {
                term for at, term in hits[number : number + 30] if at < start + width - 2 * LEAD
            }
            if (weight := sum(self._shares[term] for term in near)) > best[0]:
                best = (weight, start)
        return best


class _Folding(dict[int, str]):
    """Lower case without accents, one character for one, so that places stay the same."""

    def __missing__(self, code: int) -> str:
        self[code] = _fold(chr(code))
        return self[code]


_FOLDING = _Folding()


def _fold(character: str) -> str:
    parts = unicodedata.normalize("NFKD", character.lower())
    is_accented = len(parts) > 1 and all(unicodedata.combining(mark) for mark in parts[1:])
    return parts[0] if len(parts) == 1 or is_accented else character


@lru_cache(maxsize=1024)
def _stem(word: str) -> str:
    """Near enough to the index's stems to find the place again."""
    for sign in ("++", "#"):
        if (name := word.removesuffix(keyword_text.spell_sign("", sign))) not in (word, ""):
            return re.escape(name + sign)
    stem = ENDINGS.sub("", word.translate(_FOLDING))
    is_doubled = len(stem) > 3 and stem[-1] == stem[-2] and stem.isalpha()  # as in "running"
    stem = re.escape(stem[:-1] if is_doubled else stem)
    # A short word inside another is chance; a long one is part of an identifier.
    return f"{stem}(?<![a-z]{stem})" if len(word) < 6 and word.isascii() else stem


def _pattern(phrase: Phrase) -> str:
    return r"[a-z]{0,6}[\W_]{0,3}".join(map(_stem, phrase))


def _excerpt(text: str, at: int, width: int) -> str:
    start = max(0, min(at - LEAD, len(text) - width))
    if start and (space := text.find(" ", start, at)) >= 0:
        start = space + 1
    end = start + width
    if end < len(text) and (space := text.rfind(" ", end - LEAD, end)) >= 0:
        end = space
    shown = " ".join(text[start:end].split())
    return f"{'...' if start else ''}{shown}{'...' if end < len(text) else ''}"
