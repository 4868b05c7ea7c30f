"""Reading a JSONL file from where it was left."""

import hashlib
import zlib
from collections.abc import Iterator
from typing import IO, Any

from episodestore.readers import decoding, limits
from episodestore.readers.interface import Bookmark, Notice
from episodestore.readers.json_file import check_line
from episodestore.readers.source import Source
from episodestore.readers.values import Record, record_of, values_on

CHUNK_MESSAGES = 500
CHUNK_BYTES = 2 * limits.MB
_CHECKED_BYTES = 4096
# Raise this when a reader's state changes its meaning: older bookmarks are then set aside.
_VERSION = 1


def is_valid(source: Source) -> bool:
    """Whether the file still begins with what had been read when its bookmark was made."""
    saved = source.bookmark.state if source.bookmark else {}
    offset = saved.get("offset")
    if type(offset) is not int or not 0 < offset <= limits.FILE_BYTES:
        return False
    with source.open() as stream:
        if saved.get("check") != _fingerprint(stream, offset, source):
            return False
        # A caller with a deadline leaves the middle to the next reading that has none.
        if source.options.chunk_bytes or "checksum" not in saved:
            return True
        return bool(saved["checksum"] == _checksum(stream, 0, offset, 0))


def _checksum(stream: IO[bytes], start: int, end: int, so_far: int) -> int:
    stream.seek(start)
    for position in range(start, end, limits.MB):
        so_far = zlib.crc32(stream.read(min(limits.MB, end - position)), so_far)
    return so_far


def _fingerprint(stream: IO[bytes], offset: int, source: Source) -> str:
    size = min(offset, _CHECKED_BYTES)
    # With subagents newly asked for, lines that were passed over have to be read after all.
    digest = hashlib.sha256(f"{_VERSION} {source.options.subagents}".encode())
    for start in (0, offset - size):
        stream.seek(start)
        digest.update(stream.read(size))
    return digest.hexdigest()[:32]


class Lines:
    """The values of a source's lines, from its bookmark on if it has one."""

    def __init__(self, source: Source, format: str) -> None:
        saved = source.bookmark.state if source.bookmark else {}
        self._source = source
        self._format = format
        ends_lines_in_cr = b"}\r{" in source.first_bytes
        self._resumable = (
            source.is_live and source.encoding == decoding.UTF_8 and not ends_lines_in_cr
        )
        self._bad = 0
        # An offset, and the checksum of all before it. The first release kept none.
        self._summed = (saved["offset"], saved["checksum"]) if "checksum" in saved else (0, 0)
        self.state: Record = dict(record_of(saved.get("reader")))
        # The end of the last whole line before the value in hand, or at the end, in the file.
        self.offset: int = saved.get("offset", 0)
        self.unterminated = False
        # Whether the value in hand shares its line with others, and whether it follows one.
        self.is_shared = self.is_mid_line = False

    def __iter__(self) -> Iterator[Any]:
        for line, size in self._raw_lines():
            check_line(size)
            self.unterminated = not line.endswith("\n")
            values, is_sound = values_on(line)
            self.is_shared = len(values) > 1 or not is_sound
            for place, value in enumerate(values):
                self.is_mid_line = place > 0
                yield value
            if not is_sound and not self.unterminated:
                self._bad += 1
            if self.unterminated:
                return  # whatever is appended meanwhile is the rest of this line
            self.offset += size

    def _raw_lines(self) -> Iterator[tuple[str, int]]:
        if not self._resumable:
            with self._source.open_text() as text:
                while line := text.readline(limits.UNIT_BYTES):
                    yield line, len(line)
            return
        with self._source.open() as stream:
            stream.seek(self.offset)
            while data := stream.readline(limits.UNIT_BYTES):
                yield decoding.decode(data), len(data)

    def bookmark(self, offset: int, state: Record) -> list[Bookmark]:
        """A bookmark, if this is a file that can be read from the middle."""
        if not self._resumable or not offset:
            return []
        with self._source.open() as stream:
            check = _fingerprint(stream, offset, self._source)
            start, so_far = self._summed
            checksum = _checksum(stream, start, offset, so_far)
        self._summed = offset, checksum
        place = {"offset": offset, "check": check, "checksum": checksum}
        return [Bookmark({"format": self._format, **place, "reader": state})]

    def notices(self) -> list[Notice]:
        return damaged_lines(self._bad)


def damaged_lines(count: int) -> list[Notice]:
    return [Notice("note", f"lines left out because they are not JSON: {count}")] if count else []
