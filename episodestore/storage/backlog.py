"""Find the work that is pending."""

from dataclasses import dataclass, field
from itertools import takewhile

import apsw

from episodestore.storage import episodes, turns, vector_index
from episodestore.storage.episodes import Span
from episodestore.storage.turns import StoredTurn

# About a second of the model's time, so that a small file never waits long behind a big one.
BATCH_TURNS = 128
RUN_EPISODES = 8


@dataclass
class Batch:
    session_keys: list[int] = field(default_factory=list)
    unembedded: list[tuple[int, StoredTurn]] = field(default_factory=list)
    # The vectors of the texts that the file has met before.
    known: dict[str, list[bytes]] = field(default_factory=dict)


def next_batch(db: apsw.Connection, only_session: int | None, most_turns: int) -> Batch:
    batch = Batch()
    waiting = db.execute(
        """SELECT DISTINCT session_key FROM stored_episodes INDEXED BY pending_episodes
           WHERE pending AND session_key BETWEEN coalesce(?1, 0) AND coalesce(?1, 1 << 62)
           ORDER BY session_key DESC LIMIT ?2""",
        (only_session, most_turns),
    )
    for (session_key,) in list(waiting):
        if len(batch.unembedded) >= most_turns:
            break
        batch.session_keys.append(session_key)
        run = next_run(db, session_key)
        embedded = vector_index.of_turns(db, session_key, run[0].first, run[-1].last)
        for turn in turns.between(db, session_key, run[0].first, run[-1].last):
            if turn.position not in embedded:
                batch.unembedded.append((session_key, turn))
                if vectors := vector_index.of_same_text(db, turn):
                    batch.known[turn.labelled] = vectors
    return batch


def has_work(db: apsw.Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM stored_episodes WHERE pending LIMIT 1").get)


def next_undescribed(db: apsw.Connection, only_session: int | None) -> int | None:
    """The key of the newest episode that has only a rough description."""
    key: int | None = db.execute(
        """SELECT key FROM stored_episodes INDEXED BY undescribed_episodes
           WHERE NOT described AND session_key BETWEEN coalesce(?1, 0) AND coalesce(?1, 1 << 62)
           ORDER BY session_key DESC, key DESC LIMIT 1""",
        (only_session,),
    ).get
    return key


def count_undescribed(db: apsw.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM stored_episodes WHERE NOT described").get)


def sessions_waiting(db: apsw.Connection, user_key: int) -> tuple[list[int], int]:
    """This user's sessions with pending work, the newest first, and how many others have some."""
    rows = list(
        db.execute(
            """SELECT DISTINCT session_key, user_key FROM stored_episodes
               INDEXED BY pending_episodes WHERE pending ORDER BY session_key DESC"""
        )
    )
    own = [session_key for session_key, owner in rows if owner == user_key]
    return own, len(rows) - len(own)


def next_run(db: apsw.Connection, session_key: int) -> list[Span]:
    """A session's first few pending episodes."""
    first = episodes.first_pending(db, session_key)
    spans = episodes.overlapping(db, session_key, first.first, limit=RUN_EPISODES) if first else []
    return list(takewhile(lambda span: span.pending, spans))


def turns_waiting(db: apsw.Connection, user_key: int | None = None) -> int:
    """How many turns have no vector yet."""
    waiting = db.execute(
        """SELECT count(*) FROM stored_episodes e INDEXED BY pending_episodes
           JOIN stored_turns t ON t.session_key = e.session_key
                              AND t.position BETWEEN e.first_position AND e.last_position
           WHERE e.pending AND (?1 IS NULL OR e.user_key = ?1)
             AND NOT EXISTS (SELECT 1 FROM turn_vectors v
                             WHERE v.session_key = t.session_key AND v.position = t.position)""",
        (user_key,),
    ).get
    return int(waiting)
