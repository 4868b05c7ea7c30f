"""What a search asks of the place where episodes are kept: the file, or a Qdrant collection."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from episodestore.basics.reach import SourceKind
from episodestore.records import Episode
from episodestore.search.options import Options
from episodestore.search.query import Query
from episodestore.search.statement import Statement
from episodestore.search.weighing import WeighedTerm

if TYPE_CHECKING:
    from episodestore.embedding.embedder import Embedder


class Scored(NamedTuple):
    """A row of `shortlisted`, as `sql/score.sql` defines it."""

    key: int
    id: str
    evidence: float
    vector_score: float
    keyword_score: float
    recency_score: float
    is_match: int
    leads: int
    latest_at: int
    session_key: int
    first_position: int


class Window(NamedTuple):
    """One vector of a turn, with the turn's place and length."""

    position: int
    length: int
    int8: bytes


class Provenance(NamedTuple):
    """What a result shows of its session."""

    title: str | None
    kind: SourceKind = "api"
    format: str | None = None
    link: str | None = None
    resume_command: str | None = None


class Entry(NamedTuple):
    episode: Episode
    session: Provenance
    windows: Sequence[Window]  # from the turn before the episode on


class Shortlist(NamedTuple):
    query: Query  # with its words corrected
    terms: list[WeighedTerm]
    statement: Statement  # that defines `shortlisted`
    rows: list[Scored]
    entries: list[Entry]
    read_count: int  # of the first entries, which have a say


class Index(Protocol):
    """One user's episodes."""

    def embedder(self) -> "Embedder | None":
        """The model of the episodes' vectors, if there are any and it loads."""

    def shortlist(self, query: Query, options: Options) -> Shortlist:
        """Find candidates, and have `sql/score.sql` score them."""
