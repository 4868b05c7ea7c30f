"""The columns that say what an episode is about, and how long it is."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import apsw

from episodestore.storage.turns import StoredTurn

COLUMNS = """created_at, earliest_at, latest_at, token_count,
             topic, summary, sentiment, sentiment_score, keywords, mentions"""
PLACES = ", ".join("?" for _ in COLUMNS.split(","))


class Description(Protocol):
    @property
    def topic(self) -> str: ...
    @property
    def summary(self) -> str: ...
    @property
    def sentiment(self) -> str: ...
    @property
    def sentiment_score(self) -> float: ...
    @property
    def keywords(self) -> Sequence[str]: ...
    @property
    def mentions(self) -> Sequence[str]: ...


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
    db: apsw.Connection, key: int, own_turns: Sequence[StoredTurn], description: Description
) -> None:
    db.execute(
        f"UPDATE stored_episodes SET ({COLUMNS}) = ({PLACES}), described = 1 WHERE key = ?",
        (*values_of(own_turns, description), key),
    )


def values_of(own_turns: Sequence[StoredTurn], said: Description) -> tuple[str | float, ...]:
    """Those of `COLUMNS`."""
    lists = (
        json.dumps(each, ensure_ascii=False) if each else "[]"
        for each in (said.keywords, said.mentions)
    )
    mood = (said.sentiment, said.sentiment_score)
    return (*Measures.of(own_turns), said.topic, said.summary, *mood, *lists)


def mark_described(db: apsw.Connection, key: int) -> None:
    db.execute("UPDATE stored_episodes SET described = 1 WHERE key = ?", (key,))


def set_llm_summary(db: apsw.Connection, key: int, summary: str | None) -> None:
    db.execute("UPDATE stored_episodes SET llm_summary = ? WHERE key = ?", (summary, key))
