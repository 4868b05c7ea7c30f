"""Read a file of an older format that cannot be written, through a copy that has been migrated."""

import os
import secrets
import tempfile
from contextlib import closing
from pathlib import Path
from typing import IO, Any

import apsw

from episodestore.errors import StorageError
from episodestore.storage import schema
from episodestore.storage.connecting import connect

# Where SQLite's header says whether the file uses a WAL, and the bytes that say it does not.
JOURNAL_OFFSET, NO_WAL = 18, b"\1\1"


class TemporaryCopy(apsw.VFS):
    """The copy has no name, so nothing is left of it however the process ends.

    SQLite opens files by name. This is a file system in which the original's name means the copy.
    """

    def __init__(self, original: apsw.Connection) -> None:
        self.name = f"copy-{secrets.token_hex(8)}"
        super().__init__(self.name, "")
        self._path = original.filename
        try:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115 (open until `close`)
            self._fill(original)
        except OSError as error:
            raise StorageError(
                f"{self._path} is read-only and of an older format, and reading it takes a copy "
                f"in the temporary folder: {error.strerror}"
            ) from error

    def close(self) -> None:
        self._file.close()

    def _fill(self, original: apsw.Connection) -> None:
        with closing(self._connect()) as db, db.backup("main", original, "main") as backup:
            backup.step()
        os.pwrite(self._file.fileno(), NO_WAL, JOURNAL_OFFSET)
        with closing(self._connect()) as db:
            schema.migrate(db)

    def _connect(self) -> apsw.Connection:
        db = connect(Path(self._path), 0, vfs=self.name)
        db.pragma("journal_mode", "off")  # a copy that fails is thrown away
        return db

    def xOpen(self, name: Any, flags: list[int]) -> Any:
        if isinstance(name, apsw.URIFilename) and name.filename() == self._path:
            flags[1] = flags[0]
            return _OpenCopy(self._file)
        return super().xOpen(name, flags)

    def xAccess(self, pathname: str, flags: int) -> bool:
        """The original's side files are not the copy's."""
        is_side_file = pathname in (f"{self._path}-wal", f"{self._path}-journal")
        return not is_side_file and super().xAccess(pathname, flags)

    def xDelete(self, filename: str, syncdir: bool) -> None:
        if self.xAccess(filename, apsw.SQLITE_ACCESS_EXISTS):
            super().xDelete(filename, syncdir)


class LocklessFile:
    """The part of SQLite's file interface that a file with one user can do without."""

    def xSectorSize(self) -> int:
        return 4096

    def _nothing(self, *_: object) -> bool:
        return False

    xLock = xUnlock = xCheckReservedLock = xSync = xFileControl = xClose = _nothing
    xDeviceCharacteristics = _nothing


class _OpenCopy(LocklessFile):
    """It takes no locks, since the copy is written only before anybody reads it."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def xRead(self, amount: int, offset: int) -> bytes:
        return os.pread(self._file.fileno(), amount, offset)

    def xWrite(self, data: bytes, offset: int) -> None:
        if (written := os.pwrite(self._file.fileno(), data, offset)) < len(data):
            self.xWrite(data[written:], offset + written)

    def xFileSize(self) -> int:
        return os.fstat(self._file.fileno()).st_size

    def xTruncate(self, size: int) -> None:
        os.ftruncate(self._file.fileno(), size)
