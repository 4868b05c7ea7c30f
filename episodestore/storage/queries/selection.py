"""What an export, a timeline or a run of summaries covers."""

from dataclasses import dataclass
from typing import NamedTuple

import apsw

from episodestore.records import Sentiment
from episodestore.storage import lookup


@dataclass(frozen=True)
class Selection:
    """None lets all pass. To name a session that the user lacks is an error."""

    session_id: str | None
    project: str | None
    since: int | None
    until: int | None


class OutlineRow(NamedTuple):
    key: int
    session_key: int
    first_position: int
    last_position: int
    session_id: str
    title: str | None
    project: str | None
    id: str
    topic: str
    summary: str
    sentiment: Sentiment
    turn_count: int
    earliest_at: int
    latest_at: int


def session_keys(db: apsw.Connection, user_key: int, chosen: Selection) -> list[int]:
    """The oldest first. A session is in a period when any of its turns is."""
    rows = db.execute(
        """SELECT key FROM stored_sessions s
           WHERE user_key = :user AND id = coalesce(:session_id, id)
             AND (:project IS NULL OR project = :project)
             AND (coalesce(:since, :until) IS NULL OR EXISTS (
                 SELECT 1 FROM stored_turns WHERE session_key = s.key
                    AND created_at >= coalesce(:since, created_at)
                    AND created_at < coalesce(:until, created_at + 1)))
           ORDER BY started_at, key""",
        _values(db, user_key, chosen),
    )
    return [key for (key,) in rows]


def episode_states(db: apsw.Connection, session_key: int) -> list[tuple[bool, str | None]]:
    """Whether each of a session's episodes is closed, and its summary by an LLM."""
    rows = db.execute(
        """SELECT closed, llm_summary FROM stored_episodes
           WHERE session_key = ? ORDER BY first_position""",
        (session_key,),
    )
    return [(bool(closed), summary) for closed, summary in rows]


def outline(db: apsw.Connection, user_key: int, chosen: Selection) -> list[OutlineRow]:
    """Episodes, session by session. One is in a period when any of its turns is."""
    rows = db.execute(
        """SELECT e.key, e.session_key, e.first_position, e.last_position, s.id, s.title, s.project,
                  e.id, e.topic, e.summary, e.sentiment,
                  (SELECT count(*) FROM stored_turns WHERE session_key = s.key
                      AND position BETWEEN e.first_position AND e.last_position),
                  e.earliest_at, e.latest_at
           FROM stored_sessions s JOIN stored_episodes e ON e.session_key = s.key
           WHERE s.user_key = :user AND s.id = coalesce(:session_id, s.id)
             AND (:project IS NULL OR s.project = :project)
             AND (coalesce(:since, :until) IS NULL OR EXISTS (
                 SELECT 1 FROM stored_turns WHERE session_key = s.key
                    AND position BETWEEN e.first_position AND e.last_position
                    AND created_at >= coalesce(:since, created_at)
                    AND created_at < coalesce(:until, created_at + 1)))
           ORDER BY s.key, e.first_position""",
        _values(db, user_key, chosen),
    )
    return [OutlineRow(*row) for row in rows]


def unsummarized(
    db: apsw.Connection, user_key: int, chosen: Selection, limit: int | None, redo: bool
) -> dict[int, str]:
    """Ids by key, the newest first. With `redo`, only a caller's summary counts as one."""
    rows = db.execute(
        """SELECT e.key, e.id
           FROM stored_episodes e JOIN stored_sessions s ON s.key = e.session_key
           WHERE e.user_key = :user AND (:redo OR e.llm_summary IS NULL)
             AND NOT (json_type(e.metadata, '$.summary') IS 'text'
                      AND json_extract(e.metadata, '$.summary') != '')
             AND s.id = coalesce(:session_id, s.id)
             AND (:project IS NULL OR s.project = :project)
             AND (:since IS NULL OR e.latest_at >= :since)
             AND (:until IS NULL OR e.earliest_at < :until)
           ORDER BY e.latest_at DESC, e.key DESC LIMIT coalesce(:limit, -1)""",
        _values(db, user_key, chosen) | {"redo": redo, "limit": limit},
    )
    return dict(rows)


def _values(db: apsw.Connection, user_key: int, chosen: Selection) -> dict[str, str | int | None]:
    if chosen.session_id:
        lookup.session_key(db, user_key, chosen.session_id)  # raises if there is none
    return vars(chosen) | {"user": user_key}
