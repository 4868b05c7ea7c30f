"""Rid the file's bytes of what was deleted from its tables.

`secure_delete` zeroes a deleted row, but copies outlive it in three places: the older segments of
the keyword index, the WAL, and the unused space of pages that the row has moved out of. SQLite 3.55
zeroes that space, but 3.40 does not, and any shell may have written to the file.
"""

import secrets

import apsw

from episodestore.storage import facts, keyword_index
from episodestore.storage.database import Database

READER_WAIT_SECONDS = 5
# VACUUM builds a copy of the file: in memory up to this size, else in a private, unlinked file.
MOST_BYTES_IN_MEMORY = 512 << 20
SMALL_INDEX_PAGES = 16


def mark_due(db: apsw.Connection) -> None:
    """Call in the transaction that deletes, so that a crash cannot hide what is left to do."""
    facts.put(db, "scrub_due", secrets.token_hex(8))


def is_due(db: apsw.Connection) -> bool:
    return facts.get(db, "scrub_due") is not None


def scrub(database: Database) -> bool:
    """Returns False if a reader still sees the file as it was, which keeps the old pages."""
    with database.writing() as db:
        mark = facts.get(db, "scrub_due")
        _merge_keyword_index(db)
    with database.connection() as db:
        is_big = db.pragma("page_count") * db.pragma("page_size") > MOST_BYTES_IN_MEMORY
        db.pragma("temp_store", "file" if is_big else "memory")
        db.execute("VACUUM")
        db.pragma("temp_store", "memory")
    if not database.truncate_wal(min(READER_WAIT_SECONDS, database.lock_timeout)):
        return False
    with database.writing() as db:
        if facts.get(db, "scrub_due") == mark:  # else more has been deleted meanwhile
            facts.delete(db, "scrub_due")
    return True


def _merge_keyword_index(db: apsw.Connection) -> None:
    """FTS5 deletes a word by writing it once more, with a mark, until a merge drops both.

    Its `optimize` keeps the marks if all segments lie on one level below the top. So we add a tiny
    segment, which lies on a level of its own unless the index is as tiny, and merge again.
    """
    optimize = "INSERT INTO episodes_fts (episodes_fts) VALUES ('optimize')"
    db.execute(optimize)
    if db.execute("SELECT count(*) FROM episodes_fts_data").get <= SMALL_INDEX_PAGES:
        keyword_index.rebuild(db)
        return
    db.execute("INSERT INTO episodes_fts (rowid, said) VALUES (0, 'x')")
    db.execute("INSERT INTO episodes_fts (episodes_fts, rowid, said) VALUES ('delete', 0, 'x')")
    db.execute(optimize)
