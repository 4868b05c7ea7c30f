"""A large user's episodes as their packs hold them, and the few that are loose."""

from typing import Self

import apsw

from episodestore.search.packed.narrowing import Narrowing
from episodestore.search.packed.shelf import Mask, Shelf
from episodestore.search.packed.words import Words
from episodestore.search.scope import Scope
from episodestore.search.terms import Term
from episodestore.search.weighing import common_count
from episodestore.storage import packs, users
from episodestore.storage.database import Database
from episodestore.text.words import stems_in

MOST_LOOSE = 1000  # each is a candidate; with more, as during an import, vec0 and FTS5 choose
SURELY = 1.3  # a margin for a count that rests on a sample


class PackedEpisodes:
    """One user's, as one transaction sees them."""

    def __init__(
        self, db: apsw.Connection, visible: Scope, shelf: Shelf, loose: list[int], stale: list[int]
    ) -> None:
        self.db, self.shelf = db, shelf
        self.episode_count = users.episode_count(db, visible.values["user"])
        self.loose = sorted(visible.passing(db, loose)) if loose else []
        self._sees_all = not visible.filters
        self.is_current: Mask | None = None
        if stale:
            self.is_current = ~shelf.marking(shelf.places_of(stale))
        is_seen = Narrowing(db, shelf, visible, self.is_current).mask
        self.words = Words(db, visible.values["user"], shelf, is_seen, self.loose)

    @classmethod
    def if_up_to_date(cls, database: Database, db: apsw.Connection, visible: Scope) -> Self | None:
        """Only the words of the `visible` episodes count."""
        first_key, last_key = users.episode_key_range(visible.values["user"])
        if not (own := packs.within(db, first_key, last_key)) or not packs.have_no_gap(own):
            return None
        stale = packs.outdated(db, first_key, last_key, MOST_LOOSE + 1)
        newer = db.execute(
            "SELECT key FROM stored_episodes WHERE key BETWEEN ? AND ? LIMIT ?",
            (own[-1].last_key + 1, last_key, MOST_LOOSE + 1),
        )
        if len(loose := [*stale, *(key for (key,) in newer)]) > MOST_LOOSE:
            return None
        return cls(db, visible, Shelf.of(database, db, own), loose, stale)

    def count(self, term: Term) -> int:
        """The list of a word that is too common to be scored is not read."""
        stems = stems_in(" ".join(term.spellings[0]))
        if self._sees_all and len(stems) == 1 and not term.is_exact:
            rough = self.shelf.rough_count(self.db, stems[0])
            if rough > SURELY * common_count(self.episode_count):
                return rough
        return self.words.hits(term).total
