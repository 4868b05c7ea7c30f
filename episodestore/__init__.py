"""A local memory for conversations, in one SQLite file. Only the names listed here are public."""

from episodestore.embedding.custom import EmbeddingModel
from episodestore.errors import (
    EpisodeStoreError,
    ExpiredCursorError,
    InvalidInputError,
    ModelError,
    NotFoundError,
    StorageError,
)
from episodestore.features.exporting.formats import to_jsonable
from episodestore.records import (
    Change,
    Counts,
    Digest,
    Episode,
    FileNote,
    Forgotten,
    Image,
    IngestReport,
    ProjectDigest,
    SearchResult,
    SearchResults,
    Session,
    Stats,
    Task,
    Topic,
    Turn,
)
from episodestore.search import Filters, SearchOptions
from episodestore.store import EpisodeStore
from episodestore.store.asynchronous import AsyncEpisodeStore, AsyncUserStore
from episodestore.user_store import UserStore

__all__ = [
    "AsyncEpisodeStore",
    "AsyncUserStore",
    "Change",
    "Counts",
    "Digest",
    "EmbeddingModel",
    "Episode",
    "EpisodeStore",
    "EpisodeStoreError",
    "ExpiredCursorError",
    "FileNote",
    "Filters",
    "Forgotten",
    "Image",
    "IngestReport",
    "InvalidInputError",
    "ModelError",
    "NotFoundError",
    "ProjectDigest",
    "SearchOptions",
    "SearchResult",
    "SearchResults",
    "Session",
    "Stats",
    "StorageError",
    "Task",
    "Topic",
    "Turn",
    "UserStore",
    "to_jsonable",
]
