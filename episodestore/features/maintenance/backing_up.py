"""Write one consistent state of the file to another, while others go on writing."""

import os
from contextlib import ExitStack
from pathlib import Path

from episodestore.basics.partial_files import partial_beside
from episodestore.core import Core
from episodestore.errors import InvalidInputError, StorageError
from episodestore.ingest.sources import is_store_file
from episodestore.storage.integrity import copying


def back_up(core: Core, destination: Path, *, plain: bool, overwrite: bool) -> None:
    """The copy appears whole or not at all. `plain` leaves out the vec0 table."""
    destination = destination.resolve()
    _refuse_if_unsafe(core, destination, overwrite)
    with ExitStack() as stack:
        try:
            destination.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            partial = stack.enter_context(partial_beside(destination))
        except OSError as error:
            raise StorageError(f"cannot create {destination}: {error.strerror}") from error
        copying.write_copy(core.database, partial, shown_as=destination, plain=plain)
        _flush(partial)
        partial.replace(destination)
        if os.name == "posix":
            _flush(destination.parent)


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
