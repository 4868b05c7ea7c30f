"""A user's packs side by side in memory. They hold no text, and are read once by each process."""

import threading
from collections.abc import Sequence
from itertools import accumulate, pairwise
from weakref import WeakKeyDictionary

import apsw
import numpy as np
from numpy.typing import NDArray

from episodestore.embedding.vectors import Vector
from episodestore.storage.database import Database
from episodestore.storage.packs import Pack, layout
from episodestore.storage.packs.layout import Bits, Records

MOST_EPISODES_KEPT = 1_500_000  # beside the latest user's; each takes 80 bytes
SAMPLED_PACKS = 16
COLUMNS_AT_ONCE = 1 << 14  # so that each step finds the last one's result in the processor's cache

Places = NDArray[np.intp]  # of episodes on a shelf
Mask = NDArray[np.bool_]

_shelves: "WeakKeyDictionary[Database, dict[int, Shelf]]" = WeakKeyDictionary()
_changing = threading.Lock()


class Shelf:
    def __init__(self, db: apsw.Connection, packs: Sequence[Pack], old: "Shelf | None") -> None:
        self.packs = packs
        self._pack_keys = [pack.key for pack in packs]
        parts = [(old and old._part(pack)) or layout.episodes_of(db, pack) for pack in packs]
        starts = [0, *accumulate(len(records) for records, _ in parts)]
        self._bounds = dict(zip(packs, pairwise(starts), strict=True))
        self._starts = np.array(starts)
        self._columns = {
            name: np.concatenate([records[name] for records, _ in parts])
            for name in layout.EPISODE.names or ()
        }
        self._bits = layout.side_by_side([bits for _, bits in parts])
        self.keys, self.earliest_at, self.latest_at, lengths = self._columns.values()
        self.lengths: Vector = lengths.astype(np.float32)
        self.mean_length = float(lengths.sum() / max(1, len(lengths))) or 1.0

    @staticmethod
    def of(database: Database, db: apsw.Connection, packs: Sequence[Pack]) -> "Shelf":
        with _changing:
            by_user = _shelves.setdefault(database, {})
            shelf = by_user.get(packs[0].first_key)
        if not shelf or shelf.packs != packs:
            shelf = Shelf(db, packs, shelf)
        with _changing:
            by_user.pop(packs[0].first_key, None)
            while sum(len(each.keys) for each in by_user.values()) > MOST_EPISODES_KEPT:
                del by_user[next(iter(by_user))]
            by_user[packs[0].first_key] = shelf
        return shelf

    def places_of(self, keys: Sequence[int]) -> Places:
        """Of those that it has."""
        wanted = np.array(keys, np.int64)
        places = self.keys.searchsorted(wanted)
        is_held = places < len(self.keys)
        found: Places = places[is_held][self.keys[places[is_held]] == wanted[is_held]]
        return found

    def marking(self, *places: Places) -> Mask:
        mask = np.zeros(len(self.keys), bool)
        for each in places:
            mask[each] = True
        return mask

    def postings(self, db: apsw.Connection, word: str) -> tuple[Places, NDArray[np.uint8]]:
        """The episodes that have a stem or a facet, in order, and its frequency in each."""
        packs, postings = layout.postings_of(db, self._pack_keys, word)
        return self._starts[packs] + postings["place"], postings["frequency"]

    def rough_count(self, db: apsw.Connection, word: str) -> int:
        """Of the episodes that have a stem, going by a few packs."""
        sampled = self.packs[:: 1 + len(self.packs) // SAMPLED_PACKS]
        among = sum(end - start for start, end in map(self._bounds.__getitem__, sampled))
        found = layout.count_of(db, [pack.key for pack in sampled], word)
        return found * len(self.keys) // max(1, among)

    def distances(self, bits: bytes) -> NDArray[np.uint16]:
        """In how many bits each episode differs."""
        query = layout.as_bits([bits], 8 * len(bits))[: len(self._bits)]
        found = np.empty(len(self.keys), np.uint16)
        for start in range(0, len(found), COLUMNS_AT_ONCE):
            some = slice(start, start + COLUMNS_AT_ONCE)
            np.bitwise_count(self._bits[:, some] ^ query).sum(0, np.uint16, out=found[some])
        return found

    def _part(self, pack: Pack) -> tuple[Records, Bits] | None:
        if pack not in self._bounds:
            return None
        start, end = self._bounds[pack]
        records = np.empty(end - start, layout.EPISODE)
        for name, column in self._columns.items():
            records[name] = column[start:end]
        return records, self._bits[:, start:end]
