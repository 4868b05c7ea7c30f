"""Users, and the range of episode keys that each one owns."""

from hashlib import sha256

import apsw

NOBODY = 0  # the key of a user who has stored nothing: it matches no row
KEY_BITS = 32


def key_of(db: apsw.Connection, user_id: str) -> int:
    found = db.execute("SELECT key FROM stored_users WHERE digest = ?", (_digest(user_id),)).get
    return int(found or NOBODY)


def ensure(db: apsw.Connection, user_id: str) -> int:
    if key := db.execute("SELECT key FROM stored_users WHERE id = ?", (user_id,)).get:
        return int(key)
    db.execute(
        """INSERT INTO stored_users (digest, id) VALUES (?, ?)
           ON CONFLICT (digest) DO UPDATE SET id = excluded.id""",
        (_digest(user_id), user_id),
    )
    return key_of(db, user_id)


def with_sessions(db: apsw.Connection) -> list[str]:
    rows = db.execute(
        """SELECT id FROM stored_users u
           WHERE EXISTS (SELECT 1 FROM stored_sessions WHERE user_key = u.key AND id IS NOT NULL)
           ORDER BY id"""
    )
    return [user_id for (user_id,) in rows]


def episode_count(db: apsw.Connection, user_key: int) -> int:
    count = db.execute("SELECT episode_count FROM stored_users WHERE key = ?", (user_key,)).get
    return int(count or 0)


def episode_key_range(user_key: int) -> tuple[int, int]:
    return user_key << KEY_BITS, (user_key + 1 << KEY_BITS) - 1


def new_episode_keys(db: apsw.Connection, user_key: int, count: int) -> range:
    made = db.execute(
        """UPDATE stored_users SET episodes_made = episodes_made + ? WHERE key = ?
           RETURNING episodes_made""",
        (count, user_key),
    ).get
    end = (user_key << KEY_BITS | int(made)) + 1
    return range(end - count, end)


def _digest(user_id: str) -> bytes:
    return sha256(user_id.encode()).digest()
