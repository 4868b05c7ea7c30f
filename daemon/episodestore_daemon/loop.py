"""The daemon's main loop: notice changes, let them settle, and work."""

import logging
import os
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread

from episodestore.config.settings import Folder
from episodestore.core import Core
from episodestore.errors import InvalidInputError, ModelError, StorageError
from episodestore.ingest.sources import files_under
from episodestore.storage.sources import files
from episodestore_daemon import claims, upkeep
from episodestore_daemon.folders import due_sources, source_of
from episodestore_daemon.observing import FolderEvent, FolderObserver
from episodestore_daemon.settling import Settler
from episodestore_daemon.work import Work

log = logging.getLogger(__name__)

IDLE_SECONDS = 0.5
SETTLING_SECONDS = 0.1
FAULT_SECONDS = 2


def run(core: Core, folders: Sequence[Folder]) -> None:
    """Watch until interrupted."""
    if not folders:
        raise InvalidInputError("there is no folder to watch: name one, or set watch.folders")
    if not core.settings.capture.enable_conversation_storage:
        log.warning("Storing nothing: capture.enable_conversation_storage is off")
        upkeep.run(core)  # what is stored must still expire
    with claims.claimed(core, folders), ExitStack() as stack:
        daemon = Daemon(core, folders)
        for folder, observer in zip(folders, daemon.observers, strict=True):
            folder.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            stack.callback(observer.stop)
        fault = None
        while True:
            try:
                daemon.turn()
                fault = None
            except (StorageError, ModelError, OSError) as error:
                if str(error) != fault:
                    log.warning("%s. Nothing is lost; trying again.", fault := str(error))
                time.sleep(FAULT_SECONDS)


class Daemon:
    def __init__(self, core: Core, folders: Sequence[Folder]) -> None:
        self._core = core
        self._folders = folders
        self._settings = core.settings.watch
        self._changes: SimpleQueue[FolderEvent] = SimpleQueue()
        self._settler = Settler(self._settings.settle_seconds)
        self._work = Work(core)
        self._has_started = False
        self._rescan_at = self._settle_at = 0.0
        self.observers = [FolderObserver(f.path, self._changes, self._settings) for f in folders]

    def turn(self) -> None:
        for observer in self.observers:
            observer.keep_alive()
        if not self._has_started:
            self._start()
        if time.monotonic() >= self._rescan_at:
            self._rescan()
        if time.monotonic() >= self._settle_at:
            for path in self._settler.take_settled():
                self._queue(path)
            self._settle_at = time.monotonic() + SETTLING_SECONDS
        is_busy = self._work.step()
        self._take_changes(0 if is_busy else SETTLING_SECONDS if self._settler else IDLE_SECONDS)

    def _start(self) -> None:
        claims.announce(self._core, self._folders)
        with self._core.database.reading() as db:
            spec = self._core.model.spec(db)
        # Now, so that the first file does not wait for the model, nor a search for its vocabulary.
        if embedder := self._core.model.load_if_possible(spec):
            Thread(target=lambda: embedder.word_vectors, daemon=True).start()
        for folder in self._folders:
            log.info("Watching %s for %s", folder.path, self._core.database.path)
        self._has_started = True

    def _rescan(self) -> None:
        """Events can be lost, and none tells of what happened while the daemon was stopped."""
        for source in due_sources(self._core, self._folders):
            self._settler.notice(source.path)
        with self._core.database.reading() as db:
            faulty = [
                row for state in ("failed", "pending") for row in files.listed(db, None, state)
            ]
        for row in faulty:
            self._settler.notice(Path(row["path"]))
        self._rescan_at = time.monotonic() + self._settings.rescan_seconds

    def _take_changes(self, wait_seconds: float) -> None:
        with suppress(Empty):
            for index in range(self._changes.qsize() + 1):
                path, is_being_written = self._changes.get(timeout=0 if index else wait_seconds)
                if not os.path.isdir(path):  # noqa: PTH112 (pathlib's raises where it may not look)
                    self._settler.notice(path, is_being_written)
                elif not path.is_symlink():
                    for inner in files_under(path):
                        self._settler.notice(inner)

    def _queue(self, path: Path) -> None:
        if not (source := source_of(self._core, path, self._folders)):
            return
        if not source.user_id:
            log.warning("Passing over %s: store.require_user asks for a users/ID/ folder", path)
            return
        try:
            self._work.add(source, path.stat().st_size)
        except OSError:
            self._work.add(source, 0)
