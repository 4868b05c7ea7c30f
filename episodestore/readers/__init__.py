"""Files in, conversations out. Readers know nothing of SQL."""

from collections.abc import Iterator
from pathlib import Path

from episodestore.readers.interface import Bookmark, Finding, ReadOptions


def read(path: Path, options: ReadOptions, bookmark: Bookmark | None = None) -> Iterator[Finding]:
    """Yield what the file holds. Raises `UnreadableError` or `PassedOver`, and nothing else."""
    raise NotImplementedError
