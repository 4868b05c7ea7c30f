"""Change a stretch of a session, and have all that is derived from it follow."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import apsw

from episodestore.storage import episodes, keyword_index, turns
from episodestore.storage.keyword_index import Document
from episodestore.storage.turns import LAST_POSITION, StoredTurn
from episodestore.text.describing import describe

SENTIMENT_SCORES = {"positive": 1.0, "neutral": 0.0, "negative": -1.0}

Stretch = dict[int, tuple[list[StoredTurn], Document]]


@contextmanager
def editing(
    db: apsw.Connection, session_key: int, first: int, last: int = LAST_POSITION
) -> Iterator[None]:
    """The block may change the turns from `first` to `last`, and the episodes that hold them."""
    # The next episode is indexed with the turn before it, so it may change too.
    if following := episodes.overlapping(db, session_key, last + 1, limit=1):
        last = max(last, following[0].first)
    before = _read(db, session_key, first, last)
    in_step = keyword_index.is_current(db) and all(
        keyword_index.holds(db, key, document) for key, (_, document) in before.items()
    )
    first = min([first, *(own[0].position for own, _ in before.values() if own)])
    yield
    after = _read(db, session_key, first, last)
    for key, (own_turns, document) in after.items():
        if key in before and _digests(before[key][0]) != _digests(own_turns):
            # An LLM summed up other turns than these.
            db.execute("UPDATE stored_episodes SET llm_summary = NULL WHERE key = ?", (key,))
        if own_turns and before.get(key) != (own_turns, document):
            refresh_description(db, key, own_turns)
    if in_step:
        keyword_index.replace(db, _changed(before, after), _changed(after, before))
    else:
        # Rows were edited by hand, and deleting other words than went in would corrupt the index.
        keyword_index.rebuild(db)


def refresh_description(db: apsw.Connection, key: int, own_turns: Sequence[StoredTurn]) -> None:
    """Work out an episode's derived columns. What its caller said of it wins."""
    metadata, llm_summary = db.execute(
        "SELECT metadata, llm_summary FROM stored_episodes WHERE key = ?", (key,)
    ).get
    given = {name: value for name, value in json.loads(metadata).items() if isinstance(value, str)}
    local = describe([t if t.content else t._replace(content=t.shown or "") for t in own_turns])
    sentiment = given.get("sentiment", "").lower()
    times = [turn.created_at for turn in own_turns]
    columns = {
        "created_at": times[0],
        "earliest_at": min(times),
        "latest_at": max(times),
        "token_count": sum(turn.tokens for turn in own_turns),
        "sentiment": sentiment if sentiment in SENTIMENT_SCORES else local.sentiment,
        "sentiment_score": SENTIMENT_SCORES.get(sentiment, local.sentiment_score),
        "topic": given.get("topic") or local.topic,
        "summary": given.get("summary") or llm_summary or local.summary,
        "keywords": json.dumps(local.keywords, ensure_ascii=False),
        "mentions": json.dumps(local.mentions, ensure_ascii=False),
    }
    assignments = ", ".join(f"{name} = :{name}" for name in columns)
    db.execute(
        f"UPDATE stored_episodes SET {assignments} WHERE key = :key", {**columns, "key": key}
    )


def _read(db: apsw.Connection, session_key: int, first: int, last: int) -> Stretch:
    stretch = {}
    for span in episodes.overlapping(db, session_key, first, last):
        own_turns = turns.between(db, session_key, span.first, span.last)
        stretch[span.key] = own_turns, keyword_index.document_of(db, session_key, span, own_turns)
    return stretch


def _digests(own_turns: Sequence[StoredTurn]) -> list[int]:
    return [turn.digest for turn in own_turns]


def _changed(these: Stretch, others: Stretch) -> dict[int, Document]:
    return {
        key: document
        for key, (_, document) in these.items()
        if key not in others or others[key][1] != document
    }
