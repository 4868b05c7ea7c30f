"""Keep a collection in step with a file: follow the feed or, where that cannot be trusted, compare.

The cursor is kept in the file, and a bookmark in the collection says which cursors lead on from
its state. A backup restored on either side breaks that agreement, and so is noticed.
"""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NoReturn

from qdrant_client import models

from episodestore.core import Core
from episodestore.errors import ExpiredCursorError, InvalidInputError
from episodestore.features.feed.cursors import Cursor
from episodestore.features.feed.pages import Feed, feed_id
from episodestore.qdrant import collection, points
from episodestore.qdrant.connection import (
    LONGEST_WAIT_SECONDS,
    Connection,
    QdrantError,
    UnavailableError,
)
from episodestore.qdrant.filters import equals
from episodestore.storage import facts, vector_index
from episodestore.storage.digests import digest
from episodestore.storage.queries import feed

log = logging.getLogger(__name__)

BATCH_POINTS = 64
BATCH_BYTES = 4 << 20


@dataclass(frozen=True)
class Synced:
    """How many episodes a sync wrote to the collection, and how many it deleted there."""

    sent: int = 0
    deleted: int = 0


def bookmark_id(store_id: str, user_id: str | None) -> str:
    return points.point_id(store_id, f"\0{feed_id(store_id, user_id)}")


class Sync:
    """Mirrors one user or, with none, all. It holds no transaction while it waits for Qdrant."""

    def __init__(
        self,
        core: Core,
        connection: Connection,
        user_id: str | None,
        on_sent: Callable[[int], object] = lambda count: None,
    ) -> None:
        self._core = core
        self._connection = connection
        self._name = connection.collection
        self._user_id = user_id
        self._on_sent = on_sent
        self._feed = Feed(core, user_id)
        self._fact = f"qdrant_cursor_{points.REVISION}_{digest(str(connection), self._feed.id)}"
        self._bookmark_id = bookmark_id(self._feed.store_id, user_id)
        self._synced = Synced()
        self._spec = core.model_spec()

    def catch_up(self) -> Synced:
        self._advance(self._resume())
        return self._synced

    def follow(self) -> NoReturn:
        """Outlasts any outage. While the file is idle, Qdrant hears nothing."""
        pause = 1
        while True:
            try:
                cursor = self._resume()
                while True:
                    cursor, pause = self._advance(cursor), 1
                    self._feed.wait()
            except UnavailableError as error:
                log.warning("%s. Trying again in %d s.", error, pause)
                time.sleep(pause)
                pause = min(2 * pause, LONGEST_WAIT_SECONDS)

    def _resume(self) -> Cursor:
        collection.prepare(self._connection, self._spec, self._dimensions)
        with self._core.database.reading() as db:
            saved = facts.get(db, self._fact)
        found = self._connection.retrieve([self._bookmark_id])
        bookmark = (found[0].payload or {}).get("cursors", []) if found else []
        if saved not in bookmark:
            return self._compare()
        try:
            self._feed.resume(bookmark[-1])  # all that was ever sent is in this file's history
            return self._feed.resume(saved)
        except (ExpiredCursorError, InvalidInputError):
            return self._compare()

    def _advance(self, cursor: Cursor) -> Cursor:
        while True:
            try:
                changes, end = self._feed.page(cursor)
            except ExpiredCursorError:
                cursor = self._compare()
                continue
            if not changes:
                return cursor
            # Whatever the kind of change, the episode is sent as it is now, or else deleted.
            self._write_bookmark(cursor, end, self._feed.newest())
            self._delete(self._send(dict.fromkeys(c.episode_id for c in changes), held={}))
            cursor = self._save(end)

    def _compare(self) -> Cursor:
        """Also the first sync. If it is stopped, the next does not send again what has arrived."""
        cursor = self._feed.newest()
        self._write_bookmark()
        held = dict(self._held_digests())
        with self._core.database.reading() as db:
            present = {self._point_id(each): each for each in feed.episode_ids(db, self._user_id)}
        self._delete([point_id for point_id in held if point_id not in present])
        self._delete(self._send(present.values(), held))
        self._write_bookmark(cursor, self._feed.newest())
        return self._save(cursor)

    def _held_digests(self) -> Iterator[tuple[str, str]]:
        """The points of this file alone: other files' are none of our business."""
        ours: list[models.Condition] = [equals("store_id", self._feed.store_id)]
        ours += [] if self._user_id is None else [equals("user_id", self._user_id)]
        for point in self._connection.scroll(models.Filter(must=ours), ["digest"]):
            yield str(point.id), (point.payload or {})["digest"]

    def _send(self, episode_ids: Iterable[str], held: Mapping[str, str]) -> list[str]:
        """Write those that differ from what is held. Returns the points of those that are gone."""
        batch: list[models.PointStruct] = []
        gone, size = [], 0
        for episode_id in episode_ids:
            if not (point := self._read(episode_id)):
                gone.append(self._point_id(episode_id))
            elif (point.payload or {})["digest"] != held.get(str(point.id)):
                batch.append(point)
                size += len(point.model_dump_json())
            if len(batch) >= BATCH_POINTS or size >= BATCH_BYTES:
                self._upsert(batch)
                batch, size = [], 0
        self._upsert(batch)
        return gone

    def _read(self, episode_id: str) -> models.PointStruct | None:
        with self._core.database.reading() as db:
            if self._core.model.spec(db) != self._spec:
                raise QdrantError(f"the file has moved to another model than {self._connection}")
            return points.to_point(db, self._feed.store_id, self._user_id, episode_id)

    def _upsert(self, batch: list[models.PointStruct]) -> None:
        if batch:
            self._connection.ask(lambda client: client.upsert(self._name, batch))
            self._synced = replace(self._synced, sent=self._synced.sent + len(batch))
            self._on_sent(len(batch))

    def _delete(self, point_ids: list[str]) -> None:
        self._connection.delete(point_ids)
        self._synced = replace(self._synced, deleted=self._synced.deleted + len(point_ids))

    def _write_bookmark(self, *cursors: Cursor) -> None:
        """The last cursor is how far the file had got. With none, the next sync compares."""
        payload = {"cursors": list(map(str, cursors))}
        bookmark = models.PointStruct(id=self._bookmark_id, vector={}, payload=payload)
        self._connection.ask(lambda client: client.upsert(self._name, [bookmark]))

    def _save(self, cursor: Cursor) -> Cursor:
        with self._core.database.writing() as db:
            facts.put(db, self._fact, str(cursor))
        return cursor

    def _point_id(self, episode_id: str) -> str:
        return points.point_id(self._feed.store_id, episode_id)

    def _dimensions(self) -> int:
        with self._core.database.reading() as db:
            known = vector_index.dimensions(db)
        return int(known or len(self._core.model.load(self._spec).embed_query("any text")))
