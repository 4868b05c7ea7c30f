"""A local memory for conversations, in one SQLite file. Only the names listed here are public."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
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

# A name is imported when it is first used, since a hook needs few of them and has no time.
_HOMES = (
    *("errors", "records", "embedding.custom", "features.exporting.formats", "search"),
    *("user_store", "store", "store.asynchronous"),
)

if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> object:
        if name in _HOMES:
            return import_module(f"{__name__}.{name}")
        for home in _HOMES if name in __all__ else ():
            if found := getattr(import_module(f"{__name__}.{home}"), name, None):
                return globals().setdefault(name, found)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
