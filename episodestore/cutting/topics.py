"""Cut where the topic changes."""

from collections.abc import Sequence

import numpy as np

from episodestore.cutting.limits import best_seams, find_room
from episodestore.cutting.turns import CutTurn, Seam, seam_at
from episodestore.settings import EpisodeSettings

LOOKAHEAD = 4


def first_topic_cut(turns: Sequence[CutTurn], settings: EpisodeSettings) -> int | None:
    room = find_room(turns, settings)
    gains = {}
    for k in room.boundaries:
        if seam_at(turns, k) == Seam.BETWEEN_EXCHANGES:
            if k + LOOKAHEAD > len(turns):
                return None
            gains[k] = _gain(turns[max(0, k - 6) : k], turns[k : k + LOOKAHEAD])
            if gains[k] > 1.8 * (1 - settings.sensitivity):
                return k
    if room.ended_by is None:
        return None
    if room.ended_by == "silence":
        return room.boundaries[-1]
    return max(best_seams(turns, room.boundaries), key=lambda k: (gains.get(k, 0), k))


def _gain(before: Sequence[CutTurn], after: Sequence[CutTurn]) -> float:
    left, right = (
        sum(turn.vector for turn in side if turn.vector is not None and turn.role != "tool")
        for side in (before, after)
    )
    return float(np.linalg.norm(left) + np.linalg.norm(right) - np.linalg.norm(left + right))
