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
from episodestore.storage import facts, users

PAGE_SIZE = 500
# SQLite tells no other process of a commit, so a follower has to look.
POLL_SECONDS = 0.1
LAST_KEY = (1 << 63) - 1


class Feed:
    """One user's changes or, with no user, everybody's."""

    def __init__(self, core: Core, user_id: str | None) -> None:
        self._database = core.database
        self._user_id = user_id
        self._last_seen: int | None = None
        with self._database.reading() as db:
            self.store_id: str = facts.get(db, "store_id")
        self.id = sha256(f"{self.store_id} {user_id or ''}".encode()).hexdigest()[:12]

    def beginning(self) -> Cursor:
        """Before the list of present episodes, which all later changes follow."""
        return replace(self.newest(), listed_key=0)

    def newest(self) -> Cursor:
        with self._database.reading() as db:
            newest = self._newest(db, "stored_changes") or self._newest(db, "dropped_changes")
        return Cursor(self.id, *newest or (0, 0))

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
            self._last_seen = _last_number(db)
            changes = self._present(db, after) or self._entries(db, after)
        end = Cursor.parse(changes[-1].cursor) if changes else replace(after, listed_key=None)
        return changes, end

    def wait(self) -> None:
        """Return once the file has an entry that it lacked when the last page was read."""
        while True:
            time.sleep(POLL_SECONDS)
            with self._database.connection() as db:
                if _last_number(db) != self._last_seen:
                    return

    def _present(self, db: apsw.Connection, after: Cursor) -> list[Change]:
        if after.listed_key is None:
            return []
        first, last = 0, LAST_KEY
        if self._user_id is not None:
            first, last = users.episode_key_range(users.key_of(db, self._user_id))
        # An episode that came after the list began has an entry of its own.
        rows = db.execute(
            f"""SELECT key, user_id, session_id, episode_id, latest_at FROM change_subjects
                WHERE key BETWEEN ? AND ? AND episode_id NOT IN (
                    SELECT episode_id FROM stored_changes
                    WHERE {self._fence(db)} AND number > ? AND kind = 'added')
                ORDER BY key LIMIT ?""",
            (max(first, after.listed_key + 1), last, after.number, PAGE_SIZE),
        )
        return [
            Change(str(replace(after, listed_key=key)), "added", user, session, id_, from_ms(at))
            for key, user, session, id_, at in rows
        ]

    def _entries(self, db: apsw.Connection, after: Cursor) -> list[Change]:
        rows = db.execute(
            f"""SELECT number, stamp, kind, user_id, session_id, episode_id, changed_at
                FROM stored_changes WHERE {self._fence(db)} AND number > ?
                ORDER BY number LIMIT ?""",
            (after.number, PAGE_SIZE),
        )
        changes = [
            Change(str(Cursor(self.id, number, stamp)), kind, user, session, id_, from_ms(at))
            for number, stamp, kind, user, session, id_, at in rows
        ]
        # One write may touch an episode in several statements. The last entry speaks for all.
        latest = {change.episode_id: change for change in changes if change.kind == "updated"}
        return [c for c in changes if c.kind != "updated" or latest[c.episode_id] is c]

    def _check(self, db: apsw.Connection, cursor: Cursor) -> None:
        dropped = self._newest(db, "dropped_changes") or (0, 0)
        if cursor.number < dropped[0]:
            raise ExpiredCursorError(
                "this cursor is too old: changes after it have been dropped. "
                "Start again with no cursor, and raise changes.keep to allow longer pauses"
            )
        stamp = db.execute("SELECT stamp FROM stored_changes WHERE number = ?", (cursor.number,))
        if stamp.get != cursor.stamp and (cursor.number, cursor.stamp) != dropped:
            raise ExpiredCursorError(
                "this cursor is past the end of the file's history, as after restoring a backup. "
                "Start again with no cursor"
            )

    def _newest(self, db: apsw.Connection, table: str) -> tuple[int, int] | None:
        newest: tuple[int, int] | None = db.execute(
            f"SELECT number, stamp FROM {table} WHERE {self._fence(db)} ORDER BY 1 DESC LIMIT 1"
        ).get
        return newest

    def _fence(self, db: apsw.Connection) -> str:
        """Looked up each time, since a user's first episode may come while we follow."""
        return "1" if self._user_id is None else f"user_key = {users.key_of(db, self._user_id)}"


def _last_number(db: apsw.Connection) -> int:
    return int(db.execute("SELECT seq FROM sqlite_sequence WHERE name = 'stored_changes'").get or 0)
