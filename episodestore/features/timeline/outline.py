"""Read what a timeline shows: sessions and their episodes, without the turns."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import apsw

from episodestore.basics.times import from_ms
from episodestore.features.exporting import Choice
from episodestore.records import Sentiment
from episodestore.storage.queries import selection


class Place(NamedTuple):
    """Where an episode lies in the file."""

    key: int
    session_key: int


@dataclass(frozen=True)
class EpisodeOutline:
    id: str
    topic: str
    summary: str
    sentiment: Sentiment
    turn_count: int
    first_at: datetime
    last_at: datetime


@dataclass(frozen=True)
class SessionOutline:
    id: str
    title: str | None
    project: str | None
    first_at: datetime
    last_at: datetime
    episodes: list[EpisodeOutline]


@dataclass(frozen=True)
class Outline:
    """The sessions are in order of their last turn, the newest last. `places` is by episode id."""

    sessions: list[SessionOutline]
    places: dict[str, Place]
    sessions_left_out: int


def read_outline(db: apsw.Connection, user_key: int, choice: Choice, limit: int | None) -> Outline:
    """`limit` keeps the newest sessions."""
    by_session: dict[tuple[str, str | None, str | None], list[EpisodeOutline]] = defaultdict(list)
    places = {}
    for row in selection.outline(db, user_key, choice):
        times = from_ms(row.earliest_at), from_ms(row.latest_at)
        by_session[row.session_id, row.title, row.project].append(
            EpisodeOutline(row.id, row.topic, row.summary, row.sentiment, row.turn_count, *times)
        )
        places[row.id] = Place(row.key, row.session_key)
    sessions = [
        SessionOutline(*names, min(e.first_at for e in own), max(e.last_at for e in own), own)
        for names, own in by_session.items()
    ]
    kept = sorted(sessions, key=lambda session: session.last_at)[-limit if limit else 0 :]
    places = {episode.id: places[episode.id] for session in kept for episode in session.episodes}
    return Outline(kept, places, len(sessions) - len(kept))
