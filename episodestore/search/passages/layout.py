"""Lay episodes out as pieces, and as the overlapping passages that runs of pieces make."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from episodestore.basics.conversations import CHECKPOINT_ID_PREFIX
from episodestore.records import Episode, Turn
from episodestore.text.splitting import pieces_of

LONGEST_PASSAGE = 400
FENCE = "```"
# Room is left for the fences that a passage needs if it begins or ends inside code.
LONGEST_WITH_CODE = LONGEST_PASSAGE - 2 * len(f"{FENCE}\n")
# Of a longer turn, only the stretch with the most of the query's words is read.
MOST_CHARACTERS_A_TURN = 30_000


class Said(NamedTuple):
    """A turn with text."""

    entry: int  # its episode's place in the shortlist
    turn: Turn
    text: str


def is_instruction(turn: Turn) -> bool:
    """A system prompt, which is no part of what was said."""
    return turn.role == "system" and not (turn.id or "").startswith(CHECKPOINT_ID_PREFIX)


def text_of(turn: Turn) -> str:
    shown = (text for image in turn.images for text in (image.caption, image.text))
    return "\n".join(filter(None, [turn.content, *shown])) if turn.images else turn.content


def fenced(text: str, *, starts_in_code: bool, ends_in_code: bool) -> str:
    text = text.rstrip() if starts_in_code else text.strip()
    return f"{FENCE}\n" * starts_in_code + text + f"\n{FENCE}" * ends_in_code


class Layout:
    """Arrays with a row for each piece, and `first` and `last` with one for each passage."""

    def __init__(self, episodes: Sequence[Episode], clues: Sequence[str]) -> None:
        self.said: list[Said] = []
        self.texts: list[str] = []
        rows: list[tuple[int, int, bool]] = []
        counts = []
        for entry, episode in enumerate(episodes):
            for turn in [t for t in episode.turns if not is_instruction(t)] or episode.turns:
                text = text_of(turn)
                if pieces := pieces_of(text, LONGEST_WITH_CODE, *_stretch(text, clues)):
                    self.said.append(Said(entry, turn, text))
                    self.texts += [text[start:end] for start, end, _ in pieces]
                    rows += pieces
                    counts.append(len(pieces))
        self.start, self.end, self.is_code = np.array(rows, int).reshape(-1, 3).T
        self.turn = np.repeat(np.arange(len(counts)), counts)
        self.entry = np.array([each.entry for each in self.said], int)[self.turn]

        # A passage starts at any piece and takes all that fits, unless another already holds that.
        offset = self.turn * (1 << 40)
        last = np.searchsorted(offset + self.end, offset + self.start + LONGEST_WITH_CODE, "right")
        (self.first,) = np.diff(last, prepend=0).nonzero()
        self.last = last[self.first] - 1

    def text(self, first: int, last: int) -> str:
        """The pieces from `first` to `last` of one turn, with their code kept as code."""
        return fenced(
            self.said[self.turn[first]].text[self.start[first] : self.end[last]],
            starts_in_code=bool(self.is_code[first]),
            ends_in_code=bool(self.is_code[last]),
        )


def _stretch(text: str, clues: Sequence[str]) -> tuple[int, int]:
    """All of a turn or, of a huge one, the part that has the most of the clues."""
    if len(text) <= MOST_CHARACTERS_A_TURN:
        return 0, len(text)

    def clues_from(start: int) -> int:
        part = text[start : start + MOST_CHARACTERS_A_TURN].lower()
        return sum(clue in part for clue in clues)

    start = max(range(0, len(text), MOST_CHARACTERS_A_TURN - LONGEST_PASSAGE), key=clues_from)
    return start, min(len(text), start + MOST_CHARACTERS_A_TURN)
