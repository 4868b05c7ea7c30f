"""Decide where one episode ends and the next begins. Nothing here knows of SQL.

Both functions take the turns from an open episode's start, and say how many of them the first
episode has, or None while that is unsettled. More turns never change an answer once given.
"""

from collections.abc import Sequence

from episodestore.config.settings import EpisodeSettings
from episodestore.text.cutting.limits import first_limit_cut
from episodestore.text.cutting.seams import CutTurn

__all__ = ["CutTurn", "first_cut", "first_limit_cut"]


def first_cut(turns: Sequence[CutTurn], settings: EpisodeSettings) -> int | None:
    """Cut at a change of topic, at a silence, or at the best place within the size limits."""
    if not settings.sensitivity:
        return first_limit_cut(turns, settings)
    # Imported late: numpy takes longer to load than a hook takes to run.
    from episodestore.text.cutting.topics import first_topic_cut

    return first_topic_cut(turns, settings)
