"""Choose candidates from packs, by words and meaning together."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from episodestore.embedding.vectors import Vector
from episodestore.search.packed import PackedEpisodes
from episodestore.search.packed.narrowing import Narrowing
from episodestore.search.packed.shelf import Mask, Places
from episodestore.search.query import QueryVector, aside
from episodestore.search.scope import Scope
from episodestore.search.weighing import WeighedTerm
from episodestore.storage.packs import sketches

# The cosine that an episode loses as all its bits come to differ: under pi, since they are noisy.
COSINE_OF_BITS = 1.5
SKETCHED_A_CHOSEN = 5
GROUP = 64  # of episodes, whose best alone is looked at first


class Choice:
    """Gathers candidates. Their strength is a guess at what `sql/score.sql` will give them."""

    def __init__(
        self,
        packed: PackedEpisodes,
        terms: Sequence[WeighedTerm],
        vector: QueryVector | None,
        keyword_weight: float,
        vector_weight: float,
    ) -> None:
        self._packed = packed
        self._chosen: set[int] = set()
        self._quoted: set[int] = set()  # keys
        self._narrowed: dict[int, Narrowing] = {}  # by the scope, which outlives the choice
        size = len(packed.shelf.keys)
        distances = aside(lambda: packed.shelf.distances(vector.bits())) if vector else None
        self._by_words: Vector = np.zeros(size, np.float32)
        self._loose = dict.fromkeys(packed.loose, 0.0)
        scored = [(e.share, packed.words.hits(e.term)) for e in terms if e.share and e.episodes]
        held = np.zeros(size, np.uint8)
        for share, hits in scored:
            self._by_words[hits.places] += np.float32(share) * packed.words.gains(hits)
            held[hits.places] += 1
            for key, gain in hits.loose_gains.items():
                self._loose[key] += share * gain
        # Looking for the words side by side is slow, and often no episode even has them all.
        self._may_be_quoted = bool(scored) and (
            held.max(initial=0) == len(scored)
            or bool(set.intersection(*(set(hits.loose_gains) for _, hits in scored)))
        )
        self._strength = self._by_words
        self._vector, self._weights = vector, (keyword_weight, vector_weight)
        if vector and distances:
            slope = np.float32(vector_weight * COSINE_OF_BITS / (8 * len(vector.bits())))
            self._strength = keyword_weight * self._by_words - slope * distances.result()

    def add_strongest(self, scope: Scope, count: int) -> None:
        if not self._vector:
            self._chosen.update(self._highest(self._strength, scope, count, self._by_words > 0))
        elif pool := self._highest(self._strength, scope, SKETCHED_A_CHOSEN * count):
            keys = self._packed.shelf.keys[pool].tolist()
            by_meaning = sketches.cosines(self._packed.db, keys, self._vector.int8())
            strength = self._weights[0] * self._by_words[pool] + self._weights[1] * by_meaning
            self._chosen.update(pool[at] for at in np.argsort(-strength, kind="stable")[:count])

    def add_newest(self, scope: Scope, count: int, *, is_worded: bool = False) -> None:
        only = self._by_words > 0 if is_worded else None
        self._chosen.update(self._highest(self._packed.shelf.latest_at, scope, count, only))

    def add_quoting(self, scope: Scope, count: int, expression: str) -> None:
        """The newest in which the query's words stand side by side."""
        if self._may_be_quoted and (keys := self._packed.words.keys_matching(expression)):
            self._quoted, shelf = set(keys), self._packed.shelf
            only = shelf.marking(shelf.places_of(keys))
            self._chosen.update(self._highest(shelf.latest_at, scope, count, only))

    def candidates(self) -> list[tuple[int, float, bool]]:
        """Each one's key, its keyword score and whether it is quoted. All loose ones are in."""
        places = sorted(self._chosen)
        keys, scores = self._packed.shelf.keys[places].tolist(), self._by_words[places].tolist()
        pairs = [*zip(keys, scores, strict=True), *self._loose.items()]
        return [(key, round(score, 6), key in self._quoted) for key, score in pairs]

    def _highest(
        self, values: NDArray[Any], scope: Scope, count: int, only: Mask | None = None
    ) -> list[int]:
        """Their places, the highest first, and of equal ones the newest."""
        db, shelf = self._packed.db, self._packed.shelf
        if id(scope) not in self._narrowed:
            self._narrowed[id(scope)] = Narrowing(db, shelf, scope, self._packed.is_current)
        narrowing = self._narrowed[id(scope)]
        mask = narrowing.mask
        if only is not None:
            mask = only if mask is None else mask & only
        among = None if mask is None else np.flatnonzero(mask)
        values = values if among is None else values[among]
        passing: list[int] = []
        tested = 0
        while len(passing) < count and tested < len(values):
            wanted = max(count, 4 * tested)
            places = _near_top(values, wanted)
            found, places = values[places], places if among is None else among[places]
            places = places[np.lexsort([places, shelf.latest_at[places], found])[::-1]]
            places, tested = places[tested:wanted], wanted
            if narrowing.is_rough:
                keys = shelf.keys[places]
                places = places[np.isin(keys, list(scope.passing(db, keys.tolist())))]
            passing += places.tolist()
        return passing[:count]


def _near_top(values: NDArray[Any], count: int) -> Places:
    """The places of at least the `count` highest, and of all that tie with them."""
    if (groups := len(values) // GROUP) <= count:
        return np.arange(len(values))
    best = values[: groups * GROUP].reshape(GROUP, groups).max(axis=0)
    return np.flatnonzero(values >= np.partition(best, -count)[-count])
