"""Have an LLM sum up episodes. Each summary commits alone, so a run may stop anywhere."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import apsw

from episodestore.core import Core
from episodestore.errors import EpisodeStoreError
from episodestore.features.exporting import Choice
from episodestore.features.summarizing.endpoint import Endpoint, NoSummaryError, UnavailableError
from episodestore.features.summarizing.prompt import messages_for, summary_in
from episodestore.storage import lookup, turns
from episodestore.storage.editing import refresh_description
from episodestore.storage.turns import StoredTurn

__all__ = ["Endpoint", "Plan", "plan", "summarize"]

log = logging.getLogger(__name__)

MOST_OUTAGES_IN_A_ROW = 3


@dataclass(frozen=True)
class Plan:
    """What a run will send. `episodes` maps keys to ids, the newest first."""

    episodes: dict[int, str]
    characters: int


def plan(core: Core, user_id: str, choice: Choice, limit: int | None, redo: bool) -> Plan:
    """The chosen episodes that have no summary from their caller, nor (unless `redo`) an LLM."""
    with core.reading_as(user_id) as (db, user_key):
        if choice.session_id:
            lookup.session_key(db, user_key, choice.session_id)  # raises if there is none
        rows = db.execute(
            """SELECT e.key, e.id
               FROM stored_episodes e JOIN stored_sessions s ON s.key = e.session_key
               WHERE e.user_key = :user AND (:redo OR e.llm_summary IS NULL)
                 AND NOT (json_type(e.metadata, '$.summary') IS 'text'
                          AND json_extract(e.metadata, '$.summary') != '')
                 AND s.id = coalesce(:session_id, s.id)
                 AND (:project IS NULL OR s.project = :project)
                 AND (:since IS NULL OR e.latest_at >= :since)
                 AND (:until IS NULL OR e.earliest_at < :until)
               ORDER BY e.latest_at DESC, e.key DESC LIMIT coalesce(:limit, -1)""",
            vars(choice) | {"user": user_key, "redo": redo, "limit": limit},
        )
        episodes = dict(rows)
        characters = sum(
            len(message["content"])
            for key in episodes
            for message in _request(core, _turns_of(db, key))
        )
    return Plan(episodes, characters)


def summarize(core: Core, endpoint: Endpoint, planned: Plan) -> Iterator[str]:
    """Yield "summarized", "failed" or "changed" for each episode. Raises when it is no use."""
    outages = 0
    for key, episode_id in planned.episodes.items():
        try:
            outcome, outages = _summarize_one(core, endpoint, key), 0
        except NoSummaryError as error:
            log.warning(f"episode {episode_id} keeps its summary: {error}")
            outcome, outages = "failed", outages + 1 if isinstance(error, UnavailableError) else 0
        yield outcome
        if outages == MOST_OUTAGES_IN_A_ROW:
            raise EpisodeStoreError(f"{endpoint.host} keeps failing; run again later to carry on")


def _summarize_one(core: Core, endpoint: Endpoint, key: int) -> str:
    with core.database.reading() as db:
        sent = _turns_of(db, key)
    if not sent:
        return "changed"
    summary = summary_in(core.cleaner.text(endpoint.complete(_request(core, sent))))
    if not summary:
        raise NoSummaryError("the model's answer was empty")
    with core.database.writing() as db:
        if _turns_of(db, key) != sent:  # it must not bring back what was forgotten meanwhile
            return "changed"
        db.execute("UPDATE stored_episodes SET llm_summary = ? WHERE key = ?", (summary, key))
        refresh_description(db, key, sent)
    return "summarized"


def _request(core: Core, own_turns: Sequence[StoredTurn]) -> list[dict[str, str]]:
    return messages_for(own_turns, core.settings.llm.max_characters)


def _turns_of(db: apsw.Connection, key: int) -> list[StoredTurn]:
    place = db.execute(
        "SELECT session_key, first_position, last_position FROM stored_episodes WHERE key = ?",
        (key,),
    ).get
    return turns.between(db, *place) if place else []
