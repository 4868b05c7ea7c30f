"""Tell a new task from a follow-up, once an agent has set to work. Wording alone decides."""

import math
import re
from collections.abc import Sequence

from episodestore.text.cutting.cues import EDGE_CHARACTERS, read_cues
from episodestore.text.cutting.seams import CutTurn, asks
from episodestore.text.requests import CORRECTION, is_routine, subject_stems

SENSITIVITY_RANGE = 8
# A task takes ever weaker signs as its end once it has this many tokens, or this many requests.
EASY_TOKENS = 2500
EASY_REQUESTS = 3
REPLY_CHARACTERS = 2000

ANSWER = re.compile(r"\W*(?:(?:yes|yeah|yep|yup|sure|go ahead|option)\b|1[.)] )", re.I)
POINTS_BACK = re.compile(r"\b(?:this|it|that|these|those|them|again|also|too|same|still)\b", re.I)


def starts_a_task(task: Sequence[CutTurn], turn: CutTurn, sensitivity: float) -> bool:
    """Whether a user's turn asks for something else than the task before it."""
    if is_routine(turn.content):
        return False
    start = turn.content[:EDGE_CHARACTERS]
    requests = [each.content[:EDGE_CHARACTERS] for each in task if each.role == "user"]
    if start in requests:  # a second try
        return False
    cues, last = read_cues(turn.content), task[-1]
    words = subject_stems(start)
    known = subject_stems(" ".join([*requests, last.content[:REPLY_CHARACTERS]]))
    growth = max(1, sum(each.tokens for each in task) / EASY_TOKENS, len(requests) / EASY_REQUESTS)
    odds = (
        -0.5
        + 1.2 * math.log1p(min(10, len(words - known)))
        - 1.5 * len(words & known) / max(1, len(words))
        + 1.5 * (len(turn.content) > EDGE_CHARACTERS)
        + 5.0 * cues.changes_subject
        - 1.2 * cues.replies
        - 2.0 * bool(ANSWER.match(start))
        - 0.6 * (asks(turn) and not words.isdisjoint(known))
        - 2.5 * bool(CORRECTION.search(start, 0, 80))
        - 1.2 * bool(POINTS_BACK.search(start, 0, 60))
        - 1.2 * (last.role == "assistant" and asks(last) and not read_cues(last.content).closes)
        - 1.5 * (last.role == "tool")  # the user broke in, to steer
        + 2.5 * math.log(growth)
    )
    return odds > SENSITIVITY_RANGE * (0.5 - sensitivity)
