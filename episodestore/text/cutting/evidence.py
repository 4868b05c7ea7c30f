"""Weigh the signs that the topic changes between two runs of spoken turns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from episodestore.text.cutting.cues import Cues, read_cues
from episodestore.text.cutting.seams import CutTurn, asks

# A boundary is glanced at once an exchange has followed it, and looked at after two.
GLANCE, LOOK = 2, 4

# Each sign's weight at a glance and at a look, in log-odds of a change of topic.
# `tools/bench boundaries --fit` prints this table.
WEIGHTS: dict[str, tuple[float, float]] = {
    "bias": (-3.4, -3.8),
    "length_so_far": (2.7, 2.1),
    "gain": (1.7, 4.4),
    "gain_an_exchange_later": (0.0, -3.1),
    "exchanges_alike": (-2.2, -1.3),
    "opener_like_the_past": (-2.9, -2.8),
    "opener_like_what_follows": (0.2, 1.4),
    "closest_pair": (-2.5, -2.0),
    "nothing_in_common": (2.8, 2.0),
    "words_carried_over": (-3.6, -3.2),
    "opener_brings_words": (0.9, 0.8),
    "opener_keeps_a_word": (-1.2, -1.0),
    "opener_replies": (-2.4, -2.4),
    "opener_refers_back": (-1.0, -1.2),
    "opener_thanks": (-2.9, -2.6),
    "opener_greets": (3.5, 3.2),
    "opener_requests": (2.4, 2.4),
    "answer_awaited": (-1.2, -1.3),
    "just_closed": (0.9, 1.1),
    "just_thanked": (0.9, 0.6),
    "about_to_close": (-1.6, -1.3),
}
# Set and not fitted: "moving on" is plain to any reader, but rare in the labelled data.
ANNOUNCED_CHANGE = 5


@dataclass(frozen=True, slots=True)
class Utterance:
    """A turn that can show a topic, with its cues read."""

    vector: NDArray[np.float32]
    cues: Cues
    awaits_answer: bool

    @classmethod
    def of(cls, turn: CutTurn) -> Self | None:
        if turn.vector is None or turn.role not in ("user", "assistant"):
            return None
        cues = read_cues(turn.content)
        return cls(turn.vector, cues, asks(turn) and not cues.closes)


def log_odds(before: Sequence[Utterance], after: Sequence[Utterance]) -> float:
    if not before or not after:
        return -math.inf
    column = len(after) > GLANCE
    weighed = sum(WEIGHTS[name][column] * value for name, value in signs(before, after).items())
    return weighed + ANNOUNCED_CHANGE * after[0].cues.changes_subject


def signs(before: Sequence[Utterance], after: Sequence[Utterance]) -> dict[str, float]:
    return {
        "bias": 1,
        "length_so_far": math.log(len(before)),
        **_signs_in_meaning(before, after),
        **_signs_in_wording(before, after),
    }


def _signs_in_meaning(before: Sequence[Utterance], after: Sequence[Utterance]) -> dict[str, float]:
    left = np.array([utterance.vector for utterance in before])
    right = np.array([utterance.vector for utterance in after])
    old, new = left.sum(axis=0), right.sum(axis=0)
    exchange = right[:GLANCE].sum(axis=0)
    closest = float((left @ right[:GLANCE].T).max())
    return {
        "gain": _gain(old, new),
        "gain_an_exchange_later": _gain(old + exchange, new - exchange),
        "exchanges_alike": _cosine(left[-GLANCE:].sum(axis=0), exchange),
        "opener_like_the_past": _cosine(old, right[0]),
        "opener_like_what_follows": _cosine(right[0], new - right[0]),
        "closest_pair": closest,
        # Two runs with no pair of turns even faintly alike are apart, whatever their wording.
        "nothing_in_common": max(0, 0.3 - closest) / 0.3,
    }


def _signs_in_wording(before: Sequence[Utterance], after: Sequence[Utterance]) -> dict[str, float]:
    opener = after[0].cues
    old = {word for utterance in before for word in utterance.cues.subject_words}
    new = {word for utterance in after[:GLANCE] for word in utterance.cues.subject_words}
    return {
        "words_carried_over": len(old & new) / (len(new) + 1),
        "opener_brings_words": math.log1p(min(6, len(opener.subject_words - old))),
        "opener_keeps_a_word": not opener.subject_words.isdisjoint(old),
        "opener_replies": opener.replies,
        "opener_refers_back": opener.refers_back,
        "opener_thanks": opener.thanks,
        "opener_greets": opener.greets,
        "opener_requests": opener.requests,
        "answer_awaited": before[-1].awaits_answer,
        "just_closed": before[-1].cues.closes,
        "just_thanked": any(utterance.cues.thanks for utterance in before[-GLANCE:]),
        "about_to_close": any(utterance.cues.closes for utterance in after[1:GLANCE]),
    }


def _gain(left: NDArray[np.float32], right: NDArray[np.float32]) -> float:
    """How much more the two sums point somewhere apart than they do together."""
    return _length(left) + _length(right) - _length(left + right)


def _cosine(left: NDArray[np.float32], right: NDArray[np.float32]) -> float:
    return float(left @ right) / (_length(left) * _length(right) or 1)


def _length(vector: NDArray[np.float32]) -> float:
    return math.sqrt(vector @ vector)
