"""List what a collection holds, and delete what no sync will: neither needs a file."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from qdrant_client import models

from episodestore.basics import arguments
from episodestore.basics.times import from_ms
from episodestore.errors import InvalidInputError
from episodestore.qdrant import collection
from episodestore.qdrant.connection import Connection
from episodestore.qdrant.filters import equals
from episodestore.qdrant.syncing import bookmark_id

FILE_ID = re.compile(r"[0-9a-f]{32}")


@dataclass(frozen=True)
class Mirrored:
    """One user's episodes from one file, and the time of their latest turn."""

    file_id: str
    user_id: str
    episodes: int
    latest_at: datetime


def chosen(user_id: object, file_id: object) -> models.Filter:
    """A user's points, a file's, or with both that user's from that file. Never all."""
    conditions: list[models.Condition] = []
    if user_id is not None:
        conditions.append(equals("user_id", arguments.identifier(user_id, "user_id")))
    if file_id is not None:
        if not (isinstance(file_id, str) and FILE_ID.fullmatch(file_id)):
            raise arguments.wrong("file_id", "an id as `sync --list` shows it", file_id)
        conditions.append(equals("store_id", file_id))
    if not conditions:
        raise InvalidInputError("name what to forget: a user_id, a file_id, or both")
    return models.Filter(must=conditions)


def listed(connection: Connection, scope: models.Filter | None = None) -> list[Mirrored]:
    collection.check_layout(connection)
    counts: Counter[tuple[str, str]] = Counter()
    latest: dict[tuple[str, str], int] = {}
    for point in connection.scroll(scope or models.Filter(), ["store_id", "user_id", "latest_at"]):
        if brief := point.payload:  # a bookmark has none of these
            key, at = (brief["store_id"], brief["user_id"]), int(brief["latest_at"])
            counts[key] += 1
            latest[key] = max(at, latest.get(key, at))
    return [Mirrored(*key, counts[key], from_ms(latest[key])) for key in sorted(counts)]


def forget(connection: Connection, scope: models.Filter) -> int:
    going = listed(connection, scope)
    # With its bookmark left, a file that still exists would take itself to be mirrored.
    bookmarks = {bookmark_id(each.file_id, user) for each in going for user in (each.user_id, None)}
    connection.delete(list(bookmarks))
    connection.delete(scope)
    return sum(each.episodes for each in going)
