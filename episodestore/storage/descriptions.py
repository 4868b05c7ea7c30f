"""The columns that say what an episode is about, and how long it is."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import apsw

from episodestore.storage.turns import StoredTurn


class Measures(NamedTuple):
    created_at: int
    earliest_at: int
    latest_at: int
    token_count: int

    @classmethod
    def of(cls, own_turns: Sequence[StoredTurn]) -> "Measures":
        times = [turn.created_at for turn in own_turns]
        return cls(times[0], min(times), max(times), sum(turn.tokens for turn in own_turns))


def given(db: apsw.Connection, key: int) -> tuple[dict[str, Any], str | None]:
    """What others have said of an episode: its caller's metadata, and an LLM's summary."""
    metadata, llm_summary = db.execute(
        "SELECT metadata, llm_summary FROM stored_episodes WHERE key = ?", (key,)
    ).get
    return json.loads(metadata), llm_summary


def measures(db: apsw.Connection, key: int) -> Measures:
    row = db.execute(
        "SELECT created_at, earliest_at, latest_at, token_count FROM stored_episodes WHERE key = ?",
        (key,),
    ).get
    return Measures(*row)


def put(
    db: apsw.Connection,
    key: int,
    own_turns: Sequence[StoredTurn],
    *,
    topic: str,
    summary: str,
    sentiment: str,
    sentiment_score: float,
    keywords: Sequence[str],
    mentions: Sequence[str],
) -> None:
    lists = (json.dumps(each, ensure_ascii=False) for each in (keywords, mentions))
    db.execute(
        """UPDATE stored_episodes
           SET created_at = ?, earliest_at = ?, latest_at = ?, token_count = ?, topic = ?,
               summary = ?, sentiment = ?, sentiment_score = ?, keywords = ?, mentions = ?
           WHERE key = ?""",
        (*Measures.of(own_turns), topic, summary, sentiment, sentiment_score, *lists, key),
    )


def set_llm_summary(db: apsw.Connection, key: int, summary: str | None) -> None:
    db.execute("UPDATE stored_episodes SET llm_summary = ? WHERE key = ?", (summary, key))
