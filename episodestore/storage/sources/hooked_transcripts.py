"""Rows of the transcripts that hooks have told us of, and of the hooks' failures."""

from dataclasses import dataclass
from typing import NamedTuple

import apsw

from episodestore.basics.times import DAY_MS, now, to_ms
from episodestore.storage import sessions, users

# An agent deletes its transcripts after a month, and an old failure helps nobody.
KEPT_MS = 30 * DAY_MS
# An agent that crashed never says that its session has ended.
OPEN_MS = DAY_MS


@dataclass(frozen=True)
class Call:
    """One run of a hook. It names a transcript, or else has a `fault`, and never holds text."""

    at: int
    user_id: str = ""
    path: str = ""
    session_id: str | None = None
    folder: str | None = None
    wants_text: bool = False
    ends_session: bool = False
    fault: str | None = None


class Transcript(NamedTuple):
    user_id: str
    user_key: int
    path: str
    session_id: str | None
    folder: str | None
    heard_at: int
    ended: bool
    seen: str | None


SELECT = """
    SELECT u.id, t.user_key, t.path, t.session_id, t.folder, t.heard_at, t.ended, t.seen
    FROM hooked_transcripts t JOIN stored_users u ON u.key = t.user_key"""


def record(db: apsw.Connection, call: Call) -> Transcript | None:
    """Take in a hook's call. Notes come late, so an older call never undoes a newer one."""
    if call.fault:
        put_fault(db, users.NOBODY, "", call.fault)
        return None
    user_key = users.ensure(db, call.user_id)
    db.execute(
        "DELETE FROM hooked_transcripts WHERE NOT due AND heard_at < ?", (call.at - KEPT_MS,)
    )
    db.execute(
        """INSERT INTO hooked_transcripts
           VALUES (:user, :path, :session_id, :folder, :at, :ends_session, :wants_text, NULL)
           ON CONFLICT DO UPDATE SET
               session_id = coalesce(:session_id, session_id), folder = coalesce(folder, :folder),
               ended = iif(:at >= heard_at, :ends_session, ended), heard_at = max(heard_at, :at),
               due = due OR :wants_text, seen = NULL""",
        vars(call) | {"user": user_key},
    )
    (transcript,) = _select(db, "t.user_key = ? AND t.path = ?", user_key, call.path)
    end_session(db, transcript, is_read=not call.wants_text)
    return transcript


def due(db: apsw.Connection) -> list[Transcript]:
    return _select(db, "t.due")


def still_open(db: apsw.Connection, user_key: int) -> list[Transcript]:
    since = to_ms(now()) - OPEN_MS
    return _select(db, "t.user_key = ? AND NOT t.ended AND t.heard_at > ?", user_key, since)


def mark_due(db: apsw.Connection, transcript: Transcript) -> None:
    db.execute(
        "UPDATE hooked_transcripts SET due = 1, seen = NULL WHERE user_key = ? AND path = ?",
        (transcript.user_key, transcript.path),
    )


def mark_read(db: apsw.Connection, transcript: Transcript, seen: str, *, still_due: bool) -> None:
    """Does nothing if a hook has called again meanwhile."""
    db.execute(
        """UPDATE hooked_transcripts SET seen = ?, due = due AND ?
           WHERE user_key = ? AND path = ? AND heard_at = ?""",
        (seen, still_due, transcript.user_key, transcript.path, transcript.heard_at),
    )


def session_of(db: apsw.Connection, transcript: Transcript) -> int | None:
    """The session that it became, under the agent's id or else under one that the file gave."""
    return _session_key(db, transcript.user_key, transcript.session_id, transcript.path)


def stored_id(
    db: apsw.Connection, user_key: int, session_id: str | None, path: str | None
) -> str | None:
    key = _session_key(db, user_key, session_id, path)
    return sessions.row(db, key).id if key else None


def _session_key(
    db: apsw.Connection, user_key: int, session_id: str | None, path: str | None
) -> int | None:
    key: int | None = db.execute(
        """SELECT key FROM (
               SELECT key, id, source FROM stored_sessions WHERE user_key = ?1 AND id = ?2
               UNION
               SELECT key, id, source FROM stored_sessions WHERE user_key = ?1 AND source = ?3)
           WHERE id IS NOT NULL ORDER BY source IS ?3 DESC, id IS ?2 DESC, key LIMIT 1""",
        (user_key, session_id, path),
    ).get
    return key


def end_session(db: apsw.Connection, transcript: Transcript, *, is_read: bool) -> None:
    """If the agent has ended it. The last episode stays open for turns that are yet to be read."""
    if transcript.ended and (key := session_of(db, transcript)):
        if is_read:
            sessions.end(db, key, transcript.heard_at)
        else:
            sessions.set_times(db, key, None, transcript.heard_at)


def put_fault(db: apsw.Connection, user_key: int, path: str, cause: str) -> None:
    db.execute(
        "INSERT OR REPLACE INTO hook_faults VALUES (?, ?, ?, ?)",
        (user_key, path, cause, to_ms(now())),
    )


def clear_faults(db: apsw.Connection, transcript: Transcript) -> None:
    """A capture that works also shows that an earlier bad payload or setting is past."""
    db.execute(
        """DELETE FROM hook_faults
           WHERE (user_key = ? AND path = ?) OR (path = '' AND failed_at < ?)""",
        (transcript.user_key, transcript.path, transcript.heard_at),
    )


def faults(db: apsw.Connection) -> list[tuple[int, str, str]]:
    """Each one's time, path and cause."""
    rows = db.execute(
        "SELECT failed_at, path, cause FROM hook_faults WHERE failed_at > ? ORDER BY 1",
        (to_ms(now()) - KEPT_MS,),
    )
    return [(at, path, cause) for at, path, cause in rows]


def _select(db: apsw.Connection, condition: str, *values: str | int) -> list[Transcript]:
    rows = db.execute(f"{SELECT} WHERE {condition} ORDER BY t.heard_at DESC", values)
    return [Transcript(*row) for row in rows]
