"""Weigh a query's terms by how rare they are in this one user's episodes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

import apsw

from episodestore.search.scope import Scope
from episodestore.search.statement import Statement
from episodestore.search.terms import Term
from episodestore.storage import users

# Past this many hits a term is common, and the rest of its count is estimated.
MOST_HITS_COUNTED = 500
# In a store of two episodes no word is rare. These imagined ones hold none of the query's words.
IMAGINED_EPISODES = 10
# A word that the user never used counts against every match, but less than a rare word missed.
ABSENT_WEIGHT = 0.7
# A word in more episodes than both of these would cost most of a search's time, and hardly change
# its results. It is not scored, unless it is one of the query's rarest.
COMMON_EPISODES, COMMON_SHARE = 5000, 0.1
ALWAYS_SCORED = 2
NOTHING = '""'  # the FTS5 query that matches no row


@dataclass(frozen=True)
class WeighedTerm:
    term: Term
    episodes: int  # how many hold it
    share: float  # of the whole query's weight


def weigh(counted: Mapping[Term, int], total: int) -> list[WeighedTerm]:
    """Takes how many of the user's episodes hold each term."""
    terms, counts = list(counted), [min(total, count) for count in counted.values()]
    commonest = _commonest_scored(counts, total)
    weights = [
        term.emphasis
        * math.log((total + IMAGINED_EPISODES + 1) / (max(count, 1) + 0.5))
        * (ABSENT_WEIGHT if not count else count <= commonest or term.is_exact)
        for term, count in zip(terms, counts, strict=True)
    ]
    return [
        WeighedTerm(term, count, weight / sum(weights))
        for term, count, weight in zip(terms, counts, weights, strict=True)
    ]


def _commonest_scored(counts: Sequence[int], total: int) -> float:
    rarest = sorted(count for count in counts if count)[:ALWAYS_SCORED]
    return max([common_count(total), *rarest])


def common_count(total: int) -> float:
    return max(COMMON_EPISODES, COMMON_SHARE * total)


def any_of(terms: Sequence[WeighedTerm]) -> str:
    return " OR ".join(each.term.expression for each in terms) or NOTHING


def side_by_side(terms: Sequence[WeighedTerm]) -> str:
    """Matches where the terms lie about as close together as they do in a sentence."""
    if len(terms) <= 1:
        return any_of(terms)
    phrases = [each.term.as_typed for each in terms]
    return f"NEAR({' '.join(phrases)}, {3 * len(phrases)})"


def rarest_first(terms: Sequence[WeighedTerm], most_episodes: int) -> str:
    """Matches only where a rarer term is, but lets BM25 count all: common words cost the most."""
    ordered = sorted((each for each in terms if each.share), key=lambda each: each.episodes)
    totals = accumulate(each.episodes for each in ordered)
    rare = ordered[: max(1, sum(total <= most_episodes for total in totals))]
    return any_of(rare) if rare == ordered else f"({any_of(rare)}) AND ({any_of(ordered)})"


def count_holding(db: apsw.Connection, scope: Scope, term: Term) -> int:
    first_key, _ = users.episode_key_range(scope.values["user"])
    hits = scope.matching(term.expression, MOST_HITS_COUNTED)
    sql = f"""SELECT count(*), max(rowid), (SELECT max(key) FROM stored_episodes WHERE key <= :last)
              FROM ({hits.sql})"""
    ((count, last_seen, newest),) = Statement(sql, hits.values).rows(db)
    if count < MOST_HITS_COUNTED:
        return int(count)
    return int(count * (newest - first_key) // (last_seen - first_key))
