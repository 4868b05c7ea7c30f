"""Hold a changed file back until whoever writes it seems to have finished."""

import time
from dataclasses import dataclass
from pathlib import Path

from episodestore.ingest.sources import file_behind, signature_of
from episodestore.readers.names import is_chat_database

# How long a file may lie still, while a writer has it open, before it is read anyway.
OPEN_FILE_SECONDS = 10
# These are read as they grow, as databases are, and a busy agent's may never lie still.
GROWING_SUFFIXES = (".jsonl", ".ndjson")


@dataclass
class Unsettled:
    noticed_at: float
    changed_at: float
    signature: str | None = None
    is_open: bool = False


class Settler:
    def __init__(self, settle_seconds: float) -> None:
        self._settle_seconds = settle_seconds
        self._files: dict[Path, Unsettled] = {}

    def __bool__(self) -> bool:
        return bool(self._files)

    def notice(self, path: Path, is_being_written: bool | None = None) -> None:
        now = time.monotonic()
        file = self._files.setdefault(file_behind(path), Unsettled(now, now))
        if is_being_written is not None:
            file.is_open = is_being_written

    def take_settled(self) -> list[Path]:
        """The files that are ready to read, and those that are gone."""
        settled = [path for path, file in self._files.items() if self._has_settled(path, file)]
        for path in settled:
            del self._files[path]
        return settled

    def _has_settled(self, path: Path, file: Unsettled) -> bool:
        now = time.monotonic()
        try:
            signature = signature_of(path)
        except OSError:
            return True
        if signature != file.signature:
            file.signature, file.changed_at = signature, now
        if path.suffix.lower() in GROWING_SUFFIXES or is_chat_database(path):
            return now - file.noticed_at >= self._settle_seconds
        patience = max(self._settle_seconds, OPEN_FILE_SECONDS if file.is_open else 0)
        return now - file.changed_at >= patience
