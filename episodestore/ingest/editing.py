"""Change a session's turns or episodes, and have their descriptions and keywords follow."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

import apsw

from episodestore.storage import descriptions, stretches
from episodestore.storage.turns import LAST_POSITION, StoredTurn
from episodestore.text.describing import describe

SENTIMENT_SCORES = {"positive": 1.0, "neutral": 0.0, "negative": -1.0}


def editing(
    db: apsw.Connection, session_key: int, first: int, last: int = LAST_POSITION
) -> AbstractContextManager[None]:
    """The block may change the turns from `first` to `last`, and the episodes that hold them."""
    return stretches.changing(db, session_key, first, last, describe=refresh_description)


def refresh_description(db: apsw.Connection, key: int, own_turns: Sequence[StoredTurn]) -> None:
    """Work out an episode's derived columns. What its caller said of it wins."""
    metadata, llm_summary = descriptions.given(db, key)
    given = {name: value for name, value in metadata.items() if isinstance(value, str)}
    local = describe([t if t.content else t._replace(content=t.shown or "") for t in own_turns])
    sentiment = given.get("sentiment", "").lower()
    descriptions.put(
        db,
        key,
        own_turns,
        topic=given.get("topic") or local.topic,
        summary=given.get("summary") or llm_summary or local.summary,
        sentiment=sentiment if sentiment in SENTIMENT_SCORES else local.sentiment,
        sentiment_score=SENTIMENT_SCORES.get(sentiment, local.sentiment_score),
        keywords=local.keywords,
        mentions=local.mentions,
    )
