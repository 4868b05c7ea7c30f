"""The first half of the one way in: commit text, index its words, and mark it pending."""

from collections.abc import Mapping, Sequence
from typing import Any

import apsw

from episodestore.basics.conversations import Message
from episodestore.config.settings import EpisodeSettings
from episodestore.ingest import cutting
from episodestore.ingest.editing import editing
from episodestore.ingest.titles import entitle
from episodestore.storage import episodes, sessions, turns


def append_turns(
    db: apsw.Connection, session_key: int, messages: Sequence[Message], limits: EpisodeSettings
) -> None:
    """Add turns in open episodes, cut for now only where no model is needed."""
    entitle(db, session_key, messages)
    positions = _next_positions(db, session_key, len(messages))
    last = episodes.last_of(db, session_key)
    tail = last if last and not last.sealed else None
    with editing(db, session_key, tail.first if tail else positions[0]):
        uncut = turns.between(db, session_key, tail.first) if tail else []
        uncut += turns.insert(db, session_key, messages, positions)
        ranges = cutting.by_limits(uncut, limits)
        if tail:
            episodes.recut(db, session_key, [tail], ranges)
        else:
            for number, (first, final) in enumerate(ranges, last.sequence_num + 1 if last else 0):
                episodes.insert(db, session_key, first, final, number)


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
