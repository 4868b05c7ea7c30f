"""Cut a run of stored turns into ranges. The last range is what no cut has settled yet."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from episodestore.config.settings import EpisodeSettings
from episodestore.storage.turns import StoredTurn
from episodestore.text.cutting import CutTurn, first_cut, first_limit_cut

if TYPE_CHECKING:
    from episodestore.embedding.vectors import Vector

# Each piece's first and last position.
Ranges = list[tuple[int, int]]


def by_limits(run: Sequence[StoredTurn], settings: EpisodeSettings) -> Ranges:
    """Only the cuts that need no model."""
    return _ranges(run, {}, lambda rest: first_limit_cut(rest, settings))


def by_topic(
    run: Sequence[StoredTurn], vectors: Mapping[int, "Vector"], settings: EpisodeSettings
) -> Ranges:
    """`vectors` has one for each turn, by position."""
    return _ranges(run, vectors, lambda rest: first_cut(rest, settings))


def _ranges(
    run: Sequence[StoredTurn],
    vectors: Mapping[int, "Vector"],
    first_length: Callable[[Sequence[CutTurn]], int | None],
) -> Ranges:
    shapes = [
        CutTurn(t.role, t.name, t.content, t.created_at, t.tokens, vectors.get(t.position))
        for t in run
    ]
    ranges = []
    start = 0
    while start < len(run):
        length = first_length(shapes[start:]) or len(run) - start
        ranges.append((run[start].position, run[start + length - 1].position))
        start += length
    return ranges
