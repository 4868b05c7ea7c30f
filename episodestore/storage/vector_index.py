"""Vectors in the file: int8 for each turn, and in vec0 a row of bits for each episode.

The bits only find candidates quickly. Scores always come from the turns' own vectors.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import apsw

from episodestore.storage import facts
from episodestore.storage.digests import digest
from episodestore.storage.turns import StoredTurn

# A user's first row allocates a whole chunk, and a scan pays for each chunk that it opens.
CHUNK_SIZE = 512
# From here on, a turn's parts are those of deep_vectors.py, which turns of this length wait for.
FIRST_DEEP_PART = 1000
DEEP_BYTES = 600
# The cosine of a turn of this length counts half, as in search/sql/score.sql.
SHORT_TURN_BYTES = 12


def recorded_model(db: apsw.Connection) -> dict[str, Any] | None:
    recorded = facts.get(db, "model")
    return json.loads(recorded) if recorded else None


def record_model(db: apsw.Connection, model: dict[str, Any]) -> None:
    facts.put(db, "model", json.dumps(model))


def dimensions(db: apsw.Connection) -> int | None:
    """None while the file has no vectors."""
    length: int | None = db.execute("SELECT length(vector) FROM turn_vectors LIMIT 1").get
    return length


def exists(db: apsw.Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM sqlite_schema WHERE name = 'episodes_vec'").get)


def bits_of(own_turns: Sequence[StoredTurn], by_position: Mapping[int, list[bytes]]) -> bytes:
    """What stands for an episode: its turns' vectors, and its tools' only if it has no others."""
    from episodestore.embedding.vectors import blend, to_bits  # it loads numpy

    spoken = [turn for turn in own_turns if turn.role != "tool"] or own_turns
    return to_bits(blend([vector for turn in spoken for vector in by_position[turn.position]]))


def put(db: apsw.Connection, episode_key: int, bits: bytes) -> None:
    if not exists(db):
        db.execute(
            f"""CREATE VIRTUAL TABLE episodes_vec USING vec0 (
                    user_key INTEGER PARTITION KEY, bits BIT[{len(bits) * 8}],
                    project INTEGER, earliest_at INTEGER, latest_at INTEGER,
                    chunk_size = {CHUNK_SIZE})"""
        )
    user_key, project, earliest_at, latest_at = db.execute(
        """SELECT e.user_key, s.project, e.earliest_at, e.latest_at
           FROM stored_episodes e JOIN stored_sessions s ON s.key = e.session_key
           WHERE e.key = ?""",
        (episode_key,),
    ).get
    remove(db, episode_key)  # vec0 cannot update bits
    db.execute(
        """INSERT INTO episodes_vec (rowid, user_key, bits, project, earliest_at, latest_at)
           VALUES (?, ?, vec_bit(?), ?, ?, ?)""",
        (episode_key, user_key, bits, digest(project), earliest_at, latest_at),
    )


def remove(db: apsw.Connection, episode_key: int) -> None:
    if exists(db):
        db.execute("DELETE FROM episodes_vec WHERE rowid = ?", (episode_key,))


def move_to_project(db: apsw.Connection, session_key: int, project: str | None) -> None:
    if exists(db):
        keys = db.execute("SELECT key FROM stored_episodes WHERE session_key = ?", (session_key,))
        db.executemany(
            "UPDATE episodes_vec SET project = ? WHERE rowid = ?",
            [(digest(project), key) for (key,) in keys],
        )


def of_turns(
    db: apsw.Connection, session_key: int, first: int, last: int
) -> dict[int, list[bytes]]:
    """The first vectors of each turn that has them, by position."""
    found: dict[int, list[bytes]] = {}
    for position, vector in db.execute(
        """SELECT position, vector FROM turn_vectors
           WHERE session_key = ? AND position BETWEEN ? AND ? AND part < ?
           ORDER BY position, part""",
        (session_key, first, last, FIRST_DEEP_PART),
    ):
        found.setdefault(position, []).append(vector)
    return found


def of_same_text(db: apsw.Connection, turn: StoredTurn) -> list[bytes]:
    """The vectors of some turn with these words, so that no text is embedded twice."""
    # The newest sessions are finished first, so a twin with vectors is near one end or the other.
    for order in ("ASC", "DESC"):
        twin = db.execute(
            f"""SELECT session_key, position FROM stored_turns
                WHERE digest = ? AND shown IS ? ORDER BY session_key {order} LIMIT 1""",
            (turn.digest, turn.shown),
        ).get
        if twin and (vectors := of_turns(db, twin[0], twin[1], twin[1])):
            return vectors[twin[1]]
    return []


def put_turn(
    db: apsw.Connection,
    session_key: int,
    turn: StoredTurn,
    vectors: Sequence[bytes],
    table: Literal["turn_vectors", "staged_vectors"] = "turn_vectors",
    first_part: int = 0,
) -> None:
    """Does nothing if the turn has changed or gone since it was embedded."""
    length = len(turn.content.encode()) + len(turn.shown or "")
    as_embedded = (session_key, turn.position, turn.digest, turn.shown)
    db.executemany(
        f"""INSERT OR IGNORE INTO {table} (session_key, position, part, length, vector)
           SELECT session_key, position, ?, ?, ? FROM stored_turns
           WHERE session_key = ? AND position = ? AND digest = ? AND shown IS ?""",
        [(part, length, vector, *as_embedded) for part, vector in enumerate(vectors, first_part)],
    )
    if not first_part and turn.role != "user" and length > DEEP_BYTES:
        db.execute("INSERT OR IGNORE INTO shallow_turns VALUES (?, ?)", as_embedded[:2])
