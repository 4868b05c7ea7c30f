"""Sketches: the bits of each of a packed episode's vectors, which rank nearly as those do."""

import json
from collections.abc import Sequence

import apsw
import numpy as np

from episodestore.embedding.vectors import Vector
from episodestore.storage.vector_index import SHORT_TURN_BYTES

MOST_VECTORS = 200
PAIR_LENGTH = 1.7  # as in search/sql/score.sql
# For each value of a byte, the signs that its bits stand for.
SIGNS = np.unpackbits(np.arange(256, dtype=np.uint8)[None], axis=0) * np.float32(2) - 1


def of(db: apsw.Connection, key: int) -> bytes:
    """For each vector, a byte for the say that its turn's length gives it, and then its bits."""
    rows = db.execute(
        """SELECT length, vector FROM stored_episodes e CROSS JOIN turn_vectors v
           WHERE e.key = ? AND v.session_key = e.session_key
             AND position BETWEEN first_position AND last_position
           ORDER BY position, part LIMIT ?""",
        (key, MOST_VECTORS),
    )
    return b"".join(
        bytes([255 * length // (length + SHORT_TURN_BYTES)])
        + np.packbits(np.frombuffer(vector, np.int8) > 0).tobytes()
        for length, vector in rows
    )


def put(db: apsw.Connection, key: int) -> None:
    db.execute("INSERT OR REPLACE INTO sketches VALUES (?, ?)", (key, of(db, key)))


def refresh(db: apsw.Connection, key: int) -> None:
    if db.execute("SELECT 1 FROM sketches WHERE key = ?", (key,)).get:
        put(db, key)


def is_true(db: apsw.Connection, key: int) -> bool:
    return bool(db.execute("SELECT bits FROM sketches WHERE key = ?", (key,)).get == of(db, key))


def cosines(db: apsw.Connection, keys: Sequence[int], query: bytes) -> Vector:
    """A guess at each episode's vector score, for a query's int8 vector."""
    vector = np.frombuffer(query + bytes(-len(query) % 8), np.int8).astype(np.float32)
    width = len(vector) // 8 + 1
    rows = db.execute(
        "SELECT bits FROM json_each(?) wanted LEFT JOIN sketches s ON s.key = wanted.value",
        (json.dumps(keys),),
    )
    blobs = [blob or bytes(width) for (blob,) in rows]
    table = np.frombuffer(b"".join(blobs), np.uint8).reshape(-1, width)
    # What each value of each byte adds to the product with the query.
    worth = vector.reshape(-1, 8) @ SIGNS / (255 * np.abs(vector).sum())
    each = worth.ravel().take(table[:, 1:] + np.arange(0, worth.size, 256)).sum(1) * table[:, 0]
    starts = np.cumsum([0, *map(len, blobs[:-1])]) // width
    previous = np.roll(each, 1)
    previous[starts] = 0
    best: Vector = np.maximum.reduceat(np.maximum(each, (each + previous) / PAIR_LENGTH), starts)
    return best
