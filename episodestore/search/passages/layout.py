"""Lay episodes out as pieces, and as the overlapping passages that runs of pieces make."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from episodestore.basics.conversations import CHECKPOINT_ID_PREFIX
from episodestore.records import Episode, Turn
from episodestore.search.passages.analysis import FENCE, LONGEST_WITH_CODE, NO_ROWS, analysis_of
from episodestore.search.passages.lexicon import Lexicon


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

    def __init__(
        self, episodes: Sequence[Episode], clues: tuple[str, ...], lexicon: Lexicon
    ) -> None:
        said, analyses = [], []
        for entry, episode in enumerate(episodes):
            turns = [turn for turn in episode.turns if not is_instruction(turn)] or episode.turns
            said += (own := [Said(entry, turn, text_of(turn)) for turn in turns])
            analyses.append(analysis_of(tuple(each.text for each in own), clues, lexicon))
        counts = [count for each in analyses for count in each.counts]
        self.said = list(compress(said, counts))
        self.texts = [text for each in analyses for text in each.texts]
        self.words = b"".join(each.words for each in analyses)
        rows = np.concatenate([NO_ROWS, *(each.rows for each in analyses)])
        self.start, self.end, self.is_code, self.has_code, self.asks, self.narrates = rows.T
        self.turn = np.repeat(np.arange(len(self.said)), list(filter(None, counts)))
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
