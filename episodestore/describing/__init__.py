"""Say what an episode is about, from its text alone. Nothing here knows of SQL or models."""

from episodestore.describing.description import Description, describe
from episodestore.describing.turns import DescribedTurn
from episodestore.describing.words import STOP_WORDS

__all__ = ["STOP_WORDS", "DescribedTurn", "Description", "describe"]
