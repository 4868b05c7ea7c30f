"""Cuts that need no model: at silences, at new tasks, and where an episode would grow too large."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from episodestore.config.settings import EpisodeSettings
from episodestore.text.cutting.seams import CutTurn, Seam, is_silence, seam_at
from episodestore.text.cutting.tasks import starts_a_task
from episodestore.text.requests import is_routine

# How many turns an episode that is oversized anyway may wait for its question's answer.
MOST_TURNS_TO_AN_ANSWER = 4


class Limits(NamedTuple):
    silence_minutes: float
    max_turns: int
    max_tokens: int

    def unless_set(self, settings: EpisodeSettings) -> "Limits":
        given = (settings.silence_minutes, settings.max_turns, settings.max_tokens)
        names = zip(self._fields, given, strict=True)
        chosen: dict[str, Any] = {name: value for name, value in names if value is not None}
        return self._replace(**chosen)


CHAT = Limits(silence_minutes=60, max_turns=16, max_tokens=1000)
# From an episode's first tool turn on. Work waits for a permission, and "commit it" for lunch.
TASK = Limits(silence_minutes=8 * 60, max_turns=200, max_tokens=12_000)


@dataclass(frozen=True)
class Room:
    """The boundaries at which the first episode may end, and what stops it from going further."""

    boundaries: range
    ended_by: Literal["silence", "new_task", "max_turns", "max_tokens"] | None

    @property
    def ends_by_itself(self) -> bool:
        """Whether the last boundary is a true end, and not only as far as an episode may grow."""
        return self.ended_by in ("silence", "new_task")


def first_limit_cut(turns: Sequence[CutTurn], settings: EpisodeSettings) -> int | None:
    """Cut by silence, new tasks, `max_turns` and `max_tokens`. Vectors are never looked at."""
    room = find_room(turns, settings)
    if room.ended_by is None:
        return None
    by_count_alone = room.ended_by == "max_turns" and not settings.sensitivity
    if room.ends_by_itself or by_count_alone:
        return room.boundaries[-1]
    return best_seams(turns, room.boundaries)[-1]


def find_room(turns: Sequence[CutTurn], settings: EpisodeSettings) -> Room:
    """Walk to the first limit. Only `max_tokens` and a new task give way to the minimums."""
    chat, task = CHAT.unless_set(settings), TASK.unless_set(settings)
    least = None
    tokens = 0
    at_work = False
    for k in range(1, len(turns)):
        tokens += turns[k - 1].tokens
        if least is None and k >= settings.min_turns and tokens >= settings.min_tokens:
            least = k
        at_work = at_work or "tool" in (turns[k - 1].role, turns[k].role)
        limits = task if at_work else chat
        is_request = at_work and turns[k].role == "user" and not is_routine(turns[k].content)
        if is_silence(turns, k, (chat if is_request else limits).silence_minutes):
            return Room(range(least or k, k + 1), "silence")
        if least and is_request and _is_new_task(turns, k, settings.sensitivity):
            return Room(range(least, k + 1), "new_task")
        if k == limits.max_turns:
            return Room(range(least or k, k + 1), "max_turns")
        if least and 0 < limits.max_tokens < tokens + turns[k].tokens:
            oversized = tokens > limits.max_tokens
            may_wait = oversized and k - least < MOST_TURNS_TO_AN_ANSWER
            if not (may_wait and seam_at(turns, k) == Seam.BEFORE_ANSWER):
                return Room(range(least, k + 1), "max_tokens")
    return Room(range(least or len(turns), len(turns)), None)


def _is_new_task(turns: Sequence[CutTurn], k: int, sensitivity: float) -> bool:
    may_cut = sensitivity > 0 and seam_at(turns, k) == Seam.BETWEEN_EXCHANGES
    return may_cut and starts_a_task(turns[:k], turns[k], sensitivity)


def best_seams(turns: Sequence[CutTurn], boundaries: range) -> list[int]:
    """Those of the boundaries at which a cut would do the least harm."""
    seams = {k: seam_at(turns, k) for k in boundaries}
    best = max(seams.values())
    return [k for k, seam in seams.items() if seam == best]
