"""Rank the candidates that Qdrant found, step for step as `search/sql/rank.sql` explains."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from episodestore.basics.times import DAY_MS, to_ms
from episodestore.config.settings import SearchSettings
from episodestore.embedding.vectors import Vector, from_int8
from episodestore.qdrant import points
from episodestore.search.options import Options
from episodestore.search.planning import LONE_VECTOR_WEIGHT
from episodestore.text.periods import Period

# The time that a query names: a period, some sessions, or none.
Named = Period | list[str] | None


@dataclass
class Candidate:
    payload: Mapping[str, Any]
    # None where it holds no word of the query, or has no vectors yet.
    keyword_score: float | None = None
    vector_score: float | None = None
    quotation_lift: float = 0
    # The turn that is nearest in meaning.
    closest_position: int | None = None
    closest_vector: Vector | None = None
    closest_cosine: float = 0
    strength: float = 0
    relevance: float = 1
    recency_score: float = 0
    score: float = 1

    def score_meaning(self, query: Vector) -> None:
        previous = 0.0
        for position, length, int8 in points.windows_of(self.payload):
            vector = from_int8(int8)
            cosine = float(vector @ query) * length / (length + 12)
            score = max(0, min(1, max(cosine, (cosine + previous) / 1.7)))
            if self.vector_score is None or score > self.vector_score:
                self.vector_score, self.closest_cosine = score, cosine
                self.closest_position, self.closest_vector = position, vector
            previous = cosine


def rank(
    candidates: Sequence[Candidate], named: Named, options: Options, settings: SearchSettings
) -> list[Candidate]:
    scored = [c for c in candidates if c.keyword_score is not None or c.vector_score is not None]
    for each in scored:
        timeliness = 0.55 + 0.45 * 0.5 ** (_days_off(each.payload, named) / 7)
        each.strength = _fused(each, options, settings) * timeliness
    leaders = sorted(scored, key=lambda each: each.strength)[-3:]
    leading = [each.closest_vector for each in leaders if each.closest_vector is not None]

    weight, kept = options.recency_weight, []
    for each in scored:
        backed = each.strength * _kinship(each, leading)
        evidence = backed + (1 - backed) * each.quotation_lift
        each.relevance = min(1.33 * evidence, 0.38 + 0.62 * evidence)
        each.recency_score = _recency(each, options, settings)
        is_match = each.keyword_score is not None or each.closest_cosine >= 0.3
        freshness = 1 - weight + weight * each.recency_score * is_match
        each.score = each.relevance ** (1 - weight**4) * freshness**0.2
        if each.relevance >= options.min_score and (is_match or weight < 1):
            kept.append(each)
    return _best(kept, options.top_k)


def newest_first(
    candidates: Sequence[Candidate], options: Options, settings: SearchSettings
) -> list[Candidate]:
    """For a question that is only about time, all of whose episodes are wholly relevant."""
    for each in candidates:
        each.recency_score = _recency(each, options, settings)
    return _best(candidates, options.top_k)


def _best(candidates: Sequence[Candidate], count: int) -> list[Candidate]:
    def merit(each: Candidate) -> tuple[float, int, list[int]]:
        return each.score, each.payload["latest_at"], each.payload["order"]

    return sorted(candidates, key=merit, reverse=True)[:count]


def _fused(candidate: Candidate, options: Options, settings: SearchSettings) -> float:
    by_words = candidate.keyword_score or 0
    if candidate.vector_score is None:
        return by_words
    if options.mode == "vector":
        return LONE_VECTOR_WEIGHT * candidate.vector_score
    share = settings.keyword_weight / (settings.keyword_weight + settings.vector_weight)
    return share * by_words + (1 - share) * candidate.vector_score


def _kinship(candidate: Candidate, leading: Sequence[Vector]) -> float:
    if candidate.closest_vector is None or not leading:
        return 1
    return min(1, 0.65 + 0.44 * max(0, float(np.max(np.array(leading) @ candidate.closest_vector))))


def _days_off(payload: Mapping[str, Any], named: Named) -> float:
    if not isinstance(named, Period):
        return 0 if named is None or payload["session_id"] in named else 365
    early: int = to_ms(named.start) - payload["latest_at"]
    late: int = payload["turn_times"][0] - to_ms(named.end)
    return max(0, 3 * early, late) / DAY_MS + 3 * (early > 0 or late >= 0)


def _recency(candidate: Candidate, options: Options, settings: SearchSettings) -> float:
    age = max(0, to_ms(options.now) - candidate.payload["latest_at"])
    return float(0.5 ** (age / DAY_MS / settings.half_life_days))
