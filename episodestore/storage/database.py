"""Lend connections to threads, one transaction at a time."""

import os
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import apsw

from episodestore.errors import StorageError
from episodestore.storage import lock_guard, schema, wal
from episodestore.storage.connecting import connect, create_private_file, explained_errors
from episodestore.storage.temporary_copy import TemporaryCopy

MOST_IDLE_CONNECTIONS = 4
FORK_WAIT_SECONDS = 30
STEP_PAUSE_SECONDS = 0.005  # longer than a waiting writer sleeps
# Trimming the WAL holds up its caller, and a reader that stays for an hour makes it fail each time.
TRIM_WAIT_SECONDS = 1
TRIM_PAUSE_SECONDS = 5

_databases: "weakref.WeakSet[Database]" = weakref.WeakSet()
_paused: "list[Database]" = []


class Database:
    def __init__(
        self,
        path: Path,
        lock_timeout: float,
        changes_kept: int | None = None,
        *,
        may_migrate: bool = True,
    ) -> None:
        """Without `may_migrate`, a file of an older format is refused. That suits a hurry."""
        self.path = path
        self.lock_timeout = lock_timeout
        self._changes_kept = changes_kept
        self._idle: list[apsw.Connection] = []
        self._lent = 0
        self._closed = False
        self._pool = threading.Condition()
        self._guard: lock_guard.LockGuard | None = None
        self._copy: TemporaryCopy | None = None
        self._trim_at = 0.0
        _databases.add(self)
        create_private_file(path)
        self._guard = lock_guard.LockGuard.join(path)
        try:
            self._open(may_migrate)
        except BaseException:
            self.close()
            raise

    def __del__(self) -> None:
        """A script that never closes its store still leaves one whole file behind."""
        with suppress(Exception):  # the interpreter may be half gone
            self.close()

    @contextmanager
    def reading(self) -> Iterator[apsw.Connection]:
        """One consistent view of the file."""
        with self.connection() as db, _transaction(db, "BEGIN"):
            yield db

    @contextmanager
    def writing(self) -> Iterator[apsw.Connection]:
        """Takes the lock at once: a deferred transaction can fail half-way, timeout or not."""
        with self.connection() as db, _transaction(db, "BEGIN IMMEDIATE"):
            yield db
            if self._changes_kept:  # triggers write the feed, and they cannot read a setting
                db.execute(
                    """DELETE FROM stored_changes
                       WHERE number <= (SELECT max(number) FROM stored_changes) - ?""",
                    (self._changes_kept,),
                )
        if time.monotonic() >= self._trim_at and wal.is_oversized(self.path.resolve()):
            with suppress(StorageError):  # the write itself has succeeded
                # Slow readers that overlap would outlast a short try, and the log grow for good.
                if not self.truncate_wal(TRIM_WAIT_SECONDS, TRIM_WAIT_SECONDS):
                    self._trim_at = time.monotonic() + TRIM_PAUSE_SECONDS

    @contextmanager
    def writing_a_step(self) -> Iterator[apsw.Connection]:
        """One of many transactions in a row, after which a waiting writer gets the lock."""
        with self.writing() as db:
            yield db
        time.sleep(STEP_PAUSE_SECONDS)

    def truncate_wal(self, patience: float, try_seconds: float = wal.TRY_SECONDS) -> bool:
        with self.kept_from_forks(), explained_errors(self.path):
            return wal.truncate(self.path, patience, try_seconds)

    @contextmanager
    def connection(self) -> Iterator[apsw.Connection]:
        """A connection outside any transaction, for this thread alone."""
        with self.kept_from_forks(), explained_errors(self.path):
            with self._pool:
                db = self._idle.pop() if self._idle else None
            db = db or self.connect()
            try:
                yield db
            except BaseException:
                db.close(force=True)  # a half-read cursor would hold its snapshot for good
                raise
            with self._pool:
                if self._closed or len(self._idle) >= MOST_IDLE_CONNECTIONS:
                    db.close()
                else:
                    self._idle.append(db)

    def connect(self, *, read_only: bool = False) -> apsw.Connection:
        """A connection of the caller's own, to be closed within `kept_from_forks`."""
        if self._copy:
            return connect(self.path, self.lock_timeout, read_only=True, vfs=self._copy.name)
        return connect(self.path, self.lock_timeout, read_only=read_only)

    @property
    def is_copy(self) -> bool:
        """Whether the file is read-only and of an older format, so that a copy is read."""
        return self._copy is not None

    @contextmanager
    def kept_from_forks(self) -> Iterator[None]:
        """A fork waits for the block, which may therefore have a connection open."""
        with self._pool:
            if self._closed:
                raise StorageError(f"the store at {self.path} is closed")
            self._lent += 1
        try:
            yield
        finally:
            with self._pool:
                self._lent -= 1
                self._pool.notify_all()
                self._leave_if_done()

    def close(self) -> None:
        with self._pool:
            self._closed = True
            self._close_idle()
            self._leave_if_done()

    def _leave_if_done(self) -> None:
        if self._closed and not self._lent and self._guard:
            guard, self._guard = self._guard, None
            guard.leave(wal.remove_if_unused)
            if self._copy:
                self._copy.close()

    def _close_idle(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _open(self, may_migrate: bool) -> None:
        with self.connection() as db:
            with db:  # one view, since another process may be making the file
                version = schema.version_of(db)
            is_older = 0 < version < schema.FORMAT_VERSION
            if is_older and not may_migrate:
                raise StorageError(f"{self.path} has an older format, and is not upgraded yet")
            if not db.readonly("main"):
                self._use_wal(db)
            elif is_older:
                self._copy = TemporaryCopy(db)
            if version < schema.FORMAT_VERSION and not self._copy:
                schema.migrate(db)
        if self._copy:
            self._close_idle()  # they lead to the original
            return
        with self.reading() as db:
            assert self._guard
            self._guard.hold()

    def _use_wal(self, db: apsw.Connection) -> None:
        # When two processes switch at once, SQLite fails one without asking its busy handler.
        deadline = time.monotonic() + self.lock_timeout
        while db.pragma("journal_mode") != "wal":
            try:
                if db.pragma("journal_mode", "wal") != "wal":
                    raise StorageError(f"{self.path} must be on a local disk, to use a WAL")
            except apsw.BusyError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.01)


@contextmanager
def _transaction(db: apsw.Connection, begin: str) -> Iterator[None]:
    db.execute(begin)
    schema.expect_own_format(db)
    yield  # on an error the connection is closed, which rolls back
    db.execute("COMMIT")


def _before_fork() -> None:
    """A connection must not cross a fork: the child would trust locks that it does not hold."""
    for database in list(_databases):
        database._pool.acquire()
        _paused.append(database)
        database._pool.wait_for(lambda: not database._lent, FORK_WAIT_SECONDS)  # noqa: B023
        database._close_idle()
    lock_guard.changing.acquire()


def _after_fork() -> None:
    lock_guard.changing.release()
    while _paused:
        _paused.pop()._pool.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork
    )
