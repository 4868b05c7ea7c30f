"""The stores for asyncio. A call takes its types and its docstring from the plain store's."""

import threading
from collections.abc import AsyncIterator, Callable, Coroutine
from functools import partial, wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from episodestore.basics import arguments
from episodestore.config.loading import Config, PathLike
from episodestore.embedding.custom import EmbeddingModel
from episodestore.errors import StorageError
from episodestore.records import Change
from episodestore.store import EpisodeStore
from episodestore.user_store import UserStore

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


async def _in_thread(work: Callable[[], Result]) -> Result:
    import asyncio  # slow to import, and no command needs it

    return await asyncio.to_thread(work)


def _awaitable(
    call: Callable[Concatenate[Any, Arguments], Result],
) -> Callable[Concatenate[Any, Arguments], Coroutine[Any, Any, Result]]:
    @wraps(call)
    async def awaited(self: Any, /, *args: Arguments.args, **named: Arguments.kwargs) -> Result:
        return await _in_thread(lambda: call(self._plain(), *args, **named))

    return awaited


class AsyncEpisodeStore:
    """`EpisodeStore` for asyncio: the same calls and arguments, awaited.

    Each runs in a thread. A call that is cancelled once it has begun still finishes there.
    The file is opened by `async with`, or else by the first call.
    """

    def __init__(
        self,
        path: PathLike | None = None,
        *,
        config: Config = None,
        embedder: EmbeddingModel | None = None,
    ) -> None:
        self._open = partial(EpisodeStore, path, config=config, embedder=embedder)
        self._opening = threading.Lock()
        self._store: EpisodeStore | None = None
        self._closed = False

    async def __aenter__(self) -> Self:
        await _in_thread(self._plain)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Close the file."""
        await _in_thread(self._close)

    def for_user(self, user_id: str) -> "AsyncUserStore":
        """The same calls, bound to one user. It is not awaited."""
        return AsyncUserStore(self, arguments.identifier(user_id, "user_id"))

    def changes(
        self, user_id: str | None = None, after: str | None = None, *, follow: bool = False
    ) -> AsyncIterator[Change]:
        """For `async for`. While it waits for a change, it holds no thread."""
        return _changes(lambda: self._plain()._of(user_id), after, follow)

    add_episode = _awaitable(EpisodeStore.add_episode)
    add_turns = _awaitable(EpisodeStore.add_turns)
    add_messages = _awaitable(EpisodeStore.add_messages)
    replace_turn = _awaitable(EpisodeStore.replace_turn)
    remove_turns = _awaitable(EpisodeStore.remove_turns)
    update_episode = _awaitable(EpisodeStore.update_episode)
    update_session = _awaitable(EpisodeStore.update_session)
    ingest = _awaitable(EpisodeStore.ingest)
    get_recent = _awaitable(EpisodeStore.get_recent)
    get_sessions = _awaitable(EpisodeStore.get_sessions)
    get_session = _awaitable(EpisodeStore.get_session)
    get_turns = _awaitable(EpisodeStore.get_turns)
    get_messages = _awaitable(EpisodeStore.get_messages)
    get_episode = _awaitable(EpisodeStore.get_episode)
    get_episodes = _awaitable(EpisodeStore.get_episodes)
    search = _awaitable(EpisodeStore.search)
    retrieve = _awaitable(EpisodeStore.retrieve)
    explain = _awaitable(EpisodeStore.explain)
    export = _awaitable(EpisodeStore.export)
    stats = _awaitable(EpisodeStore.stats)
    forget = _awaitable(EpisodeStore.forget)
    forget_expired = _awaitable(EpisodeStore.forget_expired)
    erase = _awaitable(EpisodeStore.erase)
    context = _awaitable(EpisodeStore.context)
    digest = _awaitable(EpisodeStore.digest)
    checkpoint = _awaitable(EpisodeStore.checkpoint)
    end_session = _awaitable(EpisodeStore.end_session)
    topics = _awaitable(EpisodeStore.topics)
    related = _awaitable(EpisodeStore.related)
    reindex = _awaitable(EpisodeStore.reindex)
    users = _awaitable(EpisodeStore.users)
    sql = _awaitable(EpisodeStore.sql)

    def _plain(self) -> EpisodeStore:
        """Never called on the loop, since opening may wait for a lock or upgrade the file."""
        with self._opening:
            if self._store is None:
                if self._closed:
                    raise StorageError("the store is closed")
                self._store = self._open()
            return self._store

    def _close(self) -> None:
        with self._opening:
            self._closed = True
            if self._store:
                self._store.close()


class AsyncUserStore:
    """`UserStore` for asyncio. Get one from `AsyncEpisodeStore.for_user`."""

    def __init__(self, store: AsyncEpisodeStore, user_id: str) -> None:
        self._store = store
        self._user_id = user_id

    @property
    def user_id(self) -> str:
        """The user that it is bound to."""
        return self._user_id

    def changes(self, after: str | None = None, *, follow: bool = False) -> AsyncIterator[Change]:
        """For `async for`. While it waits for a change, it holds no thread."""
        return _changes(self._plain, after, follow)

    add_episode = _awaitable(UserStore.add_episode)
    add_turns = _awaitable(UserStore.add_turns)
    add_messages = _awaitable(UserStore.add_messages)
    replace_turn = _awaitable(UserStore.replace_turn)
    remove_turns = _awaitable(UserStore.remove_turns)
    update_episode = _awaitable(UserStore.update_episode)
    update_session = _awaitable(UserStore.update_session)
    ingest = _awaitable(UserStore.ingest)
    get_recent = _awaitable(UserStore.get_recent)
    get_sessions = _awaitable(UserStore.get_sessions)
    get_session = _awaitable(UserStore.get_session)
    get_turns = _awaitable(UserStore.get_turns)
    get_messages = _awaitable(UserStore.get_messages)
    get_episode = _awaitable(UserStore.get_episode)
    get_episodes = _awaitable(UserStore.get_episodes)
    search = _awaitable(UserStore.search)
    retrieve = _awaitable(UserStore.retrieve)
    explain = _awaitable(UserStore.explain)
    export = _awaitable(UserStore.export)
    stats = _awaitable(UserStore.stats)
    forget = _awaitable(UserStore.forget)
    context = _awaitable(UserStore.context)
    digest = _awaitable(UserStore.digest)
    checkpoint = _awaitable(UserStore.checkpoint)
    end_session = _awaitable(UserStore.end_session)
    topics = _awaitable(UserStore.topics)
    related = _awaitable(UserStore.related)

    def _plain(self) -> UserStore:
        return self._store._plain().for_user(self._user_id)


async def _changes(
    plain: Callable[[], UserStore], after: object, follow: object
) -> AsyncIterator[Change]:
    from episodestore.features import feed

    user = await _in_thread(plain)
    async for change in feed.awaited_changes(user._core, user.user_id, after, follow):
        yield change
