"""The pictures that turns carry. Whoever changes them does so inside `stretches.changing`."""

from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

import apsw

from episodestore.basics.conversations import Picture
from episodestore.records import Image


class Unread(NamedTuple):
    key: int
    digest: bytes
    data: bytes


def attach(
    db: apsw.Connection, session_key: int, position: int, pictures: Sequence[Picture]
) -> None:
    if not pictures:
        return
    user_key = db.execute("SELECT user_key FROM stored_sessions WHERE key = ?", (session_key,)).get
    for ordinal, picture in enumerate(pictures):
        identity = (user_key, sha256(picture.data).digest())
        db.execute(
            """INSERT OR IGNORE INTO pictures (user_key, digest, media_type, data)
               VALUES (?, ?, ?, ?)""",
            (*identity, picture.media_type, picture.data),
        )
        db.execute(
            """INSERT OR IGNORE INTO turn_pictures
               SELECT ?, ?, ?, key, ? FROM pictures WHERE user_key = ? AND digest = ?""",
            (session_key, position, ordinal, picture.caption, *identity),
        )
    refresh_shown(db, session_key, position)


def refresh_shown(db: apsw.Connection, session_key: int, position: int) -> None:
    """Copy the captions and words to the turn, where they are indexed and embedded with it."""
    place = (session_key, position)
    rows = db.execute(
        """SELECT t.caption, p.words FROM turn_pictures t JOIN pictures p ON p.key = t.picture_key
           WHERE t.session_key = ? AND t.position = ? ORDER BY t.ordinal""",
        place,
    )
    shown = "\n".join(text for row in rows for text in row if text) or None
    db.execute(
        "UPDATE stored_turns SET shown = ? WHERE session_key = ? AND position = ?", (shown, *place)
    )
    db.execute("DELETE FROM turn_vectors WHERE session_key = ? AND position = ?", place)


def between(
    db: apsw.Connection, session_key: int, first: int, last: int
) -> dict[int, tuple[Image, ...]]:
    """The images of each turn that has some, by position."""
    images: dict[int, tuple[Image, ...]] = {}
    for position, *fields in db.execute(
        """SELECT t.position, p.data, p.media_type, t.caption, nullif(p.words, '')
           FROM turn_pictures t JOIN pictures p ON p.key = t.picture_key
           WHERE t.session_key = ? AND t.position BETWEEN ? AND ? ORDER BY t.position, t.ordinal""",
        (session_key, first, last),
    ):
        images[position] = (*images.get(position, ()), Image(*fields))
    return images


def next_unread(db: apsw.Connection, session_key: int | None) -> Unread | None:
    """The newest picture whose words are not read yet, in one session or in any."""
    row = db.execute(
        """SELECT key, digest, data FROM pictures p
           WHERE words IS NULL AND (?1 IS NULL OR EXISTS (
               SELECT 1 FROM turn_pictures WHERE picture_key = p.key AND session_key = ?1))
           ORDER BY key DESC LIMIT 1""",
        (session_key,),
    ).get
    return Unread(*row) if row else None


def set_words(db: apsw.Connection, picture: Unread, words: str) -> None:
    """Does nothing if its key has gone to another picture meanwhile."""
    db.execute(
        "UPDATE pictures SET words = ? WHERE key = ? AND digest = ?",
        (words, picture.key, picture.digest),
    )


def places_of(db: apsw.Connection, key: int) -> list[tuple[int, int]]:
    """The session's key and the position of each turn that shows this picture."""
    rows = db.execute(
        "SELECT DISTINCT session_key, position FROM turn_pictures WHERE picture_key = ?", (key,)
    )
    return list(rows)
