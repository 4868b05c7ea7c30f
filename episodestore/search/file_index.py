"""Search the file: one statement finds the candidates in its two indexes, and scores them."""

from dataclasses import replace
from typing import TYPE_CHECKING

import apsw

from episodestore.core import Core
from episodestore.search import weighing
from episodestore.search.index import Ranking, Scores, Winner
from episodestore.search.options import Options
from episodestore.search.planning import plan
from episodestore.search.query import Query
from episodestore.search.statement import Statement
from episodestore.search.weighing import WeighedTerm
from episodestore.storage import lookup, users, vector_index

if TYPE_CHECKING:
    from episodestore.embedding.embedder import Embedder


class FileIndex:
    def __init__(self, core: Core, user_id: str) -> None:
        self._core = core
        self._user_id = user_id

    def embedder(self) -> "Embedder | None":
        with self._core.database.reading() as db:
            if not vector_index.recorded_model(db):
                return None
            spec = self._core.model.spec(db)
        return self._core.model.load_if_possible(spec)  # slow, so outside the transaction

    def rank(self, query: Query, options: Options) -> Ranking:
        """Only the winners' text is read."""
        with self._core.reading_as(self._user_id) as (db, user_key):
            statement, terms = self._plan(db, user_key, query, options)
            rows = map(Scores._make, statement.rows(db))
            return Ranking(terms, [_winner(db, scores) for scores in rows])

    def script(self, query: Query, options: Options) -> str:
        with self._core.reading_as(self._user_id) as (db, user_key):
            return self._plan(db, user_key, query, options)[0].script()

    def _plan(
        self, db: apsw.Connection, user_key: int, query: Query, options: Options
    ) -> tuple[Statement, list[WeighedTerm]]:
        if query.vector and query.vector.spec != self._core.model.spec(db):
            query = replace(query, vector=None)  # the file has just moved to another model
        counts = {term: weighing.count_holding(db, user_key, term) for term in query.terms}
        terms = weighing.weigh(counts, users.episode_count(db, user_key))
        return plan(db, user_key, query, terms, options, self._core.settings.search), terms


def _winner(db: apsw.Connection, scores: Scores) -> Winner:
    title = db.execute(
        """SELECT s.title FROM stored_episodes e JOIN stored_sessions s ON s.key = e.session_key
           WHERE e.key = ?""",
        (scores.key,),
    ).get
    return Winner(scores, lookup.episode(db, scores.key), title)
