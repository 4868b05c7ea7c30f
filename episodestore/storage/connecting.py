"""Open one connection, with every setting and its reason, and put SQLite's errors into words."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import apsw

from episodestore.errors import StorageError

WAL_LIMIT_BYTES = 16 << 20
# apsw drops a prepared statement once so many have run after it, even if those were all the same.
# Importing one conversation runs more than its default of 100, and it allows no more than this.
STATEMENTS_KEPT = 512
# A connection without it cannot write: see migrations/0002/00_stop_first_release.sql.
WRITERS_COLLATION = "a newer episodestore has upgraded this file; restart this program"

ADVICE: dict[type[apsw.Error], str] = {
    apsw.BusyError: "is locked by another program; try again when that has finished writing",
    apsw.CantOpenError: "cannot be opened; check the path and its permissions",
    apsw.CorruptError: "is damaged; run `episode-store check`",
    apsw.FullError: "cannot grow, because the disk is full",
    apsw.IOError: "gave an I/O error; check the disk and its free space",
    apsw.NotADBError: "is not an episodestore file, or its header is damaged",
    apsw.ReadOnlyError: "is read-only",
}


@cache
def vector_extension() -> str:
    """The path of sqlite-vec. Importing its package would import numpy, which takes 0.1 s."""
    spec = find_spec("sqlite_vec")
    assert spec and spec.origin
    return str(Path(spec.origin).with_name("vec0"))


def create_private_file(path: Path) -> None:
    """Make the file if it is missing. SQLite gives its side files the same permissions."""
    try:
        if not path.exists():  # closing a descriptor of a live file would drop its locks
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(0o600, exist_ok=False)
        elif not path.is_file() or path.stat().st_size == 1:  # SQLite takes one byte for none
            raise StorageError(f"{path} is not an episodestore file")
        elif not path.stat().st_size:
            with suppress(OSError):  # it may be somebody else's, made for us to use
                path.chmod(0o600)
    except FileExistsError as error:
        if not path.exists():  # else another process has just made it
            raise StorageError(f"cannot create {path}: {error.filename} is in the way") from error
    except OSError as error:
        raise StorageError(f"cannot create {path}: {error.strerror}") from error


def connect(
    path: Path | str, lock_timeout: float, *, read_only: bool = False, vfs: str | None = None
) -> apsw.Connection:
    flags = apsw.SQLITE_OPEN_READONLY if read_only else apsw.SQLITE_OPEN_READWRITE
    db = apsw.Connection(str(path), flags=flags, vfs=vfs, statementcachesize=STATEMENTS_KEPT)
    try:
        db.set_busy_handler(_wait_for_lock(lock_timeout))
        db.enable_load_extension(True)
        db.load_extension(vector_extension())
        db.enable_load_extension(False)
        db.create_collation(WRITERS_COLLATION, lambda _, __: 0)
        db.pragma("synchronous", "full")  # a write that has returned survives a power cut
        db.pragma("fullfsync", True)  # on macOS too
        db.pragma("secure_delete", True)  # on from the first write, or forgotten words linger
        db.pragma("foreign_keys", True)
        db.pragma("temp_store", "memory")  # users' words never reach a temporary file
        db.pragma("journal_size_limit", WAL_LIMIT_BYTES)
        db.pragma("cache_size", -32_000)
        # Or a statement is planned afresh for each set of values, which costs a search 2 ms.
        db.config(apsw.SQLITE_DBCONFIG_ENABLE_QPSG, 1)
    except BaseException:
        db.close()
        raise
    return db


def _wait_for_lock(timeout: float) -> Callable[[int], bool]:
    """SQLite's own handler backs off to 100 ms, and so starves beside a busy writer."""
    deadline = 0.0

    def wait(attempts: int) -> bool:
        nonlocal deadline
        if attempts == 0:
            deadline = time.monotonic() + timeout
        time.sleep(random.uniform(0.0005, 0.003))
        return time.monotonic() < deadline

    return wait


@contextmanager
def explained_errors(path: Path | str) -> Iterator[None]:
    try:
        yield
    except apsw.Error as error:
        advice = ADVICE.get(type(error), f"gave an error: {error}")
        raise StorageError(f"{path} {advice}") from error
