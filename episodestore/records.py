"""What the store hands back: frozen, typed records."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from episodestore.basics.conversations import Role
from episodestore.basics.reach import SourceKind
from episodestore.basics.times import to_ms

Sentiment = Literal["positive", "neutral", "negative"]


@dataclass(frozen=True)
class Image:
    """A picture that a turn carries. `text` is what OCR read in it."""

    data: bytes = field(repr=False)
    media_type: str
    caption: str | None
    text: str | None


@dataclass(frozen=True)
class Turn:
    """One message of a conversation."""

    role: Role
    content: str
    name: str | None
    timestamp: datetime
    # Its place in the session, from 0.
    position: int
    # The id that the caller or the transcript gave it.
    id: str | None
    images: tuple[Image, ...] = ()
    metadata: dict[str, Any] = field(default_factory=dict, hash=False)
    # The framework's message that `add_messages` was given.
    message: dict[str, Any] | None = field(default=None, hash=False)


@dataclass(frozen=True)
class Episode:
    """A run of one session's turns on one topic."""

    id: str
    session_id: str
    user_id: str
    project: str | None
    # Its place in the session, from 0.
    sequence_num: int
    turns: tuple[Turn, ...]
    topic: str
    summary: str
    sentiment: Sentiment
    # From -1 to 1.
    sentiment_score: float
    keywords: tuple[str, ...]
    mentions: tuple[str, ...]
    # The time of its first turn.
    created_at: datetime
    # An estimate: bytes / 4.
    token_count: int
    metadata: dict[str, Any]


@dataclass(frozen=True)
class Session:
    """One conversation. Its id is unique among its user's."""

    id: str
    user_id: str
    title: str | None
    project: str | None
    source: str | None
    started_at: datetime
    # None until it is ended.
    ended_at: datetime | None
    metadata: dict[str, Any]
    # The session that it was forked or started from.
    parent_id: str | None
    # "agent" (a coding agent), "assistant", "meeting", "messenger" or "api".
    kind: SourceKind = "api"
    # Of the file that it came from, such as "chatgpt".
    format: str | None = None
    # What reopens it where it was held: a web address, or a command for a POSIX shell.
    link: str | None = None
    resume_command: str | None = None
    # The time of its last turn, or of its start if it has none.
    active_at: datetime | None = None

    @property
    def cursor(self) -> str:
        """Pass it as `after` to `get_sessions`, for the sessions that follow this one."""
        return f"{to_ms(self.started_at)}:{to_ms(self.active_at or self.started_at)}:{self.id}"


@dataclass(frozen=True)
class SearchResult:
    """`score` is `relevance` with recency fused in. All the scores lie in 0..1."""

    score: float
    relevance: float
    episode: Episode
    snippet: str
    vector_score: float
    keyword_score: float
    recency_score: float
    # How many near-duplicates were folded into this result, under `fold_duplicates`.
    duplicates: int = 0
    title: str | None = None  # the session's
    # The position of the turn that `snippet` is from, and where in `snippet` the query's words are.
    position: int | None = None
    highlights: tuple[tuple[int, int], ...] = ()
    # These four are the session's.
    kind: SourceKind = "api"
    format: str | None = None
    link: str | None = None
    resume_command: str | None = None


class SearchResults(list[SearchResult]):
    """A list of results. `notes` says in words what was read into the query, such as a period."""

    def __init__(self, results: Iterable[SearchResult] = (), notes: Iterable[str] = ()) -> None:
        super().__init__(results)
        self.notes = tuple(notes)


@dataclass(frozen=True)
class Stats:
    """One user's counts. `projects` maps each project to its number of episodes."""

    sessions: int
    episodes: int
    turns: int
    embedded_episodes: int
    embedded_share: float
    episodes_last_7_days: int
    projects: dict[str, int]


@dataclass(frozen=True)
class Counts:
    """What became of an import's files, conversations or turns."""

    added: int = 0
    unchanged: int = 0
    skipped: int = 0
    failed: int = 0


@dataclass(frozen=True)
class FileNote:
    """Why a file failed or was skipped, or what was guessed about it."""

    path: str
    reason: str

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"


@dataclass(frozen=True)
class IngestReport:
    """What `ingest` did. `notes` says where it had to guess."""

    files: Counts
    conversations: Counts
    turns: Counts
    errors: list[FileNote]
    skipped: list[FileNote]
    notes: list[FileNote]


@dataclass(frozen=True)
class Forgotten:
    """What `forget` removed. `erased` is False if the erasure was deferred, or is unfinished."""

    sessions: int
    episodes: int
    turns: int
    erased: bool


@dataclass(frozen=True)
class Topic:
    """Episodes on one theme, from any of a user's sessions."""

    label: str
    keywords: tuple[str, ...]
    episode_ids: tuple[str, ...]
    first_at: datetime
    last_at: datetime


@dataclass(frozen=True)
class Task:
    """An episode as a piece of work, in its own words. What they do not tell is empty."""

    episode_id: str
    session_id: str
    project: str | None
    # The time of its last turn, or in a file's history of its last change to that file.
    at: datetime
    topic: str
    request: str
    outcome: str
    left_open: str
    # Those that an agent's editing tools changed.
    files: tuple[str, ...]


@dataclass(frozen=True)
class ProjectDigest:
    """One project's tasks, the oldest first."""

    project: str | None
    tasks: tuple[Task, ...]


@dataclass(frozen=True)
class Digest:
    """What was worked on. `has_earlier` says that the limit left older tasks out."""

    projects: tuple[ProjectDigest, ...]
    has_earlier: bool
    markdown: str = field(repr=False)

    def __str__(self) -> str:
        return self.markdown


@dataclass(frozen=True)
class Change:
    """An entry of the change feed. Pass its `cursor` as `after` to carry on from it."""

    cursor: str
    kind: Literal["added", "updated", "deleted"]
    user_id: str
    session_id: str
    episode_id: str
    changed_at: datetime
