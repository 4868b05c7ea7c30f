"""Which of a user's sessions might a conversation be? Each answer is short, however many fit."""

import json
from collections.abc import Sequence

import apsw

from episodestore.basics.conversations import Message
from episodestore.storage import known_turns, turns
from episodestore.storage.digests import digest

CROWD = 4  # words that this many turns have say little
MINUTE_MS = 60_000
Place = tuple[int, int]  # a session's key, and a position in it


def places_of(db: apsw.Connection, user_key: int, message: Message) -> list[Place]:
    """A few turns with these words, those of the same minute if there are any."""
    marked = "SELECT session_key, position FROM turn_marks WHERE user_key = ?1 AND words = ?2"
    words = digest(message.content)
    if message.is_dated:
        minute = known_turns.time_of(message) // MINUTE_MS * MINUTE_MS
        query = f"{marked} AND said_at BETWEEN ?3 AND ?3 + {MINUTE_MS - 1} LIMIT {CROWD}"
        if places := list(db.execute(query, (user_key, words, minute))):
            return places
    mine = "digest = ?3 AND (SELECT user_key FROM stored_sessions WHERE key = session_key) = ?1"
    rows = db.execute(
        f"""{marked} UNION ALL SELECT session_key, position FROM stored_turns WHERE {mine}
            UNION ALL SELECT session_key, position FROM forgotten_turns WHERE {mine}
            LIMIT {2 * CROWD}""",  # a marked turn comes twice
        (user_key, words, turns.digest_of(message)),
    )
    return list(dict.fromkeys(rows))


def with_trails(db: apsw.Connection, trails: Sequence[int]) -> list[int]:
    """For each trail, the first session of which some file held just those words."""
    rows = db.execute(
        """SELECT (SELECT min(session_key) FROM readings WHERE trail = value) AS found
           FROM json_each(?) WHERE found IS NOT NULL""",
        (json.dumps(trails),),
    )
    return [key for (key,) in rows]


def namesakes(db: apsw.Connection, user_key: int, source_id: str) -> list[int]:
    """The oldest and the newest session that go by this id, here or in their source."""
    of_origin = "FROM stored_sessions WHERE user_key = :user AND origin = :origin"
    rows = db.execute(
        f"""SELECT min(key) {of_origin} UNION SELECT max(key) {of_origin}
            UNION SELECT key FROM stored_sessions WHERE user_key = :user AND id = :id""",
        {"user": user_key, "origin": digest(source_id), "id": source_id},
    )
    return [key for (key,) in rows if key]


def following(db: apsw.Connection, user_key: int, session_key: int) -> list[int]:
    """The user's next session, if it was made soon after this one."""
    rows = db.execute(
        """SELECT key FROM stored_sessions WHERE key BETWEEN ?1 + 1 AND ?1 + 50 AND +user_key = ?2
           ORDER BY key LIMIT 1""",
        (session_key, user_key),
    )
    return [key for (key,) in rows]


def forgotten_alike(db: apsw.Connection, user_key: int, message: Message) -> list[int]:
    """Sessions with no reading, whose forgotten first turn had this opening or this length."""
    rows = db.execute(
        f"""SELECT session_key FROM (
                SELECT session_key FROM forgotten_turns WHERE position = 0 AND opening = ?
                UNION SELECT session_key FROM forgotten_turns WHERE position = 0 AND length = ?
            ) AS alike
            WHERE (SELECT user_key FROM stored_sessions WHERE key = session_key) = ?
              AND NOT EXISTS (SELECT 1 FROM readings WHERE session_key = alike.session_key)
            ORDER BY session_key DESC LIMIT {4 * CROWD}""",
        (known_turns.opening_of(message), len(message.content), user_key),
    )
    return [key for (key,) in rows]
