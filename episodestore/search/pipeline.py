"""The steps of a search, which are the same wherever the episodes are kept."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from episodestore.basics import arguments
from episodestore.config.settings import Settings
from episodestore.errors import ModelError
from episodestore.records import SearchResult, SearchResults
from episodestore.search import ranking
from episodestore.search.folding import fold_best
from episodestore.search.index import Index, Shortlist
from episodestore.search.options import Options
from episodestore.search.query import Query, read_query

if TYPE_CHECKING:
    from episodestore.search.passages import Passages


class Outcome(NamedTuple):
    results: list[SearchResult]
    shortlist: Shortlist
    passages: "Passages"
    read: list[ranking.Read]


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
        self._options = Options.checked(settings, recency_weight, top_k, options)
        self._query = read_query(text, self._options, settings, index.embedder)

    def results(self) -> SearchResults:
        results, shortlist, *_ = self.outcome()
        return SearchResults(results, shortlist.query.notes(self._settings.store.zone))

    def outcome(self) -> Outcome:
        """The results, with all the passages of their episodes."""
        outcomes = []

        def fetch(count: int) -> list[SearchResult]:
            options = replace(self._options, top_k=count)
            outcomes.append(best_of(self._index, self._query, options, self._settings))
            return outcomes[-1].results

        top_k = self._options.top_k
        results = fold_best(fetch, top_k) if self._options.fold_duplicates else fetch(top_k)
        return outcomes[-1]._replace(results=results)

    def script(self) -> str:
        """One statement that gives the same order, with its values written in."""
        _, shortlist, _, read = best_of(self._index, self._query, self._options, self._settings)
        return ranking.in_one_statement(shortlist, read, self._options).script()


def best_of(index: Index, query: Query, options: Options, settings: Settings) -> Outcome:
    from episodestore.search.passages import Passages  # it loads numpy

    try:
        shortlist = index.shortlist(query, options)
        passages = Passages(shortlist, settings.search)
    except ModelError:  # one that fails now is the same as one that is missing
        shortlist = index.shortlist(replace(query, vector=None, embedder=None), options)
        passages = Passages(shortlist, settings.search)
    if options.rerank and not query.is_only_about_time:
        from episodestore.search.reranking import rerank

        rerank(shortlist.query.text, passages, settings)
    read = []
    if passages.are_ranked and (options.mode != "vector" or options.rerank):
        with_a_say = zip(shortlist.rows[: shortlist.read_count], passages.verdicts(), strict=False)
        read = [ranking.Read(row.key, *verdict) for row, verdict in with_a_say]
    numbers = {row.key: number for number, row in enumerate(shortlist.rows)}
    results = []
    for ranked in ranking.in_order(shortlist, read, options):
        episode, session, _ = shortlist.entries[numbers[ranked.key]]
        snippet, position, highlights = passages.snippet_of(numbers[ranked.key])
        results.append(
            SearchResult(
                score=ranked.score,
                relevance=ranked.relevance,
                episode=episode,
                snippet=snippet,
                vector_score=ranked.vector_score,
                keyword_score=ranked.keyword_score,
                recency_score=ranked.recency_score,
                position=position,
                highlights=highlights,
                **session._asdict(),
            )
        )
    return Outcome(results, shortlist, passages, read)
