"""Write rows of the FTS5 index, at once or gathered.

FTS5 writes out a segment whenever a statement that may have to be undone begins, and then merges
it with others. A transaction that writes many episodes is much quicker if their rows come together.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

import apsw

# The texts of each episode's columns, by its key.
Rows = Mapping[int, tuple[str, ...]]

MOST_HELD = 1000
SEGMENTS_MERGED_IN_BULK = 8


@dataclass
class _Changes:
    removed: dict[int, tuple[str, ...]] = field(default_factory=dict)
    added: dict[int, tuple[str, ...]] = field(default_factory=dict)


_held: dict[apsw.Connection, _Changes] = {}


@contextmanager
def gathered(db: apsw.Connection) -> Iterator[None]:
    """Use inside a transaction. The index lags until the block ends, so it must not be read."""
    _held[db] = _Changes()
    try:
        yield
        _write(db, _held[db])
    finally:
        del _held[db]


@contextmanager
def in_bulk(db: apsw.Connection) -> Iterator[None]:
    """As `gathered`, for one of many large transactions. It leaves most merging to later writes.

    The setting is put back before the commit, so nobody else sees it, even after a crash.
    """
    usual = db.execute("SELECT v FROM episodes_fts_config WHERE k = 'automerge'").get
    merge_in_groups_of = "INSERT INTO episodes_fts (episodes_fts, rank) VALUES ('automerge', ?)"
    db.execute(merge_in_groups_of, (SEGMENTS_MERGED_IN_BULK,))
    with gathered(db):
        yield
    db.execute(merge_in_groups_of, (usual,))


def replace(db: apsw.Connection, old: Rows, new: Rows) -> None:
    changes = _held.get(db) or _Changes()
    for key, row in old.items():
        if changes.added.pop(key, None) is None:  # else it never reached the index
            changes.removed[key] = row
    changes.added.update(new)
    if db not in _held or len(changes.added) + len(changes.removed) >= MOST_HELD:
        _write(db, changes)


def remove_all(db: apsw.Connection) -> None:
    if db in _held:
        _held[db] = _Changes()
    db.execute("INSERT INTO episodes_fts (episodes_fts) VALUES ('delete-all')")


def _write(db: apsw.Connection, changes: _Changes) -> None:
    """FTS5 writes fastest in the order of its rowids."""
    db.executemany(
        """INSERT INTO episodes_fts (episodes_fts, rowid, said, replied, context)
           VALUES ('delete', ?, ?, ?, ?)""",
        [(key, *row) for key, row in sorted(changes.removed.items())],
    )
    db.executemany(
        "INSERT INTO episodes_fts (rowid, said, replied, context) VALUES (?, ?, ?, ?)",
        [(key, *row) for key, row in sorted(changes.added.items())],
    )
    changes.removed.clear()
    changes.added.clear()
