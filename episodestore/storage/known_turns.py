"""Which turns does the file know already? A forgotten turn counts, so that it stays forgotten."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import apsw

from episodestore.basics.conversations import Message
from episodestore.basics.times import DAY_MS, to_ms
from episodestore.storage import turns
from episodestore.storage.digests import digest

KNOWN = """(SELECT session_key, position, digest FROM stored_turns
            UNION ALL SELECT session_key, position, digest FROM forgotten_turns)"""
# A session's turns without its checkpoint records, which no transcript holds.
TOLD = f"""(SELECT position, digest FROM {KNOWN} WHERE session_key = :session
            AND position NOT IN (SELECT position FROM checkpoint_turns
                                 WHERE session_key = :session))"""
OPENING_CHARACTERS = 12
MINUTE_MS = 60_000


class KnownTurn(NamedTuple):
    position: int
    digest: int
    length: int
    content: str | None  # None once forgotten
    opening: int | None = None  # only once forgotten
    created_at: int | None = None  # only until then

    def has_time_of(self, message: Message) -> bool:
        """True where either time is unknown, or the two differ as two zones do."""
        if self.created_at is None or not message.is_dated:
            return True
        apart = abs(self.created_at - _time(message))
        return apart < MINUTE_MS or (apart < DAY_MS and apart % (15 * MINUTE_MS) == 0)


def at(db: apsw.Connection, session_key: int, position: int) -> KnownTurn | None:
    for turn in turns.between(db, session_key, position, position):
        return known(turn)
    row = db.execute(
        """SELECT position, digest, length, NULL, opening FROM forgotten_turns
           WHERE session_key = ? AND position = ?""",
        (session_key, position),
    ).get
    return KnownTurn(*row) if row else None


def versions_of(db: apsw.Connection, session_key: int, message_id: str) -> list[KnownTurn]:
    forgotten = db.execute(
        """SELECT position, digest, length, NULL, opening FROM forgotten_turns
           WHERE id_digest = ? AND session_key = ?""",
        (digest(message_id), session_key),
    )
    gone = [KnownTurn(*row) for row in forgotten]
    return gone + [known(turn) for turn in turns.with_message_id(db, session_key, message_id)]


def twins_of(
    db: apsw.Connection, session_key: int, message: Message, start: int
) -> list[KnownTurn]:
    """The turns from `start` on that have this message's words and could have its time."""
    rows = db.execute(
        """SELECT position, created_at FROM stored_turns
           WHERE digest = ?1 AND session_key = ?2 AND position >= ?3
           UNION ALL SELECT position, NULL FROM forgotten_turns
           WHERE digest = ?1 AND session_key = ?2 AND position >= ?3 ORDER BY 1""",
        (fingerprint := turns.digest_of(message), session_key, start),
    )
    length = len(message.content)
    twins = (KnownTurn(at, fingerprint, length, message.content, None, ms) for at, ms in rows)
    return [twin for twin in twins if twin.has_time_of(message)]


def first_digests(db: apsw.Connection, session_key: int, count: int) -> dict[int, int]:
    """By position, in order."""
    rows = db.execute(
        f"SELECT position, digest FROM {TOLD} ORDER BY position LIMIT :count",
        {"session": session_key, "count": count},
    )
    return dict(rows)


def is_last(db: apsw.Connection, session_key: int, position: int) -> bool:
    later = db.execute(
        f"SELECT 1 FROM {TOLD} WHERE position > :position LIMIT 1",
        {"session": session_key, "position": position},
    )
    return not later.get


def sessions_with(
    db: apsw.Connection, user_key: int, message: Message, position: int, most_turns: int
) -> list[int]:
    """This user's sessions that have these words at this position, and at most so many turns."""
    rows = db.execute(
        f"""SELECT session_key FROM {KNOWN}
            WHERE digest = ? AND position = ?
              AND (SELECT user_key = ? AND next_position <= ? FROM stored_sessions
                   WHERE key = session_key)""",
        (turns.digest_of(message), position, user_key, most_turns),
    )
    return [key for (key,) in rows]


def session_holding(db: apsw.Connection, user_key: int, message: Message) -> int | None:
    """One of this user's sessions that has this very message, by its id and its words.

    A call or a prompt may have been read less well before, so its time will do for its words.
    """
    key: int | None = db.execute(
        """SELECT session_key FROM (
               SELECT session_key FROM stored_turns
               WHERE message_id = :id AND (+digest = :digest OR +created_at = :time)
               UNION ALL
               SELECT session_key FROM forgotten_turns WHERE id_digest = :id_digest)
           WHERE (SELECT user_key FROM stored_sessions WHERE key = session_key) = :user LIMIT 1""",
        {
            "id": message.id,
            "id_digest": digest(message.id),
            "digest": turns.digest_of(message),
            "time": _time(message) if message.is_dated and message.role != "assistant" else None,
            "user": user_key,
        },
    ).get
    return key


def sessions_that_forgot(
    db: apsw.Connection, user_key: int, messages: Sequence[Message]
) -> list[int]:
    """This user's sessions that once held any of these words."""
    rows = db.execute(
        """SELECT DISTINCT session_key FROM forgotten_turns
           WHERE digest IN (SELECT value FROM json_each(?))
             AND (SELECT user_key FROM stored_sessions WHERE key = session_key) = ?""",
        (json.dumps([turns.digest_of(message) for message in messages]), user_key),
    )
    return [key for (key,) in rows]


def has_forgotten_turns(db: apsw.Connection, session_key: int) -> bool:
    found = db.execute(
        "SELECT 1 FROM forgotten_turns WHERE session_key = ? LIMIT 1", (session_key,)
    )
    return bool(found.get)


def mark_forgotten(db: apsw.Connection, session_key: int, gone: Sequence[turns.StoredTurn]) -> None:
    db.executemany(
        """INSERT OR REPLACE INTO forgotten_turns
               (session_key, position, digest, id_digest, length, opening, stamp)
           VALUES (?, ?, ?, ?, ?, ?, ?)""",
        [
            (
                session_key,
                turn.position,
                turn.digest,
                digest(turn.message_id) if turn.message_id else None,
                len(turn.content),
                opening_of(turn),
                _stamp(turn.digest, turn.created_at),
            )
            for turn in gone
        ],
    )


def append_forgotten(db: apsw.Connection, session_key: int, messages: Sequence[Message]) -> None:
    """Give copies of forgotten turns their places, so that later readings line up with them."""
    end = db.execute(
        """UPDATE stored_sessions SET next_position = next_position + ? WHERE key = ?
           RETURNING next_position""",
        (len(messages), session_key),
    ).get
    places = enumerate(messages, end - len(messages))
    copies = [
        turns.StoredTurn(at, _time(m), turns.digest_of(m), m.id, m.role, m.name, m.content)
        for at, m in places
    ]
    mark_forgotten(db, session_key, copies)


def follow_growth(db: apsw.Connection, session_key: int, position: int, grown: Message) -> None:
    """A forgotten message has grown in its source, and is known by its new form from now on."""
    db.execute(
        """UPDATE forgotten_turns SET digest = ?, length = ?, opening = ?
           WHERE session_key = ? AND position = ?""",
        (turns.digest_of(grown), len(grown.content), opening_of(grown), session_key, position),
    )


def was_forgotten(db: apsw.Connection, user_key: int, message: Message) -> bool:
    """Whether this user has forgotten these words, by this speaker, said in this very second."""
    found = db.execute(
        """SELECT 1 FROM forgotten_turns WHERE stamp = ?
              AND (SELECT user_key FROM stored_sessions WHERE key = session_key) = ? LIMIT 1""",
        (_stamp(turns.digest_of(message), _time(message)), user_key),
    )
    return bool(found.get)


def is_forgotten_id(db: apsw.Connection, user_key: int, message_id: str) -> bool:
    found = db.execute(
        """SELECT 1 FROM forgotten_turns WHERE id_digest = ?
              AND (SELECT user_key FROM stored_sessions WHERE key = session_key) = ? LIMIT 1""",
        (digest(message_id), user_key),
    )
    return bool(found.get)


def stamps_of(db: apsw.Connection, session_key: int) -> list[int]:
    rows = db.execute(
        "SELECT stamp FROM forgotten_turns WHERE session_key = ? AND stamp IS NOT NULL",
        (session_key,),
    )
    return [stamp for (stamp,) in rows]


def known(turn: turns.StoredTurn) -> KnownTurn:
    return KnownTurn(
        turn.position, turn.digest, len(turn.content), turn.content, None, turn.created_at
    )


def opening_of(said: Message | turns.StoredTurn) -> int:
    """Too few bits to confirm a guess at the words."""
    return digest(said.role, said.name, said.content[:OPENING_CHARACTERS]) & 0xFF


def _stamp(turn_digest: int, created_at: int) -> int:
    return digest(str(turn_digest), str(created_at // 1000))  # some formats drop the fraction


def _time(message: Message) -> int:
    assert message.timestamp, "every message is given a time on its way in"
    return to_ms(message.timestamp)
