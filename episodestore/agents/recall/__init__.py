"""What a hook gives back: a brief when a conversation starts, and passages for a prompt."""

from typing import NamedTuple

from episodestore.basics.reach import Reach


class Asker(NamedTuple):
    """The conversation that is to be reminded."""

    user_id: str
    reach: Reach
    project: str | None
    session_id: str | None
    told: set[str]


class Recalled(NamedTuple):
    text: str = ""
    marks: tuple[str, ...] = ()  # by which to know it again
