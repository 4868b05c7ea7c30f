"""One daemon for each folder and file. A lock says so, since the system frees it on any death."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from episodestore.config.settings import Folder
from episodestore.core import Core
from episodestore.errors import EpisodeStoreError
from episodestore.storage.sources import watched_folders

# `status` holds a free lock for an instant, to learn that it is free.
PATIENCE_SECONDS = 0.5


@contextmanager
def claimed(core: Core, folders: Sequence[Folder]) -> Iterator[None]:
    with ExitStack() as locks:
        for folder in folders:
            if not locks.enter_context(_locking(_lock_file(core, folder), PATIENCE_SECONDS)):
                raise EpisodeStoreError(
                    f"another daemon is already watching {folder.path} for {core.database.path}"
                )
        yield


def announce(core: Core, folders: Sequence[Folder]) -> None:
    """Tell `status` which locks to try."""
    with core.database.writing() as db:
        watched_folders.put(db, folders, os.getpid())


def running_daemons(core: Core) -> list[tuple[Folder, int]]:
    """Each folder that is being watched for this file, with its daemon's process id."""
    with core.database.reading() as db:
        announced = watched_folders.listed(db)
    return [(folder, pid) for folder, pid in announced if _is_held(_lock_file(core, folder))]


def _lock_file(core: Core, folder: Folder) -> Path:
    name = sha256(os.fsencode(folder.path)).hexdigest()[:12]
    return Path(f"{core.database.path.resolve()}-watch-{name}.lock")


@contextmanager
def _locking(file: Path, patience: float) -> Iterator[bool]:
    """Yields whether the lock was had."""
    from filelock import FileLock, Timeout  # slow to import, and a search seldom gets here

    lock = FileLock(file)
    with suppress(Timeout):
        lock.acquire(timeout=patience)
    try:
        yield lock.is_locked
    finally:
        if lock.is_locked:
            with suppress(OSError):  # Windows will not remove a file that is open
                file.unlink()
            lock.release()


def _is_held(file: Path) -> bool:
    if not file.exists():
        return False
    with suppress(OSError), _locking(file, 0) as was_free:
        return not was_free
    return False
