"""Search the file: one statement finds the candidates in its two indexes, and scores them."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import apsw

from episodestore.basics.reach import EVERYTHING, Reach
from episodestore.core import Core
from episodestore.embedding.vocabulary import known_words
from episodestore.search.index import Entry, Provenance, Shortlist, Window
from episodestore.search.options import Options
from episodestore.search.planning import plan
from episodestore.search.query import Query
from episodestore.search.scope import Scope
from episodestore.search.shortlisting import Tables
from episodestore.storage import lookup, packs, reaching, users, vector_index

if TYPE_CHECKING:
    from episodestore.embedding.embedder import Embedder
    from episodestore.search.packed import PackedEpisodes

MOST_WINDOWS = 2000


class FileIndex:
    def __init__(self, core: Core, user_id: str, reach: Reach = EVERYTHING) -> None:
        self._core = core
        self._user_id = user_id
        self._reach = reach

    def embedder(self) -> "Embedder | None":
        with self._core.database.reading() as db:
            if not vector_index.recorded_model(db):
                return None
            spec = self._core.model.spec(db)
        return self._core.model.load_for_queries(spec)  # slow, so outside the transaction

    def shortlist(self, query: Query, options: Options) -> Shortlist:
        settings = self._core.settings
        with self._core.reading_as(self._user_id) as (db, user_key):
            spec = self._core.model.spec(db)
            if query.vector and query.vector.spec != spec:  # the file has just changed its model
                query = replace(query, vector=None, embedder=None)
            count = users.episode_count(db, user_key)
            limits = reaching.filters(db, user_key, self._reach)
            options = replace(options, filters=options.filters | limits)
            visible = Scope.of(user_key, limits)
            packed = self._packed(db, visible, count)
            quick_count = packed.count if packed else None
            tables = Tables(db, visible, count, partial(read_entry, db), quick_count)
            known = known_words(spec.model, settings.embedding.cache_dir)
            query, terms = tables.weigh(query, options, known, {})
            statement = plan(db, user_key, query, terms, options, settings.search, packed)
            return tables.shortlist(query, terms, statement, options, settings.search)

    def _packed(self, db: apsw.Connection, visible: Scope, count: int) -> "PackedEpisodes | None":
        if count <= packs.LEAST_EPISODES:
            return None
        from episodestore.search.packed import PackedEpisodes  # it loads numpy

        return PackedEpisodes.if_up_to_date(self._core.database, db, visible)


def read_entry(db: apsw.Connection, key: int) -> Entry:
    place = db.execute(
        """SELECT session_key, first_position - 1, last_position
           FROM stored_episodes WHERE key = ?""",
        (key,),
    ).get
    rows = db.execute(
        """SELECT position, length, vector FROM turn_vectors
           WHERE session_key = ? AND position BETWEEN ? AND ? ORDER BY position, part LIMIT ?""",
        (*place, MOST_WINDOWS),
    )
    windows = list(map(Window._make, rows))
    session = lookup.session(db, place[0])
    shown = Provenance._make(getattr(session, name) for name in Provenance._fields)
    return Entry(lookup.episode(db, key), shown, windows)
