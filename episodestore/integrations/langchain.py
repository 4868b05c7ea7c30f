"""A retriever for LangChain. Needs the `langchain` extra."""

import asyncio
from importlib.util import find_spec
from typing import Any

from episodestore.basics.times import to_iso
from episodestore.errors import EpisodeStoreError
from episodestore.records import SearchResult
from episodestore.store import EpisodeStore
from episodestore.store.asynchronous import AsyncEpisodeStore, AsyncUserStore
from episodestore.user_store import UserStore

if not find_spec("langchain_core"):
    raise EpisodeStoreError(
        'this needs the `langchain` extra: run pip install ".[langchain]" in episodestore\'s folder'
    )

from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from pydantic import ConfigDict, Field

__all__ = ["EpisodeRetriever"]


class EpisodeRetriever(BaseRetriever):
    """Gives a `Document` for each episode that `retrieve` finds.

    `invoke` and `ainvoke` also take `k` and any of the options, for one call.
    """

    # A `user_id` that was silently ignored would search somebody else's memory.
    model_config = ConfigDict(extra="forbid")

    # To search another user than the default one, pass `store.for_user(...)`.
    store: EpisodeStore | UserStore | AsyncEpisodeStore | AsyncUserStore
    # How many episodes. The default is 5.
    k: int = 5
    # Keywords of `retrieve`, such as `project` or `recency_weight`.
    options: dict[str, Any] = Field(default_factory=dict)

    def _get_relevant_documents(
        self, query: str, *, run_manager: object = None, k: int | None = None, **options: Any
    ) -> list[Document]:
        top_k = self.k if k is None else k
        results = self._user().retrieve(query, top_k=top_k, **self.options | options)
        return list(map(_document, results))

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: object = None, **options: Any
    ) -> list[Document]:
        return await asyncio.to_thread(self._get_relevant_documents, query, **options)

    def _user(self) -> UserStore:
        store = self.store
        if isinstance(store, AsyncEpisodeStore | AsyncUserStore):
            store = store._plain()
        return store._of(None) if isinstance(store, EpisodeStore) else store


def _document(result: SearchResult) -> Document:
    episode = result.episode
    return Document(
        "\n".join(f"{turn.name or turn.role}: {turn.content}" for turn in episode.turns),
        id=episode.id,
        metadata={
            "session_id": episode.session_id,
            "title": result.title,
            "project": episode.project,
            "topic": episode.topic,
            "created_at": to_iso(episode.created_at),
            "snippet": result.snippet,
            "score": result.score,
            "relevance": result.relevance,
            "metadata": dict(episode.metadata),
        },
    )
