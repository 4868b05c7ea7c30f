"""Another model's vectors, which wait beside those in use until a reindex has them all."""

from collections.abc import Sequence

import apsw

from episodestore.storage import episodes, facts, turns, vector_index, vector_rebuilding
from episodestore.storage.turns import StoredTurn

DISCARDED_AT_ONCE = 5000
UNSTAGED = """NOT EXISTS (SELECT 1 FROM staged_vectors v
                          WHERE v.session_key = t.session_key AND v.position = t.position)"""


def model(db: apsw.Connection) -> str | None:
    """The settings of an unfinished reindex, as JSON."""
    label: str | None = facts.get(db, "staged_model")
    return label


def begin(db: apsw.Connection, label: str) -> None:
    """Call once `discard_some` has found nothing more."""
    facts.put(db, "staged_model", label)


def disown(db: apsw.Connection) -> None:
    facts.delete(db, "staged_model")


def discard_some(db: apsw.Connection) -> bool:
    """Delete vectors that no reindex owns. Returns whether there were any."""
    if model(db):
        return False
    db.execute(
        "DELETE FROM staged_vectors WHERE rowid IN (SELECT rowid FROM staged_vectors LIMIT ?)",
        (DISCARDED_AT_ONCE,),
    )
    return db.changes() > 0


def count_unstaged(db: apsw.Connection) -> int:
    return int(db.execute(f"SELECT count(*) FROM stored_turns t WHERE {UNSTAGED}").get)


def unstaged(db: apsw.Connection, after_key: int, limit: int) -> dict[int, tuple[int, StoredTurn]]:
    """The next turns by their keys, each with the key of its session."""
    rows = db.execute(
        f"""SELECT key, session_key, {turns.COLUMNS} FROM stored_turns t
            WHERE key > ? AND {UNSTAGED} ORDER BY key LIMIT ?""",
        (after_key, limit),
    )
    return {key: (session_key, StoredTurn(*turn)) for key, session_key, *turn in rows}


def put(db: apsw.Connection, session_key: int, turn: StoredTurn, vectors: Sequence[bytes]) -> None:
    """Does nothing if the turn has changed or gone since it was embedded."""
    vector_index.put_turn(db, session_key, turn, vectors, table="staged_vectors")


def promote(db: apsw.Connection) -> None:
    """Swap the staged vectors with the turns' own, which are then left to be discarded."""
    for session_key, position in list(
        db.execute(f"SELECT session_key, position FROM stored_turns t WHERE {UNSTAGED}")
    ):
        for span in episodes.overlapping(db, session_key, position, position):
            episodes.mark_pending(db, span.key)
    db.pragma("legacy_alter_table", True)  # or the triggers would follow the tables
    db.execute(
        """ALTER TABLE turn_vectors RENAME TO outgoing;
           ALTER TABLE staged_vectors RENAME TO turn_vectors;
           ALTER TABLE outgoing RENAME TO staged_vectors"""
    )
    db.pragma("legacy_alter_table", False)
    disown(db)
    vector_rebuilding.begin(db)
