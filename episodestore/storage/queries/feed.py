"""The change feed's tables, which triggers write. With no user, a query takes everybody's."""

from typing import Literal, NamedTuple

import apsw

from episodestore.storage import users

Kind = Literal["added", "updated", "deleted"]

LAST_KEY = (1 << 63) - 1


class Mark(NamedTuple):
    """An entry's number, and a stamp that tells it from its namesake in a restored backup."""

    number: int
    stamp: int


class Subject(NamedTuple):
    user_id: str
    session_id: str
    episode_id: str
    at: int


def present(
    db: apsw.Connection, user_id: str | None, after_key: int, as_of: int, limit: int
) -> dict[int, Subject]:
    """Episodes by key, in order. One added after the entry `as_of` has an entry of its own."""
    first, last = 0, LAST_KEY
    if user_id is not None:
        first, last = users.episode_key_range(users.key_of(db, user_id))
    rows = db.execute(
        f"""SELECT key, user_id, session_id, episode_id, latest_at FROM change_subjects
            WHERE key BETWEEN ? AND ? AND episode_id NOT IN (
                SELECT episode_id FROM stored_changes
                WHERE {_fence(db, user_id)} AND number > ? AND kind = 'added')
            ORDER BY key LIMIT ?""",
        (max(first, after_key + 1), last, as_of, limit),
    )
    return {key: Subject(*subject) for key, *subject in rows}


def episode_ids(db: apsw.Connection, user_id: str | None) -> list[str]:
    rows = db.execute(
        "SELECT episode_id FROM change_subjects WHERE user_id = coalesce(?, user_id)", (user_id,)
    )
    return [episode_id for (episode_id,) in rows]


def entries(
    db: apsw.Connection, user_id: str | None, after: int, limit: int
) -> list[tuple[Mark, Kind, Subject]]:
    rows = db.execute(
        f"""SELECT number, stamp, kind, user_id, session_id, episode_id, changed_at
            FROM stored_changes WHERE {_fence(db, user_id)} AND number > ?
            ORDER BY number LIMIT ?""",
        (after, limit),
    )
    return [(Mark(number, stamp), kind, Subject(*rest)) for number, stamp, kind, *rest in rows]


def has(db: apsw.Connection, mark: Mark) -> bool:
    found = db.execute("SELECT 1 FROM stored_changes WHERE number = ? AND stamp = ?", mark)
    return bool(found.get)


def newest(db: apsw.Connection, user_id: str | None) -> Mark:
    return _newest(db, "stored_changes", user_id) or newest_dropped(db, user_id)


def newest_dropped(db: apsw.Connection, user_id: str | None) -> Mark:
    return _newest(db, "dropped_changes", user_id) or Mark(0, 0)


def last_number(db: apsw.Connection) -> int:
    return int(db.execute("SELECT seq FROM sqlite_sequence WHERE name = 'stored_changes'").get or 0)


def _newest(db: apsw.Connection, table: str, user_id: str | None) -> Mark | None:
    row = db.execute(
        f"SELECT number, stamp FROM {table} WHERE {_fence(db, user_id)} ORDER BY 1 DESC LIMIT 1"
    ).get
    return Mark(*row) if row else None


def _fence(db: apsw.Connection, user_id: str | None) -> str:
    """Looked up each time, since a user's first episode may come while a consumer follows."""
    return "1" if user_id is None else f"user_key = {users.key_of(db, user_id)}"
