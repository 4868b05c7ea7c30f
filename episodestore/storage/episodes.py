"""Rows of episodes, as ranges of turns. Ranges change only inside `stretches.changing`."""

import json
import secrets
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import apsw

from episodestore.storage import turns, users, vector_index
from episodestore.storage.turns import LAST_POSITION, StoredTurn


class Span(NamedTuple):
    """An episode's place in its session, and how far its cutting has got."""

    key: int
    first: int
    last: int
    sequence_num: int
    sealed: bool
    closed: bool
    pending: bool


class Place(NamedTuple):
    """Where an episode's turns lie in the file."""

    session_key: int
    first: int
    last: int


COLUMNS = "key, first_position, last_position, sequence_num, sealed, closed, pending"


def overlapping(
    db: apsw.Connection, session_key: int, first: int, last: int = LAST_POSITION, limit: int = -1
) -> list[Span]:
    rows = db.execute(
        f"""SELECT {COLUMNS} FROM stored_episodes
            WHERE session_key = :session AND last_position >= :first
              AND first_position BETWEEN coalesce(
                  (SELECT max(first_position) FROM stored_episodes
                   WHERE session_key = :session AND first_position <= :first), 0) AND :last
            ORDER BY first_position LIMIT :limit""",
        {"session": session_key, "first": first, "last": last, "limit": limit},
    )
    return [Span(*row) for row in rows]


def place_of(db: apsw.Connection, key: int) -> Place | None:
    row = db.execute(
        "SELECT session_key, first_position, last_position FROM stored_episodes WHERE key = ?",
        (key,),
    ).get
    return Place(*row) if row else None


def siblings_of(db: apsw.Connection, key: int) -> list[tuple[int, str]]:
    """The key and id of every episode of this one's session, in order."""
    rows = db.execute(
        """SELECT key, id FROM stored_episodes
           WHERE session_key = (SELECT session_key FROM stored_episodes WHERE key = ?)
           ORDER BY first_position""",
        (key,),
    )
    return list(rows)


def with_turns(db: apsw.Connection, key: int) -> tuple[int, Span, list[StoredTurn]]:
    """An episode's session, its place there, and its turns."""
    session_key, *fields = db.execute(
        f"SELECT session_key, {COLUMNS} FROM stored_episodes WHERE key = ?", (key,)
    ).get
    span = Span._make(fields)
    return session_key, span, turns.between(db, session_key, span.first, span.last)


def last_of(db: apsw.Connection, session_key: int) -> Span | None:
    row = db.execute(
        f"""SELECT {COLUMNS} FROM stored_episodes
            WHERE session_key = ? ORDER BY first_position DESC LIMIT 1""",
        (session_key,),
    ).get
    return Span(*row) if row else None


def first_pending(db: apsw.Connection, session_key: int) -> Span | None:
    row = db.execute(
        f"""SELECT {COLUMNS} FROM stored_episodes INDEXED BY pending_episodes
            WHERE session_key = ? AND pending ORDER BY first_position LIMIT 1""",
        (session_key,),
    ).get
    return Span(*row) if row else None


def new_id() -> str:
    return secrets.token_hex(8)


def insert(
    db: apsw.Connection,
    session_key: int,
    first: int,
    last: int,
    sequence_num: int,
    *,
    closed: bool = False,
    metadata: Mapping[str, Any] | None = None,
    wanted_id: str | None = None,
    llm_summary: str | None = None,
) -> int:
    user_key = db.execute("SELECT user_key FROM stored_sessions WHERE key = ?", (session_key,)).get
    (key,) = users.new_episode_keys(db, user_key, 1)
    taken = db.execute("SELECT 1 FROM stored_episodes WHERE id = ?", (wanted_id,)).get
    episode_id = wanted_id if wanted_id and not taken else new_id()
    place = (key, user_key, session_key, first, last, sequence_num, closed, closed)
    db.execute(
        """INSERT INTO stored_episodes (key, user_key, session_key, first_position, last_position,
                                        sequence_num, sealed, closed, id, metadata, llm_summary)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        (*place, episode_id, json.dumps(metadata or {}, ensure_ascii=False), llm_summary),
    )
    return key


def recut(
    db: apsw.Connection, session_key: int, old: Sequence[Span], ranges: Sequence[tuple[int, int]]
) -> list[int]:
    """Lay new ranges over a run of open episodes, and return their keys.

    The piece that holds an episode's first turn keeps its id.
    """
    if shift := len(ranges) - len(old):
        db.execute(
            """UPDATE stored_episodes SET sequence_num = sequence_num + ?
               WHERE session_key = ? AND first_position > ?""",
            (shift, session_key, old[-1].last),
        )
    unused = sorted(old)  # the oldest first, since a caller may have seen its id
    keys = []
    for sequence_num, (first, last) in enumerate(ranges, old[0].sequence_num):
        if heir := next((span for span in unused if span.first <= last), None):
            unused.remove(heir)
            db.execute(
                """UPDATE stored_episodes
                   SET first_position = ?, last_position = ?, sequence_num = ?,
                       sealed = 0, pending = 1
                   WHERE key = ?""",
                (first, last, sequence_num, heir.key),
            )
        keys.append(heir.key if heir else insert(db, session_key, first, last, sequence_num))
    for span in unused:
        delete(db, span.key)
    return keys


def set_metadata(db: apsw.Connection, key: int, metadata: Mapping[str, Any]) -> None:
    as_json = json.dumps(metadata, ensure_ascii=False)
    db.execute("UPDATE stored_episodes SET metadata = ? WHERE key = ?", (as_json, key))


def seal(db: apsw.Connection, key: int) -> None:
    """Let no later turn join the episode. If nothing is left to cut, that closes it."""
    db.execute(
        "UPDATE stored_episodes SET sealed = 1, closed = closed OR NOT pending WHERE key = ?",
        (key,),
    )


def mark_pending(db: apsw.Connection, key: int) -> None:
    db.execute("UPDATE stored_episodes SET pending = 1 WHERE key = ?", (key,))


def mark_finished(db: apsw.Connection, key: int, *, closed: bool) -> None:
    db.execute(
        "UPDATE stored_episodes SET pending = 0, sealed = ?1, closed = ?1 WHERE key = ?2",
        (closed, key),
    )


def delete(db: apsw.Connection, key: int) -> None:
    vector_index.remove(db, key)
    db.execute("DELETE FROM stored_episodes WHERE key = ?", (key,))
