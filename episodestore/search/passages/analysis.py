"""Cut an episode's turns into pieces, and note all about them that no query changes."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from episodestore.search.passages.lexicon import Lexicon
from episodestore.text.splitting import pieces_of

LONGEST_PASSAGE = 400
FENCE = "```"
# Room is left for the fences that a passage needs if it begins or ends inside code.
LONGEST_WITH_CODE = LONGEST_PASSAGE - 2 * len(f"{FENCE}\n")
# Of a longer turn, only the stretch with the most of the query's words is read.
MOST_CHARACTERS_A_TURN = 30_000
MOST_EPISODES_KEPT = 256
NARRATION = re.compile(
    r"\W*(?:(?:now|first|next),? )?(?:let me|let's|i'll|i will|i need to|sure|certainly)", re.I
)
# A piece's start and end, and whether it is code, has some, asks and narrates.
NO_ROWS = np.empty((0, 6), np.intp)


class Analysis(NamedTuple):
    counts: list[int]  # of each turn's pieces
    texts: list[str]
    rows: NDArray[np.intp]
    words: bytes  # the lexicon's records


def analysis_of(turns: tuple[str, ...], clues: tuple[str, ...], lexicon: Lexicon) -> Analysis:
    """A person's searches keep meeting the same episodes, so those of a usual size are kept."""
    if sum(map(len, turns)) <= MOST_CHARACTERS_A_TURN:
        return _kept(turns, (), lexicon)
    return _analysed(turns, clues, lexicon)


def _analysed(turns: tuple[str, ...], clues: tuple[str, ...], lexicon: Lexicon) -> Analysis:
    counts, texts, rows = [], [], []
    for turn in turns:
        pieces = pieces_of(turn, LONGEST_WITH_CODE, *_stretch(turn, clues))
        counts.append(len(pieces))
        for start, end, is_code in pieces:
            texts.append(text := turn[start:end])
            manner = is_code or "`" in text, "?" in text[-40:], bool(NARRATION.match(text))
            rows.append((start, end, is_code, *manner))
    table = np.array(rows, np.intp) if rows else NO_ROWS
    return Analysis(counts, texts, table, lexicon.records_of(texts))


_kept = lru_cache(MOST_EPISODES_KEPT)(_analysed)


def _stretch(text: str, clues: Sequence[str]) -> tuple[int, int]:
    """All of a turn or, of a huge one, the part that has the most of the clues."""
    if len(text) <= MOST_CHARACTERS_A_TURN:
        return 0, len(text)

    def clues_from(start: int) -> int:
        part = text[start : start + MOST_CHARACTERS_A_TURN].lower()
        return sum(clue in part for clue in clues)

    start = max(range(0, len(text), MOST_CHARACTERS_A_TURN - LONGEST_PASSAGE), key=clues_from)
    return start, min(len(text), start + MOST_CHARACTERS_A_TURN)
