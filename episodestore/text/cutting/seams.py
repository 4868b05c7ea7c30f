"""A turn as the cutter sees it, and what the speakers alone say about a boundary.

Boundary `k` lies between `turns[k - 1]` and `turns[k]`, so a cut there leaves `k` turns before it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

MS_A_MINUTE = 60_000
QUESTION_MARKS = ("?", "？", "؟")


@dataclass(frozen=True, slots=True)
class CutTurn:
    role: str
    name: str | None
    content: str
    at_ms: int
    tokens: int
    vector: "NDArray[np.float32] | None" = None


class Seam(IntEnum):
    """How well a boundary would take a cut, worst first."""

    BEFORE_ANSWER = 0
    BEFORE_TOOL = 1
    BEFORE_NEXT_STEP = 2  # the assistant speaks again, with no word from the user
    BETWEEN_EXCHANGES = 3


def seam_at(turns: Sequence[CutTurn], k: int) -> Seam:
    before, after = turns[k - 1], turns[k]
    if before.role == "system":  # an instruction belongs with what it governs
        return Seam.BEFORE_ANSWER
    if before.role == "user" and after.role != "user":
        return Seam.BEFORE_ANSWER
    if after.role == "tool":
        return Seam.BEFORE_TOOL
    if before.role == after.role and _question_is_open(turns, k):
        return Seam.BEFORE_ANSWER
    another_agent = before.role == "assistant" and before.name != after.name
    if after.role == "assistant" and not another_agent:
        return Seam.BEFORE_NEXT_STEP
    return Seam.BETWEEN_EXCHANGES


def _question_is_open(turns: Sequence[CutTurn], k: int) -> bool:
    """Among peers, a question is open until somebody else speaks or its asker asks another."""
    before, after = turns[k - 1], turns[k]
    if before.name == after.name:
        return asks(before) and not asks(after)
    earlier = turns[max(0, k - 2)]
    return asks(before) or (earlier.name == before.name and asks(earlier))


def asks(turn: CutTurn) -> bool:
    """Whether the turn ends on a question, give or take a short afterthought or an emoji."""
    ending = turn.content[-40:]
    return any(mark in ending for mark in QUESTION_MARKS)


def is_silence(turns: Sequence[CutTurn], k: int, minutes: float) -> bool:
    before, after = turns[k - 1], turns[k]
    slow_answer = before.role == "user" and after.role != "user"
    gap = after.at_ms - before.at_ms
    return 0 < minutes * MS_A_MINUTE <= gap and not slow_answer
