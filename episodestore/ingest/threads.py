"""Where the reading of a file stands in each of its conversations, from bookmark to bookmark."""

from dataclasses import dataclass, field
from typing import Any, Literal

import apsw

from episodestore.basics.conversations import Conversation
from episodestore.ingest.identity.alignment import Alignment
from episodestore.ingest.overlooked import WaryAlignment
from episodestore.storage import sessions
from episodestore.storage.digests import digest
from episodestore.storage.sources import readings

Outcome = Literal["added", "unchanged", "skipped"]


@dataclass
class Thread:
    """A conversation being read, which may come in several parts."""

    session_key: int | None = None
    alignment: Alignment = field(default_factory=WaryAlignment)
    excluded: bool = False
    copied_from: int | None = None
    counted_as: Outcome | None = None


class Threads:
    def __init__(self, user_key: int, source: str) -> None:
        self._user_key = user_key
        self._source = source
        self._path = readings.path_key(user_key, source)
        self._current = Thread()
        self._by_id: dict[str, Thread] = {}  # in a file whose rows mix conversations
        self._moved: set[str] = set()  # since the last bookmark
        self._excluded: set[int] = set()  # digests of ids
        self._is_resumed = self._has_places = False
        self._taken: set[int] = set()
        self._taken_before = 0  # the newest session that an earlier reading of this file took
        self._newest_taken = 0

    def of(self, db: apsw.Connection, part: Conversation) -> Thread:
        if part.is_interleaved and part.id:
            thread = self._by_id[part.id] = self._by_id.get(part.id) or self._resumed(db, part.id)
            self._moved.add(part.id)
        else:
            thread = self._current = self._current if part.continues else Thread()
        if thread.session_key and not sessions.exists(db, thread.session_key):
            # It was replaced since the bookmark.
            thread.session_key, thread.alignment = None, WaryAlignment()
        return thread

    def take(self, key: int) -> None:
        """Two conversations in one file are always two."""
        self._taken.add(key)
        self._newest_taken = max(self._newest_taken, key)

    def is_taken(self, db: apsw.Connection, key: int) -> bool:
        if key in self._taken or key > self._taken_before:
            return key in self._taken
        is_source = sessions.row(db, key).source == self._source
        return is_source or readings.has_held(db, self._path, key)

    def save(self, db: apsw.Connection) -> dict[str, Any]:
        """What `resume` needs, in order to carry on from here in a later reading."""
        if not self._has_places:
            readings.clear_places(db, self._path)
        moved = {source_id: self._by_id[source_id] for source_id in self._moved}
        places = {t.session_key: t.alignment.reached for t in moved.values() if t.session_key}
        readings.set_places(db, self._path, places)
        self._excluded |= {digest(source_id) for source_id, t in moved.items() if t.excluded}
        self._moved, self._has_places = set(), True
        return {
            "session": self._current.session_key,
            "position": self._current.alignment.reached,
            "excluded": self._current.excluded,
            "copied_from": self._current.copied_from,
            "taken": self._newest_taken,
            "excluded_ids": sorted(self._excluded),
        }

    def resume(self, state: dict[str, Any]) -> None:
        alignment = WaryAlignment(floor=state["position"])
        self._current = Thread(
            state["session"], alignment, state["excluded"], state.get("copied_from")
        )
        self._taken_before = self._newest_taken = state["taken"]
        self._excluded = set(state.get("excluded_ids", ()))
        self._is_resumed = self._has_places = True

    def _resumed(self, db: apsw.Connection, source_id: str) -> Thread:
        place = self._is_resumed and readings.place_of(db, self._path, self._user_key, source_id)
        key, position = place or (None, 0)
        return Thread(key, WaryAlignment(floor=position), digest(source_id) in self._excluded)
