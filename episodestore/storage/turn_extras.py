"""What a caller keeps with a turn: its metadata, and the framework's message that it stands for."""

import json
from typing import Any, NamedTuple

import apsw


class Extras(NamedTuple):
    metadata: dict[str, Any]
    message: dict[str, Any] | None


def put(db: apsw.Connection, session_key: int, position: int, extras: Extras) -> None:
    texts = (None if each is None else json.dumps(each, ensure_ascii=False) for each in extras)
    db.execute(
        "INSERT OR REPLACE INTO turn_extras VALUES (?, ?, ?, ?)", (session_key, position, *texts)
    )


def between(db: apsw.Connection, session_key: int, first: int, last: int) -> dict[int, Extras]:
    """Those of each turn that has some, by position."""
    rows = db.execute(
        """SELECT position, metadata, message FROM turn_extras
           WHERE session_key = ? AND position BETWEEN ? AND ?""",
        (session_key, first, last),
    )
    return {
        position: Extras(json.loads(metadata), message and json.loads(message))
        for position, metadata, message in rows
    }


def of(db: apsw.Connection, session_key: int, position: int) -> Extras:
    return between(db, session_key, position, position).get(position, Extras({}, None))
