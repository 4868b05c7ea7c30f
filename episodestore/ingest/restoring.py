"""Bring back a session from our own JSON export, with its ids, positions and boundaries."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC
from itertools import islice, pairwise
from typing import Any

import apsw

from episodestore.basics import arguments
from episodestore.basics.conversations import Conversation, Message
from episodestore.basics.times import parse_time, to_ms
from episodestore.core import Core
from episodestore.errors import InvalidInputError
from episodestore.ingest import appending, kinds
from episodestore.ingest.editing import editing
from episodestore.ingest.sources import OfferedFile
from episodestore.storage import episodes, sessions, turns
from episodestore.storage.digests import digest
from episodestore.storage.sessions import TitleRank
from episodestore.text.cleaning import Cleaner


@dataclass(frozen=True)
class ExportedEpisode:
    id: str
    positions: list[int]
    sequence_num: int
    closed: bool
    metadata: dict[str, Any]
    llm_summary: str | None


def restore(
    db: apsw.Connection, user_key: int, conversation: Conversation, source: OfferedFile, core: Core
) -> int:
    """Raises `InvalidInputError` before it writes anything. Returns the new session's key."""
    exported = conversation.exported or {}
    session_id = arguments.identifier(conversation.id, "a session's id")
    source_path = arguments.optional_text(exported.get("source"), "a session's source")
    started_at, ended_at = (_time(exported, name) for name in ("started_at", "ended_at"))
    parts = _episodes_of(exported, core.cleaner)
    positions = [position for part in parts for position in part.positions]
    in_order = all(a < b for a, b in pairwise(positions))
    if not in_order or len(positions) != len(conversation.messages):
        raise InvalidInputError("its turns must have text, and positions that rise")

    key = sessions.create(db, user_key, session_id, _origin(exported) or digest(session_id))
    sessions.set_project(db, key, conversation.project or source.project)
    kinds.settle(db, key, conversation, source.name)
    sessions.set_source(db, key, source_path, conversation.parent_id)
    sessions.merge_metadata(db, key, conversation.metadata)
    if conversation.title:
        ranks = {rank.name.lower(): rank for rank in TitleRank}
        rank = ranks.get(str(exported.get("title_by")), TitleRank.SOURCE)
        sessions.set_title(db, key, conversation.title, rank)
    if parts:
        with editing(db, key, 0):
            turns.insert(db, key, conversation.messages, positions)
            number = -1
            for part in parts:
                number = max(number + 1, part.sequence_num)  # forgetting leaves gaps
                first, last = part.positions[0], part.positions[-1]
                episodes.insert(
                    db,
                    key,
                    first,
                    last,
                    number,
                    closed=part.closed,
                    metadata=part.metadata,
                    wanted_id=part.id,
                    llm_summary=part.llm_summary,
                )
    sessions.set_times(db, key, started_at, ended_at)
    return key


def append_newer(
    db: apsw.Connection, key: int, conversation: Conversation, new: Sequence[Message], core: Core
) -> None:
    """Add what a later export has more. A closed episode that is wholly new comes back whole."""
    exported = conversation.exported or {}
    new_ones, messages = {id(message) for message in new}, iter(conversation.messages)
    for part in _episodes_of(exported, core.cleaner):
        own = [each for each in islice(messages, len(part.positions)) if id(each) in new_ones]
        if part.closed and len(own) == len(part.positions):
            appending.append_episode(db, key, own, part.metadata, part.id, part.llm_summary)
        elif own:
            appending.append_turns(db, key, own, core.settings.episodes)
    if ended_at := _time(exported, "ended_at"):
        sessions.end(db, key, ended_at)


def _episodes_of(exported: dict[str, Any], cleaner: Cleaner) -> list[ExportedEpisode]:
    try:
        return [
            ExportedEpisode(
                id=arguments.identifier(episode["id"], "an episode's id"),
                positions=[
                    arguments.whole_number(turn["position"], "a turn's position", least=0)
                    for turn in episode["turns"]
                ],
                llm_summary=cleaner.text(str(episode.get("llm_summary") or "")) or None,
                sequence_num=arguments.whole_number(
                    episode.get("sequence_num", 0), "an episode's sequence_num", least=0
                ),
                closed=bool(episode.get("closed", True)),
                metadata=cleaner.metadata(
                    arguments.json_object(episode.get("metadata"), "an episode's metadata")
                ),
            )
            for episode in exported["episodes"]
            if episode["turns"]
        ]
    except (KeyError, TypeError) as error:
        raise InvalidInputError(
            f"its episodes are not as an export writes them: {error}"
        ) from error


def _time(exported: dict[str, Any], name: str) -> int | None:
    return to_ms(parse_time(exported[name], UTC, name)) if exported.get(name) else None


def _origin(exported: dict[str, Any]) -> int | None:
    """By this a later import of the session's first source knows it again."""
    try:
        return int.from_bytes(bytes.fromhex(exported["origin"])[:8], signed=True)
    except (KeyError, TypeError, ValueError):
        return None
