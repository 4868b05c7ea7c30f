"""Which turns does the file know already? A forgotten turn counts, so that it stays forgotten."""

from typing import NamedTuple

import apsw

from episodestore.conversations import Message
from episodestore.storage import turns
from episodestore.storage.digests import digest

KNOWN = """(SELECT session_key, position, digest FROM stored_turns
            UNION ALL SELECT session_key, position, digest FROM forgotten_turns)"""


class KnownTurn(NamedTuple):
    position: int
    digest: int
    length: int
    content: str | None  # None once forgotten

    def is_start_of(self, message: Message) -> bool:
        """Whether the message is this turn, or what this turn has grown into."""
        return digest(message.role, message.name, message.content[: self.length]) == self.digest

    def starts_with(self, message: Message) -> bool:
        """Whether the message is this turn, or an earlier state of it."""
        if self.content is None or not self.content.startswith(message.content):
            return False
        return digest(message.role, message.name, self.content) == self.digest


def at(db: apsw.Connection, session_key: int, position: int) -> KnownTurn | None:
    for turn in turns.between(db, session_key, position, position):
        return known(turn)
    row = db.execute(
        """SELECT position, digest, length, NULL FROM forgotten_turns
           WHERE session_key = ? AND position = ?""",
        (session_key, position),
    ).get
    return KnownTurn(*row) if row else None


def versions_of(db: apsw.Connection, session_key: int, message_id: str) -> list[KnownTurn]:
    forgotten = db.execute(
        """SELECT position, digest, length, NULL FROM forgotten_turns
           WHERE id_digest = ? AND session_key = ?""",
        (digest(message_id), session_key),
    )
    gone = [KnownTurn(*row) for row in forgotten]
    return gone + [known(turn) for turn in turns.with_message_id(db, session_key, message_id)]


def positions_of(db: apsw.Connection, session_key: int, turn_digest: int, start: int) -> list[int]:
    rows = db.execute(
        f"""SELECT position FROM {KNOWN}
            WHERE digest = ? AND session_key = ? AND position >= ? ORDER BY position""",
        (turn_digest, session_key, start),
    )
    return [position for (position,) in rows]


def first_digests(db: apsw.Connection, session_key: int, count: int) -> list[int]:
    rows = db.execute(
        f"SELECT digest FROM {KNOWN} WHERE session_key = ? AND position < ? ORDER BY position",
        (session_key, count),
    )
    return [turn_digest for (turn_digest,) in rows]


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
    """One of this user's sessions that has this very message, by its id and its words."""
    key: int | None = db.execute(
        """SELECT session_key FROM (
               SELECT session_key FROM stored_turns WHERE message_id = :id AND +digest = :digest
               UNION ALL
               SELECT session_key FROM forgotten_turns WHERE id_digest = :id_digest)
           WHERE (SELECT user_key FROM stored_sessions WHERE key = session_key) = :user LIMIT 1""",
        {
            "id": message.id,
            "id_digest": digest(message.id),
            "digest": turns.digest_of(message),
            "user": user_key,
        },
    ).get
    return key


def has_forgotten_turns(db: apsw.Connection, session_key: int) -> bool:
    found = db.execute(
        "SELECT 1 FROM forgotten_turns WHERE session_key = ? LIMIT 1", (session_key,)
    )
    return bool(found.get)


def known(turn: turns.StoredTurn) -> KnownTurn:
    return KnownTurn(turn.position, turn.digest, len(turn.content), turn.content)
