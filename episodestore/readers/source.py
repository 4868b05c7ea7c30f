"""What a reader is given: one file's content, wherever it lies and however it was packed."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from pathlib import PurePath
from typing import IO, Any, Protocol

from episodestore.basics.conversations import Picture
from episodestore.readers import decoding, limits
from episodestore.readers.interface import Bookmark, Finding, ReadOptions
from episodestore.readers.json_file import JsonFile, inspect_json
from episodestore.readers.unknown import Unknown
from episodestore.readers.values import Record

_HEAD_BYTES = 65_536


class Surroundings(Protocol):
    """The folder or archive that a file lies in."""

    def has(self, path: PurePath) -> bool: ...

    def read(self, path: PurePath) -> bytes | None:
        """A side file's content, or None if it is absent, too large or out of bounds."""

    def picture(self, reference: str, beside: PurePath) -> Picture | None:
        """An image that was packed with the transcript."""


@dataclass
class Source:
    # In the file system or in its archive, and without the suffix of any compression.
    path: PurePath
    open: Callable[[], IO[bytes]]
    modified: datetime
    options: ReadOptions
    surroundings: Surroundings
    # A plain file on disk, which may grow and can be read from the middle.
    is_live: bool = False
    bookmark: Bookmark | None = None
    encoding: str = decoding.UTF_8
    # The way through the archives that hold it.
    member: str | None = None
    # The name of the archive that holds it, without a suffix.
    archive: str = ""
    # Shared by an archive's members, so that a side file is parsed once for all of them.
    cache: dict[Any, Any] = field(default_factory=dict)
    unknown: Unknown = field(default_factory=Unknown)

    @cached_property
    def first_bytes(self) -> bytes:
        with self.open() as stream:
            return stream.read(_HEAD_BYTES)

    @cached_property
    def head(self) -> str:
        """The beginning of the text, to tell the format by."""
        return normal_lines(decoding.decode(self.first_bytes, self.encoding))

    @cached_property
    def json(self) -> JsonFile | None:
        return inspect_json(self.open_text, self.head)

    @cached_property
    def records(self) -> list[Record]:
        """The first outermost JSON objects: lines, an array's items, or the document itself."""
        return self.json.sample(*self.json.records_path) if self.json else []

    def open_text(self) -> IO[str]:
        return decoding.text_stream(self.open(), self.encoding)

    def text(self, keep_line_ends: bool = False) -> str:
        with decoding.text_stream(self.open(), self.encoding, keep_line_ends) as stream:
            text = stream.read(limits.UNIT_BYTES + 1)
        if len(text) > limits.UNIT_BYTES:
            raise limits.too_large("the text", limits.UNIT_BYTES)
        return text.rstrip("\x1a\x00")

    def with_detected_encoding(self) -> "Source":
        with self.open() as stream:
            encoding = decoding.encoding_of(stream.read(limits.ENCODING_BYTES))
        return self if encoding == self.encoding else replace(self, encoding=encoding)

    def with_text(self, text: str) -> "Source":
        """The same file, with the text that was taken out of it for its content."""
        data = text.encode()
        return replace(
            self,
            open=lambda: io.BytesIO(data),
            is_live=False,
            bookmark=None,
            encoding=decoding.UTF_8,
        )

    def neighbour(self, path: PurePath) -> str:
        """The text of an agent's side file, or nothing."""
        return decoding.decode(self.surroundings.read(path) or b"")

    def pictures(self, *references: str) -> list[Picture]:
        found = (self.surroundings.picture(name, self.path) for name in references if name)
        return [picture for picture in found if picture]


class Reader(Protocol):
    """What each module in `formats` provides."""

    FORMAT: str

    @property
    def KIND(self) -> str | None:
        """A `SourceKind`, or None if the format may hold any conversation."""

    def recognises(self, source: Source) -> bool: ...

    def read(self, source: Source) -> Iterator[Finding]: ...


def normal_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
