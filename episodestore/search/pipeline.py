"""The steps of a search, which are the same wherever the episodes are kept."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from episodestore.basics import arguments
from episodestore.config.settings import Settings
from episodestore.records import SearchResult, SearchResults
from episodestore.search.folding import fold_best
from episodestore.search.index import Index, Ranking
from episodestore.search.options import Options
from episodestore.search.query import read_query
from episodestore.search.snippets import Highlighter


class Search:
    """One search. It never writes."""

    def __init__(
        self,
        index: Index,
        settings: Settings,
        query: object,
        recency_weight: object,
        top_k: object,
        options: Mapping[str, Any],
    ) -> None:
        text = arguments.text(query, "query")
        self._index = index
        self._settings = settings
        self.options = Options.checked(settings, recency_weight, top_k, options)
        self.query = read_query(text, self.options, settings, index.embedder)

    def results(self) -> SearchResults:
        top_k = self.options.top_k
        found = fold_best(self._best, top_k) if self.options.fold_duplicates else self._best(top_k)
        return SearchResults(found, self.query.notes(self._settings.store.zone))

    def _best(self, count: int) -> list[SearchResult]:
        options = replace(self.options, top_k=count)
        if not options.rerank or self.query.is_only_about_time:
            return with_passages(self._index.rank(self.query, options))
        from episodestore.search.reranking import rerank

        wider = max(count, self._settings.search.rerank_candidates)
        ranking = self._index.rank(self.query, replace(options, top_k=wider, min_score=0))
        highlighter = Highlighter(ranking.terms)
        better = rerank(self.query.text, with_passages(ranking), highlighter, self._settings)
        return [each for each in better if each.relevance >= options.min_score][:count]


def with_passages(ranking: Ranking) -> list[SearchResult]:
    highlighter = Highlighter(ranking.terms)
    return [
        SearchResult(
            score=scores.score,
            relevance=scores.relevance,
            episode=episode,
            snippet=highlighter.snippet(episode, scores.closest_position),
            vector_score=scores.vector_score,
            keyword_score=scores.keyword_score,
            recency_score=scores.recency_score,
            title=title,
        )
        for scores, episode, title in ranking.winners
    ]
