"""Delete turns, sessions and users, with all that is derived from them."""

import json
from collections.abc import Collection, Iterator, Sequence

import apsw

from episodestore.storage import (
    episodes,
    known_turns,
    scrubbing,
    sessions,
    short_ids,
    telltale_titles,
    turns,
    vector_rebuilding,
)
from episodestore.storage.episodes import Span
from episodestore.storage.stretches import Describe, changing
from episodestore.storage.turns import StoredTurn


def delete_session(db: apsw.Connection, key: int) -> None:
    """Leave no digests, so that an import may bring the session back. It makes an erasure due."""
    scrubbing.mark_due(db)
    with changing(db, key, 0, describe=None):
        for span in episodes.overlapping(db, key, 0):
            episodes.delete(db, span.key)
        for table in ("turn_vectors", "stored_turns", "forgotten_turns"):
            db.execute(f"DELETE FROM {table} WHERE session_key = ?", (key,))
    db.execute("DELETE FROM stored_sessions WHERE key = ?", (key,))


def forget_turns(
    db: apsw.Connection, session_key: int, positions: Collection[int], describe: Describe
) -> None:
    """Leave digests, so that no import brings them back. A session with no turns goes too.

    Their words stay in the file's bytes until the next erasure, which this makes due.
    """
    scrubbing.mark_due(db)
    chosen = set(positions)
    nearby = turns.between(db, session_key, min(chosen), max(chosen)) if chosen else []
    if going := [turn for turn in nearby if turn.position in chosen]:
        _take_out(db, session_key, going, describe)
        telltale_titles.clear(db, session_key, going)
    if not (opening := turns.first_from(db, session_key, 0)):
        _leave_tombstone(db, session_key)
    elif going and going[0].position < opening.position:
        ended_at = sessions.row(db, session_key).ended_at
        sessions.set_times(db, session_key, opening.created_at, ended_at)


def forget_user(db: apsw.Connection, user_id: str) -> None:
    """Call once the user's sessions are forgotten."""
    if key := db.execute("SELECT key FROM stored_users WHERE id = ?", (user_id,)).get:
        db.execute("DELETE FROM stored_files WHERE user_key = ?", (key,))
        db.execute("UPDATE watched_folders SET user = '' WHERE user = ?", (user_id,))
        db.execute("UPDATE stored_users SET id = NULL WHERE key = ?", (key,))
        scrubbing.mark_due(db)


def sessions_to_thin(
    db: apsw.Connection, user_key: int | None, project: str | None, before_ms: int, after_key: int
) -> Iterator[int]:
    """In order, those that began or have a turn before the time. None is any user or project.

    Each is looked up when it is wanted, so the caller may change the earlier ones.
    """
    wanted = {"user": user_key, "project": project, "before": before_ms}
    while after_key := db.execute(
        """SELECT key FROM stored_sessions s
            WHERE key > :after AND +id IS NOT NULL AND +user_key = coalesce(:user, user_key)
              AND (:project IS NULL OR project = :project)
              AND (coalesce(started_at, 0) < :before
                   OR EXISTS (SELECT 1 FROM stored_episodes
                              WHERE session_key = s.key AND earliest_at < :before))
            ORDER BY key LIMIT 1""",
        wanted | {"after": after_key},
    ).get:
        yield after_key


def unforget(db: apsw.Connection, user_key: int, stamps: Sequence[int]) -> None:
    """Let these turns be imported again. An emptied tombstone would still claim them."""
    db.execute(
        """UPDATE forgotten_turns SET stamp = NULL WHERE stamp IN (SELECT value FROM json_each(?))
              AND (SELECT user_key FROM stored_sessions WHERE key = session_key) = ?""",
        (json.dumps(stamps), user_key),
    )
    tombstones = db.execute(
        """SELECT key FROM stored_sessions s WHERE user_key = ? AND id IS NULL
              AND NOT EXISTS (SELECT 1 FROM forgotten_turns
                              WHERE session_key = s.key AND +stamp IS NOT NULL)""",
        (user_key,),
    )
    for (key,) in list(tombstones):
        delete_session(db, key)


def has_any(span: Span, positions: set[int]) -> bool:
    if span.last - span.first > len(positions):  # a restored range may have huge gaps
        return any(span.first <= position <= span.last for position in positions)
    return not positions.isdisjoint(range(span.first, span.last + 1))


def _take_out(
    db: apsw.Connection, session_key: int, going: Sequence[StoredTurn], describe: Describe
) -> None:
    gone = {turn.position for turn in going}
    first, last = going[0].position, going[-1].position
    hit = [s for s in episodes.overlapping(db, session_key, first, last) if has_any(s, gone)]
    thinned = [
        span
        for span in hit
        if any(
            t.position not in gone for t in turns.between(db, session_key, span.first, span.last)
        )
    ]
    with changing(db, session_key, first, last, describe=describe):
        for span in set(hit) - set(thinned):
            episodes.delete(db, span.key)
        for span in thinned:  # what its caller said of it may be about the turns that go
            db.execute(
                """UPDATE stored_episodes
                   SET metadata = json_remove(metadata, '$.topic', '$.summary') WHERE key = ?""",
                (span.key,),
            )
        known_turns.mark_forgotten(db, session_key, going)
        for table in ("turn_vectors", "stored_turns"):
            db.execute(
                f"""DELETE FROM {table}
                    WHERE session_key = ? AND position IN (SELECT value FROM json_each(?))""",
                (session_key, json.dumps(sorted(gone))),
            )
    if thinned and vector_rebuilding.is_needed(db):
        vector_rebuilding.rebuild(db)
    for span in thinned:
        vector_rebuilding.refresh(db, session_key, span)


def _leave_tombstone(db: apsw.Connection, key: int) -> None:
    session = sessions.row(db, key)
    short_ids.mark_forgotten(db, session.user_key, session.id or "")
    db.execute(  # its forks still descend from its parent, and may be titled by that one's turns
        """UPDATE stored_sessions
           SET parent_id = nullif((SELECT parent_id FROM stored_sessions WHERE key = ?), id)
           WHERE user_key = ? AND parent_id = ?""",
        (key, session.user_key, session.id),
    )
    db.execute(
        """UPDATE stored_sessions
           SET id = NULL, title = NULL, title_rank = 0, project = NULL, source = NULL,
               parent_id = NULL, started_at = NULL, ended_at = NULL, metadata = '{}',
               kind = 'api', format = NULL
           WHERE key = ?""",
        (key,),
    )
