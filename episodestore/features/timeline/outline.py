"""Read what a timeline shows: sessions and their episodes, without the turns."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import apsw

from episodestore.basics.times import from_ms
from episodestore.features.exporting import Choice
from episodestore.records import Sentiment
from episodestore.storage import lookup


class Place(NamedTuple):
    """Where an episode lies in the file."""

    key: int
    session_key: int
    first_position: int
    last_position: int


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


# An episode is in a period when any of its turns is.
EPISODES = """
    SELECT e.key, e.session_key, e.first_position, e.last_position, s.id, s.title, s.project,
           e.id, e.topic, e.summary, e.sentiment,
           (SELECT count(*) FROM stored_turns WHERE session_key = s.key
               AND position BETWEEN e.first_position AND e.last_position),
           e.earliest_at, e.latest_at
    FROM stored_sessions s JOIN stored_episodes e ON e.session_key = s.key
    WHERE s.user_key = :user AND s.id = coalesce(:session_id, s.id)
      AND (:project IS NULL OR s.project = :project)
      AND (coalesce(:since, :until) IS NULL OR EXISTS (
          SELECT 1 FROM stored_turns WHERE session_key = s.key
             AND position BETWEEN e.first_position AND e.last_position
             AND created_at >= coalesce(:since, created_at)
             AND created_at < coalesce(:until, created_at + 1)))
    ORDER BY s.key, e.first_position"""


def read_outline(db: apsw.Connection, user_key: int, choice: Choice, limit: int | None) -> Outline:
    """`limit` keeps the newest sessions."""
    if choice.session_id:
        lookup.session_key(db, user_key, choice.session_id)  # raises if there is none
    by_session: dict[tuple[str, str, str], list[EpisodeOutline]] = defaultdict(list)
    places = {}
    for row in db.execute(EPISODES, vars(choice) | {"user": user_key}):
        episode = EpisodeOutline(*row[7:-2], *map(from_ms, row[-2:]))
        by_session[row[4:7]].append(episode)
        places[episode.id] = Place(*row[:4])
    sessions = [
        SessionOutline(*names, min(e.first_at for e in own), max(e.last_at for e in own), own)
        for names, own in by_session.items()
    ]
    kept = sorted(sessions, key=lambda session: session.last_at)[-limit if limit else 0 :]
    places = {episode.id: places[episode.id] for session in kept for episode in session.episodes}
    return Outline(kept, places, len(sessions) - len(kept))
