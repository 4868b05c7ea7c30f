"""Search a collection: its dense and sparse queries find candidates, and the file's SQL ranks."""

from typing import TYPE_CHECKING

from qdrant_client import models

from episodestore.basics.times import to_ms
from episodestore.config.settings import Settings
from episodestore.core.active_model import ActiveModel
from episodestore.embedding.vocabulary import known_words
from episodestore.qdrant import collection, filters, points, words
from episodestore.qdrant.connection import Connection
from episodestore.qdrant.queries import Queries
from episodestore.search import in_memory
from episodestore.search.index import Shortlist
from episodestore.search.options import Options
from episodestore.search.query import Query
from episodestore.text.periods import Ordinal, Period

if TYPE_CHECKING:
    from episodestore.embedding.embedder import Embedder

# How many candidates each way of finding them brings, beyond the number asked for.
SPARE_CANDIDATES = 40


class QdrantIndex:
    def __init__(
        self, connection: Connection, model: ActiveModel, settings: Settings, user_id: str
    ) -> None:
        self._connection = connection
        self._model = model
        self._settings = settings
        self._user_id = user_id
        self._spec = model.configured
        self._queries = Queries(connection, user_id)

    def embedder(self) -> "Embedder | None":
        return self._model.load_if_possible(self._spec)

    def shortlist(self, query: Query, options: Options) -> Shortlist:
        collection.check(self._connection, self._spec)
        scope = filters.scope_of(self._user_id, options.filters)
        scopes, named = [] if query.is_only_about_time else [scope], []
        when = query.time and query.time.when
        if isinstance(when, Period):
            scopes.append(_within(scope, when, options))
        elif isinstance(when, Ordinal):
            named = self._queries.sessions_by_order(scope, when, to_ms(options.now))
            scopes += [filters.narrowed(scope, filters.in_sessions(named))] if named else []

        requests = [request for each in scopes for request in self._finders(each, query, options)]
        ids = {point.id for page in self._queries.run(requests) for point in page}
        payloads = sorted(self._queries.fetch(list(ids)).values(), key=lambda each: each["order"])
        counts, total = self._queries.count(query.terms)
        found = in_memory.Found(list(map(points.to_candidate, payloads)), total, counts, named)
        known = known_words(self._spec.model, self._settings.embedding.cache_dir)
        return in_memory.shortlist(found, query, options, self._settings, known)

    def _finders(
        self, scope: models.Filter, query: Query, options: Options
    ) -> list[models.QueryRequest]:
        queries, limit = self._queries, options.top_k + SPARE_CANDIDATES
        if query.is_only_about_time:  # Qdrant breaks ties in time as it likes, hence the spares
            return [queries.newest(scope, limit)]
        requests = []
        if query.vector:
            requests.append(queries.nearest(points.numbers(query.vector.int8()), scope, limit))
        if worded := options.mode != "vector" and words.query_vector(query.terms):
            requests.append(queries.best_worded(worded, scope, limit))
        # A weak new match may beat the strongest old one, and a named time may lead.
        if options.recency_weight > 0.5 or query.time:
            requests.append(queries.newest(scope, 3 * limit))
        return requests


def _within(scope: models.Filter, period: Period, options: Options) -> models.Filter:
    since, until = to_ms(period.start), to_ms(period.end)
    since = max(since, options.filters.get("since", since))
    until = min(until, options.filters.get("until", until))
    return filters.narrowed(scope, filters.within("turn_times", since, until))
