"""Hear of changes in a folder. An event only wakes the daemon, which then looks for itself."""

import logging
import os
import sys
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple

from watchdog.events import EventsLostEvent, FileSystemEvent, FileSystemEventHandler
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver
from watchdog.observers.polling import PollingObserver

from episodestore.config.settings import WatchSettings

log = logging.getLogger(__name__)

# Changes that another machine makes on these give no events.
REMOTE_FILE_SYSTEMS = ("nfs", "cifs", "smb", "9p", "fuse", "virtiofs", "vboxsf", "afs", "ceph")


class FolderEvent(NamedTuple):
    path: Path  # a file, or a folder to look through
    is_being_written: bool | None = None  # None when the event does not tell


class FolderObserver(FileSystemEventHandler):
    def __init__(
        self, folder: Path, changes: SimpleQueue[FolderEvent], settings: WatchSettings
    ) -> None:
        self._folder = folder
        self._changes = changes
        self._settings = settings
        self._polls = settings.poll or _is_remote(folder)
        self._observer: BaseObserver | None = None
        self._identity: tuple[int, int] | None = None

    def keep_alive(self) -> None:
        """Start, and start again when the folder was deleted and made anew or a thread died."""
        identity = _identity_of(self._folder)
        if identity == self._identity and (not identity or self._is_alive()):
            return
        self.stop()
        self._identity = identity
        if not identity:
            log.warning("%s is gone; waiting for it to come back", self._folder)
            return
        try:
            self._start()
        except FileNotFoundError:
            self._identity = None
        except OSError as error:
            if not self._polls:
                log.warning("No events for %s (%s); polling it", self._folder, error.strerror)
                self._polls = True
                self._start()
        self._changes.put(FolderEvent(self._folder))

    def stop(self) -> None:
        if self._observer:
            self._observer.stop()
            self._observer = None

    def on_any_event(self, event: FileSystemEvent) -> None:
        kind = event.event_type
        if kind in ("opened", "closed_no_write") or (event.is_directory and kind == "modified"):
            return
        # Only Linux's events say when a writer has closed the file.
        hears_closes = sys.platform == "linux" and not self._polls
        is_being_written = {"modified": True, "closed": False}.get(kind) if hears_closes else None
        for path in filter(None, (event.src_path, event.dest_path)):
            self._changes.put(FolderEvent(Path(os.fsdecode(path)), is_being_written))

    def on_events_lost(self, event: EventsLostEvent) -> None:
        self._changes.put(FolderEvent(self._folder))

    def _start(self) -> None:
        observer = (
            PollingObserver(timeout=self._settings.poll_seconds) if self._polls else Observer()
        )
        observer.schedule(self, str(self._folder), recursive=True)
        observer.start()
        self._observer = observer

    def _is_alive(self) -> bool:
        threads = [self._observer, *self._observer.emitters] if self._observer else []
        return len(threads) > 1 and all(thread.is_alive() for thread in threads)


def _identity_of(folder: Path) -> tuple[int, int] | None:
    try:
        status = folder.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _is_remote(folder: Path) -> bool:
    kind = ""
    with suppress(OSError):
        mounts = (line.split() for line in Path("/proc/mounts").read_text("latin-1").splitlines())
        for _, point, its_kind, *_ in sorted(mounts, key=lambda mount: len(mount[1])):
            if folder.is_relative_to(point.replace("\\040", " ")):
                kind = its_kind
    return kind.startswith(REMOTE_FILE_SYSTEMS)
