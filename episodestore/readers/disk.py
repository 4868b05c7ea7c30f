"""Files on disk: which may be opened at all, and which neighbours may be read."""

import io
import os
import stat
from datetime import UTC, datetime
from pathlib import Path, PurePath
from typing import IO

from episodestore.basics.conversations import Picture
from episodestore.readers import limits
from episodestore.readers.interface import Bookmark, PassedOver, ReadOptions
from episodestore.readers.names import (
    DATABASE,
    is_chat_database,
    passed_over_in_export,
    passed_over_name,
)
from episodestore.readers.source import Source


class Folder:
    def __init__(self, root: Path | None) -> None:
        self._root = root

    def has(self, path: PurePath) -> bool:
        return self._within_root(path) is not None

    def read(self, path: PurePath) -> bytes | None:
        real = self._within_root(path)
        try:
            if real and real.stat().st_size <= limits.NEIGHBOUR_BYTES:
                return real.read_bytes()
        except OSError:
            pass
        return None

    def picture(self, reference: str, beside: PurePath) -> Picture | None:
        return None  # a transcript must not be able to choose which files are read

    def _within_root(self, path: PurePath) -> Path | None:
        try:
            real = Path(path).resolve()
            inside = self._root is not None and real.is_relative_to(self._root.resolve())
            return real if inside and real.is_file() and not _is_database(real) else None
        except (OSError, RuntimeError):
            return None


def _is_database(real: Path) -> bool:
    """Decided without opening it: closing any handle drops this process's locks on a database."""
    if real.name.lower().endswith((".db", ".sqlite", ".sqlite3", ".vscdb", "-wal", "-shm")):
        return True
    return os.path.lexists(f"{real}-wal") or os.path.lexists(f"{real}-shm")


def source_on_disk(path: Path, options: ReadOptions, bookmark: Bookmark | None) -> Source:
    if reason := passed_over_name(path) or passed_over_in_export(path, os.path.lexists):
        raise PassedOver(reason)
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise PassedOver("not a regular file")
    is_database = _is_database(path.resolve())
    if is_database and not is_chat_database(path):
        raise PassedOver(DATABASE)
    if status.st_size > limits.FILE_BYTES and not is_database:
        raise limits.too_large("the file", limits.FILE_BYTES)
    return Source(
        path=path.absolute(),
        open=lambda: _opened(path, options.up_to_bytes),
        modified=datetime.fromtimestamp(status.st_mtime, UTC),
        options=options,
        surroundings=Folder(options.root),
        is_live=options.up_to_bytes is None,
        bookmark=bookmark,
    )


def _opened(path: Path, up_to_bytes: int | None) -> IO[bytes]:
    if up_to_bytes is None:
        return path.open("rb")
    with path.open("rb") as file:
        return io.BytesIO(file.read(min(up_to_bytes, limits.UNIT_BYTES)))
