"""Say what an episode is about, from its text alone. Nothing here knows of SQL or models."""

from episodestore.text.describing.description import (
    Description,
    Task,
    describe,
    describe_roughly,
    task_of,
)
from episodestore.text.describing.prose import DescribedTurn
from episodestore.text.words import STOP_WORDS

__all__ = [
    "STOP_WORDS",
    "DescribedTurn",
    "Description",
    "Task",
    "describe",
    "describe_roughly",
    "task_of",
]
