"""Have an LLM sum up episodes. Each summary commits alone, so a run may stop anywhere."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import apsw

from episodestore.basics.endpoints import RequestError, UnavailableError
from episodestore.core import Core
from episodestore.errors import EpisodeStoreError
from episodestore.features.exporting import Choice
from episodestore.features.summarizing.endpoint import CutOffError, Endpoint
from episodestore.features.summarizing.prompt import messages_for, summary_in
from episodestore.ingest.editing import refresh_description
from episodestore.storage import descriptions, episodes, turns
from episodestore.storage.queries import selection
from episodestore.storage.turns import StoredTurn

__all__ = ["Endpoint", "Plan", "plan", "summarize"]

log = logging.getLogger(__name__)

MOST_OUTAGES_IN_A_ROW = 3


@dataclass(frozen=True)
class Plan:
    """What a run will send. `episodes` maps keys to ids, the newest first."""

    episodes: dict[int, str]
    characters: int

    @property
    def tokens(self) -> int:
        """An estimate."""
        return self.characters // turns.BYTES_A_TOKEN


def plan(core: Core, user_id: str, choice: Choice, limit: int | None, redo: bool) -> Plan:
    """The chosen episodes that have no summary from their caller, nor (unless `redo`) an LLM."""
    with core.reading_as(user_id) as (db, user_key):
        chosen = selection.unsummarized(db, user_key, choice, limit, redo)
        characters = sum(
            len(message["content"])
            for key in chosen
            for message in _request(core, _turns_of(db, key))
        )
    return Plan(chosen, characters)


def summarize(core: Core, endpoint: Endpoint, planned: Plan) -> Iterator[str]:
    """Yield "summarized", "failed" or "changed" for each episode. Raises when it is no use."""
    outages = 0
    for key, episode_id in planned.episodes.items():
        try:
            outcome, outages = _summarize_one(core, endpoint, key), 0
        except RequestError as error:
            log.warning(f"episode {episode_id} keeps its summary: {error}")
            may_last = isinstance(error, UnavailableError | CutOffError)  # the latter is billed
            outcome, outages = "failed", outages + 1 if may_last else 0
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
        raise RequestError("the model's answer was empty")
    with core.database.writing() as db:
        if _turns_of(db, key) != sent:  # it must not bring back what was forgotten meanwhile
            return "changed"
        descriptions.set_llm_summary(db, key, summary)
        refresh_description(db, key, sent)
    return "summarized"


def _request(core: Core, own_turns: Sequence[StoredTurn]) -> list[dict[str, str]]:
    return messages_for(own_turns, core.settings.llm.max_characters)


def _turns_of(db: apsw.Connection, key: int) -> list[StoredTurn]:
    place = episodes.place_of(db, key)
    return turns.between(db, *place) if place else []
