"""The files that the first release read. A name and a size are all that it kept of their text."""

from collections.abc import Iterable, Iterator
from pathlib import PureWindowsPath
from typing import Any, NamedTuple

import apsw

from episodestore.storage.digests import digest
from episodestore.storage.sources import readings


class OldFile(NamedTuple):
    size: int
    name: int  # a digest
    format: str
    # Wholly or in part. A file whose session went on in another file may seem so too.
    is_forgotten: bool
    source: str | None  # as its session names it


def name_of(path: str) -> int:
    return digest(PureWindowsPath(path).name)  # which takes both kinds of slash


def original_of(db: apsw.Connection, user_key: int, path: str, size: int) -> OldFile | None:
    """Another file of this name and size; a forgotten one, if there is any."""
    alike = (each for each in listed(db, user_key, size, path) if each.name == name_of(path))
    return max(alike, key=lambda each: each.is_forgotten, default=None)


def listed(
    db: apsw.Connection, user_key: int, size: int | None = None, but: str | None = None
) -> Iterator[OldFile]:
    """This store's own, and those that merges have brought."""
    own: list[Any] = db.execute(
        """SELECT CAST(signature AS INTEGER) AS size, path, format
           FROM stored_files LEFT JOIN file_revisions USING (user_key, path)
           WHERE user_key = ? AND size = coalesce(?, size) AND path IS NOT ?
             AND format IS NOT NULL AND coalesce(revision, 1) = 1""",
        (user_key, size, but),
    ).fetchall()
    for its_size, path, file_format in own:
        is_forgotten = _is_forgotten(db, user_key, path)
        yield OldFile(its_size, name_of(path), file_format, is_forgotten, path)
    carried = db.execute(
        """SELECT size, name, format, is_forgotten OR EXISTS (
                      SELECT 1 FROM forgotten_turns WHERE session_key = c.session_key),
                  (SELECT source FROM stored_sessions WHERE key = c.session_key)
           FROM carried_files c
           WHERE user_key = ?1 AND size BETWEEN coalesce(?2, 0) AND coalesce(?2, 1 << 62)""",
        (user_key, size),
    )
    yield from (OldFile(*row) for row in carried)


def _is_forgotten(db: apsw.Connection, user_key: int, path: str) -> bool:
    """A forgotten session has lost its source, so a file with no session may have given it."""
    found = db.execute(
        """SELECT coalesce(
               max(EXISTS (SELECT 1 FROM forgotten_turns WHERE session_key = its.key)),
               EXISTS (SELECT 1 FROM stored_sessions WHERE user_key = ?1 AND id IS NULL))
           FROM (SELECT key FROM stored_sessions WHERE user_key = ?1 AND source = ?2
                 UNION SELECT session_key FROM readings WHERE path = ?3) AS its""",
        (user_key, path, readings.path_key(user_key, path)),
    )
    return bool(found.get)


def carry(db: apsw.Connection, user_key: int, others: Iterable[OldFile]) -> None:
    """Call once the other store's sessions are here."""
    db.executemany(
        """INSERT INTO carried_files VALUES (?1, ?2, ?3, ?4, ?5,
               (SELECT max(key) FROM stored_sessions WHERE user_key = ?1 AND source = ?6))
           ON CONFLICT DO UPDATE SET is_forgotten = max(is_forgotten, excluded.is_forgotten),
                                     session_key = coalesce(session_key, excluded.session_key)""",
        [(user_key, *each) for each in others],
    )
