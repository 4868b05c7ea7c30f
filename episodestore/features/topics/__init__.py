"""Group a user's episodes by theme, name the groups, and keep them in the file."""

import logging
from collections.abc import Sequence
from contextlib import closing
from importlib.util import find_spec
from typing import NamedTuple

import apsw

from episodestore.basics.times import from_ms
from episodestore.core import Core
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


class Grouping(NamedTuple):
    user_key: int
    members: dict[int, Member]
    ready_count: int
    groups: list[list[int]]


def is_available() -> bool:
    return find_spec("scipy") is not None


def discover(core: Core, user_id: str) -> list[Topic]:
    """The largest first. They replace the user's stored topics, if the file can be written."""
    _require_extra()
    pending.finish_briefly(core, FINISH_SECONDS)
    grouping = _group_all(core, user_id)
    try:
        with closing(Database(core.database.path, LOCK_WAIT_SECONDS)) as file:
            return _keep(file, grouping)
    except StorageError as error:
        log.warning(f"the topics were not stored: {error}")
        return _named(grouping.groups, grouping.members)


def regroup(core: Core, user_id: str) -> None:
    """Replace the user's stored topics, or raise."""
    _require_extra()
    _keep(core.database, _group_all(core, user_id))


def _require_extra() -> None:
    if not is_available():
        raise EpisodeStoreError(
            'topics need the `topics` extra: run pip install ".[topics]" in episodestore\'s folder'
        )


def _group_all(core: Core, user_id: str) -> Grouping:
    with core.reading_as(user_id) as (db, user_key):
        members, ready = members_of(db, user_key), ready_count(db, user_key)
        keys, vectors = gists_of(db, members.values())
    if waiting := len(members) - len(keys):
        log.warning(f"episodes that are not embedded yet are left out: {waiting:,}")
    groups = group(keys, vectors, [members[key].project for key in keys])
    return Grouping(user_key, members, ready, groups)


def _keep(file: Database, grouping: Grouping) -> list[Topic]:
    with file.writing() as db:
        # Named from rows read under the lock, or words forgotten meanwhile would come back.
        members = members_of(db, grouping.user_key)
        found = _named(grouping.groups, members)
        replace_topics(db, grouping.user_key, found, members.values())
        note_grouping(db, grouping.user_key, grouping.ready_count)
    return found


def topics_among(db: apsw.Connection, user_key: int, episode_keys: Sequence[int]) -> list[Topic]:
    """The topics of these episodes alone. Nothing is stored."""
    everyone = members_of(db, user_key)
    members = {key: everyone[key] for key in sorted(episode_keys)}
    keys, vectors = gists_of(db, members.values())
    return _named(group(keys, vectors, [members[key].project for key in keys]), members)


def _named(groups: Sequence[Sequence[int]], members: dict[int, Member]) -> list[Topic]:
    namer = Namer(members.values())
    found = []
    for keys in sorted(groups, key=len, reverse=True):
        own = [members[key] for key in keys if key in members]
        if len(own) >= FEWEST_EPISODES:
            label, keywords = namer.name(own)
            own.sort(key=lambda member: (member.earliest_at, member.key))
            first, last = own[0].earliest_at, max(member.latest_at for member in own)
            ids = tuple(member.id for member in own)
            found.append(Topic(label, keywords, ids, from_ms(first), from_ms(last)))
    return found
