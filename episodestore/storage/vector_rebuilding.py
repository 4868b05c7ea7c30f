"""Make the vec0 table anew from the turns' own vectors. It needs no model."""

import apsw

from episodestore.storage import episodes, turns, vector_index
from episodestore.storage.episodes import Span


def is_needed(db: apsw.Connection) -> bool:
    """Whether the table is missing, although episodes belong in it."""
    finished = "SELECT 1 FROM stored_episodes WHERE NOT pending LIMIT 1"
    return not vector_index.exists(db) and bool(db.execute(finished).get)


def drop(db: apsw.Connection) -> None:
    db.execute("DROP TABLE IF EXISTS episodes_vec")


def rebuild(db: apsw.Connection) -> None:
    drop(db)
    for session_key, span in all_episodes(db):
        refresh(db, session_key, span)


def refresh(db: apsw.Connection, session_key: int, span: Span) -> None:
    """Index one episode afresh. If a turn of it has no vector, it becomes pending instead."""
    own_turns = turns.between(db, session_key, span.first, span.last)
    vectors = vector_index.of_turns(db, session_key, span.first, span.last)
    if own_turns and all(turn.position in vectors for turn in own_turns):
        vector_index.put(db, span.key, vector_index.bits_of(own_turns, vectors))
    else:
        vector_index.remove(db, span.key)
        episodes.mark_pending(db, span.key)


def all_episodes(db: apsw.Connection) -> list[tuple[int, Span]]:
    """Each with the key of its session."""
    rows = db.execute(f"SELECT session_key, {episodes.COLUMNS} FROM stored_episodes ORDER BY key")
    return [(session_key, Span(*fields)) for session_key, *fields in rows]
