"""Forget what has expired, and finish the erasures that others have left."""

import logging
import time
from collections.abc import Iterator

from episodestore.core import Core
from episodestore.errors import StorageError
from episodestore.features import forgetting
from episodestore.storage import scrubbing

log = logging.getLogger(__name__)

EXPIRY_SECONDS = 3600
# Dropped files wait meanwhile. If a reader stays longer, the next round tries again.
READER_WAIT_SECONDS = 0.5
IDLE_SECONDS = 0.5


def run(core: Core) -> None:
    """Until interrupted, in a process that has no folders to watch."""
    upkeep = Upkeep(core)
    while True:
        try:
            if not upkeep.step():
                time.sleep(IDLE_SECONDS)
        except (StorageError, OSError) as error:
            log.warning("%s. Trying again later.", error)
            time.sleep(IDLE_SECONDS)


class Upkeep:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._settings = core.settings.forgetting
        self._steps: Iterator[None] | None = None
        self._round_at = self._expire_at = 0.0

    def step(self) -> bool:
        """Returns whether there was anything to do. A round that fails waits for the next."""
        if not self._steps and time.monotonic() < self._round_at:
            return False
        self._round_at = time.monotonic() + self._settings.erase_seconds
        steps, self._steps = self._steps or self._round(), None
        for _ in steps:
            self._steps = steps
            return True
        return False

    def _round(self) -> Iterator[None]:
        if self._settings.keep_days and time.monotonic() >= self._expire_at:
            yield from self._expire()
            self._expire_at = time.monotonic() + EXPIRY_SECONDS
        with self._core.database.reading() as db:
            if not scrubbing.is_due(db):
                return
        for is_erased in scrubbing.steps(self._core.database, READER_WAIT_SECONDS):
            if is_erased:
                log.info("Erased what was forgotten")
            yield

    def _expire(self) -> Iterator[None]:
        turns = 0
        for lost in forgetting.removals(self._core, forgetting.expired(self._core)):
            turns += sum(len(loss.positions) for loss in lost)
            yield
        if turns:
            log.info("Forgot the turns older than %g days: %d", self._settings.keep_days, turns)
