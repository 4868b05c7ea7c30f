"""Compare the file's tables, indexes, triggers and views with those of a new file."""

from contextlib import closing

import apsw

from episodestore.storage import schema


def missing_parts(db: apsw.Connection) -> dict[str, str]:
    """The statement that makes each missing part, by its name, in the order of making."""
    present = {name for (name,) in db.execute("SELECT name FROM sqlite_schema")}
    with closing(apsw.Connection(":memory:")) as new:
        for _ in range(schema.FORMAT_VERSION):
            schema.apply_next_migration(new)
        parts = new.execute(
            """SELECT name, sql FROM sqlite_schema
               WHERE name NOT GLOB 'sqlite_*' AND name NOT GLOB 'episodes_fts_*' ORDER BY rowid"""
        )
        return {name: sql for name, sql in parts if name not in present}
