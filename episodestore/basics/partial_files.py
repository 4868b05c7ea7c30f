"""A file that is written under a hidden name, so that it can appear whole or not at all."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PARTIAL = ".episodestore.partial"


@contextmanager
def partial_beside(destination: Path) -> Iterator[Path]:
    """A path to write to. A lock, which ends with its process, tells a live copy from a dead one.

    Dead ones go first, whatever name they were meant for: they hold words that may since have
    been forgotten.
    """
    from filelock import FileLock, Timeout  # slow to import

    folder = destination.parent
    for mark in folder.glob(f".*{PARTIAL}.lock"):
        with suppress(Timeout, OSError):  # it is live, or another account's
            if mark.with_suffix("").exists():  # else its writer may be about to take the lock
                with FileLock(mark, timeout=0):
                    _remove(mark.with_suffix(""))
                mark.unlink(missing_ok=True)
    partial = folder / f".{destination.name}.{secrets.token_hex(4)}{PARTIAL}"
    mark = Path(f"{partial}.lock")
    lock = FileLock(mark, mode=0o600).acquire()
    try:
        with lock:
            yield partial
    finally:
        _remove(partial)
        mark.unlink(missing_ok=True)


def _remove(partial: Path) -> None:
    for side in ("-journal", "-wal", "-shm", ""):
        Path(f"{partial}{side}").unlink(missing_ok=True)
