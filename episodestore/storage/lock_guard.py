"""Keep the file marked as in use, whatever else this process opens and closes.

SQLite's locks are POSIX locks, which belong to the process. A second copy of SQLite, such as
Python's `sqlite3` module, does not see them, and closing any descriptor of the file drops them
all. The next reader to leave then takes itself for the last one, and deletes the WAL that we still
write to. Linux also has locks that belong to one descriptor. We hold those on the two places that
say "somebody has this file open", and every copy of SQLite respects them.
"""

import os
import struct
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

# By the suffix of the file: the first byte and the length, as SQLite's file format fixes them.
IN_USE_RANGES = {"": (0x40000002, 510), "-shm": (128, 1)}

changing = threading.RLock()
_guards: "dict[tuple[int, int], LockGuard]" = {}


class LockGuard:
    """One for each file, since closing its descriptors would drop the other stores' locks."""

    def __init__(self, path: Path, identity: tuple[int, int]) -> None:
        self._path = path
        self._identity = identity
        self._stores = 0
        self._descriptors: list[int] = []

    @staticmethod
    def join(path: Path) -> "LockGuard":
        """Call before the first connection is opened."""
        status = path.stat()
        identity = (status.st_dev, status.st_ino)
        with changing:
            guard = _guards.setdefault(identity, LockGuard(path.resolve(), identity))
            guard._stores += 1
            return guard

    def hold(self) -> None:
        """Call while a connection is open, so that the side files are the live ones."""
        with changing, suppress(OSError):  # not every file system has such locks
            if sys.platform == "linux" and not self._descriptors:
                import fcntl

                for suffix, (start, length) in IN_USE_RANGES.items():
                    self._descriptors.append(os.open(f"{self._path}{suffix}", os.O_RDONLY))
                    lock = struct.pack("hhqqi4x", fcntl.F_RDLCK, os.SEEK_SET, start, length, 0)
                    fcntl.fcntl(self._descriptors[-1], fcntl.F_OFD_SETLK, lock)

    def leave(self, tidy_up: Callable[[Path], None]) -> None:
        """Call after the last connection is closed, which the guard kept from tidying up."""
        with changing:
            self._stores -= 1
            if self._stores:
                return
            _guards.pop(self._identity, None)
            held, self._descriptors = self._descriptors, []
            for descriptor in held:
                os.close(descriptor)  # not an unlock: a forked process may share the lock
            if held:
                tidy_up(self._path)
