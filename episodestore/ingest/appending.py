"""The first half of the one way in: commit text, index its words, and mark it pending."""

from collections.abc import Mapping, Sequence
from typing import Any

import apsw

from episodestore.basics.conversations import Message
from episodestore.config.settings import EpisodeSettings
from episodestore.ingest import cutting
from episodestore.ingest.editing import as_described, editing
from episodestore.ingest.titles import entitle
from episodestore.storage import episodes, new_episodes, sessions, turns
from episodestore.storage.new_episodes import NewEpisode
from episodestore.text.describing import describe, describe_roughly


def append_turns(
    db: apsw.Connection,
    session_key: int,
    messages: Sequence[Message],
    limits: EpisodeSettings,
    *,
    describe_later: bool = False,
) -> None:
    """Add turns in open episodes, cut for now only where no model is needed.

    `describe_later` gives new episodes a rough description, which the pending step replaces.
    """
    entitle(db, session_key, messages)
    positions = _next_positions(db, session_key, len(messages))
    last = episodes.last_of(db, session_key)
    if last and not last.sealed:
        with editing(db, session_key, last.first):
            uncut = turns.between(db, session_key, last.first)
            uncut += turns.insert(db, session_key, messages, positions)
            tail, *pieces = cutting.by_limits(uncut, limits)
            episodes.recut(db, session_key, [last], [(tail[0].position, tail[-1].position)])
    else:
        pieces = cutting.by_limits(turns.insert(db, session_key, messages, positions), limits)
    description_of = describe_roughly if describe_later else describe
    new = [NewEpisode(piece, description_of(as_described(piece))) for piece in pieces]
    number = last.sequence_num + 1 if last else 0
    new_episodes.append(db, session_key, number, new, described=not describe_later)


def append_episode(
    db: apsw.Connection,
    session_key: int,
    messages: Sequence[Message],
    metadata: Mapping[str, Any],
    wanted_id: str | None = None,
    llm_summary: str | None = None,
) -> int:
    """Add turns as exactly one closed episode, and return its key."""
    entitle(db, session_key, messages)
    positions = _next_positions(db, session_key, len(messages))
    first, final = positions[0], positions[-1]
    if last := episodes.last_of(db, session_key):
        episodes.seal(db, last.key)
    with editing(db, session_key, first):
        turns.insert(db, session_key, messages, positions)
        number = last.sequence_num + 1 if last else 0
        return episodes.insert(
            db,
            session_key,
            first,
            final,
            number,
            closed=True,
            metadata=metadata,
            wanted_id=wanted_id,
            llm_summary=llm_summary,
        )


def extend_turn(db: apsw.Connection, session_key: int, position: int, grown: Message) -> None:
    with editing(db, session_key, position, position):
        turns.replace_content(db, session_key, position, grown)
        for span in episodes.overlapping(db, session_key, position, position):
            episodes.mark_pending(db, span.key)


def _next_positions(db: apsw.Connection, session_key: int, count: int) -> range:
    start = sessions.row(db, session_key).next_position
    return range(start, start + count)
