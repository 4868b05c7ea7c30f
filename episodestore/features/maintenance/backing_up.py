"""Write one consistent state of the file to another, while others go on writing."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from episodestore.core import Core
from episodestore.errors import InvalidInputError, StorageError
from episodestore.ingest.sources import is_store_file
from episodestore.storage.integrity import copying

PARTIAL = ".episodestore.partial"


def back_up(core: Core, destination: Path, *, plain: bool, overwrite: bool) -> None:
    """The copy appears whole or not at all. `plain` leaves out the vec0 table."""
    destination = destination.resolve()
    _refuse_if_unsafe(core, destination, overwrite)
    with _partial_beside(destination) as partial:
        copying.write_copy(core.database, partial, shown_as=destination, plain=plain)
        _flush(partial)
        partial.replace(destination)
        if os.name == "posix":
            _flush(destination.parent)


@contextmanager
def _partial_beside(destination: Path) -> Iterator[Path]:
    """A path to write to. A lock, which ends with its process, tells a live copy from a dead one.

    Dead ones go first, whatever name they were meant for: they hold words that may since have
    been forgotten.
    """
    from filelock import FileLock, Timeout  # slow to import

    folder = destination.parent
    for mark in folder.glob(f".*{PARTIAL}.lock"):
        with suppress(Timeout, OSError):  # it is live, or another account's
            if mark.with_suffix("").exists():  # else its backup may be about to take the lock
                with FileLock(mark, timeout=0):
                    _remove(mark.with_suffix(""))
                mark.unlink(missing_ok=True)
    partial = folder / f".{destination.name}.{secrets.token_hex(4)}{PARTIAL}"
    mark = Path(f"{partial}.lock")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = FileLock(mark, mode=0o600).acquire()
    except OSError as error:
        raise StorageError(f"cannot create {destination}: {error.strerror}") from error
    try:
        with lock:
            yield partial
    finally:
        _remove(partial)
        mark.unlink(missing_ok=True)


def _remove(partial: Path) -> None:
    for side in ("-journal", "-wal", "-shm", ""):
        Path(f"{partial}{side}").unlink(missing_ok=True)


def _refuse_if_unsafe(core: Core, destination: Path, overwrite: bool) -> None:
    if is_store_file(destination, core.database.path):
        raise InvalidInputError(f"{destination} is the store's own file")
    if destination.exists() and not destination.is_file():
        raise InvalidInputError(f"{destination} is not a regular file; name the file to write")
    if destination.exists() and not overwrite:
        raise InvalidInputError(f"{destination} exists; pass --force to replace it")
    # SQLite would apply another file's log to the copy.
    for side_file in (Path(f"{destination}-wal"), Path(f"{destination}-journal")):
        if side_file.exists():
            raise InvalidInputError(f"{destination} seems to be in use: {side_file.name} exists")


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
