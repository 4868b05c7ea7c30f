"""The requests that a search makes. Each is fenced by one user."""

import math
from collections.abc import Sequence
from typing import Any

from qdrant_client import models

from episodestore.basics.times import FOREVER_MS
from episodestore.qdrant import filters, words
from episodestore.qdrant.collection import EPISODE, WORDS
from episodestore.qdrant.connection import Connection
from episodestore.search.terms import Term
from episodestore.text.periods import Ordinal

MOST_COUNTED = 200
SESSION_PAGE = 200
SESSION_FIELDS = ["session_id", "session_started_at", "order"]

Points = list[models.ScoredPoint]


class Queries:
    def __init__(self, connection: Connection, user_id: str) -> None:
        self._connection = connection
        self._user = filters.scope_of(user_id, {})
        # A word's rarity is counted among this user's episodes, so other users move no score.
        self._own_rarity = models.SearchParams(idf=models.IdfCorpusParams(corpus=self._user))

    def run(self, requests: Sequence[models.QueryRequest]) -> list[Points]:
        if not requests:
            return []
        name, agreeing = self._connection.collection, self._connection.agreeing
        answers = self._connection.ask(lambda c: c.query_batch_points(name, requests, agreeing))
        return [answer.points for answer in answers]

    def nearest(self, vector: list[float], scope: models.Filter, limit: int) -> models.QueryRequest:
        return _request(vector, scope, limit, using=EPISODE)

    def best_worded(
        self, vector: models.SparseVector, scope: models.Filter, limit: int
    ) -> models.QueryRequest:
        return _request(vector, scope, limit, using=WORDS, params=self._own_rarity)

    def newest(self, scope: models.Filter, limit: int) -> models.QueryRequest:
        return _request(_ordered_by("latest_at", descending=True), scope, limit)

    def fetch(
        self, point_ids: list[models.ExtendedPointId]
    ) -> dict[models.ExtendedPointId, dict[str, Any]]:
        """The payloads of those that have not been deleted since they were found."""
        if not point_ids:
            return {}
        records = self._connection.retrieve(point_ids)
        return {record.id: record.payload for record in records if record.payload}

    def count(self, terms: Sequence[Term]) -> tuple[dict[Term, int], int]:
        """How many of the user's episodes hold each term that is one word, and how many in all."""
        indices = {term: index for term in terms if (index := words.index_of(term)) is not None}
        if not terms:
            return {}, 0
        name = self._connection.collection
        total = self._connection.ask(lambda client: client.count(name, self._user)).count
        distinct = list({*indices.values()})
        holders = self.run([self._holding(index, MOST_COUNTED) for index in distinct])
        counts = dict(zip(distinct, map(len, holders), strict=True))
        # Qdrant's rarity is ln((total + 1) / (count + 0.5)), but of one shard alone. Only for
        # a common word is a shard a fair sample of them all.
        common = [index for index in distinct if counts[index] == MOST_COUNTED]
        for index, rarity in self._rarities(common).items():
            counts[index] = max(MOST_COUNTED, round((total + 1) / math.exp(rarity) - 0.5))
        return {term: counts[index] for term, index in indices.items()}, total

    def sessions_by_order(self, scope: models.Filter, order: Ordinal, now_ms: int) -> list[str]:
        """Sessions are counted among those that pass the filters and had begun by now."""
        first, last = sorted([abs(order.first), abs(order.last)])
        query = _ordered_by("session_started_at", descending=order.first < 0)
        scope = filters.narrowed(
            scope, filters.within("session_started_at", -FOREVER_MS, now_ms + 1)
        )
        starts: dict[str, tuple[int, int]] = {}
        while len(starts) <= last:
            unseen = [models.Filter(must_not=[filters.in_sessions(list(starts))])] if starts else []
            rest = filters.narrowed(scope, *unseen)
            (page,) = self.run([_request(query, rest, SESSION_PAGE, with_payload=SESSION_FIELDS)])
            for brief in (point.payload or {} for point in page):
                starts[brief["session_id"]] = brief["session_started_at"], brief["order"][0]
            if len(page) < SESSION_PAGE:
                break
        return sorted(starts, key=starts.__getitem__, reverse=order.first < 0)[first - 1 : last]

    def _holding(self, index: int, limit: int, **more: Any) -> models.QueryRequest:
        word = models.SparseVector(indices=[index], values=[1])
        return _request(word, self._user, limit, using=WORDS, params=self._own_rarity, **more)

    def _rarities(self, indices: list[int]) -> dict[int, float]:
        """Qdrant tells a word's rarity only as a factor of a score: so divide by the other."""
        probes = [self._holding(index, 1, with_vector=[WORDS]) for index in indices]
        rarities = {}
        for index, found in zip(indices, self.run(probes), strict=True):
            if found and found[0].score > 0 and isinstance(found[0].vector, dict):
                held = found[0].vector[WORDS]
                assert isinstance(held, models.SparseVector)
                rarities[index] = found[0].score / held.values[held.indices.index(index)]
        return rarities


def _request(query: Any, scope: models.Filter, limit: int, **more: Any) -> models.QueryRequest:
    return models.QueryRequest(query=query, filter=scope, limit=limit, **more)


def _ordered_by(field: str, *, descending: bool) -> models.OrderByQuery:
    direction = models.Direction.DESC if descending else models.Direction.ASC
    return models.OrderByQuery(order_by=models.OrderBy(key=field, direction=direction))
