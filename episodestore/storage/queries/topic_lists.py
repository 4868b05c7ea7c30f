"""Read the stored topics, a few at a time."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import apsw

from episodestore.basics.times import from_ms
from episodestore.errors import NotFoundError


@dataclass(frozen=True)
class TopicOutline:
    """A topic has no lasting id, so `id` is that of one of its episodes."""

    id: str
    label: str
    keywords: list[str]
    episode_count: int
    first_at: datetime | None
    last_at: datetime | None


class Dated(NamedTuple):
    """An episode."""

    key: int
    earliest_at: int
    latest_at: int


def topic_of(db: apsw.Connection, episode_key: int) -> int:
    found = db.execute("SELECT topic_key FROM topic_members WHERE episode_key = ?", (episode_key,))
    if key := found.get:
        return int(key)
    raise NotFoundError("this episode is in no topic")


def largest(
    db: apsw.Connection, user_key: int, among: set[int] | None, offset: int, limit: int
) -> list[int]:
    """Keys of topics, by their number of episodes, or of those `among` these keys."""
    if among is None:
        rows = db.execute(
            """SELECT key FROM stored_topics t WHERE user_key = ?
               ORDER BY (SELECT count(*) FROM topic_members WHERE topic_key = t.key) DESC, key
               LIMIT ? OFFSET ?""",
            (user_key, limit, offset),
        )
    else:
        rows = db.execute(
            """SELECT topic_key FROM topic_members
               WHERE episode_key IN (SELECT value FROM json_each(?))
               GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT ? OFFSET ?""",
            (json.dumps(list(among)), limit, offset),
        )
    return [key for (key,) in rows]


def episodes_of(db: apsw.Connection, topic_key: int, among: set[int] | None) -> list[Dated]:
    """The newest first."""
    rows = db.execute(
        """SELECT e.key, e.earliest_at, e.latest_at
           FROM topic_members m JOIN stored_episodes e ON e.key = m.episode_key
           WHERE m.topic_key = ? ORDER BY 2 DESC, 1 DESC""",
        (topic_key,),
    )
    return [Dated(*row) for row in rows if among is None or row[0] in among]


def outline(db: apsw.Connection, topic_key: int, among: set[int] | None) -> TopicOutline:
    """Its count and dates are of its episodes, or of those `among` these keys."""
    episode_id, label, keywords, count, first, last = db.execute(
        """SELECT (SELECT e.id FROM topic_members m JOIN stored_episodes e ON e.key = m.episode_key
                   WHERE m.topic_key = t.key LIMIT 1),
                  label, keywords, (SELECT count(*) FROM topic_members WHERE topic_key = t.key),
                  first_at, last_at
           FROM stored_topics t WHERE key = ?""",
        (topic_key,),
    ).get
    if among is not None:
        if not (own := episodes_of(db, topic_key, among)):
            return TopicOutline(episode_id, label, json.loads(keywords), 0, None, None)
        count, first, last = len(own), own[-1].earliest_at, max(each.latest_at for each in own)
    return TopicOutline(
        episode_id, label, json.loads(keywords), count, from_ms(first), from_ms(last)
    )
