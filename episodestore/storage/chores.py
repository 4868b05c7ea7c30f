"""Slow work that a migration, a repair or a reindex leaves: deriving something for every episode.

A step asks for a chore by its name in `ingest.pending.chores.CHORES`, and so starts it afresh:

    INSERT OR REPLACE INTO chores (name) VALUES ('describe');
"""

from collections.abc import Iterator

import apsw


def next_due(db: apsw.Connection) -> str | None:
    """By their names, the keyword index comes first and descriptions last."""
    name: str | None = db.execute("SELECT max(name) FROM chores").get
    return name


def ask_for(db: apsw.Connection, name: str) -> None:
    db.execute("INSERT OR REPLACE INTO chores (name) VALUES (?)", (name,))


def is_due(db: apsw.Connection, name: str) -> bool:
    return bool(db.execute("SELECT 1 FROM chores WHERE name = ?", (name,)).get)


def take_episodes(db: apsw.Connection, name: str) -> Iterator[int]:
    """The keys that the chore has yet to reach, each user's newest first.

    Each counts as done once it is yielded, so do its work in the same transaction.
    """
    while key := db.execute(
        """SELECT max(key) FROM stored_episodes
           WHERE key <= (SELECT next_key FROM chores WHERE name = ?)""",
        (name,),
    ).get:
        db.execute("UPDATE chores SET next_key = ? WHERE name = ?", (key - 1, name))
        yield key
    db.execute("DELETE FROM chores WHERE name = ?", (name,))


def drop_if_no_episodes(db: apsw.Connection) -> None:
    db.execute("DELETE FROM chores WHERE NOT EXISTS (SELECT 1 FROM stored_episodes)")
