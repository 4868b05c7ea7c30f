"""Rank the passages of a shortlist's episodes by how likely each is to hold the answer."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from episodestore.config.settings import SearchSettings
from episodestore.records import Turn
from episodestore.search import weights
from episodestore.search.index import Shortlist
from episodestore.search.passages.analysis import LONGEST_PASSAGE
from episodestore.search.passages.layout import Layout, is_instruction
from episodestore.search.passages.lexicon import lexicon_of
from episodestore.search.passages.matching import Matcher
from episodestore.search.passages.signs import Signs, read_signs
from episodestore.search.terms import QUOTED
from episodestore.text.words import stem

# Whoever types a word or two, or a quotation, wants to see it. Set, as no data set asks so.
LOOKUP_WORDS, LOOKUP_WEIGHT = 2, 6
# The signs that the query is answered at all, which mean the same in every search.
SUPPORTING = [name for name in weights.CONFIDENCE if name not in ("bias", "evidence")]


class Passage(NamedTuple):
    number: int
    entry: int  # its episode's place in the shortlist
    turn: Turn
    pieces: range
    text: str

    @property
    def is_instruction(self) -> bool:
        return is_instruction(self.turn)

    @property
    def spoken(self) -> str:
        return f"{self.turn.name}: {self.text}" if self.turn.name else self.text


class Passages:
    def __init__(self, shortlist: Shortlist, settings: SearchSettings) -> None:
        query = shortlist.query
        self._episodes = [entry.episode for entry in shortlist.entries]
        self._is_embedded = [bool(query.vector and entry.windows) for entry in shortlist.entries]
        vectors = query.embedder.word_vectors if query.embedder and shortlist.entries else None
        self._lexicon = lexicon_of(vectors)
        self._matcher = Matcher(shortlist.terms, self._lexicon)
        clues = tuple(map(stem, self._matcher.words))
        self.layout = layout = Layout(self._episodes, clues, self._lexicon)
        self._entry = layout.entry[layout.first]
        self._bounds = np.searchsorted(self._entry, range(len(self._episodes) + 1)).tolist()
        self.are_ranked = bool(layout.texts and (self._matcher.words or query.vector))
        self.signs: Signs = {}
        # Each passage's odds, as a logarithm. With nothing to match, earlier ones come first.
        place = np.arange(len(layout.first)) - np.array(self._bounds)[self._entry]
        self.odds = self._merits = -place - self._entry / len(self._bounds)
        if self.are_ranked:
            self.signs = read_signs(layout, self._matcher, shortlist)
            weighed = weights.under(settings)
            table = np.array([self.signs[name] for name in weighed])
            self._merits, self.odds = np.array([*weighed.values()]).T @ table
            if len(query.text.split()) <= LOOKUP_WORDS or QUOTED.search(query.text):
                self.odds += LOOKUP_WEIGHT * self.signs["exact_cover"]

    def __getitem__(self, number: int) -> Passage:
        first, last = int(self.layout.first[number]), int(self.layout.last[number])
        entry, turn, _ = self.layout.said[self.layout.turn[first]]
        return Passage(number, entry, turn, range(first, last + 1), self.layout.text(first, last))

    def best_first(self, *, apart: bool = False) -> Iterator[Passage]:
        """`apart` passes over those that overlap a better one."""
        taken: set[int] = set()
        for number in np.argsort(-self.odds, kind="stable").tolist():
            passage = self[number]
            if not apart or taken.isdisjoint(passage.pieces):
                taken.update(passage.pieces)
                yield passage

    def best_of(self, entry: int) -> Passage | None:
        start, stop = self._bounds[entry : entry + 2]
        return self[start + int(self.odds[start:stop].argmax())] if start < stop else None

    def snippet_of(self, entry: int) -> tuple[str, int | None, tuple[tuple[int, int], ...]]:
        """An episode's best passage, its turn's position, and where the query's words are in it."""
        if not self.are_ranked or not (best := self.best_of(entry)):
            return self._episodes[entry].summary[:LONGEST_PASSAGE], None, ()
        return best.text, best.turn.position, self._matcher.highlights(best.text)

    def verdicts(self) -> list[tuple[float | None, float | None]]:
        """Each episode's merit and support, as `sql/rank.sql` takes them."""
        entries, starts = np.unique(self._entry, return_index=True)
        merits = np.logaddexp.reduceat(self._merits, starts)
        merits -= weights.EVIDENCE * self.signs["evidence"][starts]
        supports = weights.CONFIDENCE["bias"] + sum(
            weights.CONFIDENCE[name] * np.maximum.reduceat(self.signs[name], starts).astype(float)
            for name in SUPPORTING
        )
        found: list[tuple[float | None, float | None]] = [(None, None)] * len(self._episodes)
        # Rounded, so that copies tie whatever order their sums were taken in.
        for entry, merit, support in np.column_stack([entries, merits, supports]).round(3).tolist():
            found[int(entry)] = merit, support if self._is_embedded[int(entry)] else None
        return found

    def support_of(self, entry: int) -> dict[str, float]:
        start, stop = self._bounds[entry : entry + 2]
        return {"bias": 1} | {
            name: float(self.signs[name][start:stop].max()) for name in SUPPORTING
        }

    def lift(self, passages: Sequence[Passage], amounts: Sequence[float]) -> None:
        for odds in (self.odds, self._merits):
            odds[[each.number for each in passages]] += amounts

    def cover_of(self, passage: Passage) -> float:
        return float(self.signs["cover"][passage.number]) if self.signs else 0

    def shortened(self, pieces: range) -> Iterator[range]:
        """Ever fewer of the pieces, each time without the end that matches less."""
        words = self._lexicon.records_of([self.layout.texts[each] for each in pieces])
        matches, _ = self._matcher.read(words)
        worth = dict(zip(pieces, matches @ self._matcher.shares, strict=True))
        while len(pieces) > 1:
            pieces = pieces[1:] if worth[pieces[0]] < worth[pieces[-1]] else pieces[:-1]
            yield pieces
