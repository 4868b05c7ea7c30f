"""Files in, conversations out. Readers know nothing of SQL."""

from collections.abc import Iterator
from pathlib import Path

from episodestore.basics.conversations import Message
from episodestore.readers.interface import Bookmark, Finding, ReadOptions
from episodestore.readers.names import passed_over_name

__all__ = ["passed_over_name", "read", "read_text"]

# The formats are imported on first use, so that a command that reads nothing starts quickly.


def read(path: Path, options: ReadOptions, bookmark: Bookmark | None = None) -> Iterator[Finding]:
    """Yield what the file holds. Raises `UnreadableError` or `PassedOver`, and nothing else."""
    from episodestore.readers.dispatch import read_file

    return read_file(path, options, bookmark)


def read_text(text: str, options: ReadOptions) -> list[Message]:
    """Cut text into turns where it has speaker labels. Otherwise it is one user message."""
    from episodestore.readers.building import without_recalled
    from episodestore.readers.formats import meeting, plain_text
    from episodestore.readers.source import normal_lines

    text = without_recalled(normal_lines(text))  # before its labels can cut it up
    if meeting.is_meeting(text):
        return meeting.messages_in(text)
    return plain_text.messages_in(text, options.zone)
