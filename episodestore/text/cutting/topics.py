"""Cut at the first boundary where the topic changes, or at the likeliest one within the limits."""

import math
from collections.abc import Sequence

from episodestore.config.settings import EpisodeSettings
from episodestore.text.cutting.evidence import GLANCE, LOOK, Utterance, log_odds
from episodestore.text.cutting.limits import Room, best_seams, find_room
from episodestore.text.cutting.seams import CutTurn, Seam, seam_at

MEMORY = 6  # the spoken turns that stand for the topic so far
REACH = 24  # how far from a boundary to look for spoken turns among tool turns

# All in log-odds. The threshold is even odds at sensitivity 0.5, and moves over this range.
SENSITIVITY_RANGE = 14
SURE_AT_A_GLANCE = 0.5

# Chat drifts from one subject to the next with no clear break, and long episodes blur in search.
# So an episode that is long both in turns and in tokens takes ever weaker signs as its end.
EASY_TURNS = 4
EASY_TOKENS = 120
PRESSURE = 10


def first_topic_cut(turns: Sequence[CutTurn], settings: EpisodeSettings) -> int | None:
    # A prefix's answer is the whole's, so only an episode that runs on makes us read further.
    window = REACH
    while (cut := _cut_within(turns[:window], settings)) is None and window < len(turns):
        window *= 2
    return cut


def _cut_within(turns: Sequence[CutTurn], settings: EpisodeSettings) -> int | None:
    room = find_room(turns, settings)
    if room.ended_by:
        # Nothing past the limit is read, so that an open episode never has to outgrow it.
        last = room.boundaries[-1]
        turns = turns[: last if room.ends_by_itself else last + 1]
    utterances = [Utterance.of(turn) for turn in turns]
    threshold = SENSITIVITY_RANGE * (0.5 - settings.sensitivity)
    odds: dict[int, float] = {}
    # Once an agent is at work, only a new task or a limit ends the episode.
    first_tool = next((k for k, turn in enumerate(turns) if turn.role == "tool"), len(turns))
    for k in room.boundaries:
        if k > first_tool:
            break
        if k == len(turns) or seam_at(turns, k) != Seam.BETWEEN_EXCHANGES:
            continue
        before = [each for each in utterances[max(0, k - REACH) : k] if each][-MEMORY:]
        after = [each for each in utterances[k : k + REACH] if each]
        seen_all = room.ended_by or k + REACH <= len(turns)
        for needed, margin in ((GLANCE, SURE_AT_A_GLANCE), (LOOK, 0)):
            if len(after) < needed and not seen_all:
                return None
            odds[k] = log_odds(before, after[:needed]) + _pressure(turns[max(0, k - REACH) : k])
            if odds[k] > threshold + margin:
                return k if _is_enough(turns[k:], settings) else _short_of_enough(room, k)
    if room.ended_by is None:
        return None
    if room.ends_by_itself:
        return room.boundaries[-1]
    return max(best_seams(turns, room.boundaries), key=lambda k: (odds.get(k, -math.inf), k))


def _is_enough(rest: Sequence[CutTurn], settings: EpisodeSettings) -> bool:
    tokens = sum(turn.tokens for turn in rest)
    return len(rest) >= settings.min_turns and tokens >= settings.min_tokens


def _short_of_enough(room: Room, k: int) -> int | None:
    """The topic changes at `k`, but too little has followed to make an episode."""
    if room.ends_by_itself:
        return room.boundaries[-1]
    return k if room.ended_by else None


def _pressure(episode: Sequence[CutTurn]) -> float:
    spoken = [turn.tokens for turn in episode if turn.role != "tool"]
    return PRESSURE * math.log(max(1, min(len(spoken) / EASY_TURNS, sum(spoken) / EASY_TOKENS)))
