"""Read rows as the public records. Each query is fenced by a user's key, or by keys found so."""

import json
from collections.abc import Iterable
from typing import Any

import apsw

from episodestore.basics.reach import EVERYTHING, Reach
from episodestore.basics.times import DAY_MS, from_ms
from episodestore.basics.ways_back import WayBack, way_back
from episodestore.errors import NotFoundError
from episodestore.records import Episode, Session, Stats, Turn
from episodestore.storage import pictures, reaching, sessions, turn_extras, turns
from episodestore.storage.digests import digest

SESSIONS = """
    SELECT s.id, u.id, s.title, s.project, s.source, s.started_at, s.ended_at, s.metadata,
           s.parent_id, s.kind, s.format, s.origin, coalesce(s.active_at, s.started_at)
    FROM stored_sessions s JOIN stored_users u ON u.key = s.user_key"""


def session_key(db: apsw.Connection, user_key: int, session_id: str) -> int:
    if key := sessions.find(db, user_key, session_id):
        return key
    raise NotFoundError(f"this user has no session {session_id!r}")


def episode_key(db: apsw.Connection, user_key: int, episode_id: str) -> int:
    if key := db.execute(
        "SELECT key FROM stored_episodes WHERE id = ? AND user_key = ?", (episode_id, user_key)
    ).get:
        return int(key)
    raise NotFoundError(f"this user has no episode {episode_id!r}")


def owners_of_session(db: apsw.Connection, session_id: str) -> list[str]:
    rows = db.execute("SELECT user_id FROM sessions WHERE id = ? ORDER BY 1", (session_id,))
    return [user_id for (user_id,) in rows]


def session(db: apsw.Connection, key: int) -> Session:
    return as_sessions(db.execute(f"{SESSIONS} WHERE s.key = ?", (key,)))[0]


def episodes_of(db: apsw.Connection, key_of_session: int) -> list[Episode]:
    return [episode(db, key) for key in episode_keys(db, key_of_session)]


def episode_keys(db: apsw.Connection, key_of_session: int) -> list[int]:
    keys = db.execute(
        "SELECT key FROM stored_episodes WHERE session_key = ? ORDER BY first_position",
        (key_of_session,),
    )
    return [key for (key,) in keys]


def episode(db: apsw.Connection, key: int) -> Episode:
    cursor = db.execute(
        """SELECT e.id, s.id AS session_id, u.id AS user_id, s.project, e.sequence_num, e.topic,
                  e.summary, e.sentiment, e.sentiment_score, e.keywords, e.mentions, e.created_at,
                  e.token_count, e.metadata, e.session_key, e.first_position, e.last_position
           FROM stored_episodes e
           JOIN stored_sessions s ON s.key = e.session_key
           JOIN stored_users u ON u.key = e.user_key
           WHERE e.key = ?""",
        (key,),
    )
    row = dict(zip([name for name, _ in cursor.get_description()], cursor.get, strict=True))
    place = row.pop("session_key"), row.pop("first_position"), row.pop("last_position")
    row["turns"] = tuple(turns_between(db, *place))
    row["keywords"] = tuple(json.loads(row["keywords"]))
    row["mentions"] = tuple(json.loads(row["mentions"]))
    row["created_at"] = from_ms(row["created_at"])
    row["metadata"] = json.loads(row["metadata"])
    return Episode(**row)


def turns_between(
    db: apsw.Connection, key_of_session: int, first: int, last: int = turns.LAST_POSITION
) -> list[Turn]:
    place = key_of_session, first, last
    images, extras = pictures.between(db, *place), turn_extras.between(db, *place)
    return [
        Turn(
            t.role,
            t.content,
            t.name,
            from_ms(t.created_at),
            t.position,
            t.message_id,
            images.get(t.position, ()),
            *extras.get(t.position, ()),
        )
        for t in turns.between(db, *place)
    ]


def stats(db: apsw.Connection, user_key: int, now_ms: int, reach: Reach = EVERYTHING) -> Stats:
    values = {"user": user_key, "week_ago": now_ms - 7 * DAY_MS, **reaching.values(reach)}
    seen = f"s.user_key = :user AND s.id IS NOT NULL AND {reaching.WITHIN}"
    episodes = f"stored_sessions s JOIN stored_episodes e ON e.session_key = s.key WHERE {seen}"
    episode_count, embedded, recent = db.execute(
        f"""SELECT count(*), count(*) FILTER (WHERE NOT pending),
                   count(*) FILTER (WHERE latest_at >= :week_ago)
            FROM {episodes}""",
        values,
    ).get
    session_count, turn_count = db.execute(
        f"""SELECT count(*), total((SELECT count(*) FROM stored_turns WHERE session_key = s.key))
            FROM stored_sessions s WHERE {seen}""",
        values,
    ).get
    projects = db.execute(
        f"""SELECT s.project, count(*) FROM {episodes} AND s.project IS NOT NULL
            GROUP BY 1 ORDER BY 2 DESC, 1""",
        values,
    )
    return Stats(
        sessions=session_count,
        episodes=episode_count,
        turns=int(turn_count),
        embedded_episodes=embedded,
        embedded_share=embedded / episode_count if episode_count else 0.0,
        episodes_last_7_days=recent,
        projects=dict(projects),
    )


def quality_scores(
    db: apsw.Connection, user_key: int, project: str | None, limit: int, reach: Reach
) -> list[float]:
    """Those of a project's last few checkpoints, the oldest first."""
    rows = db.execute(
        f"""SELECT json_extract(e.metadata, '$.quality_score') AS score
           FROM checkpoint_turns c
           CROSS JOIN stored_sessions s ON s.key = c.session_key
           CROSS JOIN stored_episodes e
                   ON e.session_key = c.session_key AND e.first_position = c.position
           WHERE s.user_key = :user AND s.project IS :project AND {reaching.WITHIN}
             AND typeof(score) IN ('integer', 'real')
           ORDER BY e.created_at DESC, e.key DESC LIMIT :limit""",
        {"user": user_key, "project": project, "limit": limit, **reaching.values(reach)},
    )
    return [score for (score,) in rows][::-1]


def as_sessions(rows: Iterable[Any]) -> list[Session]:
    """Takes rows of `SESSIONS`."""
    return [_session(*row) for row in rows]


def _session(
    session_id: str, user_id: str, title: str | None, project: str | None, *rest: Any
) -> Session:
    source, started, ended, metadata_json, parent_id, kind, format, origin, active = rest
    metadata = json.loads(metadata_json)
    # A namesake has a suffix, and a subagent's work is reopened through its parent.
    own_id = next(
        (n for n in (session_id, session_id.rpartition("~")[0]) if digest(n) == origin), None
    )
    if parent_id and session_id.startswith(f"{parent_id}-agent-"):
        own_id = parent_id
    way = way_back(format, own_id, metadata.get("cwd")) if own_id else WayBack()
    return Session(
        id=session_id,
        user_id=user_id,
        title=title,
        project=project,
        source=source,
        started_at=from_ms(started),
        ended_at=None if ended is None else from_ms(ended),
        metadata=metadata,
        parent_id=parent_id,
        kind=kind,
        format=format,
        active_at=from_ms(active),
        link=way.link,
        resume_command=way.resume_command,
    )
