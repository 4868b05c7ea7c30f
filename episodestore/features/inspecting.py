"""What a person at the command line asks of the file, and the public store has no call for."""

from dataclasses import dataclass
from typing import Any, get_args

from episodestore.core import Core
from episodestore.errors import InvalidInputError, NotFoundError
from episodestore.storage import backlog, lookup
from episodestore.storage.sources import files

FILE_STATUSES: tuple[str, ...] = get_args(files.Status)


@dataclass(frozen=True)
class ImportStatus:
    """Of all users. The failures are rows of the `files` view."""

    last_ingest: str | None
    waiting_turns: int
    failures: list[dict[str, Any]]


def import_status(core: Core) -> ImportStatus:
    with core.database.reading() as db:
        offered = files.listed(db, None, None)
        failures = [row for row in offered if row["error"] and row["status"] != "skipped"]
        return ImportStatus(files.last_done_at(db), backlog.turns_waiting(db), failures)


def turns_waiting(core: Core) -> int:
    with core.database.reading() as db:
        return backlog.turns_waiting(db)


def offered_files(core: Core, user_id: str, status: str | None) -> list[dict[str, Any]]:
    with core.reading_as(user_id) as (db, user_key):
        return files.listed(db, user_key, status)


def whole_episode_id(core: Core, user_id: str, start: str) -> str:
    with core.reading_as(user_id) as (db, user_key):
        ids = lookup.episode_ids_starting(db, user_key, start, limit=4)
    if not ids:
        raise NotFoundError(f"user {user_id!r} has no session or episode {start!r}")
    if len(ids) > 1 and start not in ids:
        raise InvalidInputError(f"several episodes start with {start!r}, such as {', '.join(ids)}")
    return ids[0]
