"""A session for OpenAI's Agents SDK. Needs the `openai-agents` extra."""

from contextlib import suppress
from importlib.util import find_spec
from typing import cast

from episodestore.basics import arguments
from episodestore.errors import EpisodeStoreError, NotFoundError
from episodestore.records import Turn
from episodestore.store.asynchronous import AsyncEpisodeStore

if not find_spec("agents"):
    raise EpisodeStoreError(
        'this needs the `openai-agents` extra: run pip install ".[openai-agents]" '
        "in episodestore's folder"
    )

from agents import SessionSettings, TResponseInputItem

__all__ = ["EpisodeSession"]


class EpisodeSession:
    """Keeps a run's history in the store, where search finds it. Pass it as `session=`."""

    def __init__(
        self,
        session_id: str,
        store: AsyncEpisodeStore,
        user_id: str | None = None,
        *,
        session_settings: SessionSettings | None = None,
    ) -> None:
        if not isinstance(store, AsyncEpisodeStore):
            raise arguments.wrong("store", "an AsyncEpisodeStore", store)
        self.session_id = arguments.identifier(session_id, "session_id")
        self.session_settings = session_settings
        self._store = store
        self._user_id = user_id

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        """The history, or its last few items, in order."""
        if limit is None and self.session_settings:
            limit = self.session_settings.limit
        turns = await self._last(None if limit is None or limit < 0 else limit)
        return [_item(turn) for turn in turns if turn.message or turn.role != "tool"]

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        """Returns once they are committed. They are embedded in the background."""
        await self._store.add_messages(self.session_id, items, user_id=self._user_id, wait=False)

    async def pop_item(self) -> TResponseInputItem | None:
        """Remove the last item, and return it."""
        while last := await self._last(1):
            with suppress(NotFoundError):  # another task was quicker
                await self._store.remove_turns(self.session_id, last, user_id=self._user_id)
                return _item(last[0])
        return None

    async def clear_session(self) -> None:
        """Forget the session. Its bytes go at the store's next erasure."""
        while turns := await self._last(None):
            with suppress(NotFoundError):
                await self._store.remove_turns(self.session_id, turns, user_id=self._user_id)
                return

    async def _last(self, count: int | None) -> list[Turn]:
        try:
            return await self._store.get_turns(self.session_id, user_id=self._user_id, last=count)
        except NotFoundError:
            return []


def _item(turn: Turn) -> TResponseInputItem:
    return cast(TResponseInputItem, turn.message or {"role": turn.role, "content": turn.content})
