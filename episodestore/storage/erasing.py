"""Delete sessions, with all that is derived from them."""

import apsw

from episodestore.storage import episodes
from episodestore.storage.revising import revising


def delete_session(db: apsw.Connection, key: int) -> None:
    """Leave no trace, so that an import may bring the session back."""
    with revising(db, key, 0):
        for span in episodes.overlapping(db, key, 0):
            episodes.delete(db, span.key)
        for table in ("turn_vectors", "stored_turns", "forgotten_turns"):
            db.execute(f"DELETE FROM {table} WHERE session_key = ?", (key,))
    db.execute("DELETE FROM stored_sessions WHERE key = ?", (key,))
