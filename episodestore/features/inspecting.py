"""What a person at the command line asks of the file, and the public store has no call for."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, get_args

import apsw

from episodestore.basics import arguments
from episodestore.basics.reach import EVERYTHING, Reach
from episodestore.core import Core
from episodestore.errors import NotFoundError
from episodestore.records import Episode, Session
from episodestore.storage import backlog, lookup, short_ids
from episodestore.storage.episodes import siblings_of
from episodestore.storage.sources import files

FILE_STATUSES: tuple[str, ...] = get_args(files.Status)


@dataclass(frozen=True)
class ImportStatus:
    """Of all users. The failures are rows of the `files` view."""

    last_ingest: str | None
    waiting_turns: int
    failures: list[dict[str, Any]]


@dataclass(frozen=True)
class Excerpt:
    """Episodes that follow each other in a session, and the ids of those just outside."""

    id: str  # the one that was asked for, in full
    session: Session
    episodes: list[Episode]
    previous_id: str | None
    next_id: str | None


def import_status(core: Core) -> ImportStatus:
    with core.database.reading() as db:
        return ImportStatus(files.last_done_at(db), backlog.turns_waiting(db), failures(db, None))


def failures(db: apsw.Connection, user_key: int | None) -> list[dict[str, Any]]:
    """The files, of one user or of all, that could not be read in whole or in part."""
    offered = files.listed(db, user_key, None)
    return [row for row in offered if row["error"] and row["status"] != "skipped"]


def episodes_undescribed(core: Core) -> int:
    with core.database.reading() as db:
        return backlog.count_undescribed(db)


def turns_waiting(core: Core) -> int:
    with core.database.reading() as db:
        return backlog.turns_waiting(db)


def offered_files(core: Core, user_id: str, status: str | None) -> list[dict[str, Any]]:
    with core.reading_as(user_id) as (db, user_key):
        return files.listed(db, user_key, status)


def whole_session_id(core: Core, user_id: str, name: str, *, unseen: bool = False) -> str:
    """`unseen` says that the output will not show which session was taken."""
    name = arguments.identifier(name, "a session's id")
    resolve = short_ids.resolve_unseen if unseen else short_ids.resolve
    with core.reading_as(user_id) as (db, user_key), suppress(NotFoundError):
        return resolve(db, user_key, name, "session").id
    return name


def excerpt(
    core: Core, user_id: str, name: str, neighbours: int, reach: Reach = EVERYTHING
) -> Excerpt:
    """A session, or an episode with its neighbours, whose id is or starts with the name."""
    name = arguments.identifier(name, "the id")
    with core.reading_as(user_id) as (db, user_key):
        named = short_ids.resolve(db, user_key, name, "session", "episode", reach=reach)
        if named.kind == "session":
            whole = lookup.episodes_of(db, named.key)
            return Excerpt(named.id, lookup.session(db, named.key), whole, None, None)
        rows = siblings_of(db, named.key)
        place = rows.index((named.key, named.id))
        start, stop = max(0, place - neighbours), place + neighbours + 1
        episodes = [lookup.episode(db, key) for key, _ in rows[start:stop]]
        session = lookup.session(db, lookup.session_key(db, user_key, episodes[0].session_id))
    previous_id = rows[start - 1][1] if start else None
    return Excerpt(named.id, session, episodes, previous_id, rows[stop][1] if rows[stop:] else None)
