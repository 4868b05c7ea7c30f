"""Carry between stores what an export leaves out: the digests by which turns are known."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import apsw

from episodestore.storage import known_turns, sessions
from episodestore.storage.digests import digest


class Place(NamedTuple):
    """A session in one of the two stores."""

    db: apsw.Connection
    key: int


class Account(NamedTuple):
    """A user in one of the two stores."""

    db: apsw.Connection
    user_key: int


class Owner(NamedTuple):
    key: int
    digest: bytes
    id: str | None  # None once forgotten


def owners(db: apsw.Connection) -> list[Owner]:
    return [Owner(*row) for row in db.execute("SELECT key, digest, id FROM stored_users")]


def ensure_owner(db: apsw.Connection, owner: Owner) -> int:
    """The key of another store's user in this one. The id is not noted: it may be forgotten."""
    db.execute("INSERT OR IGNORE INTO stored_users (digest) VALUES (?)", (owner.digest,))
    return int(db.execute("SELECT key FROM stored_users WHERE digest = ?", (owner.digest,)).get)


def have_same_turns(one: Place, other: Place) -> bool:
    query = "SELECT position FROM stored_turns WHERE session_key = ? ORDER BY 1"
    mine, theirs = (each.db.execute(query, (each.key,)).fetchall() for each in (one, other))
    return mine == theirs


def copy_forgotten(source: Place, db: apsw.Connection, user_key: int) -> None:
    """Into a tombstone, which goes by the source's id only if that session is gone whole."""
    tombstone = Place(db, sessions.create_tombstone(db, user_key, None))
    copy_marks(source, tombstone)
    if sessions.row(source.db, source.key).id is not None:
        db.execute("UPDATE stored_sessions SET origin = NULL WHERE key = ?", (tombstone.key,))
    tombstone.db.execute(
        """DELETE FROM turn_marks WHERE session_key = ?1
           AND position NOT IN (SELECT position FROM forgotten_turns WHERE session_key = ?1)""",
        (tombstone.key,),
    )


def copy_marks(source: Place, target: Place) -> None:
    """The target has the source's turns at the same positions."""
    row = sessions.row(target.db, target.key)
    for table in ("forgotten_turns", "turn_marks"):
        _copy_rows(table, source, target, user_key=row.user_key)
    its = sessions.row(source.db, source.key)
    target.db.execute(
        "UPDATE stored_sessions SET next_position = ?, origin = ? WHERE key = ?",
        (max(row.next_position, its.next_position), its.origin, target.key),
    )


def copy_readings(source: Place, target: Place) -> None:
    """Only from a copy of the same store, since a path's digest includes the user's key."""
    _copy_rows("readings", source, target, position=None)


def _copy_rows(table: str, source: Place, target: Place, **changed: Any) -> None:
    changed["session_key"] = target.key
    columns = [
        name for (name,) in target.db.execute("SELECT name FROM pragma_table_info(?)", (table,))
    ]
    names = ", ".join(columns)
    rows = source.db.execute(f"SELECT {names} FROM {table} WHERE session_key = ?", (source.key,))
    target.db.executemany(
        f"INSERT OR REPLACE INTO {table} ({names}) VALUES ({', '.join('?' * len(columns))})",
        [[changed.get(*pair) for pair in zip(columns, row, strict=True)] for row in rows],
    )


def is_undated(session: Place) -> bool:
    """Whether all its times are known to be a file's own date, which differs between machines."""
    dated, marked = session.db.execute(
        "SELECT total(is_dated IS NOT 0), count(*) FROM turn_marks WHERE session_key = ?",
        (session.key,),
    ).get
    return bool(marked and not dated)


def id_of_twin(session: Place, db: apsw.Connection, user_key: int) -> str | None:
    """What `db` calls this conversation. Namesakes get their suffixes in the order of arrival."""
    row = sessions.row(session.db, session.key)
    opening: list[Any] = session.db.execute(
        """SELECT digest, position, created_at FROM stored_turns WHERE session_key = ?
           ORDER BY position LIMIT 2""",
        (session.key,),
    ).fetchall()
    if not opening:
        return None
    alike: list[Any] = db.execute(  # by the second turn, since many conversations open with "Hi"
        """SELECT s.key, id FROM stored_turns CROSS JOIN stored_sessions s ON s.key = session_key
           WHERE digest = ? AND position = ? AND (created_at = ? OR ?)
             AND user_key = ? AND origin IS ? ORDER BY id IS NOT ? LIMIT 20""",
        (*opening[-1], is_undated(session), user_key, row.origin, row.id),
    ).fetchall()
    return next((name for key, name in alike if _tell_the_same(session, Place(db, key))), None)


def has_forgotten_more(session: Place, db: apsw.Connection, user_key: int) -> bool:
    """Whether the session has forgotten a turn that the user in `db` has not."""
    query = """SELECT 1 FROM forgotten_turns WHERE stamp = ?
               AND (SELECT user_key FROM stored_sessions WHERE key = session_key) = ? LIMIT 1"""
    stamps = known_turns.stamps_of(session.db, session.key)
    return any(not db.execute(query, (stamp, user_key)).get for stamp in stamps)


def sessions_that_forgot(db: apsw.Connection, user_key: int) -> list[int]:
    rows = db.execute(
        """SELECT key FROM stored_sessions s WHERE user_key = ?
           AND EXISTS (SELECT 1 FROM forgotten_turns WHERE session_key = s.key)""",
        (user_key,),
    )
    return [key for (key,) in rows]


def still_held(
    session: Place, db: apsw.Connection, user_key: int, *, or_replaced: bool
) -> Iterator[tuple[int, int]]:
    """The session key and position of each turn in `db` that this session has forgotten."""
    origin = sessions.row(session.db, session.key).origin
    forgotten: list[Any] = session.db.execute(
        """SELECT position, digest, id_digest, stamp, words, said_at, is_dated, length
           FROM forgotten_turns LEFT JOIN turn_marks USING (session_key, position)
           WHERE session_key = ? AND +stamp IS NOT NULL AND (position >= 0 OR ?)""",
        (session.key, or_replaced),
    ).fetchall()
    twins: dict[int, bool] = {}
    for position, turn_digest, _, stamp, words, said_at, is_dated, length in forgotten:
        for key, at, created_at, its_origin in _with_digest(db, user_key, turn_digest):
            if not length and (its_origin, at) != (origin, position):
                continue  # turns with no words, such as calls to tools, all have one digest
            if known_turns.stamp_of(turn_digest, created_at) == stamp:
                yield key, at
            elif not is_dated and (its_origin, at) == (origin, position):
                if key not in twins:
                    twins[key] = _tell_the_same(session, Place(db, key))
                if twins[key]:
                    yield key, at
        yield from db.execute(  # under another display name
            """SELECT session_key, position
               FROM turn_marks JOIN stored_turns USING (session_key, position)
               WHERE user_key = ? AND words = ? AND said_at = ? AND is_dated""",
            (user_key, words, said_at if is_dated and length else None),
        )
    ids = {id_digest for _, _, id_digest, *_ in forgotten}
    for key, at, message_id in _with_unique_ids(db, user_key, origin):
        if digest(message_id) in ids:
            yield key, at


def _with_digest(db: apsw.Connection, user_key: int, turn_digest: int) -> list[Any]:
    return db.execute(
        """SELECT s.key, position, created_at, origin
           FROM stored_turns CROSS JOIN stored_sessions s ON s.key = session_key
           WHERE digest = ? AND user_key = ?""",
        (turn_digest, user_key),
    ).fetchall()


def _with_unique_ids(db: apsw.Connection, user_key: int, origin: int | None) -> list[Any]:
    """A shorter id may be a row number."""
    return db.execute(
        """SELECT s.key, position, message_id
           FROM stored_sessions s JOIN stored_turns ON session_key = s.key
           WHERE user_key = ? AND origin = ? AND length(message_id) >= 16""",
        (user_key, origin),
    ).fetchall()


def _tell_the_same(one: Place, other: Place) -> bool:
    """Whether one begins with all the turns of the other."""
    mine, theirs = (known_turns.between(each.db, each.key, 0) for each in (one, other))
    return all(a.digest == b.digest for a, b in zip(mine, theirs, strict=False))
