"""Rows of turns. Whoever changes them does so inside `stretches.changing`."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import apsw

from episodestore.basics.conversations import Message, Role
from episodestore.basics.times import to_ms
from episodestore.storage import pictures, turn_extras
from episodestore.storage.digests import digest
from episodestore.storage.turn_extras import Extras

LAST_POSITION = 1 << 62
BYTES_A_TOKEN = 4


class StoredTurn(NamedTuple):
    position: int
    created_at: int
    digest: int
    message_id: str | None
    role: Role
    name: str | None
    content: str
    shown: str | None = None

    @property
    def tokens(self) -> int:
        """An estimate, since text is stored before any model is loaded."""
        text = self.content
        return -(-(len(text) if text.isascii() else len(text.encode())) // BYTES_A_TOKEN)

    @property
    def labelled(self) -> str:
        """The text that is indexed and embedded: people search by who said a thing."""
        text = f"{self.content}\n{self.shown}" if self.shown else self.content
        return f"{self.name}: {text}" if self.name else text


COLUMNS = ", ".join(StoredTurn._fields)


def digest_of(message: Message) -> int:
    return digest(message.role, message.name, message.content)


def between(
    db: apsw.Connection, session_key: int, first: int, last: int = LAST_POSITION
) -> list[StoredTurn]:
    rows = db.execute(
        f"""SELECT {COLUMNS} FROM stored_turns
            WHERE session_key = ? AND position BETWEEN ? AND ? ORDER BY position""",
        (session_key, first, last),
    )
    return [StoredTurn(*row) for row in rows]


def before(db: apsw.Connection, session_key: int, position: int) -> StoredTurn | None:
    row = db.execute(
        f"""SELECT {COLUMNS} FROM stored_turns
            WHERE session_key = ? AND position < ? ORDER BY position DESC LIMIT 1""",
        (session_key, position),
    ).get
    return StoredTurn(*row) if row else None


def first_from(db: apsw.Connection, session_key: int, position: int) -> StoredTurn | None:
    row = db.execute(
        f"""SELECT {COLUMNS} FROM stored_turns
            WHERE session_key = ? AND position >= ? ORDER BY position LIMIT 1""",
        (session_key, position),
    ).get
    return StoredTurn(*row) if row else None


def each_of(db: apsw.Connection, session_key: int) -> Iterator[StoredTurn]:
    """In order, each read only when it is wanted."""
    position = 0
    while turn := first_from(db, session_key, position):
        yield turn
        position = turn.position + 1


def start_of_last(db: apsw.Connection, session_key: int, count: int) -> int:
    """The position from which on the session has so many turns, or as many as it has."""
    earlier = db.execute(
        """SELECT position FROM stored_turns
           WHERE session_key = ? ORDER BY position DESC LIMIT 1 OFFSET ?""",
        (session_key, count),
    ).get
    return 0 if earlier is None else int(earlier) + 1


def times(db: apsw.Connection, session_key: int) -> dict[int, int]:
    """When each turn was said, by position, in order."""
    rows = db.execute(
        "SELECT position, created_at FROM stored_turns WHERE session_key = ? ORDER BY position",
        (session_key,),
    )
    return dict(rows)


def count(db: apsw.Connection, session_key: int) -> int:
    found = db.execute("SELECT count(*) FROM stored_turns WHERE session_key = ?", (session_key,))
    return int(found.get)


def with_message_id(db: apsw.Connection, session_key: int, message_id: str) -> list[StoredTurn]:
    """Every version of a message, the oldest first."""
    rows = db.execute(
        f"SELECT {COLUMNS} FROM stored_turns WHERE message_id = ? AND session_key = ?",
        (message_id, session_key),
    )
    return sorted(StoredTurn(*row) for row in rows)


def _of_message(message: Message, position: int) -> StoredTurn:
    assert message.timestamp, "every message is given a time on its way in"
    at, fingerprint = to_ms(message.timestamp), digest_of(message)
    return StoredTurn(
        position, at, fingerprint, message.id, message.role, message.name, message.content
    )


def insert(
    db: apsw.Connection, session_key: int, messages: Sequence[Message], positions: Sequence[int]
) -> list[StoredTurn]:
    turns = list(map(_of_message, messages, positions))
    db.executemany(
        f"INSERT INTO stored_turns (session_key, {COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [(session_key, *turn) for turn in turns],
    )
    for number, (message, position) in enumerate(zip(messages, positions, strict=True)):
        if message.pictures:
            pictures.attach(db, session_key, position, message.pictures)
            (turns[number],) = between(db, session_key, position, position)  # with what they show
        if message.metadata or message.original:
            turn_extras.put(db, session_key, position, Extras(message.metadata, message.original))
    # A session that goes on has not ended.
    db.execute(
        """UPDATE stored_sessions
           SET next_position = :last + 1,
               started_at = iif(next_position = 0 OR started_at IS NULL, :first_at, started_at),
               ended_at = iif(ended_at < :last_at, NULL, ended_at)
           WHERE key = :session""",
        {
            "session": session_key,
            "last": turns[-1].position,
            "first_at": turns[0].created_at,
            "last_at": turns[-1].created_at,
        },
    )
    return turns


def replace_content(db: apsw.Connection, session_key: int, position: int, grown: Message) -> None:
    place = (session_key, position)
    db.execute(
        "UPDATE stored_turns SET content = ?, digest = ? WHERE session_key = ? AND position = ?",
        (grown.content, digest_of(grown), *place),
    )
    db.execute("DELETE FROM turn_vectors WHERE session_key = ? AND position = ?", place)
    pictures.attach(db, session_key, position, grown.pictures)
    if grown.metadata or grown.original:
        held = turn_extras.of(db, *place)
        turn_extras.put(db, *place, Extras(held.metadata | grown.metadata, grown.original))


def overwrite(db: apsw.Connection, session_key: int, position: int, new: Message) -> None:
    """Only the turn's place, time and id are left of it."""
    place = (session_key, position)
    for table in ("turn_pictures", "turn_extras"):
        db.execute(f"DELETE FROM {table} WHERE session_key = ? AND position = ?", place)
    db.execute(
        """UPDATE stored_turns SET role = ?, name = ?, shown = NULL
           WHERE session_key = ? AND position = ?""",
        (new.role, new.name, *place),
    )
    replace_content(db, session_key, position, new)
