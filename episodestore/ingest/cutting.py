"""Cut a run of stored turns into pieces. The last piece is what no cut has settled yet."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from episodestore.config.settings import EpisodeSettings
from episodestore.storage.turns import StoredTurn
from episodestore.text.cutting import CutTurn, first_cut, first_limit_cut

if TYPE_CHECKING:
    from episodestore.embedding.vectors import Vector

Pieces = list[Sequence[StoredTurn]]


def by_limits(run: Sequence[StoredTurn], settings: EpisodeSettings) -> Pieces:
    """Only the cuts that need no model."""
    return _pieces(run, {}, lambda rest: first_limit_cut(rest, settings))


def by_topic(
    run: Sequence[StoredTurn], vectors: Mapping[int, "Vector"], settings: EpisodeSettings
) -> Pieces:
    """`vectors` has one for each turn, by position."""
    return _pieces(run, vectors, lambda rest: first_cut(rest, settings))


def _pieces(
    run: Sequence[StoredTurn],
    vectors: Mapping[int, "Vector"],
    first_length: Callable[[Sequence[CutTurn]], int | None],
) -> Pieces:
    shapes = [
        CutTurn(t.role, t.name, t.content, t.created_at, t.tokens, vectors.get(t.position))
        for t in run
    ]
    pieces = []
    start = 0
    while start < len(run):
        length = first_length(shapes[start:]) or len(run) - start
        pieces.append(run[start : start + length])
        start += length
    return pieces
