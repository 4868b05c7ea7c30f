"""Make the vec0 table anew from the turns' own vectors. It needs no model."""

import apsw

from episodestore.storage import chores, episodes, packs, turns, vector_index
from episodestore.storage.episodes import Span


def is_needed(db: apsw.Connection) -> bool:
    """Whether the table is missing, although episodes belong in it, and no chore will fill it."""
    finished = "SELECT 1 FROM stored_episodes WHERE NOT pending LIMIT 1"
    return not (vector_index.exists(db) or is_under_way(db)) and bool(db.execute(finished).get)


def is_under_way(db: apsw.Connection) -> bool:
    return chores.is_due(db, "index_vectors")


def is_whole(db: apsw.Connection) -> bool:
    return vector_index.exists(db) and not is_under_way(db)


def begin(db: apsw.Connection) -> None:
    """Leave the filling to a chore. Until that ends, a search scores every episode."""
    drop(db)
    packs.drop_all(db)  # they hold the same bits
    chores.ask_for(db, "index_vectors")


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


def refresh_episode(db: apsw.Connection, key: int) -> None:
    session_key, span, _ = episodes.with_turns(db, key)
    refresh(db, session_key, span)


def all_episodes(db: apsw.Connection) -> list[tuple[int, Span]]:
    """Each with the key of its session."""
    rows = db.execute(f"SELECT session_key, {episodes.COLUMNS} FROM stored_episodes ORDER BY key")
    return [(session_key, Span(*fields)) for session_key, *fields in rows]
