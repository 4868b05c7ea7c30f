"""The public face of a Qdrant collection."""

from typing import Self, Unpack

from episodestore.basics import arguments
from episodestore.config.loading import Config, PathLike, load_settings
from episodestore.core.active_model import ActiveModel
from episodestore.embedding.custom import EmbeddingModel
from episodestore.qdrant import contents
from episodestore.qdrant.connection import Connection
from episodestore.qdrant.contents import Mirrored
from episodestore.qdrant.searching import QdrantIndex
from episodestore.qdrant.syncing import Sync, Synced
from episodestore.records import SearchResults
from episodestore.search import Search, SearchOptions
from episodestore.store import EpisodeStore
from episodestore.user_store import UserStore


class QdrantMirror:
    """A collection that files are mirrored into. Searching it needs no file.

    `target` is a server's URL, or a folder for the client's local mode.
    """

    def __init__(
        self, target: PathLike, *, config: Config = None, embedder: EmbeddingModel | None = None
    ) -> None:
        self._settings = load_settings(config)
        self._model = ActiveModel(self._settings.embedding, embedder)
        self._connection = Connection(target, self._settings.qdrant)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def sync(self, store: EpisodeStore | UserStore, *, follow: bool = False) -> Synced:
        """Bring the collection up to date with a whole file, or with a bound store's one user."""
        if not isinstance(store, EpisodeStore | UserStore):
            raise arguments.wrong("store", "an EpisodeStore or a UserStore", store)
        follow = arguments.flag(follow, "follow")
        user_id = store.user_id if isinstance(store, UserStore) else None
        sync = Sync(store._core, self._connection, user_id)
        return sync.follow() if follow else sync.catch_up()

    def contents(self) -> list[Mirrored]:
        """Which files and users the collection holds episodes of. It reads every point."""
        return contents.listed(self._connection)

    def forget(self, *, user_id: str | None = None, file_id: str | None = None) -> int:
        """Delete a user's episodes, a file's, or one user's from one file. Returns how many.

        No file is changed, and one that still holds them sends them again at its next sync.
        """
        return contents.forget(self._connection, contents.chosen(user_id, file_id))

    def search(
        self,
        query: str,
        user_id: str | None = None,
        top_k: int = 5,
        **options: Unpack[SearchOptions],
    ) -> SearchResults:
        """Find episodes by meaning and by keyword."""
        return self.retrieve(query, user_id, 0, top_k, **options)

    def retrieve(
        self,
        query: str,
        user_id: str | None = None,
        recency_weight: float | None = None,
        top_k: int = 5,
        **options: Unpack[SearchOptions],
    ) -> SearchResults:
        """Find episodes by meaning, by keyword and by recency."""
        settings = self._settings
        index = QdrantIndex(self._connection, self._model, settings, settings.user(user_id))
        return Search(index, settings, query, recency_weight, top_k, options).results()
