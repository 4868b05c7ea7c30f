"""Change a session's turns or episodes, and have their descriptions and keywords follow."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

import apsw

from episodestore.basics.conversations import Message
from episodestore.ingest.titles import entitle_again
from episodestore.storage import (
    descriptions,
    episodes,
    known_turns,
    scrubbing,
    sessions,
    stretches,
    telltale_titles,
    turns,
    vector_rebuilding,
)
from episodestore.storage.sessions import TitleRank
from episodestore.storage.turns import LAST_POSITION, StoredTurn
from episodestore.text.describing import describe

SENTIMENT_SCORES = {"positive": 1.0, "neutral": 0.0, "negative": -1.0}


def editing(
    db: apsw.Connection, session_key: int, first: int, last: int = LAST_POSITION
) -> AbstractContextManager[None]:
    """The block may change the turns from `first` to `last`, and the episodes that hold them."""
    return stretches.changing(db, session_key, first, last, describe=refresh_description)


def replace_message(db: apsw.Connection, session_key: int, old: StoredTurn, new: Message) -> None:
    """The old words stay in the file's bytes until the next erasure, which this makes due."""
    scrubbing.mark_due(db)
    known_turns.mark_replaced(db, session_key, old, new)
    with editing(db, session_key, old.position, old.position):
        turns.overwrite(db, session_key, old.position, new)
    for span in episodes.overlapping(db, session_key, old.position, old.position):
        vector_rebuilding.refresh(db, session_key, span)
    had_stand_in = sessions.row(db, session_key).title_rank == TitleRank.STAND_IN
    telltale_titles.clear(db, session_key, [old])
    if had_stand_in and not sessions.row(db, session_key).title:
        sessions.replace_title(db, session_key, None, TitleRank.STAND_IN)
        entitle_again(db, episodes.overlapping(db, session_key, 0, limit=1)[0].key)


def set_metadata(db: apsw.Connection, key: int, metadata: Mapping[str, Any]) -> None:
    """An episode's, which may give its topic, its summary and its sentiment."""
    session_key, span, own_turns = episodes.with_turns(db, key)
    with editing(db, session_key, span.first, span.last):
        episodes.set_metadata(db, key, metadata)
        refresh_description(db, key, own_turns)


def refresh_description(db: apsw.Connection, key: int, own_turns: Sequence[StoredTurn]) -> None:
    """Work out an episode's derived columns. What its caller said of it wins."""
    metadata, llm_summary = descriptions.given(db, key)
    given = {name: value for name, value in metadata.items() if isinstance(value, str)}
    local = describe(as_described(own_turns))
    sentiment = given.get("sentiment", "").lower()
    chosen: dict[str, Any] = {
        "topic": given.get("topic") or local.topic,
        "summary": given.get("summary") or llm_summary or local.summary,
    }
    if sentiment in SENTIMENT_SCORES:
        chosen |= {"sentiment": sentiment, "sentiment_score": SENTIMENT_SCORES[sentiment]}
    descriptions.put(db, key, own_turns, replace(local, **chosen))


def describe_stored(db: apsw.Connection, key: int) -> None:
    _, _, own_turns = episodes.with_turns(db, key)
    if own_turns:
        refresh_description(db, key, own_turns)
    else:  # they were deleted by hand
        descriptions.mark_described(db, key)


def as_described(own_turns: Sequence[StoredTurn]) -> list[StoredTurn]:
    """A turn of nothing but pictures says what they show."""
    return [t if t.content else t._replace(content=t.shown or "") for t in own_turns]
