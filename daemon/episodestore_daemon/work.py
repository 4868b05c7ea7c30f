"""The daemon's work, a short step at a time: text first, and small files before big ones."""

import logging
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from itertools import count
from pathlib import Path

from episodestore.core import Core
from episodestore.ingest import capture, pending
from episodestore.ingest.file_import import FileImport
from episodestore.ingest.pending import depth
from episodestore.ingest.sources import OfferedFile
from episodestore.ingest.tally import Tally
from episodestore.records import FileNote
from episodestore.storage import backlog, users
from episodestore.storage.sources import files
from episodestore_daemon.upkeep import Upkeep

log = logging.getLogger(__name__)

SMALL_FILE_BYTES = 1_000_000
MOST_EMBEDDED_AHEAD = 16
# A dropped file waits for up to three of these: to be noticed, to settle, and to be read.
BACKGROUND_BATCH_TURNS = 24
REPORT_SECONDS = 10
CATCH_UP_SECONDS = 1


@dataclass
class Job:
    source: OfferedFile
    is_small: bool
    arrival: int
    steps: Iterator[None] | None = None
    is_due_again: bool = False


class Work:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._jobs: dict[Path, Job] = {}
        self._arrivals = count()
        self._upkeep = Upkeep(core)
        # Sessions with too few new turns to keep them waiting behind a big import.
        self._small_news: deque[int] = deque(maxlen=MOST_EMBEDDED_AHEAD)
        self._catching_up: Iterator[None] | None = None
        self._catch_up_at = 0.0
        self._notes_told: set[FileNote] = set()
        self._embedded = 0
        self._reported_at = time.monotonic()

    def add(self, source: OfferedFile, size: int) -> None:
        if job := self._jobs.get(source.path):
            job.is_due_again = job.steps is not None
        else:
            self._jobs[source.path] = Job(source, size < SMALL_FILE_BYTES, next(self._arrivals))

    def step(self) -> bool:
        """Returns whether there was anything to do. A step that fails is tried again."""
        job = max(self._jobs.values(), key=lambda job: (job.is_small, job.arrival), default=None)
        if self._small_news and not (job and job.is_small):
            if next(pending.in_steps(self._core, self._small_news[-1]), None) is None:
                self._small_news.pop()
            return True
        if not job:
            has_worked = self._catch_up_on_hooks() or self._upkeep.step() or self._embed_a_batch()
            return has_worked or depth.embed_some(self._core)
        steps, job.steps = job.steps or self._import(job.source), None
        for _ in steps:
            job.steps = steps
            return True
        if job.is_due_again:
            job.is_due_again = False
        else:
            del self._jobs[job.source.path]
        return True

    def _catch_up_on_hooks(self) -> bool:
        """Store what agents' hooks had no time for, wherever their transcripts lie."""
        if time.monotonic() < self._catch_up_at:
            return False
        steps, self._catching_up = self._catching_up or capture.catch_up(self._core), None
        for _ in steps:
            self._catching_up = steps
            return True
        self._catch_up_at = time.monotonic() + CATCH_UP_SECONDS
        return False

    def _import(self, source: OfferedFile) -> Iterator[None]:
        try:
            source.path.lstat()
        except (FileNotFoundError, NotADirectoryError):
            self._drop_fault_of(source)
            return
        except OSError:
            pass  # the import records why
        tally = Tally()
        yield from FileImport(self._core, source, tally).steps()
        for error in tally.errors:
            log.warning("Could not read %s", error)
        for note in set(tally.notes) - self._notes_told:
            log.info("Note on %s", note)
        self._notes_told.update(tally.notes)
        if added := tally.turns["added"]:
            log.info("Read %s: %d new %s", source.name, added, "turn" if added == 1 else "turns")
        if 0 < added <= backlog.BATCH_TURNS:
            self._small_news += tally.session_keys

    def _drop_fault_of(self, source: OfferedFile) -> None:
        """A file that is gone takes nothing with it but its place among the failures."""
        with self._core.reading_as(source.user_id) as (db, user_key):
            state = files.get(db, user_key, source.name)
        if state.status in ("failed", "skipped") or (state.status == "pending" and state.format):
            with self._core.database.writing() as db:
                files.delete(db, users.key_of(db, source.user_id), source.name)

    def _embed_a_batch(self) -> bool:
        if not self._embedded:  # reading and describing say nothing of the model's pace
            self._reported_at = time.monotonic()
        embedded = next(pending.in_steps(self._core, batch_turns=BACKGROUND_BATCH_TURNS), None)
        if embedded is None:
            self._embedded = 0
            return False
        self._embedded += embedded
        if (elapsed := time.monotonic() - self._reported_at) >= REPORT_SECONDS and self._embedded:
            with self._core.database.reading() as db:
                waiting = backlog.turns_waiting(db)
            left = timedelta(seconds=round(waiting * elapsed / self._embedded))
            log.info("Embedding: %d turns to go, about %s left", waiting, left)
            self._embedded = 0
        return True
