"""What a search asks of the place where episodes are kept: the file, or a Qdrant collection."""

from typing import TYPE_CHECKING, NamedTuple, Protocol

from episodestore.records import Episode
from episodestore.search.options import Options
from episodestore.search.query import Query
from episodestore.search.weighing import WeighedTerm

if TYPE_CHECKING:
    from episodestore.embedding.embedder import Embedder


class Scores(NamedTuple):
    """A row of the ranking statement."""

    id: str
    score: float
    relevance: float
    vector_score: float
    keyword_score: float
    recency_score: float
    key: int
    closest_position: int | None


class Winner(NamedTuple):
    scores: Scores
    episode: Episode
    title: str | None


class Ranking(NamedTuple):
    terms: list[WeighedTerm]
    winners: list[Winner]


class Index(Protocol):
    """One user's episodes."""

    def embedder(self) -> "Embedder | None":
        """The model of the episodes' vectors, if there are any and it loads."""

    def rank(self, query: Query, options: Options) -> Ranking:
        """Find candidates, and have `sql/rank.sql` score them."""
