"""Find what was left open when a conversation stopped."""

import re
from collections.abc import Sequence

from episodestore.text.describing.prose import (
    DescribedTurn,
    prose_lines,
    shorten,
    split_sentences,
    without_folders,
)
from episodestore.text.describing.summary import is_small_talk

LONGEST = 160
READ_CHARACTERS = 1500
UNDONE = re.compile(
    r"\b(?:still (?:needs?|to do|open|fail\w*|missing|broken|ha(?:s|ve) to)|not yet|left to do"
    r"|remains? (?:to be|open)|i (?:have not|haven't|could not|couldn't)\b)"
    r"|^(?:to ?do|next steps?|remaining|left open|follow-up)\b[\w ]{0,12}: \w",
    re.IGNORECASE,
)
COURTESY = re.compile(r"(?i)\b(?:anything|something) else\b|\b(?:how|what) can i help\b")


def left_open(turns: Sequence[DescribedTurn]) -> str:
    """In a few words, or "". The turns are a conversation's last."""
    turns = [turn for turn in turns if turn.role != "system"]
    if not turns:
        return ""
    last = turns[-1]
    if last.role == "tool":
        step, _, rest = last.content.partition("\n")
        how = "Stopped after a failure of" if re.search("(?m)^Failed", rest) else "Stopped at"
        return shorten(f"{how}: {without_folders(step)}", LONGEST)
    if last.role == "user":
        said = _sentences(last.content[:READ_CHARACTERS])
        asked = next((each for each in said if len(each.split()) > 2), "")
        is_request = asked and not is_small_talk(asked)
        return shorten(f"Not answered: {asked}", LONGEST) if is_request else ""
    said = _sentences(last.content[-READ_CHARACTERS:])
    if undone := [each for each in said if UNDONE.search(each) and not each.endswith(":")]:
        return shorten(undone[-1], LONGEST)
    if said and said[-1].endswith("?") and not COURTESY.search(said[-1]):
        return shorten(f"Asked: {said[-1]}", LONGEST)
    return ""


def _sentences(text: str) -> list[str]:
    return [each for line in prose_lines(text) for each in split_sentences(without_folders(line))]
