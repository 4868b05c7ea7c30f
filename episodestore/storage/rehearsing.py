"""A throwaway copy of the file, for a trial."""

import math
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import apsw

from episodestore.storage import schema
from episodestore.storage.connecting import connect, explained_errors
from episodestore.storage.database import Database


class Rehearsal(Database):
    """It is SQLite's own temporary database, which has no name and so outlives no process.

    That has a single connection, so it serves one thread and one transaction at a time.
    """

    def __init__(self, path: Path, lock_timeout: float) -> None:
        self.path, self.lock_timeout = path, lock_timeout
        self._changes_kept, self._trim_at = None, math.inf
        self._db = connect("", 0)
        with self.connection() as copy:
            if not path.exists():
                schema.migrate(copy)
                return
            with (
                closing(Database(path, lock_timeout)) as original,
                original.connection() as db,
                explained_errors(f"the temporary copy of {path}"),
                copy.backup("main", db, "main") as backup,
            ):
                backup.step()

    @contextmanager
    def connection(self) -> Iterator[apsw.Connection]:
        with explained_errors(f"the temporary copy of {self.path}"):
            try:
                yield self._db
            finally:
                if self._db.in_transaction:
                    self._db.execute("ROLLBACK")

    @property
    def is_copy(self) -> bool:
        return True

    def close(self) -> None:
        self._db.close(force=True)
