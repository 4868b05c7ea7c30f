"""Zip, gzip and zstd, one inside another too, read without extracting them."""

import io
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import IO, TYPE_CHECKING, Any, cast

from episodestore.errors import UnreadableError
from episodestore.readers import limits, takeout_page
from episodestore.readers.failures import as_unreadable
from episodestore.readers.interface import Finding, Notice, PassedOver
from episodestore.readers.source import Source

if TYPE_CHECKING:
    from episodestore.readers.zips import Zip

_GZIP = b"\x1f\x8b"
_ZSTD = b"\x28\xb5\x2f\xfd"
_ZIP = (b"PK\x03\x04", b"PK\x05\x06", b"PK\x07\x08")


class Unpacker:
    """Hands each file inside a source, or else the source itself, to `read_plain`."""

    def __init__(self, size: int, read_plain: Callable[[Source], Iterator[Finding]]) -> None:
        self._allowance = limits.Allowance(size)
        self._read_plain = read_plain

    def read(self, source: Source, depth: int = 0) -> Iterator[Finding]:
        if not source.first_bytes.startswith((_GZIP, _ZSTD, *_ZIP)):
            yield from self._read_plain(takeout_page.as_json(source))
        elif depth >= limits.ARCHIVE_DEPTH:
            raise limits.ExpansionError(f"archives are nested over {limits.ARCHIVE_DEPTH} deep")
        elif source.first_bytes.startswith(_ZIP):
            from episodestore.readers.zips import open_zip

            with open_zip(source, self._allowance) as archive:
                document = archive.as_document()
                yield from self._read_plain(document) if document else self._members(archive, depth)
        else:
            yield from self.read(self._decompressed(source), depth + 1)

    def _members(self, archive: "Zip", depth: int) -> Iterator[Finding]:
        found = False
        for member in archive.members():
            try:
                with as_unreadable():
                    yield from self.read(member, depth + 1)
            except PassedOver:
                continue
            except limits.ExpansionError:
                raise
            except UnreadableError as error:
                yield Notice("failed", f"{member.member}: {error}")
            found = True
        if archive.attachments:
            yield Notice("note", f"attachments and side files not read: {archive.attachments}")
        if not found:
            raise PassedOver("an archive with no transcript in it")

    def _decompressed(self, packed: Source) -> Source:
        name = re.sub(r"(?i)(?<=.)\.(gz|zstd?)$", "", packed.path.name)
        path = packed.path.with_name(name)
        # Codex leaves both for a while, and goes on writing to the plain one.
        if name.startswith("rollout-") and path != packed.path and packed.surroundings.has(path):
            raise PassedOver("a compressed copy of the file beside it")
        furthest = 0

        # A source is opened several times, and its bytes must count only once.
        def reached(position: int) -> None:
            nonlocal furthest
            self._allowance.spend(max(0, position - furthest))
            furthest = max(furthest, position)

        def open_plain() -> IO[bytes]:
            is_gzip = packed.first_bytes.startswith(_GZIP)
            return io.BufferedReader(_Decompressing(packed.open(), is_gzip, reached), 65_536)

        return replace(packed, path=path, open=open_plain, is_live=False, bookmark=None)


class _Decompressing(io.RawIOBase):
    def __init__(self, packed: IO[bytes], is_gzip: bool, reached: Callable[[int], None]) -> None:
        self._packed = packed
        self._plain = _open_gzip(packed) if is_gzip else _open_zstd(packed)
        self._reached = reached
        self._position = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._plain.readinto(buffer)
        self._position += size
        self._reached(self._position)
        return size

    def close(self) -> None:
        self._plain.close()
        self._packed.close()
        super().close()


def _open_gzip(packed: IO[bytes]) -> io.BufferedIOBase:
    import gzip

    return gzip.GzipFile(fileobj=packed)


def _open_zstd(packed: IO[bytes]) -> io.BufferedIOBase:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    return cast(io.BufferedIOBase, zstd.ZstdFile(packed))
