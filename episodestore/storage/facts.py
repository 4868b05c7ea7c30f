"""Single values that describe the whole file."""

from typing import Any

import apsw


def get(db: apsw.Connection, name: str) -> Any:
    return db.execute("SELECT value FROM facts WHERE name = ?", (name,)).get


def put(db: apsw.Connection, name: str, value: str | int) -> None:
    db.execute("INSERT OR REPLACE INTO facts VALUES (?, ?)", (name, value))


def delete(db: apsw.Connection, name: str) -> None:
    db.execute("DELETE FROM facts WHERE name = ?", (name,))
