"""A query is read, embedded and planned in Python; one SQL statement then ranks the episodes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import apsw

from episodestore.basics import arguments
from episodestore.core import Core
from episodestore.records import SearchResult
from episodestore.search import weighing
from episodestore.search.folding import fold_best
from episodestore.search.options import Options, SearchOptions
from episodestore.search.planning import plan
from episodestore.search.query import Query, QueryVector
from episodestore.search.results import read_results
from episodestore.search.snippets import Highlighter
from episodestore.search.statement import Statement
from episodestore.search.terms import MOST_CHARACTERS, terms_of
from episodestore.storage import vector_index
from episodestore.text.periods import find_time

__all__ = ["Search", "SearchOptions"]


class Search:
    """One search. It never writes."""

    def __init__(
        self,
        core: Core,
        user_id: str,
        query: object,
        recency_weight: object,
        top_k: object,
        options: Mapping[str, Any],
    ) -> None:
        settings = core.settings
        self._core = core
        self._user_id = user_id
        self._text = arguments.text(query, "query").strip()[:MOST_CHARACTERS]
        self._options = Options.checked(settings, recency_weight, top_k, options)
        zone, day_first = settings.store.zone, settings.ingest.day_first
        self.time = find_time(self._text, self._options.now, zone, day_first)

    def results(self) -> list[SearchResult]:
        if self._options.fold_duplicates:
            return fold_best(self._best, self._options.top_k)
        return self._best(self._options.top_k)

    def script(self) -> str:
        """The statement with its values written in, for a stock shell with sqlite-vec loaded."""
        vector = self._embed()
        with self._core.reading_as(self._user_id) as (db, user_key):
            return self._plan(db, user_key, vector, self._options)[0].script()

    @property
    def _is_only_about_time(self) -> bool:
        return bool(self.time and self.time.only_time)

    def _best(self, count: int) -> list[SearchResult]:
        options, settings = replace(self._options, top_k=count), self._core.settings
        if not options.rerank or self._is_only_about_time:
            return self._ranked(options)[0]
        from episodestore.search.reranking import rerank

        wider = replace(options, top_k=max(count, settings.search.rerank_candidates), min_score=0)
        ranked, query = self._ranked(wider)
        better = rerank(self._text, ranked, Highlighter(query.terms), settings)
        return [each for each in better if each.relevance >= options.min_score][:count]

    def _ranked(self, options: Options) -> tuple[list[SearchResult], Query]:
        vector = self._embed()
        with self._core.reading_as(self._user_id) as (db, user_key):
            statement, query = self._plan(db, user_key, vector, options)
            return read_results(db, statement, query), query

    def _plan(
        self, db: apsw.Connection, user_key: int, vector: QueryVector | None, options: Options
    ) -> tuple[Statement, Query]:
        if vector and vector.spec != self._core.model.spec(db):
            vector = None  # the file has just moved to another model
        terms = []
        if options.mode != "vector" and not self._is_only_about_time:
            subject = self.time.subject if self.time else self._text
            terms = weighing.weigh(db, user_key, terms_of(subject))
        query = Query(terms, vector, self.time)
        return plan(db, user_key, query, options, self._core.settings.search), query

    def _embed(self) -> QueryVector | None:
        """Outside any transaction, since loading the model takes a while."""
        if self._options.mode == "keyword" or self._is_only_about_time or not self._text:
            return None
        with self._core.database.reading() as db:
            if not vector_index.recorded_model(db):
                return None
            spec = self._core.model.spec(db)
        if not (embedder := self._core.model.load_if_possible(spec)):
            return None
        return QueryVector(spec, lambda: embedder.embed_query(self._text))
