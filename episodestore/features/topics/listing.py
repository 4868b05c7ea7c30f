"""The stored topics, a few at a time, as far as their episodes pass the filters."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import apsw

from episodestore.basics import arguments
from episodestore.core import Core
from episodestore.records import Episode
from episodestore.search.listing import newest_keys
from episodestore.search.options import checked_filters
from episodestore.search.scope import Scope
from episodestore.storage import lookup
from episodestore.storage.queries import topic_lists as stored
from episodestore.storage.queries.topic_lists import TopicOutline


def largest(
    core: Core, user_id: str, filters: Mapping[str, Any], offset: int, limit: int
) -> list[TopicOutline]:
    with core.reading_as(user_id) as (db, user_key):
        among = _passing(core, db, user_key, filters)
        keys = stored.largest(db, user_key, among, offset, limit)
        return [stored.outline(db, key, among) for key in keys]


def around(
    core: Core, user_id: str, episode_id: str, filters: Mapping[str, Any], offset: int, limit: int
) -> tuple[TopicOutline, list[Episode]]:
    """An episode's topic, and some of its episodes: the newest first, with no turns."""
    with core.reading_as(user_id) as (db, user_key):
        member = lookup.episode_key(db, user_key, arguments.identifier(episode_id, "id"))
        topic = stored.topic_of(db, member)
        among = _passing(core, db, user_key, filters)
        shown = stored.episodes_of(db, topic, among)[offset : offset + limit]
        episodes = [replace(lookup.episode(db, each.key), turns=()) for each in shown]
        return stored.outline(db, topic, among), episodes


def _passing(
    core: Core, db: apsw.Connection, user_key: int, filters: Mapping[str, Any]
) -> set[int] | None:
    scope = Scope.of(user_key, checked_filters(core.settings, filters))
    return set(newest_keys(db, scope, -1)) if scope.filters else None
