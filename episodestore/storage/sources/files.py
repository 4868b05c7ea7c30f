"""What became of each file that was offered to the store."""

import json
from dataclasses import dataclass
from typing import Any, Literal

import apsw

from episodestore.basics.times import now, to_ms

Status = Literal["pending", "done", "skipped", "failed"]


@dataclass
class FileState:
    path: str
    status: Status = "pending"
    format: str | None = None
    error: str | None = None
    signature: str | None = None
    bookmark: dict[str, Any] | None = None


def get(db: apsw.Connection, user_key: int, path: str) -> FileState:
    row = db.execute(
        """SELECT status, format, error, signature, bookmark FROM stored_files
           WHERE user_key = ? AND path = ?""",
        (user_key, path),
    ).get
    if not row:
        return FileState(path)
    status, file_format, error, signature, bookmark = row
    return FileState(path, status, file_format, error, signature, json.loads(bookmark))


def put(db: apsw.Connection, user_key: int, state: FileState) -> None:
    db.execute(
        """INSERT OR REPLACE INTO stored_files
           VALUES (:user, :path, :status, :format, :error, :signature, :bookmark, :now)""",
        vars(state)
        | {"user": user_key, "bookmark": json.dumps(state.bookmark), "now": to_ms(now())},
    )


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


def mark_unread(db: apsw.Connection, user_key: int) -> None:
    db.execute(
        "UPDATE stored_files SET signature = NULL, bookmark = 'null' WHERE user_key = ?",
        (user_key,),
    )


def delete(db: apsw.Connection, user_key: int, path: str) -> None:
    db.execute("DELETE FROM stored_files WHERE user_key = ? AND path = ?", (user_key, path))
