"""Rows of sessions."""

import json
from collections.abc import Mapping
from enum import IntEnum
from itertools import count
from typing import Any, NamedTuple

import apsw

from episodestore.basics.reach import SourceKind
from episodestore.basics.times import now, to_ms
from episodestore.storage import episodes, vector_index
from episodestore.storage.digests import digest
from episodestore.storage.stretches import changing_title


class TitleRank(IntEnum):
    """A title gives way only to one of its own rank or higher."""

    STAND_IN = 1
    SOURCE = 2
    CALLER = 3


class SessionRow(NamedTuple):
    user_key: int
    id: str | None  # None once forgotten
    origin: int | None
    title: str | None
    title_rank: int  # a `TitleRank`, or 0
    project: str | None
    source: str | None
    started_at: int | None
    ended_at: int | None
    next_position: int
    metadata_json: str
    kind: SourceKind
    format: str | None

    @property
    def metadata(self) -> dict[str, Any]:
        parsed: dict[str, Any] = json.loads(self.metadata_json)
        return parsed


def row(db: apsw.Connection, key: int) -> SessionRow:
    found = db.execute(
        """SELECT user_key, id, origin, title, title_rank, project, source, started_at, ended_at,
                  next_position, metadata, kind, format
           FROM stored_sessions WHERE key = ?""",
        (key,),
    ).get
    return SessionRow(*found)


def exists(db: apsw.Connection, key: int) -> bool:
    return bool(db.execute("SELECT 1 FROM stored_sessions WHERE key = ?", (key,)).get)


def keys_of(db: apsw.Connection, user_key: int) -> list[int]:
    """A user's sessions, forgotten ones too, the oldest first."""
    rows = db.execute("SELECT key FROM stored_sessions WHERE user_key = ? ORDER BY 1", (user_key,))
    return [key for (key,) in rows]


def newest_key(db: apsw.Connection) -> int:
    return int(db.execute("SELECT max(key) FROM stored_sessions").get or 0)


def find(db: apsw.Connection, user_key: int, session_id: str) -> int | None:
    key: int | None = db.execute(
        "SELECT key FROM stored_sessions WHERE user_key = ? AND id = ?", (user_key, session_id)
    ).get
    return key


def with_origin(db: apsw.Connection, user_key: int, source_id: str) -> list[int]:
    """The sessions, forgotten ones too, that go by this id here or in their source."""
    rows = db.execute(
        """SELECT key FROM stored_sessions WHERE user_key = :user AND origin = :origin
           UNION SELECT key FROM stored_sessions WHERE user_key = :user AND id = :id""",
        {"user": user_key, "origin": digest(source_id), "id": source_id},
    )
    return [key for (key,) in rows]


def newest_from(db: apsw.Connection, user_key: int, source: str) -> int | None:
    key: int | None = db.execute(
        "SELECT max(key) FROM stored_sessions WHERE user_key = ? AND source = ?", (user_key, source)
    ).get
    return key


def ensure(db: apsw.Connection, user_key: int, session_id: str) -> int:
    return find(db, user_key, session_id) or create(db, user_key, session_id, digest(session_id))


def create(db: apsw.Connection, user_key: int, wanted_id: str, origin: int | None) -> int:
    db.execute(
        "INSERT INTO stored_sessions (user_key, id, origin, started_at) VALUES (?, ?, ?, ?)",
        (user_key, _free_id(db, user_key, wanted_id), origin, to_ms(now())),
    )
    return db.last_insert_rowid()


def create_tombstone(db: apsw.Connection, user_key: int, origin: int | None) -> int:
    """A session with no id, as a forgotten one is. Nobody sees it until it is revived."""
    db.execute("INSERT INTO stored_sessions (user_key, origin) VALUES (?, ?)", (user_key, origin))
    return db.last_insert_rowid()


def revive(db: apsw.Connection, key: int, wanted_id: str) -> None:
    """Give a tombstone an id, because its source has new turns."""
    if user_key := db.execute(
        "SELECT user_key FROM stored_sessions WHERE key = ? AND id IS NULL", (key,)
    ).get:
        free_id = _free_id(db, user_key, wanted_id)
        db.execute("UPDATE stored_sessions SET id = ? WHERE key = ?", (free_id, key))


def set_title(db: apsw.Connection, key: int, title: str | None, rank: TitleRank) -> None:
    old = row(db, key)
    if (old.title, old.title_rank) == (None, TitleRank.SOURCE) and rank != TitleRank.CALLER:
        return  # it is withheld
    if rank > old.title_rank or (
        rank == old.title_rank != TitleRank.STAND_IN and title != old.title
    ):
        replace_title(db, key, title, rank)


def replace_title(db: apsw.Connection, key: int, title: str | None, rank: TitleRank) -> None:
    with changing_title(db, key):
        db.execute(
            "UPDATE stored_sessions SET title = ?, title_rank = ? WHERE key = ?",
            (title, int(rank), key),
        )


def withhold_title(db: apsw.Connection, key: int) -> None:
    """Remove the title, and take no other from its source, which would offer the same again."""
    with changing_title(db, key):
        db.execute(
            "UPDATE stored_sessions SET title = NULL, title_rank = ? WHERE key = ?",
            (int(TitleRank.SOURCE), key),
        )


def set_project(db: apsw.Connection, key: int, project: str | None) -> None:
    if project != row(db, key).project:
        db.execute("UPDATE stored_sessions SET project = ? WHERE key = ?", (project, key))
        vector_index.move_to_project(db, key, project)


def set_source(db: apsw.Connection, key: int, source: str | None, parent_id: str | None) -> None:
    if source != row(db, key).source:
        with changing_title(db, key):
            db.execute("UPDATE stored_sessions SET source = ? WHERE key = ?", (source, key))
    db.execute(
        "UPDATE stored_sessions SET parent_id = coalesce(parent_id, ?) WHERE key = ?",
        (parent_id, key),
    )


def set_kind(db: apsw.Connection, key: int, kind: SourceKind, format: str | None) -> None:
    db.execute(
        """UPDATE stored_sessions SET kind = ?1, format = ?2
           WHERE key = ?3 AND (kind, format) IS NOT (?1, ?2)""",
        (kind, format, key),
    )


def first_speakers(db: apsw.Connection, key: int, turns: int) -> list[tuple[str, str | None]]:
    """The role and the name in each of the session's first turns."""
    rows = db.execute(
        "SELECT role, name FROM stored_turns WHERE session_key = ? ORDER BY position LIMIT ?",
        (key, turns),
    )
    return [(role, name) for role, name in rows]


def merge_metadata(db: apsw.Connection, key: int, metadata: Mapping[str, Any]) -> None:
    old = row(db, key).metadata
    as_json = json.dumps({**old, **metadata}, ensure_ascii=False)
    if as_json != json.dumps(old, ensure_ascii=False):  # in Python, 0 equals False
        db.execute("UPDATE stored_sessions SET metadata = ? WHERE key = ?", (as_json, key))


def fill_metadata(db: apsw.Connection, key: int, metadata: Mapping[str, Any]) -> None:
    """Add only the keys that the session lacks: an import never undoes what a caller set."""
    merge_metadata(db, key, {**metadata, **row(db, key).metadata})


def set_times(db: apsw.Connection, key: int, started_at: int | None, ended_at: int | None) -> None:
    db.execute(
        """UPDATE stored_sessions SET started_at = coalesce(?, started_at), ended_at = ?
           WHERE key = ?""",
        (started_at, ended_at, key),
    )


def end(db: apsw.Connection, key: int, at_ms: int) -> None:
    set_times(db, key, None, at_ms)
    if tail := episodes.last_of(db, key):
        episodes.seal(db, tail.key)


def _free_id(db: apsw.Connection, user_key: int, wanted_id: str) -> str:
    if not find(db, user_key, wanted_id):
        return wanted_id
    # Starting from the number of namesakes spares a thousandth one from trying them all.
    namesakes = db.execute(
        """SELECT count(*) FROM stored_sessions
           WHERE user_key = ?1 AND id BETWEEN ?2 || '~0' AND ?2 || '~:'""",
        (user_key, wanted_id),
    ).get
    suffixed = (f"{wanted_id}~{number}" for number in count(namesakes + 2))
    return next(session_id for session_id in suffixed if not find(db, user_key, session_id))
