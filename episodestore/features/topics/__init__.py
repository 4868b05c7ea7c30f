"""Group a user's episodes by theme, name the groups, and keep them in the file."""

import logging
from collections.abc import Sequence
from contextlib import closing
from importlib.util import find_spec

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
from episodestore.storage.topics import Member, members_of, replace_topics

log = logging.getLogger(__name__)

FINISH_SECONDS = 5
LOCK_WAIT_SECONDS = 2  # keeping the topics is not worth the wait that keeping a turn is


def is_available() -> bool:
    return find_spec("scipy") is not None


def discover(core: Core, user_id: str) -> list[Topic]:
    """The largest first. They replace the user's stored topics, if the file can be written."""
    if not is_available():
        raise EpisodeStoreError(
            'topics need the `topics` extra: run pip install ".[topics]" in episodestore\'s folder'
        )
    pending.finish_briefly(core, FINISH_SECONDS)
    with core.reading_as(user_id) as (db, user_key):
        members = members_of(db, user_key)
        keys, vectors = gists_of(db, members.values())
    if waiting := len(members) - len(keys):
        log.warning(f"episodes that are not embedded yet are left out: {waiting:,}")
    groups = group(keys, vectors, [members[key].project for key in keys])
    try:
        with closing(Database(core.database.path, LOCK_WAIT_SECONDS)) as file, file.writing() as db:
            # Named from rows read under the lock, or words forgotten meanwhile would come back.
            members = members_of(db, user_key)
            found = _named(groups, members)
            replace_topics(db, user_key, found, members.values())
    except StorageError as error:
        log.warning(f"the topics were not stored: {error}")
        return _named(groups, members)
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
