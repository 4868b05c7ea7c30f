"""Rid the file's bytes of what was deleted from its tables.

Whatever deletes words calls `mark_due`. One erasure, at once or later, then serves all such calls.
`secure_delete` zeroes a deleted row, but copies outlive it in four places: the older segments of
the keyword index, the packs, space that a shell has left unzeroed, and the WAL.
"""

import secrets
from collections.abc import Iterator

import apsw

from episodestore.storage import facts, keyword_purging, leftovers, packs, wal
from episodestore.storage.database import Database

READER_WAIT_SECONDS = 5
# VACUUM builds a copy of the file: in memory up to this size, else in a private, unlinked file.
MOST_BYTES_IN_MEMORY = 512 << 20
# A new value for each deletion; and, once only the WAL is left, that value with the WAL's salt.
DUE, IN_WAL = "scrub_due", "scrub_in_wal"


def mark_due(db: apsw.Connection) -> None:
    """Call in the transaction that deletes, so that a crash cannot hide what is left to do."""
    facts.put(db, DUE, secrets.token_hex(8))


def is_due(db: apsw.Connection) -> bool:
    return facts.get(db, DUE) is not None


def scrub(database: Database) -> bool:
    """Returns False if a reader still sees the file as it was, which keeps the old pages."""
    outcomes = list(steps(database, min(READER_WAIT_SECONDS, database.lock_timeout)))
    return outcomes[-1]


def steps(database: Database, patience: float) -> Iterator[bool]:
    """Yields, between short transactions, whether all that was due at the start is erased.

    If a reader outstays `patience`, the next erasure has only the WAL to see to.
    """
    with database.reading() as db:
        mark = facts.get(db, DUE)
        reached, _, salt = str(facts.get(db, IN_WAL)).partition(" ")
    if mark is None:
        yield True
        return
    if reached != mark:
        for _ in keyword_purging.steps(database):
            yield False
        for _ in _remake_outdated_packs(database):
            yield False
        _clear_unused_space(database)
        with database.writing() as db:
            salt, _ = wal.salts(database.path.resolve())
            facts.put(db, IN_WAL, f"{mark} {salt}")
    is_erased = _outlast_wal(database, salt, patience)
    if is_erased:
        with database.writing() as db:
            if facts.get(db, DUE) == mark:  # else more has been deleted meanwhile
                facts.delete(db, DUE)
                facts.delete(db, IN_WAL)
    yield is_erased


def _remake_outdated_packs(database: Database) -> Iterator[None]:
    with database.reading() as db:
        ranges = packs.outdated_ranges(db)
    for span in ranges:
        from episodestore.storage.packs import making  # it loads numpy

        with database.writing_a_step() as db:
            if span in packs.outdated_ranges(db):  # else another writer has seen to it
                making.make(db, *span)
        yield


def _clear_unused_space(database: Database) -> None:
    with database.reading() as db:
        if not leftovers.exist(db):
            return
    with database.connection() as db:
        is_big = db.pragma("page_count") * db.pragma("page_size") > MOST_BYTES_IN_MEMORY
        db.pragma("temp_store", "file" if is_big else "memory")
        db.execute("VACUUM")
        db.pragma("temp_store", "memory")


def _outlast_wal(database: Database, salt: str, patience: float) -> bool:
    """Litestream never stops reading, so only it can cut the log. That serves as well."""
    path = database.path.resolve()
    for _ in range(1 + int(patience / wal.PAUSE_SECONDS / 5)):
        if wal.has_been_replaced(path, salt):
            return True
        if database.truncate_wal(min(patience, 5 * wal.PAUSE_SECONDS)):
            return True
    return wal.has_been_replaced(path, salt)
