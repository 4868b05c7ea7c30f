"""What became of each file that was offered to the store."""

import json
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import apsw

from episodestore.basics.times import now, to_ms
from episodestore.storage import facts

Status = Literal["pending", "done", "skipped", "failed"]


@dataclass
class FileState:
    path: str
    status: Status = "pending"
    format: str | None = None
    error: str | None = None
    signature: str | None = None
    bookmark: dict[str, Any] | None = None
    revision: int = 0  # of the readers that first stored anything from it


class OlderFile(NamedTuple):
    user_id: str
    path: str
    format: str | None
    revision: int


def get(db: apsw.Connection, user_key: int, path: str) -> FileState:
    row = db.execute(
        """SELECT status, format, error, signature, bookmark, coalesce(revision, 1)
           FROM stored_files LEFT JOIN file_revisions USING (user_key, path)
           WHERE user_key = ? AND path = ?""",
        (user_key, path),
    ).get
    if not row:
        return FileState(path)
    status, file_format, error, signature, bookmark, revision = row
    return FileState(path, status, file_format, error, signature, json.loads(bookmark), revision)


def put(db: apsw.Connection, user_key: int, state: FileState) -> None:
    db.execute(
        """INSERT OR REPLACE INTO stored_files
           VALUES (:user, :path, :status, :format, :error, :signature, :bookmark, :now)""",
        vars(state)
        | {"user": user_key, "bookmark": json.dumps(state.bookmark), "now": to_ms(now())},
    )
    set_revision(db, user_key, state.path, state.revision)


def listed(db: apsw.Connection, user_key: int | None, status: str | None) -> list[dict[str, Any]]:
    """Rows of the `files` view, for one user or for the file's operator."""
    cursor = db.execute(
        """SELECT * FROM files
           WHERE (?1 IS NULL OR user_id = (SELECT id FROM stored_users WHERE key = ?1))
             AND status = coalesce(?2, status)
           ORDER BY path, user_id""",
        (user_key, status),
    )
    return [
        {name: value for (name, _), value in zip(cursor.get_description(), row, strict=True)}
        for row in cursor
    ]


def last_done_at(db: apsw.Connection) -> str | None:
    """As the `files` view writes times."""
    at: str | None = db.execute("SELECT max(updated_at) FROM files WHERE status = 'done'").get
    return at


def first_release_read_until(db: apsw.Connection) -> int | None:
    """None if it read no file into this store."""
    at: int | None = facts.get(db, "first_release_read_until")
    return at


def note_first_release_read(db: apsw.Connection, until: int) -> None:
    facts.put(db, "first_release_read_until", max(until, first_release_read_until(db) or 0))


def imported(db: apsw.Connection, user_key: int) -> list[Any]:
    """The path, size and format of each file that has given a conversation."""
    return db.execute(
        """SELECT path, CAST(signature AS INTEGER), format FROM stored_files
           WHERE user_key = ? AND format IS NOT NULL""",
        (user_key,),
    ).fetchall()


def read_before(db: apsw.Connection, revision: int, user_id: str | None) -> list[OlderFile]:
    rows = db.execute(
        """SELECT u.id, path, format, coalesce(revision, 1) AS its_revision
           FROM stored_files LEFT JOIN file_revisions USING (user_key, path)
           JOIN stored_users u ON key = user_key
           WHERE its_revision < ? AND u.id = coalesce(?, u.id) ORDER BY 1, 2""",
        (revision, user_id),
    )
    return [OlderFile(*row) for row in rows]


def set_revision(db: apsw.Connection, user_key: int, path: str, revision: int) -> None:
    db.execute(
        """INSERT OR REPLACE INTO file_revisions
           SELECT user_key, path, ? FROM stored_files WHERE user_key = ? AND path = ?""",
        (revision, user_key, path),
    )


def drop_bookmark(db: apsw.Connection, user_key: int, path: str) -> None:
    db.execute(
        "UPDATE stored_files SET bookmark = 'null' WHERE user_key = ? AND path = ?",
        (user_key, path),
    )


def mark_unread(db: apsw.Connection, user_key: int) -> None:
    db.execute(
        "UPDATE stored_files SET signature = NULL, bookmark = 'null' WHERE user_key = ?",
        (user_key,),
    )


def delete(db: apsw.Connection, user_key: int, path: str) -> None:
    db.execute("DELETE FROM stored_files WHERE user_key = ? AND path = ?", (user_key, path))
