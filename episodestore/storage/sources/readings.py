"""Which files have held which sessions."""

from collections.abc import Mapping

import apsw

from episodestore.storage.digests import digest


def path_key(user_key: int, path: str) -> int:
    return digest(str(user_key), path)


def note(db: apsw.Connection, path: int, session_key: int, trail: int | None) -> None:
    db.execute(
        """INSERT INTO readings (path, session_key, trail) VALUES (?, ?, ?)
           ON CONFLICT DO UPDATE SET trail = coalesce(excluded.trail, trail)""",
        (path, session_key, trail),
    )


def has_held(db: apsw.Connection, path: int, session_key: int) -> bool:
    query = "SELECT 1 FROM readings WHERE path = ? AND session_key = ?"
    return bool(db.execute(query, (path, session_key)).get)


def has_any(db: apsw.Connection, session_key: int) -> bool:
    query = "SELECT 1 FROM readings WHERE session_key = ? LIMIT 1"
    return bool(db.execute(query, (session_key,)).get)


def paths_of(db: apsw.Connection, session_key: int) -> set[int]:
    query = "SELECT path FROM readings WHERE session_key = ?"
    return {path for (path,) in db.execute(query, (session_key,))}


def has_unread_tombstone(db: apsw.Connection, user_key: int) -> bool:
    """Whether the user has forgotten a session that no file is known to have held."""
    query = """SELECT 1 FROM stored_sessions WHERE user_key = ? AND id IS NULL
               AND NOT EXISTS (SELECT 1 FROM readings WHERE session_key = key) LIMIT 1"""
    return bool(db.execute(query, (user_key,)).get)


def newest(db: apsw.Connection, path: int, count: int) -> list[int]:
    query = "SELECT session_key FROM readings WHERE path = ? ORDER BY 1 DESC LIMIT ?"
    return [key for (key,) in db.execute(query, (path, count))]


def place_of(
    db: apsw.Connection, path: int, user_key: int, source_id: str
) -> tuple[int, int] | None:
    """The session that this file's rows with this id went to, and the bookmark's place in it."""
    place: tuple[int, int] | None = db.execute(
        """SELECT session_key, position FROM readings
           WHERE path = :path AND position IS NOT NULL AND session_key IN (
               SELECT key FROM stored_sessions WHERE user_key = :user AND origin = :origin
               UNION SELECT key FROM stored_sessions WHERE user_key = :user AND id = :id)
           LIMIT 1""",
        {"path": path, "user": user_key, "origin": digest(source_id), "id": source_id},
    ).get
    return place


def set_places(db: apsw.Connection, path: int, positions: Mapping[int, int]) -> None:
    db.executemany(
        "UPDATE readings SET position = ? WHERE path = ? AND session_key = ?",
        [(position, path, key) for key, position in positions.items()],
    )


def clear_places(db: apsw.Connection, path: int) -> None:
    db.execute("UPDATE readings SET position = NULL WHERE path = ? AND position NOT NULL", (path,))
