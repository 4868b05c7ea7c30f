"""The episodes that topics are found among, and the topics that were found."""

import json
from collections.abc import Iterable
from typing import NamedTuple

import apsw

from episodestore.basics.times import to_ms
from episodestore.records import Topic
from episodestore.storage import facts, users


class Member(NamedTuple):
    """An episode, as far as a topic needs it."""

    key: int
    id: str
    session_key: int
    first_position: int
    last_position: int
    earliest_at: int
    latest_at: int
    project: str | None
    topic: str
    keywords: list[str]


class Window(NamedTuple):
    """One vector of a turn."""

    vector: bytes
    role: str
    turn_bytes: int


def members_of(db: apsw.Connection, user_key: int) -> dict[int, Member]:
    rows = db.execute(
        """SELECT e.key, e.id, session_key, first_position, last_position, earliest_at, latest_at,
                  s.project, topic, keywords
           FROM stored_episodes e JOIN stored_sessions s ON s.key = e.session_key
           WHERE e.key BETWEEN ? AND ? ORDER BY e.key""",
        users.episode_key_range(user_key),
    )
    return {row[0]: Member._make([*row[:-1], json.loads(row[-1])]) for row in rows}


def windows_of(db: apsw.Connection, member: Member) -> list[Window]:
    rows = db.execute(
        """SELECT v.vector, t.role, octet_length(t.content) FROM turn_vectors v
           JOIN stored_turns t USING (session_key, position)
           WHERE v.session_key = ? AND v.position BETWEEN ? AND ?""",
        (member.session_key, member.first_position, member.last_position),
    )
    return [Window(*row) for row in rows]


def replace_topics(
    db: apsw.Connection, user_key: int, topics: Iterable[Topic], members: Iterable[Member]
) -> None:
    by_id = {member.id: member for member in members}
    db.execute("DELETE FROM stored_topics WHERE user_key = ?", (user_key,))
    for topic in topics:
        keywords = json.dumps(topic.keywords, ensure_ascii=False)
        topic_key = db.execute(
            """INSERT INTO stored_topics (user_key, label, keywords, first_at, last_at)
               VALUES (?, ?, ?, ?, ?) RETURNING key""",
            (user_key, topic.label, keywords, to_ms(topic.first_at), to_ms(topic.last_at)),
        ).get
        db.executemany(
            """INSERT INTO topic_members
                   (topic_key, episode_key, session_key, first_position, last_position)
               VALUES (?, ?, ?, ?, ?)""",
            [
                (topic_key, each.key, each.session_key, each.first_position, each.last_position)
                for each in map(by_id.__getitem__, topic.episode_ids)
            ],
        )


def note_grouping(db: apsw.Connection, user_key: int, ready_count: int) -> None:
    """After `replace_topics`, with the `ready_count` of when the episodes were read."""
    facts.put(db, f"strays_of_{user_key}", ready_count - _member_count(db, user_key))


def drift(db: apsw.Connection, user_key: int) -> int:
    """How many more episodes are in no topic than the last grouping left out.

    New ones count, and so do those whose topic went with something that was forgotten.
    """
    strays: int = facts.get(db, f"strays_of_{user_key}") or 0
    return ready_count(db, user_key) - _member_count(db, user_key) - strays


def ready_count(db: apsw.Connection, user_key: int) -> int:
    """Of all the episodes that the user ever had, less those that wait for a vector."""
    waiting: int = db.execute(
        """SELECT count(*) FROM stored_episodes INDEXED BY pending_episodes
           WHERE pending AND key BETWEEN ? AND ?""",
        users.episode_key_range(user_key),
    ).get
    made: int | None = db.execute(
        "SELECT episodes_made FROM stored_users WHERE key = ?", (user_key,)
    ).get
    return (made or 0) - waiting


def _member_count(db: apsw.Connection, user_key: int) -> int:
    count = "SELECT count(*) FROM topic_members WHERE episode_key BETWEEN ? AND ?"
    return int(db.execute(count, users.episode_key_range(user_key)).get)


def has_any(db: apsw.Connection, user_key: int) -> bool:
    return bool(
        db.execute("SELECT count(*) FROM stored_topics WHERE user_key = ?", (user_key,)).get
    )
