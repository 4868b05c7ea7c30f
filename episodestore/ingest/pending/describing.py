"""Describe the episodes that a large import has described only roughly. It needs no model."""

import time
from collections.abc import Iterator

from episodestore.core import Core
from episodestore.ingest.editing import describe_stored
from episodestore.storage import backlog

STEP_SECONDS = 0.1


def in_steps(core: Core, session_key: int | None = None) -> Iterator[int]:
    """Of one session, or of all and the newest first. Yields how many each commit described."""
    while True:
        with core.database.reading() as db:
            if not backlog.next_undescribed(db, session_key):
                return
        done = 0
        with core.database.writing_a_step() as db:
            deadline = time.monotonic() + STEP_SECONDS
            while key := backlog.next_undescribed(db, session_key):
                describe_stored(db, key)
                done += 1
                if time.monotonic() >= deadline:
                    break
        yield done
