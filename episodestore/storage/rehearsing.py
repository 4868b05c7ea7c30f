"""A throwaway copy of the file, for a trial or a merge."""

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
            if path.exists():
                self._fill(copy)
            schema.migrate(copy)

    def _fill(self, copy: apsw.Connection) -> None:
        """The original is not upgraded, nor changed in any way."""
        # On closing, a writer would fold a WAL into the file, and a reader leave a new one.
        has_wal = Path(f"{self.path.resolve()}-wal").exists()
        with (
            explained_errors(self.path),
            closing(connect(self.path, self.lock_timeout, read_only=has_wal)) as original,
        ):
            schema.version_of(original)  # refuses what is no store
            with (
                explained_errors(f"the temporary copy of {self.path}"),
                copy.backup("main", original, "main") as backup,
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
