"""The server's lasting tokens, known by their digests."""

from dataclasses import dataclass
from datetime import datetime

import apsw

from episodestore.basics.times import from_ms, to_ms
from episodestore.storage import users

# One whose user was deleted by hand must not pass for an operator's.
TOKENS = """SELECT t.id, u.id, t.read_only, t.label, t.created_at
            FROM tokens t LEFT JOIN stored_users u ON u.key = t.user_key
            WHERE (t.user_key IS NULL OR u.id IS NOT NULL)"""


@dataclass(frozen=True)
class Token:
    id: str
    # None for an operator's, which acts for any user.
    user_id: str | None
    read_only: bool
    label: str | None
    created_at: datetime


def add(db: apsw.Connection, digest: bytes, token: Token) -> None:
    user_key = None if token.user_id is None else users.ensure(db, token.user_id)
    db.execute(
        "INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?)",
        (digest, token.id, user_key, token.read_only, token.label, to_ms(token.created_at)),
    )


def find(db: apsw.Connection, digest: bytes) -> Token | None:
    return next(iter(_tokens(db.execute(f"{TOKENS} AND t.digest = ?", (digest,)))), None)


def listed(db: apsw.Connection) -> list[Token]:
    return _tokens(db.execute(f"{TOKENS} ORDER BY t.created_at, t.id"))


def delete(db: apsw.Connection, token_id: str) -> bool:
    return bool(list(db.execute("DELETE FROM tokens WHERE id = ? RETURNING 1", (token_id,))))


def _tokens(rows: apsw.Cursor) -> list[Token]:
    return [
        Token(token_id, user_id, bool(read_only), label, from_ms(created_at))
        for token_id, user_id, read_only, label, created_at in rows
    ]
