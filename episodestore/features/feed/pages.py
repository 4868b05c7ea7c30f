"""Read the feed a page at a time, each in a short transaction of its own."""

import time
from dataclasses import replace
from hashlib import sha256

import apsw

from episodestore.basics.times import from_ms
from episodestore.core import Core
from episodestore.errors import ExpiredCursorError, InvalidInputError
from episodestore.features.feed.cursors import Cursor
from episodestore.records import Change
from episodestore.storage import facts
from episodestore.storage.queries import feed

PAGE_SIZE = 500
# SQLite tells no other process of a commit, so a follower has to look.
POLL_SECONDS = 0.1


def feed_id(store_id: str, user_id: str | None) -> str:
    return sha256(f"{store_id} {user_id or ''}".encode()).hexdigest()[:12]


class Feed:
    """One user's changes or, with no user, everybody's."""

    def __init__(self, core: Core, user_id: str | None) -> None:
        self._database = core.database
        self._user_id = user_id
        self._last_seen: int | None = None
        with self._database.reading() as db:
            self.store_id: str = facts.get(db, "store_id")
        self.id = feed_id(self.store_id, user_id)

    def beginning(self) -> Cursor:
        """Before the list of present episodes, which all later changes follow."""
        return replace(self.newest(), listed_key=0)

    def start(self, after: object) -> Cursor:
        return self.beginning() if after is None else self.resume(after)

    def newest(self) -> Cursor:
        with self._database.reading() as db:
            return Cursor(self.id, *feed.newest(db, self._user_id))

    def resume(self, text: object) -> Cursor:
        cursor = Cursor.parse(text)
        if cursor.feed_id != self.id:
            raise InvalidInputError("this cursor is from another file, or another user's changes")
        with self._database.reading() as db:
            self._check(db, cursor)
        return cursor

    def page(self, after: Cursor) -> tuple[list[Change], Cursor]:
        """The next changes, and the cursor after them. There are none once it has caught up."""
        with self._database.reading() as db:
            self._check(db, after)
            self._last_seen = feed.last_number(db)
            changes = self._present(db, after) or self._entries(db, after)
        end = Cursor.parse(changes[-1].cursor) if changes else replace(after, listed_key=None)
        return changes, end

    def has_news(self) -> bool:
        """Whether the file has an entry that it lacked when the last page was read."""
        with self._database.connection() as db:
            return feed.last_number(db) != self._last_seen

    def wait(self) -> None:
        time.sleep(POLL_SECONDS)
        while not self.has_news():
            time.sleep(POLL_SECONDS)

    def _present(self, db: apsw.Connection, after: Cursor) -> list[Change]:
        if after.listed_key is None:
            return []
        listed = feed.present(db, self._user_id, after.listed_key, after.number, PAGE_SIZE)
        return [_change(replace(after, listed_key=key), "added", of) for key, of in listed.items()]

    def _entries(self, db: apsw.Connection, after: Cursor) -> list[Change]:
        entries = feed.entries(db, self._user_id, after.number, PAGE_SIZE)
        changes = [_change(Cursor(self.id, *mark), kind, of) for mark, kind, of in entries]
        if self._user_id is not None:  # the file may have forgotten it
            changes = [replace(change, user_id=self._user_id) for change in changes]
        # One write may touch an episode in several statements. The last entry speaks for all.
        latest = {change.episode_id: change for change in changes if change.kind == "updated"}
        return [c for c in changes if c.kind != "updated" or latest[c.episode_id] is c]

    def _check(self, db: apsw.Connection, cursor: Cursor) -> None:
        dropped = feed.newest_dropped(db, self._user_id)
        if cursor.number < dropped.number:
            raise ExpiredCursorError(
                "this cursor is too old: changes after it have been dropped. "
                "Start again with no cursor, and raise changes.keep to allow longer pauses"
            )
        if (mark := feed.Mark(cursor.number, cursor.stamp)) != dropped and not feed.has(db, mark):
            raise ExpiredCursorError(
                "this cursor is past the end of the file's history, as after restoring a backup. "
                "Start again with no cursor"
            )


def _change(cursor: Cursor, kind: feed.Kind, of: feed.Subject) -> Change:
    return Change(str(cursor), kind, of.user_id, of.session_id, of.episode_id, from_ms(of.at))
