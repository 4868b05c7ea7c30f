"""Run a planned statement, and read only the winners' text."""

import apsw

from episodestore.records import SearchResult
from episodestore.search.query import Query
from episodestore.search.snippets import Highlighter
from episodestore.search.statement import Statement
from episodestore.storage import lookup


def read_results(db: apsw.Connection, statement: Statement, query: Query) -> list[SearchResult]:
    highlighter = Highlighter(query.terms)
    results = []
    for _, score, relevance, vector, keyword, recency, key, closest_position in statement.rows(db):
        episode = lookup.episode(db, key)
        results.append(
            SearchResult(
                score=float(score),
                relevance=float(relevance),
                episode=episode,
                snippet=highlighter.snippet(episode, closest_position),
                vector_score=float(vector),
                keyword_score=float(keyword),
                recency_score=float(recency),
            )
        )
    return results
