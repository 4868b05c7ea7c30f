"""Another model's vectors, which wait beside those in use until a reindex has them all."""

from collections.abc import Sequence

import apsw

from episodestore.storage import facts, turns, vector_index, vector_rebuilding
from episodestore.storage.turns import StoredTurn

UNSTAGED = """NOT EXISTS (SELECT 1 FROM staged_vectors v
                          WHERE v.session_key = t.session_key AND v.position = t.position)"""


def model(db: apsw.Connection) -> str | None:
    """The settings of an unfinished reindex, as JSON."""
    label: str | None = facts.get(db, "staged_model")
    return label


def begin(db: apsw.Connection, label: str) -> None:
    discard(db)
    facts.put(db, "staged_model", label)


def discard(db: apsw.Connection) -> None:
    db.execute("DELETE FROM staged_vectors")
    facts.delete(db, "staged_model")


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
    if turns.between(db, session_key, turn.position, turn.position) == [turn]:
        db.executemany(
            "INSERT OR IGNORE INTO staged_vectors VALUES (?, ?, ?, ?)",
            [(session_key, turn.position, *numbered) for numbered in enumerate(vectors)],
        )


def promote(db: apsw.Connection) -> None:
    """Put the staged vectors in the place of the turns' own."""
    db.execute("DELETE FROM turn_vectors")
    for session_key, span in vector_rebuilding.all_episodes(db):
        for turn in turns.between(db, session_key, span.first, span.last):
            vector_index.put_turn(db, session_key, turn, _of_turn(db, session_key, turn))
    discard(db)


def _of_turn(db: apsw.Connection, session_key: int, turn: StoredTurn) -> list[bytes]:
    rows = db.execute(
        "SELECT vector FROM staged_vectors WHERE session_key = ? AND position = ? ORDER BY part",
        (session_key, turn.position),
    )
    return [vector for (vector,) in rows]
