"""Recognise our files, and bring them up to date.

A migration is a numbered folder, never edited once it is released. Its steps run in the order of
their names: a `.sql` script, or a `.py` file with a function `migrate(db)`. A step that changes a
table beyond ALTER TABLE calls `table_rebuilding.rebuild`, and one that has slow work leaves it to
`chores`.
"""

import runpy
import uuid
from collections import Counter
from pathlib import Path

import apsw

from episodestore.errors import StorageError
from episodestore.storage import chores, facts

APPLICATION_ID = 0x45505354  # "EPST"
MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("[0-9]*"))
FORMAT_VERSION = len(MIGRATIONS)


def version_of(db: apsw.Connection) -> int:
    """The file's format version, 0 if it is empty. Refuses all else, and writes nothing."""
    tables = {name for (name,) in db.execute("SELECT name FROM sqlite_schema")}
    if not tables and db.pragma("application_id") in (0, APPLICATION_ID):
        return 0
    # The version lives in a table because `.dump` loses the header's.
    version = facts.get(db, "format_version") if {"facts", "stored_turns"} <= tables else None
    if not isinstance(version, int):
        raise StorageError(f"{db.filename} is a SQLite file, but not an episodestore file")
    if version > FORMAT_VERSION:
        raise StorageError(
            f"{db.filename} has format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}: upgrade episodestore"
        )
    return version


def expect_own_format(db: apsw.Connection) -> None:
    """Call in each transaction, since another process may have migrated the file."""
    if (version := facts.get(db, "format_version")) != FORMAT_VERSION:
        raise StorageError(
            f"{db.filename} has changed to format version {version} since this program opened "
            "it; restart this program"
        )


def migrate(db: apsw.Connection) -> None:
    """All or nothing. Call outside a transaction, where alone foreign keys can be turned off."""
    db.pragma("foreign_keys", False)  # or dropping a table would delete what refers to it
    try:
        db.execute("BEGIN IMMEDIATE")
        broken = _broken_references(db)  # by hand, and `check --repair` needs the file to open
        while version_of(db) < FORMAT_VERSION:
            apply_next_migration(db)
        if newly_broken := _broken_references(db) - broken:
            raise StorageError(
                f"{db.filename} is left as it was, because upgrading it would break references "
                f"to {', '.join(newly_broken)}"
            )
        db.execute("COMMIT")
    finally:
        if db.in_transaction:
            db.execute("ROLLBACK")
        db.pragma("foreign_keys", True)


def apply_next_migration(db: apsw.Connection) -> None:
    version = version_of(db) + 1
    for step in sorted(MIGRATIONS[version - 1].glob("[0-9]*")):
        if version > 1:
            _mute_feed(db)  # before each step, since dropping the feed's table ends it
        if step.suffix == ".sql":
            db.execute(step.read_text(encoding="utf-8")).fetchall()
        elif step.suffix == ".py":
            runpy.run_path(str(step))["migrate"](db)
    db.execute("DROP TRIGGER IF EXISTS temp.mute_feed")
    if version == 1:
        facts.put(db, "store_id", uuid.uuid4().hex)
    else:
        chores.drop_if_no_episodes(db)
    facts.put(db, "format_version", version)
    db.pragma("application_id", APPLICATION_ID)
    db.pragma("user_version", version)


def _mute_feed(db: apsw.Connection) -> None:
    """A migration changes how episodes are kept, which is no news to the feed's readers."""
    db.execute(
        """CREATE TEMP TRIGGER IF NOT EXISTS mute_feed BEFORE INSERT ON main.stored_changes
           BEGIN SELECT RAISE(IGNORE); END"""
    )


def _broken_references(db: apsw.Connection) -> Counter[str]:
    """How many rows refer to a missing row, by the table that lacks it."""
    return Counter(parent for _, _, parent, _ in db.execute("PRAGMA foreign_key_check"))
