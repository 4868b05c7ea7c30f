"""Group a user's episodes by theme, name the groups, and keep them in the file."""

import logging
from collections.abc import Sequence
from contextlib import closing
from importlib.util import find_spec
from typing import NamedTuple

import apsw

from episodestore.basics.times import from_ms
from episodestore.core import Core
from episodestore.embedding.vectors import Vector
from episodestore.errors import EpisodeStoreError, StorageError
from episodestore.features.topics.gists import gists_of
from episodestore.features.topics.grouping import FEWEST_EPISODES, group
from episodestore.features.topics.naming import Namer
from episodestore.ingest import pending
from episodestore.records import Topic
from episodestore.storage.database import Database
from episodestore.storage.topics import (
    Member,
    members_of,
    note_grouping,
    ready_count,
    replace_topics,
)

log = logging.getLogger(__name__)

FINISH_SECONDS = 5
LOCK_WAIT_SECONDS = 2  # keeping the topics is not worth the wait that keeping a turn is


def is_available() -> bool:
    return find_spec("scipy") is not None


def require_extra() -> None:
    if not is_available():
        raise EpisodeStoreError(
            'topics need the `topics` extra: run pip install ".[topics]" in episodestore\'s folder'
        )


def discover(core: Core, user_id: str) -> list[Topic]:
    """The largest first. They replace the user's stored topics, if the file can be written."""
    require_extra()
    pending.finish_briefly(core, FINISH_SECONDS)
    with core.reading_as(user_id) as (db, user_key):
        reading = _read(db, user_key)
    if waiting := len(reading.members) - len(reading.keys):
        log.warning(f"episodes that are not embedded yet are left out: {waiting:,}")
    grouping = Grouping(reading)
    try:
        with closing(Database(core.database.path, LOCK_WAIT_SECONDS)) as file:
            grouping.keep(file, user_key)
    except StorageError as error:
        log.warning(f"the topics were not stored: {error}")
    return grouping.topics


def regroup(file: Database, user_key: int) -> None:
    """Replace the user's stored topics, or raise."""
    with file.reading() as db:
        reading = _read(db, user_key)
    Grouping(reading).keep(file, user_key)


def topics_among(db: apsw.Connection, user_key: int, episode_keys: Sequence[int]) -> list[Topic]:
    """The topics of these episodes alone. Nothing is stored."""
    return Grouping(_read(db, user_key, episode_keys)).topics


class Reading(NamedTuple):
    members: dict[int, Member]
    ready_count: int
    # Of the members that are embedded.
    keys: list[int]
    vectors: Vector


def _read(db: apsw.Connection, user_key: int, only: Sequence[int] | None = None) -> Reading:
    members = members_of(db, user_key)
    if only is not None:
        members = {key: members[key] for key in sorted(only)}
    return Reading(members, ready_count(db, user_key), *gists_of(db, members.values()))


class Grouping:
    """Making one is the slow part, and needs no lock."""

    def __init__(self, reading: Reading) -> None:
        self._members, self._ready_count, keys, vectors = reading
        self._namer = Namer(self._members.values())
        groups = group(keys, vectors, [self._members[key].project for key in keys])
        self._named = [(own, self._name(own)) for own in sorted(groups, key=len, reverse=True)]

    @property
    def topics(self) -> list[Topic]:
        return [topic for _, topic in self._named if topic]

    def keep(self, file: Database, user_key: int) -> None:
        with file.writing() as db:
            now = members_of(db, user_key)
            for index, (keys, _) in enumerate(self._named):
                # Episodes that changed meanwhile are left out, or forgotten words would come back.
                same = [key for key in keys if now.get(key) == self._members[key]]
                if same != keys:
                    self._named[index] = same, self._name(same)
            replace_topics(db, user_key, self.topics, now.values())
            note_grouping(db, user_key, self._ready_count)

    def _name(self, keys: list[int]) -> Topic | None:
        if len(keys) < FEWEST_EPISODES:
            return None
        own = [self._members[key] for key in keys]
        label, keywords = self._namer.name(own)
        own.sort(key=lambda member: (member.earliest_at, member.key))
        first, last = own[0].earliest_at, max(member.latest_at for member in own)
        ids = tuple(member.id for member in own)
        return Topic(label, keywords, ids, from_ms(first), from_ms(last))
