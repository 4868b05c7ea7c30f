"""Recognise our files, and bring them up to date one numbered migration at a time."""

import uuid
from pathlib import Path

import apsw

from episodestore.errors import StorageError
from episodestore.storage import facts

APPLICATION_ID = 0x45505354  # "EPST"
# A migration is a numbered folder of scripts. Once released, it is never edited.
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


def apply_next_migration(db: apsw.Connection) -> int:
    """Call in a write transaction, so that a step and its version commit together."""
    version = version_of(db)
    if version < FORMAT_VERSION:
        for script in sorted(MIGRATIONS[version].glob("*.sql")):
            db.execute(script.read_text(encoding="utf-8")).fetchall()
        version += 1
        facts.put(db, "format_version", version)
        if version == 1:
            facts.put(db, "store_id", uuid.uuid4().hex)
        db.pragma("application_id", APPLICATION_ID)
        db.pragma("user_version", version)
    return version
