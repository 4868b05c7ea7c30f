"""Packs: a large user's episodes as arrays, which numpy scans in place of vec0 and FTS5.

A pack covers a range of episode keys, and never changes. An episode that is newer than the packs,
or has changed since, is *loose*, and a search takes it from the tables. Writers keep the loose ones
few by making a pack anew, from the packs within its range and the loose episodes' text.
"""

from collections.abc import Sequence
from typing import NamedTuple

import apsw

from episodestore.storage import chores, users

LEAST_EPISODES = 1000  # a smaller user has no packs
# A range starts at a multiple of its size, so eight packs of one size make one of the next.
SIZES = (8192, 1024, 128, 16)
MOST_READ_AT_ONCE = 1024  # reading their text holds the write lock for about half a second
MOST_OUTDATED = 24


class Pack(NamedTuple):
    key: int
    stamp: int
    first_key: int
    last_key: int


def within(db: apsw.Connection, first_key: int, last_key: int) -> list[Pack]:
    rows = db.execute(
        """SELECT key, stamp, first_key, last_key FROM packs
           WHERE first_key BETWEEN ? AND ? ORDER BY first_key""",
        (first_key, last_key),
    )
    return list(map(Pack._make, rows))


def have_no_gap(own: Sequence[Pack]) -> bool:
    """Of one user's, in order. Only a deletion by hand leaves one."""
    starts = [users.episode_key_range(pack.first_key >> users.KEY_BITS)[0] for pack in own[:1]]
    return [*starts, *(pack.last_key + 1 for pack in own[:-1])] == [pack.first_key for pack in own]


def outdated(db: apsw.Connection, first_key: int, last_key: int, limit: int = -1) -> list[int]:
    rows = db.execute(
        "SELECT key FROM outdated_in_packs WHERE key BETWEEN ? AND ? LIMIT ?",
        (first_key, last_key, limit),
    )
    return [key for (key,) in rows]


def next_range(db: apsw.Connection) -> tuple[int, int] | None:
    """The first and last key of the pack that is to be made next."""
    if chores.next_due(db):  # it would outdate every episode
        return None
    large = db.execute(
        "SELECT key, episodes_made FROM stored_users WHERE episode_count > ?", (LEAST_EPISODES,)
    )
    for user_key, made in list(large):
        if found := _new_range(db, user_key, made) or _most_outdated(db, user_key):
            return found
    return None


def outdated_ranges(db: apsw.Connection) -> list[tuple[int, int]]:
    """Those of the packs that may still hold words which the tables do not."""
    rows = db.execute(
        """SELECT first_key, last_key FROM packs WHERE EXISTS (
               SELECT 1 FROM outdated_in_packs o WHERE o.key BETWEEN first_key AND last_key)"""
    )
    return list(rows)


def drop_all(db: apsw.Connection) -> None:
    for table in ("pack_postings", "packs", "sketches", "outdated_in_packs"):
        db.execute(f"DELETE FROM {table}")


def _new_range(db: apsw.Connection, user_key: int, made: int) -> tuple[int, int] | None:
    first, last = users.episode_key_range(user_key)
    packed = db.execute(
        "SELECT max(last_key) FROM packs WHERE last_key BETWEEN ? AND ?", (first, last)
    ).get
    first_new = packed + 1 if packed else first
    for size in SIZES:
        start = first_new - (first_new - first) % size
        end = start + size - 1
        if end <= first + made and end - first_new < MOST_READ_AT_ONCE:
            waiting = db.execute(
                "SELECT count(*) FROM stored_episodes WHERE key BETWEEN ? AND ? AND +pending",
                (first_new, end),
            ).get
            # They would stay loose, and the pack be made again for them.
            return (start, end) if waiting < SIZES[-1] else None
    return None


def _most_outdated(db: apsw.Connection, user_key: int) -> tuple[int, int] | None:
    if len(outdated(db, *users.episode_key_range(user_key), MOST_OUTDATED + 1)) <= MOST_OUTDATED:
        return None
    counted = db.execute(
        """SELECT first_key, last_key, count(*) FROM packs
           CROSS JOIN outdated_in_packs o ON o.key BETWEEN first_key AND last_key
           WHERE first_key BETWEEN ? AND ?
             AND (SELECT pending FROM stored_episodes e WHERE e.key = o.key) IS NOT 1
           GROUP BY first_key ORDER BY 3 DESC""",
        users.episode_key_range(user_key),
    )
    counts = {(first, last): count for first, last, count in counted}
    return next(iter(counts)) if sum(counts.values()) > MOST_OUTDATED else None
