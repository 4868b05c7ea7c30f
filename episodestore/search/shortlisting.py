"""Run a search on tables of the file's shape, whether they are the file's or a copy in memory."""

from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass

import apsw

from episodestore.config.settings import SearchSettings
from episodestore.search import spelling, weighing
from episodestore.search.index import Entry, Scored, Shortlist
from episodestore.search.options import Options
from episodestore.search.planning import MOST_READ
from episodestore.search.query import Query
from episodestore.search.scope import Scope
from episodestore.search.statement import Statement
from episodestore.search.terms import Term
from episodestore.search.weighing import WeighedTerm

# Whatever number was asked for, the same episodes have a say: as many as fit in these tokens.
READ_TOKENS = 8000
LEAST_READ = 8
SAMPLED_EPISODES = 6


@dataclass(frozen=True)
class Tables:
    db: apsw.Connection
    visible: Scope  # the episodes whose words may be counted, or offered as a spelling
    episode_count: int
    entry_of: Callable[[int], Entry]
    quick_count: Callable[[Term], int] | None = None

    def weigh(
        self, query: Query, options: Options, known: Container[str], counted: Mapping[Term, int]
    ) -> tuple[Query, list[WeighedTerm]]:
        """The query with its words corrected, and its terms. `known` words are never misspelt."""
        if options.mode == "vector":  # the words only choose passages, so their rarity can wait
            return query, weighing.weigh(dict.fromkeys(query.terms, 0), self.episode_count)
        counts = {term: counted.get(term) or self._count(term) for term in query.terms}
        absent = [term for term, count in counts.items() if not count]
        query = spelling.corrected(query, absent, known, self._texts_matching)
        counts = {term: counts.get(term) or self._count(term) for term in query.terms}
        return query, weighing.weigh(counts, self.episode_count)

    def shortlist(
        self,
        query: Query,
        terms: list[WeighedTerm],
        statement: Statement,
        options: Options,
        settings: SearchSettings,
    ) -> Shortlist:
        """Only the text of those that may be returned is read."""
        select = Statement(f"WITH\n{statement.sql}\nSELECT * FROM shortlisted", statement.values)
        least = max(LEAST_READ, options.rerank * settings.rerank_candidates)
        rows: list[Scored] = []
        entries: list[Entry] = []
        read_count = tokens = 0
        for row in map(Scored._make, select.rows(self.db)):
            has_say = len(rows) < least or (len(rows) < MOST_READ and tokens < READ_TOKENS)
            if not has_say and len(rows) >= options.top_k:
                break
            rows.append(row)
            entries.append(self.entry_of(row.key))
            read_count += has_say
            tokens += entries[-1].episode.token_count
        return Shortlist(query, terms, statement, rows, entries, read_count)

    def _count(self, term: Term) -> int:
        if self.quick_count:
            return self.quick_count(term)
        return weighing.count_holding(self.db, self.visible, term)

    def _texts_matching(self, expression: str) -> Iterator[str]:
        for (key,) in self.visible.matching(expression, SAMPLED_EPISODES, "DESC").rows(self.db):
            episode, session, _ = self.entry_of(key)
            yield from (f"{turn.name or ''} {turn.content}" for turn in episode.turns)
            yield session.title or ""
