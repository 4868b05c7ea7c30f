"""Is anything left in the space that the file does not use? Nothing here writes.

Our connections zero what they delete or move. A shell may not, and then only VACUUM helps.
Looking reads the file once, which costs far less than writing it twice.
The layout of pages is that of https://sqlite.org/fileformat2.html.
"""

import secrets
import struct
from collections.abc import Callable
from contextlib import closing
from typing import Any

import apsw

from episodestore.storage.temporary_copy import LocklessFile

FILE_HEADER_BYTES = 100
LEAF_TYPES = (10, 13)
HIGHEST_POINTER_BYTE = 0x0F  # in a page of 4,096 bytes


def exist(db: apsw.Connection) -> bool:
    """Call in a transaction, so that the map of pages and the pages are of one moment."""
    page_count = db.pragma("page_count")
    in_use, overflows = set(), {}
    for number, is_overflow, unused in db.execute(
        "SELECT pageno, pagetype = 'overflow', unused FROM dbstat"
    ):
        in_use.add(number)
        if is_overflow:
            overflows[number] = unused
    found = False

    def inspect(number: int, page: bytes) -> None:
        nonlocal found
        if number in overflows:
            is_clean = _is_zero(page[len(page) - overflows[number] :])
        elif number in in_use:
            is_clean = _is_clean_tree_page(page, FILE_HEADER_BYTES if number == 1 else 0)
        else:
            is_clean = _is_clean_free_page(page, page_count)
        found = found or not is_clean

    _read_pages(db, inspect)
    return found


def _is_clean_tree_page(page: bytes, header: int) -> bool:
    kind, block, cells, content = struct.unpack_from(">BHHH", page, header)
    pointers_end = header + (8 if kind in LEAF_TYPES else 12) + 2 * cells
    gap = page[pointers_end : content or len(page)]
    # It may begin with the pointers of cells that have gone. Each is an offset in the page.
    if not _is_zero(gap) and max(gap.rstrip(b"\0")[::2]) > HIGHEST_POINTER_BYTE:
        return False
    while block:
        following, size = struct.unpack_from(">HH", page, block)
        if not _is_zero(page[block + 4 : block + size]) or 0 < following <= block:
            return False
        block = following
    return True


def _is_clean_free_page(page: bytes, page_count: int) -> bool:
    """It holds zeros, or the numbers of other free pages."""
    return _is_zero(page) or max(struct.unpack(f">{len(page) // 4}I", page)) <= page_count


def _is_zero(part: bytes) -> bool:
    return part == bytes(len(part))


def _read_pages(db: apsw.Connection, inspect: Callable[[int, bytes], None]) -> None:
    """A backup is the one way to be shown every page, including those that lie in the WAL."""
    nowhere = _Nowhere(inspect)
    try:
        with closing(apsw.Connection("nowhere", vfs=nowhere.name)) as target:
            target.pragma("journal_mode", "off")
            with target.backup("main", db, "main") as backup:
                backup.step()
    finally:
        nowhere.unregister()


class _Nowhere(apsw.VFS):
    """A file system whose one file shows each page that is written to it, and keeps none."""

    def __init__(self, inspect: Callable[[int, bytes], None]) -> None:
        self.name = f"nowhere-{secrets.token_hex(8)}"
        super().__init__(self.name, "")
        self._inspect = inspect

    def xOpen(self, name: Any, flags: list[int]) -> Any:
        flags[1] = flags[0]
        return _Drain(self._inspect)

    def xAccess(self, pathname: str, flags: int) -> bool:
        return False

    def xDelete(self, filename: str, syncdir: bool) -> None:
        pass


class _Drain(LocklessFile):
    def __init__(self, inspect: Callable[[int, bytes], None]) -> None:
        self._inspect = inspect

    def xWrite(self, data: bytes, offset: int) -> None:
        self._inspect(offset // len(data) + 1, bytes(data))

    def xRead(self, amount: int, offset: int) -> bytes:
        return bytes(amount)

    def xFileSize(self) -> int:
        return 0

    def xTruncate(self, size: int) -> None:
        pass
