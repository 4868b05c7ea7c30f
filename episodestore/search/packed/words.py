"""BM25 of a query's terms in all of a user's episodes, from one reading of each posting list."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple
from weakref import WeakSet

import apsw
import numpy as np
from numpy.typing import NDArray

from episodestore.embedding.vectors import Vector
from episodestore.search.packed.shelf import Places, Shelf
from episodestore.search.terms import Phrase, Term
from episodestore.storage import users
from episodestore.storage.keyword_index import COLUMN_WEIGHTS
from episodestore.storage.packs.layout import FREQUENCY_STEP
from episodestore.text.words import stems_in

K1, B = 1.2, 0.75  # as in FTS5

_have_function: "WeakSet[apsw.Connection]" = WeakSet()


class Hits(NamedTuple):
    """The episodes that hold a term. A gain lies between 0 and 1, and grows with its frequency."""

    places: Places
    frequencies: NDArray[np.uint8]
    loose_gains: dict[int, float]  # by key

    @property
    def total(self) -> int:
        return len(self.places) + len(self.loose_gains)


class Words:
    def __init__(
        self,
        db: apsw.Connection,
        user_key: int,
        shelf: Shelf,
        is_seen: NDArray[np.bool_] | None,
        loose: Sequence[int],
    ) -> None:
        """`is_seen` marks the episodes on the shelf that count, unless all do."""
        self._db, self._user_key, self._shelf, self._is_seen = db, user_key, shelf, is_seen
        self._loose_runs = json.dumps(_runs(loose)) if loose else None
        self._hits: dict[Term, Hits] = {}
        if db not in _have_function:
            db.register_fts5_function("gain", _gain_of_row)
            _have_function.add(db)

    def hits(self, term: Term) -> Hits:
        """Where an episode has several of its spellings, the rarest counts."""
        if term not in self._hits:
            stemmed = {tuple(stems_in(" ".join(each))): each for each in term.spellings}
            found = sorted(map(self._of_phrase, stemmed, stemmed.values()), key=lambda h: h.total)
            self._hits[term] = self._first_of_each(found) if len(found) > 1 else found[0]
        return self._hits[term]

    def gains(self, hits: Hits) -> Vector:
        lengths = self._shelf.lengths.take(hits.places)
        frequencies = hits.frequencies * np.float32(FREQUENCY_STEP)
        gains: Vector = _gain(frequencies, lengths, self._shelf.mean_length)
        return gains

    def keys_matching(self, expression: str) -> list[int]:
        """By FTS5, among all of the user's episodes."""
        found = self._db.execute(
            "SELECT json_group_array(rowid) FROM episodes_fts(?) WHERE rowid BETWEEN ? AND ?",
            (expression, *users.episode_key_range(self._user_key)),
        )
        keys: list[int] = json.loads(found.get)
        return keys

    def _of_phrase(self, stems: Sequence[str], phrase: Phrase) -> Hits:
        expression = Term((phrase,)).expression
        if len(stems) == 1:
            places, frequencies = self._shelf.postings(self._db, stems[0])
        else:
            places, frequencies = self._side_by_side(stems, expression)
        if self._is_seen is not None:
            is_seen = self._is_seen[places]
            places, frequencies = places[is_seen], frequencies[is_seen]
        return Hits(places, frequencies, self._among_loose(expression))

    def _side_by_side(
        self, stems: Sequence[str], expression: str
    ) -> tuple[Places, NDArray[np.uint8]]:
        """Only FTS5 knows where words stand. A phrase counts as often as its scarcest word."""
        places = self._shelf.places_of(self.keys_matching(expression))
        frequencies = np.full(len(places), 255, np.uint8)
        for stem in set(stems) if len(places) else ():
            its_places, its_frequencies = self._shelf.postings(self._db, stem)
            if len(its_places):  # else all the hits are outdated
                found = its_frequencies.take(its_places.searchsorted(places), mode="clip")
                frequencies = np.minimum(frequencies, found)
        return places, frequencies

    def _among_loose(self, expression: str) -> dict[int, float]:
        """Not by FTS5's own bm25(), which would first count the term in the whole file."""
        if not self._loose_runs:
            return {}
        rows = self._db.execute(
            """SELECT episodes_fts.rowid, gain(episodes_fts, ?)
               FROM json_each(?) run CROSS JOIN episodes_fts(?)
               WHERE episodes_fts.rowid BETWEEN run.value ->> 0 AND run.value ->> 1""",
            (self._shelf.mean_length, self._loose_runs, expression),
        )
        return dict(rows)

    def _first_of_each(self, found: Sequence[Hits]) -> Hits:
        is_new = np.ones(len(self._shelf.keys), bool)
        places, frequencies = [], []
        loose_gains: dict[int, float] = {}
        for hits in found:
            kept = is_new[hits.places]
            is_new[hits.places] = False
            places.append(hits.places[kept])
            frequencies.append(hits.frequencies[kept])
            loose_gains = hits.loose_gains | loose_gains
        return Hits(np.concatenate(places), np.concatenate(frequencies), loose_gains)


def _gain(frequency: Any, length: Any, mean_length: float) -> Any:
    return frequency / (frequency + K1 * (1 - B) + length * (K1 * B / mean_length))


def _gain_of_row(row: apsw.FTS5ExtensionApi, *mean_length: Any) -> Any:
    pairs = zip(COLUMN_WEIGHTS.values(), row.phrase_locations(0), strict=True)
    frequency = sum(weight * len(offsets) for weight, offsets in pairs)
    return _gain(frequency, row.column_size(), mean_length[0])


def _runs(keys: Sequence[int]) -> list[list[int]]:
    """The first and last of each run of keys that follow one another."""
    runs: list[list[int]] = []
    for key in sorted(keys):
        if runs and runs[-1][1] == key - 1:
            runs[-1][1] = key
        else:
            runs.append([key, key])
    return runs
