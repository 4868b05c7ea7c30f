"""What the rest of the product hands to `readers.read`, and what it gets back."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path
from typing import Any, Literal

from episodestore.basics.conversations import Conversation

# Encloses what this memory hands to a model, so that it is never taken in as something new.
RECALLED_TAG = "recalled-history"


@dataclass(frozen=True)
class ReadOptions:
    zone: tzinfo
    date_order: Literal["auto", "day-first", "month-first"] = "auto"
    subagents: bool = False
    # A neighbouring file, such as a list of titles, is read only if it really lies in here.
    root: Path | None = None
    # Put a bookmark after this much of a log, for a caller that may have to stop at any moment.
    chunk_bytes: int | None = None
    # Applied before a text is cut, because part of a secret would not be known for one afterwards.
    hide_secrets: Callable[[str], str] = str
    # False for an upload, which must not be able to have any of this machine's folders looked at.
    is_local: bool = True
    # Read the file as if it ended there, which shows what it held before it grew.
    up_to_bytes: int | None = None


@dataclass(frozen=True)
class Bookmark:
    """All before this point is final, so the next reading may start here.

    `state` is kept in the file as JSON, and so holds none of the conversation's words.
    """

    state: dict[str, Any]


@dataclass(frozen=True)
class Resumed:
    """Comes first when the reading starts at the given bookmark and not at the file's start."""


@dataclass(frozen=True)
class Notice:
    """Something that the user should hear of: a conversation skipped or failed, or a guess."""

    kind: Literal["skipped", "failed", "note"]
    reason: str


Finding = Conversation | Bookmark | Resumed | Notice


class PassedOver(Exception):
    """The file is no transcript and nothing is wrong with it, such as an export's side file."""
