"""A zip's members as sources, and as each other's surroundings."""

import re
import shutil
import stat
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from functools import cached_property, partial
from pathlib import PurePath, PurePosixPath
from typing import IO, Any

from episodestore.basics.conversations import Picture
from episodestore.errors import UnreadableError
from episodestore.readers import limits
from episodestore.readers.dates import in_zone
from episodestore.readers.failures import as_unreadable
from episodestore.readers.names import passed_over_in_export, passed_over_name
from episodestore.readers.source import Source
from episodestore.readers.word import document_text

# An export also holds what people attached, and a shared report is not a conversation.
# Each pair is a path that gives the export away, and the paths of its transcripts.
_EXPORTS = (
    (r"chat\.html|users?\.json|conversations-\d+\.json", r"conversations(-\d+)?\.json|.*\.zip"),
    (r"channels\.json", r"[^/]+/\d{4}-\d\d-\d\d\.json"),
    (r"result\.json", r"(?!(.*/)?files/).*"),
    (r"_chat\.txt", r"_chat\.txt"),
    (r"prod-grok-backend\.json", r"prod-grok-backend\.json"),
    (r"[^/]*Gemini[^/]*/My ?Activity\.\w+", r"[^/]*Gemini[^/]*/My ?Activity\.\w+"),
    (r"(your_\w+/)?messages/\w+/[^/]+/message_1\.json", r".*/message_\d+\.json"),
)
_UTF_8_FLAG = 0x800
_IMAGE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8|RIFF....WEBP", re.DOTALL)
_CHATGPT_FILE_ID = re.compile(r"file[-_][0-9A-Za-z]+")


@contextmanager
def open_zip(source: Source, allowance: limits.Allowance) -> Iterator["Zip"]:
    if source.first_bytes.startswith(b"PK\x07\x08"):
        raise UnreadableError("one volume of a multi-volume zip; join them first with `zip -s 0`")
    with ExitStack() as stack:
        stream = stack.enter_context(source.open())
        if not source.is_live:
            # A zip is read by seeking, and each seek in a packed stream would start it over.
            copy = stack.enter_context(tempfile.SpooledTemporaryFile(32 * limits.MB))
            shutil.copyfileobj(stream, copy)
            stream = copy
        try:
            file = stack.enter_context(zipfile.ZipFile(stream))
        except (NotImplementedError, ValueError) as error:
            raise zipfile.BadZipFile from error
        yield Zip(file, source, allowance)


def _path_of(entry: zipfile.ZipInfo) -> PurePath:
    name = entry.filename
    # Slack and macOS write names in UTF-8 without setting the flag that says so.
    if not entry.flag_bits & _UTF_8_FLAG:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return PurePosixPath(name.replace("\\", "/"))


class Zip:
    def __init__(self, file: zipfile.ZipFile, source: Source, allowance: limits.Allowance) -> None:
        if len(file.infolist()) > limits.ARCHIVE_MEMBERS:
            raise limits.ExpansionError(f"the zip has over {limits.ARCHIVE_MEMBERS:,} members")
        self.attachments = 0
        self._file = file
        self._source = source
        self._allowance = allowance
        self._entries: dict[PurePath, zipfile.ZipInfo] = {
            _path_of(entry): entry
            for entry in file.infolist()
            if entry.filename[-1:] not in "/\\" and not stat.S_ISLNK(entry.external_attr >> 16)
        }

    def as_document(self) -> Source | None:
        """The text, if this zip is a Word document."""
        entry = self._entries.get(PurePosixPath("word/document.xml"))
        if entry is None:
            if self.has(PurePosixPath("[Content_Types].xml")) or self.has(
                PurePosixPath("content.xml")
            ):
                raise UnreadableError("of office files only .docx is read; save it as CSV or text")
            return None
        if entry.file_size > limits.UNIT_BYTES:
            raise limits.too_large("the document", limits.UNIT_BYTES)
        self._allowance.spend(entry.file_size)
        with self._open(entry) as xml:
            return self._source.with_text(document_text(xml))

    def members(self) -> Iterator[Source]:
        paths = self._transcripts()
        # A member never unpacks to more than it declares, so the refusal can come at once.
        self._allowance.spend(sum(self._entries[path].file_size for path in paths))
        cache: dict[Any, Any] = {}
        for path in paths:
            yield Source(
                path=path,
                open=partial(self._open, self._entries[path]),
                modified=self._modified(self._entries[path]),
                options=self._source.options,
                surroundings=self,
                member=" ".join("/".join(filter(None, [self._source.member, str(path)])).split()),
                archive=self._source.path.stem,
                cache=cache,
            )

    def _transcripts(self) -> list[PurePath]:
        paths = {path for path in self._entries if path.name and not passed_over_name(path)}
        paths -= {path for path in paths if passed_over_in_export(path, self.has)}
        for sign, transcript in _EXPORTS:
            at_end = re.compile(rf"(^|/)({sign})$")
            signs = filter(None, (at_end.search(str(path)) for path in self._entries))
            folders = {PurePosixPath(found.string[: found.start()]) for found in signs}
            for folder in folders:
                inside = {path for path in paths if path.is_relative_to(folder)}
                wanted = {
                    path
                    for path in inside
                    if re.fullmatch(transcript, str(path.relative_to(folder)))
                }
                if any(path.suffix != ".zip" for path in wanted):
                    paths -= inside - wanted
                    self.attachments += len(inside - wanted)
        return sorted(paths)

    def _open(self, entry: zipfile.ZipInfo) -> IO[bytes]:
        if entry.flag_bits & 1:
            raise UnreadableError("it is protected by a password; unpack it first")
        # zipfile inflates bzip2 and LZMA members with no bound on one read's output.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise UnreadableError("it is packed by an unusual method; unpack it first")
        try:
            return self._file.open(entry)
        except (NotImplementedError, ValueError) as error:
            raise zipfile.BadZipFile from error

    def _modified(self, entry: zipfile.ZipInfo) -> datetime:
        with suppress(ValueError):
            written = datetime(*entry.date_time)  # noqa: DTZ001
            # 1980 is the earliest that a zip can say, and stands for no date.
            if written.year > 1980 and (time := in_zone(written, self._source.options.zone)):
                return time
        return self._source.modified

    def has(self, path: PurePath) -> bool:
        return path in self._entries

    def read(self, path: PurePath) -> bytes | None:
        return self._content(self._entries.get(path), limits.NEIGHBOUR_BYTES)

    def picture(self, reference: str, beside: PurePath) -> Picture | None:
        entry = self._entries.get(beside.parent / reference) or self._by_file_id.get(reference)
        data = self._content(entry, limits.PICTURE_BYTES)
        return Picture(data) if data and _IMAGE.match(data) else None

    @cached_property
    def _by_file_id(self) -> dict[str, zipfile.ZipInfo]:
        ids = ((_CHATGPT_FILE_ID.match(path.name), entry) for path, entry in self._entries.items())
        return {match[0]: entry for match, entry in ids if match}

    def _content(self, entry: zipfile.ZipInfo | None, limit: int) -> bytes | None:
        if entry is None or entry.file_size > limit:
            return None
        self._allowance.spend(entry.file_size)
        with suppress(UnreadableError), as_unreadable(), self._open(entry) as stream:
            return stream.read(entry.file_size)
        return None
