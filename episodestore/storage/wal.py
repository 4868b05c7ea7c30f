"""Empty the write-ahead log, which SQLite by itself does only when no reader is in the way."""

import os
import struct
import time
from contextlib import closing, suppress
from pathlib import Path

import apsw

from episodestore.storage.connecting import WAL_LIMIT_BYTES, connect

# Cutting the log takes the write lock. A try lasts long enough for a search under way to end.
TRY_SECONDS, PAUSE_SECONDS = 0.05, 0.1
HEADER = struct.Struct(">8xI4x8s8x")  # the size of a page, and the salt
FRAME_HEADER = struct.Struct(">8x8s8x")


def is_oversized(path: Path) -> bool:
    """Readers that overlap without a pause keep the log from ever starting over."""
    try:
        return Path(f"{path}-wal").stat().st_size > 2 * WAL_LIMIT_BYTES
    except OSError:
        return False


def truncate(path: Path, patience: float, try_seconds: float) -> bool:
    """Move the log into the file, and cut it to nothing. False if a reader stayed too long.

    It waits without the write lock, and takes it for `try_seconds` once no reader lags behind.
    """
    deadline = time.monotonic() + patience
    with closing(connect(path, try_seconds)) as db:
        written_before = None
        while True:
            with suppress(apsw.BusyError):  # it comes at once if another checkpoint is running
                db.pragma("schema_version")  # a connection opens the log with its first read
                written, moved = db.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_PASSIVE)
                has_kept_up = moved >= min(written, written_before or written)
                written_before = written
                if has_kept_up:
                    db.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
                    return True
            if time.monotonic() >= deadline:
                return False
            time.sleep(PAUSE_SECONDS)


def salts(path: Path) -> tuple[str, str]:
    """Those of the log's header and of its last frame, or "" for one that is missing.

    The log gets a new salt whenever it starts over, and then overwrites its frames from the first.
    Opening it is safe, since SQLite's locks lie on the other two files.
    """
    with suppress(FileNotFoundError, struct.error), Path(f"{path}-wal").open("rb") as log:
        page_size, salt = HEADER.unpack(log.read(HEADER.size))
        frame_size = FRAME_HEADER.size + page_size
        frames = (os.fstat(log.fileno()).st_size - HEADER.size) // frame_size
        log.seek(HEADER.size + max(frames - 1, 0) * frame_size)
        last = log.read(FRAME_HEADER.size)
        return salt.hex(), FRAME_HEADER.unpack(last)[0].hex() if frames else ""
    return "", ""


def has_been_replaced(path: Path, old_salt: str) -> bool:
    """Whether no frame is left from when the log had that salt, whoever has cut it since."""
    salt, last_salt = salts(path)
    return "" != salt == last_salt != old_salt


def remove_if_unused(path: Path) -> None:
    """The last connection to close moves the log into the file, and deletes the side files."""
    with suppress(apsw.Error), closing(connect(path, 0)) as db:
        db.pragma("schema_version")
