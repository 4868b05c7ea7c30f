"""Search a collection. Qdrant's dense and sparse queries find the candidates, which we rank."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from qdrant_client import models

from episodestore.basics import arguments
from episodestore.basics.times import to_ms
from episodestore.config.settings import Settings
from episodestore.core.active_model import ActiveModel
from episodestore.embedding.spec import ModelSpec
from episodestore.embedding.vectors import Vector
from episodestore.qdrant import collection, filters, points, ranking, words
from episodestore.qdrant.connection import Connection
from episodestore.qdrant.queries import Keywords, Queries
from episodestore.qdrant.ranking import Candidate, Named
from episodestore.records import SearchResult
from episodestore.search.folding import fold_best
from episodestore.search.options import Options
from episodestore.search.reranking import rerank
from episodestore.search.snippets import Highlighter
from episodestore.search.terms import MOST_CHARACTERS, terms_of
from episodestore.text.periods import Period, find_time

# How many candidates each way of finding them brings, beyond the number asked for.
SPARE_CANDIDATES = 40
# A quotation holds every word of the query, so it is among the best by keyword.
MOST_QUOTED = 20


@dataclass(frozen=True)
class Query:
    keywords: Keywords
    vector: Vector | None


class QdrantSearch:
    """One search, read as `search.Search` reads it."""

    def __init__(
        self,
        settings: Settings,
        user_id: str,
        query: object,
        recency_weight: object,
        top_k: object,
        options: Mapping[str, Any],
    ) -> None:
        self._settings = settings
        self._user_id = user_id
        self._text = arguments.text(query, "query").strip()[:MOST_CHARACTERS]
        self._options = Options.checked(settings, recency_weight, top_k, options)
        self._scope = filters.scope_of(user_id, self._options.filters)
        zone, day_first = settings.store.zone, settings.ingest.day_first
        self.time = find_time(self._text, self._options.now, zone, day_first)
        self._is_only_about_time = bool(self.time and self.time.only_time)
        # By session id, the titles of the results' sessions.
        self.titles: dict[str, str | None] = {}

    def results(self, connection: Connection, model: ActiveModel) -> list[SearchResult]:
        spec = ModelSpec.of(self._settings.embedding)
        collection.check(connection, spec)
        queries = Queries(connection, self._user_id)
        mode, has_subject = self._options.mode, bool(self._text) and not self._is_only_about_time
        subject = self.time.subject if self.time else self._text
        keywords = queries.weigh(terms_of(subject) if has_subject and mode != "vector" else [])
        embedder = model.load_if_possible(spec) if has_subject and mode != "keyword" else None
        query = Query(keywords, embedder.embed_query(self._text) if embedder else None)
        best, top_k = partial(self._best, queries, query), self._options.top_k
        return fold_best(best, top_k) if self._options.fold_duplicates else best(top_k)

    def _best(self, queries: Queries, query: Query, count: int) -> list[SearchResult]:
        options = replace(self._options, top_k=count)
        is_reranked = options.rerank and not self._is_only_about_time
        if is_reranked:
            wider = max(count, self._settings.search.rerank_candidates)
            options = replace(options, top_k=wider, min_score=0)
        highlighter = Highlighter(query.keywords.terms)
        winners = self._ranked(queries, query, options)
        self.titles |= {each.payload["session_id"]: each.payload["title"] for each in winners}
        results = [_result(each, highlighter) for each in winners]
        if is_reranked:
            results = rerank(self._text, results, highlighter, self._settings)
        return [each for each in results if each.relevance >= self._options.min_score][:count]

    def _ranked(self, queries: Queries, query: Query, options: Options) -> list[Candidate]:
        named, then = self._named_time(queries)
        if self._is_only_about_time:
            # Qdrant breaks ties in time as it likes, so some spare ones come too.
            requests = [queries.newest(scope, options.top_k + SPARE_CANDIDATES) for scope in then]
            found = self._candidates(queries, query, requests)
            return ranking.newest_first(found, options, self._settings.search)

        limit = options.top_k + SPARE_CANDIDATES
        requests = []
        for scope in (self._scope, *then):
            if query.vector is not None:
                requests.append(queries.nearest(query.vector.tolist(), scope, limit))
            if query.keywords.vector:
                requests.append(queries.best_worded(query.keywords.vector, scope, limit))
            if options.recency_weight > 0.5:  # a weak new match may now beat the strongest old one
                requests.append(queries.newest(scope, 3 * limit))
        found = self._candidates(queries, query, requests)
        return ranking.rank(found, named, options, self._settings.search)

    def _named_time(self, queries: Queries) -> tuple[Named, list[models.Filter]]:
        """The time that the query names, and the scope within it, unless there is none."""
        if not self.time:
            return None, []
        if isinstance(when := self.time.when, Period):
            since, until = to_ms(when.start), to_ms(when.end)
            since = max(since, self._options.filters.get("since", since))
            until = min(until, self._options.filters.get("until", until))
            return when, [filters.narrowed(self._scope, filters.within("turn_times", since, until))]
        named = queries.sessions_by_order(self._scope, when, to_ms(self._options.now))
        return named, [filters.narrowed(self._scope, filters.in_sessions(named))] if named else []

    def _candidates(
        self, queries: Queries, query: Query, requests: list[models.QueryRequest]
    ) -> list[Candidate]:
        """Every one is scored in both ways, whichever of them found it."""
        ids = list({point.id for page in queries.run(requests) for point in page})
        found = {point_id: Candidate(payload) for point_id, payload in queries.fetch(ids).items()}
        if query.vector is not None:
            for candidate in found.values():
                candidate.score_meaning(query.vector)
        if query.keywords.vector and found:
            these = filters.narrowed(self._scope, models.HasIdCondition(has_id=list(found)))
            (worded,) = queries.run([queries.best_worded(query.keywords.vector, these, len(found))])
            for point in worded:
                found[point.id].keyword_score = min(1.0, point.score)
            best = [found[point.id] for point in worded[:MOST_QUOTED]]
            texts = [points.text_of(each.payload) for each in best]
            for number in words.quoting(texts, query.keywords.terms):
                best[number].quotation_lift = query.keywords.quotation_lift
        return list(found.values())


def _result(candidate: Candidate, highlighter: Highlighter) -> SearchResult:
    episode = points.to_episode(candidate.payload)
    return SearchResult(
        score=float(candidate.score),
        relevance=float(candidate.relevance),
        episode=episode,
        snippet=highlighter.snippet(episode, candidate.closest_position),
        vector_score=float(candidate.vector_score or 0),
        keyword_score=float(candidate.keyword_score or 0),
        recency_score=candidate.recency_score,
    )
