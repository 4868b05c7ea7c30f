"""Which turns does the file know already? A forgotten turn counts, so that it stays forgotten."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import apsw

from episodestore.basics.conversations import Message
from episodestore.basics.times import clock_ms, to_ms
from episodestore.storage import turns
from episodestore.storage.digests import digest

OPENING_CHARACTERS = 12
SECRET_MARK = "[redacted: "  # how stored text says that a secret stood here


class KnownTurn(NamedTuple):
    """A stored or a forgotten turn. The first release forgot turns without their words and time."""

    position: int
    digest: int  # of the role, the name and the content
    role: str | None  # None once forgotten
    content: str | None  # None once forgotten
    length: int
    has_id: bool
    opening: int | None  # only once forgotten
    stamp: int | None  # only once forgotten
    said_at: int | None
    # The rest is from turn_marks.
    words: int | None
    is_dated: bool | None
    clock: int | None
    is_late: bool | None
    secret_at: int | None

    @property
    def is_forgotten(self) -> bool:
        return self.content is None


_MARKS = "words, is_dated, clock, is_late, secret_at"
_STORED = f"""SELECT position, digest, role, content, 0, message_id IS NOT NULL, NULL, NULL,
                     created_at, {_MARKS}
              FROM stored_turns LEFT JOIN turn_marks USING (session_key, position)"""
_FORGOTTEN = f"""SELECT position, digest, NULL, NULL, length, id_digest IS NOT NULL, opening, stamp,
                        said_at, {_MARKS}
                 FROM forgotten_turns LEFT JOIN turn_marks USING (session_key, position)"""


def between(
    db: apsw.Connection, session_key: int, first: int, last: int = turns.LAST_POSITION
) -> list[KnownTurn]:
    """In order, and without checkpoint records, which no transcript holds."""
    chosen = """WHERE session_key = ?1 AND position BETWEEN ?2 AND ?3
        AND position NOT IN (SELECT position FROM checkpoint_turns WHERE session_key = ?1)"""
    query = f"{_STORED} {chosen} UNION ALL {_FORGOTTEN} {chosen} ORDER BY 1"
    return [_known(KnownTurn(*row)) for row in db.execute(query, (session_key, first, last))]


def versions_of(db: apsw.Connection, session_key: int, message_id: str) -> list[KnownTurn]:
    """The forgotten ones first, and then the oldest."""
    rows = db.execute(
        f"""{_FORGOTTEN} WHERE id_digest = ?1 AND session_key = ?3
            UNION ALL {_STORED} WHERE message_id = ?2 AND session_key = ?3""",
        (digest(message_id), message_id, session_key),
    )
    versions = [_known(KnownTurn(*row)) for row in rows]
    return sorted(versions, key=lambda known: (not known.is_forgotten, known.position))


def _known(row: KnownTurn) -> KnownTurn:
    if row.content is None:
        return row
    return row._replace(length=len(row.content), words=digest(row.content))


def session_holding(db: apsw.Connection, user_key: int, message: Message) -> int | None:
    """One of this user's sessions that has this very message, by its id and its words or time."""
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
            "time": time_of(message) if message.is_dated and message.role != "assistant" else None,
            "user": user_key,
        },
    ).get
    return key


def has_forgotten_turns(db: apsw.Connection, session_key: int) -> bool:
    found = db.execute(
        "SELECT 1 FROM forgotten_turns WHERE session_key = ? LIMIT 1", (session_key,)
    )
    return bool(found.get)


def mark_coming(
    db: apsw.Connection, session_key: int, messages: Sequence[Message], late: Collection[int]
) -> None:
    """Note what an import knows of the turns that it is about to append. `late` numbers some."""
    db.executemany(
        """INSERT OR REPLACE INTO turn_marks
           SELECT key, next_position + ?, user_key, ?, ?, ?, ?, ?, NULL
           FROM stored_sessions WHERE key = ?""",
        [
            (n, digest(m.content), time_of(m), m.is_dated, clock_of(m), n in late, session_key)
            for n, m in enumerate(messages)
        ],
    )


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
                stamp_of(turn.digest, turn.created_at),
            )
            for turn in gone
        ],
    )
    db.executemany(
        """INSERT INTO turn_marks (session_key, user_key, position, words, said_at, secret_at)
           SELECT key, user_key, ?, ?, ?, ? FROM stored_sessions WHERE key = ?
           ON CONFLICT DO UPDATE SET words = excluded.words, secret_at = excluded.secret_at""",
        [
            (t.position, digest(t.content), t.created_at, secret_at(t.content), session_key)
            for t in gone
        ],
    )


def mark_replaced(
    db: apsw.Connection, session_key: int, old: turns.StoredTurn, new: Message
) -> None:
    """The old text counts as forgotten. Its place is taken, so it is noted below position 0."""
    db.execute(
        """INSERT INTO forgotten_turns (session_key, position, digest, length, opening, stamp)
           SELECT ?1, min(0, coalesce(min(position), 0)) - 1, ?2, ?3, ?4, ?5
           FROM forgotten_turns WHERE session_key = ?1""",
        (
            session_key,
            old.digest,
            len(old.content),
            opening_of(old),
            stamp_of(old.digest, old.created_at),
        ),
    )
    db.execute(  # an edit may be undone
        "DELETE FROM forgotten_turns WHERE stamp = ? AND session_key = ? AND +position < 0",
        (stamp_of(turns.digest_of(new), old.created_at), session_key),
    )


def was_replaced(db: apsw.Connection, session_key: int, message: Message) -> bool:
    found = db.execute(
        "SELECT 1 FROM forgotten_turns WHERE digest = ? AND session_key = ? AND position < 0",
        (turns.digest_of(message), session_key),
    )
    return bool(found.get)


def append_forgotten(db: apsw.Connection, session_key: int, messages: Sequence[Message]) -> None:
    """Give copies of forgotten turns their places, so that later readings line up with them."""
    end = db.execute(
        """UPDATE stored_sessions SET next_position = next_position + ? WHERE key = ?
           RETURNING next_position""",
        (len(messages), session_key),
    ).get
    places = range(end - len(messages), end)
    copies = [
        turns.StoredTurn(at, time_of(m), turns.digest_of(m), m.id, m.role, m.name, m.content)
        for at, m in zip(places, messages, strict=True)
    ]
    mark_forgotten(db, session_key, copies)


def follow_growth(db: apsw.Connection, session_key: int, position: int, grown: Message) -> None:
    """A message has grown in its source, and is known by its new form, also if it is forgotten."""
    place = (session_key, position)
    db.execute(
        """UPDATE forgotten_turns SET digest = ?, length = ?, opening = ?
           WHERE session_key = ? AND position = ?""",
        (turns.digest_of(grown), len(grown.content), opening_of(grown), *place),
    )
    db.execute(
        "UPDATE turn_marks SET words = ? WHERE session_key = ? AND position = ?",
        (digest(grown.content), *place),
    )


def was_forgotten(db: apsw.Connection, user_key: int, message: Message) -> tuple[bool, bool]:
    """Whether this user forgot these words of this very second: of this speaker, and of anyone."""
    by_speaker, by_anyone = db.execute(
        """SELECT EXISTS (SELECT 1 FROM forgotten_turns WHERE stamp = ?1
                          AND (SELECT user_key FROM stored_sessions WHERE key = session_key) = ?2),
                  EXISTS (SELECT 1 FROM (SELECT session_key, position FROM turn_marks
                                         WHERE user_key = ?2 AND words = ?3
                                           AND said_at BETWEEN ?4 AND ?4 + 999 LIMIT 20)
                          JOIN forgotten_turns USING (session_key, position)
                          WHERE +stamp IS NOT NULL)""",
        (
            stamp_of(turns.digest_of(message), time_of(message)),
            user_key,
            digest(message.content),
            time_of(message) // 1000 * 1000,
        ),
    ).get
    return bool(by_speaker), bool(by_anyone)


def is_forgotten_id(db: apsw.Connection, user_key: int, message_id: str) -> bool:
    found = db.execute(
        """SELECT 1 FROM forgotten_turns WHERE id_digest = ?
              AND (SELECT user_key FROM stored_sessions WHERE key = session_key) = ? LIMIT 1""",
        (digest(message_id), user_key),
    )
    return bool(found.get)


def anything_forgotten(db: apsw.Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM forgotten_turns LIMIT 1").get)


def stamps_of(db: apsw.Connection, session_key: int) -> list[int]:
    rows = db.execute(
        "SELECT stamp FROM forgotten_turns WHERE session_key = ? AND stamp IS NOT NULL",
        (session_key,),
    )
    return [stamp for (stamp,) in rows]


def opening_of(said: Message | turns.StoredTurn) -> int:
    """Too few bits to confirm a guess at the words."""
    return digest(said.role, said.name, said.content[:OPENING_CHARACTERS]) & 0xFF


def secret_at(text: str) -> int | None:
    return text.find(SECRET_MARK) if SECRET_MARK in text else None


def stamp_of(turn_digest: int, created_at: int) -> int:
    return digest(str(turn_digest), str(created_at // 1000))  # some formats drop the fraction


def clock_of(message: Message) -> int | None:
    return clock_ms(message.timestamp) if message.timestamp and message.is_dated else None


def time_of(message: Message) -> int:
    assert message.timestamp, "every message is given a time on its way in"
    return to_ms(message.timestamp)
