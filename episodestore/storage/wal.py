"""Empty the write-ahead log, which SQLite by itself does only when no reader is in the way."""

import time
from contextlib import closing, suppress
from pathlib import Path

import apsw

from episodestore.storage.connecting import WAL_LIMIT_BYTES, connect


def is_oversized(path: Path) -> bool:
    """Readers that overlap without a pause keep the log from ever starting over."""
    try:
        return Path(f"{path}-wal").stat().st_size > 2 * WAL_LIMIT_BYTES
    except OSError:
        return False


def truncate(path: Path, patience: float) -> bool:
    """Move the log into the file, and cut it to nothing. False if a reader stayed too long."""
    deadline = time.monotonic() + patience
    with closing(connect(path, patience)) as db:
        db.pragma("schema_version")  # a connection opens the log with its first read
        while True:
            try:
                db.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
                return True
            except apsw.BusyError:  # it comes at once if another checkpoint is running
                if time.monotonic() > deadline:
                    return False
                time.sleep(0.01)


def remove_if_unused(path: Path) -> None:
    """The last connection to close moves the log into the file, and deletes the side files."""
    with suppress(apsw.Error), closing(connect(path, 0)) as db:
        db.pragma("schema_version")
