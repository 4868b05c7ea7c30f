"""Find the session or the episode that a user means by an id, or by the start of one."""

import re
from typing import Literal, NamedTuple

import apsw

from episodestore.basics.reach import EVERYTHING, Reach
from episodestore.errors import InvalidInputError, NotFoundError
from episodestore.storage import reaching
from episodestore.storage.digests import digest

Kind = Literal["session", "episode"]

MOST_NAMED = 4
LEAST_CHARACTERS_UNSEEN = 4
LEAST_DIGITS_UNSEEN = 8  # programs number their sessions
# A UUID or a hash. The start of a name such as `sess_10` may well be meant as a name of its own.
RANDOM_ID = re.compile(r"(?i)(?=.*[a-f])[0-9a-f-]{16,}")
STARTING = "{0}.id >= :name AND {0}.id < :name || char(0x10ffff)"
QUERIES: dict[Kind, str] = {
    "session": f"""SELECT s.id, s.key FROM stored_sessions s
                   WHERE {STARTING.format("s")} AND s.user_key = :user""",
    "episode": f"""SELECT e.id, e.key
                   FROM stored_episodes e CROSS JOIN stored_sessions s ON s.key = e.session_key
                   WHERE {STARTING.format("e")} AND +e.user_key = :user""",
}


class Named(NamedTuple):
    kind: Kind
    id: str
    key: int


def resolve(
    db: apsw.Connection, user_key: int, name: str, *kinds: Kind, reach: Reach = EVERYTHING
) -> Named:
    """A whole id wins, of the first kind that has it. One that was forgotten names nothing."""
    values = {"name": name, "user": user_key, **reaching.values(reach)}
    rest = f"AND {reaching.WITHIN} ORDER BY 1 LIMIT {MOST_NAMED}"
    found = [
        Named(kind, *row) for kind in kinds for row in db.execute(f"{QUERIES[kind]} {rest}", values)
    ]
    if whole := next((each for each in found if each.id == name), None):
        return whole
    if not found or was_forgotten(db, user_key, name):
        raise NotFoundError(f"this user has no {' or '.join(kinds)} {name!r}")
    if len(found) > 1:
        ids = ", ".join(each.id for each in found[:MOST_NAMED])
        raise InvalidInputError(f"several ids start with {name!r}, such as {ids}")
    return found[0]


def resolve_unseen(db: apsw.Connection, user_key: int, name: str, kind: Kind) -> Named:
    """Where no person will see what the name stood for: only a random id may be shortened."""
    missing = f"this user has no {kind} {name!r}"
    try:
        named = resolve(db, user_key, name, kind)
    except InvalidInputError as error:
        raise NotFoundError(f"{missing}; {error}") from None
    is_random = kind == "episode" or RANDOM_ID.fullmatch(named.id)
    is_number = kind == "session" and name.isdecimal()
    least = LEAST_DIGITS_UNSEEN if is_number else LEAST_CHARACTERS_UNSEEN
    if named.id != name and not (is_random and len(name) >= least):
        raise NotFoundError(f"{missing}; if you mean {named.id!r}, give its whole id")
    return named


def mark_forgotten(db: apsw.Connection, user_key: int, name: str) -> None:
    db.execute("INSERT OR IGNORE INTO forgotten_ids VALUES (?, ?)", (user_key, digest(name)))


def was_forgotten(db: apsw.Connection, user_key: int, name: str) -> bool:
    """The first release kept only the id that a session's source gave it."""
    found = db.execute(
        """SELECT 1 FROM forgotten_ids WHERE user_key = ?1 AND digest = ?2
           UNION
           SELECT 1 FROM stored_sessions WHERE user_key = ?1 AND origin = ?2 AND id IS NULL""",
        (user_key, digest(name)),
    )
    return bool(found.get)
