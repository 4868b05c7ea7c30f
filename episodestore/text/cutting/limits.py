"""Cuts that need no model: at silences, and where an episode would grow too large."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from episodestore.config.settings import EpisodeSettings
from episodestore.text.cutting.seams import CutTurn, Seam, is_silence, seam_at

# How many turns an episode that is oversized anyway may wait for its question's answer.
MOST_TURNS_TO_AN_ANSWER = 4


@dataclass(frozen=True)
class Room:
    """The boundaries at which the first episode may end, and what stops it from going further."""

    boundaries: range
    ended_by: Literal["silence", "max_turns", "max_tokens"] | None


def first_limit_cut(turns: Sequence[CutTurn], settings: EpisodeSettings) -> int | None:
    """Cut by silence, `max_turns` and `max_tokens` alone. Vectors are never looked at."""
    room = find_room(turns, settings)
    if room.ended_by is None:
        return None
    by_count_alone = room.ended_by == "max_turns" and not settings.sensitivity
    if room.ended_by == "silence" or by_count_alone:
        return room.boundaries[-1]
    return best_seams(turns, room.boundaries)[-1]


def find_room(turns: Sequence[CutTurn], settings: EpisodeSettings) -> Room:
    """Walk to the first limit. Of the limits, only `max_tokens` gives way to the minimums."""
    least = None
    tokens = 0
    for k in range(1, len(turns)):
        tokens += turns[k - 1].tokens
        if least is None and k >= settings.min_turns and tokens >= settings.min_tokens:
            least = k
        if is_silence(turns, k, settings):
            return Room(range(least or k, k + 1), "silence")
        if k == settings.max_turns:
            return Room(range(least or k, k + 1), "max_turns")
        if least and 0 < settings.max_tokens < tokens + turns[k].tokens:
            oversized = tokens > settings.max_tokens
            may_wait = oversized and k - least < MOST_TURNS_TO_AN_ANSWER
            if not (may_wait and seam_at(turns, k) == Seam.BEFORE_ANSWER):
                return Room(range(least, k + 1), "max_tokens")
    return Room(range(least or len(turns), len(turns)), None)


def best_seams(turns: Sequence[CutTurn], boundaries: range) -> list[int]:
    """Those of the boundaries at which a cut would do the least harm."""
    seams = {k: seam_at(turns, k) for k in boundaries}
    best = max(seams.values())
    return [k for k, seam in seams.items() if seam == best]
