"""Pack a search's best passages into a budget, each with enough around it to be understood."""

import re
from collections.abc import Callable, Iterable, Iterator, Set
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from episodestore.features.quoting import CUT, spoken
from episodestore.records import SearchResult
from episodestore.search.pipeline import Outcome
from episodestore.search.ranking import GOOD_RELEVANCE

if TYPE_CHECKING:
    from episodestore.search.passages import Passage

# "It is 8443" means nothing without its question.
NEEDS_ITS_QUESTION = 60
MOST_MISFITS = 8
REVISES = re.compile(
    r"\b(?:actually|instead|no longer|not any ?more|scratch that|correction|after all|from now on"
    r"|on second thoughts?|changed? (?:of plans?|my mind|it|that)|switch(?:ed|ing)? to"
    r"|moved? (?:it |that )?to|revert(?:ed)?|update:)",
    re.IGNORECASE,
)
MOST_REVISIONS = 2
REVISIONS_AMONG = 40  # of the best passages
REVISION_COVER = 0.3
REVISION_TURNS = 4


class Block(NamedTuple):
    """What is quoted of one episode."""

    result: SearchResult
    text: str
    has_opening: bool
    pieces: list[int]  # as the layout numbers them


def pack(
    outcome: Outcome,
    room: int,
    size_of: Callable[[Block], int],
    *,
    every_result: bool = False,
    without: Set[int] = frozenset(),
) -> list[Block]:
    """The blocks of good results in order of time, so that a revision follows what it revises,
    and then the others, the best first. `every_result` gives each its best passage before any
    gets a second, and keeps the results' order. `without` are pieces never to be quoted.
    """
    packer = _Packer(outcome, room, size_of, without)
    misfits = 0
    for passage in packer.wanted(every_result):
        misfits += not packer.add(passage)
        if misfits > MOST_MISFITS:
            break
    blocks = [packer.blocks[entry] for entry in packer.results if entry in packer.blocks]
    if every_result or not blocks:
        return blocks
    least = max(GOOD_RELEVANCE, 0.8 * max(block.result.relevance for block in blocks))
    good = [block for block in blocks if block.result.relevance >= least]
    good.sort(
        key=lambda block: (block.result.episode.created_at, block.result.episode.sequence_num)
    )
    return good + [block for block in blocks if block.result.relevance < least]


class _Packer:
    def __init__(
        self, outcome: Outcome, room: int, size_of: Callable[[Block], int], without: Set[int]
    ) -> None:
        numbers = {each.episode.id: n for n, each in enumerate(outcome.shortlist.entries)}
        self.results = {numbers[result.episode.id]: result for result in outcome.results}
        self.blocks: dict[int, Block] = {}
        self._passages = outcome.passages
        self._layout = outcome.passages.layout
        self._room = room
        self._without = without
        self._size_of = size_of
        self._pieces: dict[int, set[int]] = {}
        self._said: dict[str, int] = {}  # the entry that each piece's words are quoted from

    def wanted(self, every_result: bool) -> Iterator["Passage"]:
        if every_result:
            bests = map(self._passages.best_of, self.results)
            yield from (each for each in bests if each and not each.is_instruction)
        recalled = (
            each
            for each in self._passages.best_first()
            if each.entry in self.results and not each.is_instruction
        )
        head = [each for _, each in zip(range(REVISIONS_AMONG), recalled, strict=False)]
        yield from head[:1]
        yield from [each for each in head[1:] if self._revises(each, head[0])][:MOST_REVISIONS]
        yield from head[1:]
        yield from recalled

    def add(self, passage: "Passage") -> bool:
        """As much of it as fits. Returns whether it has fitted whole."""
        entry, pieces = passage.entry, passage.pieces
        if all(self._is_repeat(piece, entry) for piece in pieces):
            return True
        question = self._question_of(passage)
        if self._try(entry, [*question, *pieces]) or (question and self._try(entry, pieces)):
            return True
        for fewer in self._passages.shortened(pieces):
            if self._try(entry, fewer):
                break
        return False

    def _try(self, entry: int, pieces: Iterable[int]) -> bool:
        if not (chosen := self._pieces.get(entry, set()).union(pieces) - self._without):
            return True
        block = self._block(entry, sorted(chosen))
        earlier = self.blocks.get(entry)
        cost = self._size_of(block) - (self._size_of(earlier) if earlier else 0)
        if cost > self._room:
            return False
        self._room -= cost
        self._pieces[entry], self.blocks[entry] = chosen, block
        for piece in chosen:
            self._said.setdefault(self._layout.texts[piece].strip(), entry)
        return True

    def _block(self, entry: int, pieces: list[int]) -> Block:
        layout, lines = self._layout, []
        for number, own in groupby(pieces, layout.turn.__getitem__):
            _, turn, text = layout.said[number]
            runs = [
                [p for _, p in run] for _, run in groupby(enumerate(own), lambda p: p[1] - p[0])
            ]
            parts = [layout.text(run[0], run[-1]) for run in runs]
            parts[:0] = [""] if text[: layout.start[runs[0][0]]].strip("`\n ") else []
            parts += [""] if text[layout.end[runs[-1][-1]] :].strip("`\n ") else []
            lines.append(spoken(turn, _joined(parts)))
        has_opening = not pieces[0] or layout.entry[pieces[0] - 1] != entry
        return Block(self.results[entry], "\n".join(lines), bool(has_opening), pieces)

    def _is_repeat(self, piece: int, entry: int) -> bool:
        return self._said.get(self._layout.texts[piece].strip(), entry) != entry

    def _question_of(self, passage: "Passage") -> list[int]:
        layout, before = self._layout, passage.pieces[0] - 1
        is_short = len(passage.turn.content) < NEEDS_ITS_QUESTION and passage.turn.role != "tool"
        if is_short and before >= 0 and layout.entry[before] == passage.entry:
            return [] if self._is_repeat(before, passage.entry) else [before]
        return []

    def _revises(self, later: "Passage", best: "Passage") -> bool:
        turns_on = later.turn.position - best.turn.position if later.entry == best.entry else None
        if (later.turn.timestamp, turns_on or 0) <= (best.turn.timestamp, 0):
            return False
        is_near = turns_on is not None and turns_on <= REVISION_TURNS
        is_on_subject = is_near or self._passages.cover_of(later) >= REVISION_COVER
        return is_on_subject and bool(REVISES.search(later.text))


def _joined(parts: list[str]) -> str:
    """With a mark where something is left out. A fence needs a line to itself."""
    text = parts[0]
    for part in parts[1:]:
        before = "\n" if text.endswith("```") else " " if text else ""
        after = "\n" if part.startswith("```") else " " if part else ""
        text += f"{before}{CUT}{after}{part}"
    return text
