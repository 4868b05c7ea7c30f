"""From a file to its reader: unpack it, tell its format by its content, and fill in the gaps."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from episodestore.basics import arguments
from episodestore.basics.conversations import MARKDOWN_EXPORT_MARK, Conversation
from episodestore.basics.reach import KINDS
from episodestore.errors import UnreadableError
from episodestore.readers import lines
from episodestore.readers.archives import Unpacker
from episodestore.readers.dates import guess_start
from episodestore.readers.disk import source_on_disk
from episodestore.readers.failures import as_unreadable
from episodestore.readers.formats import (
    AGENT_READERS,
    DATABASE_READERS,
    GROWING_TEXT_READERS,
    JSON_READERS,
    TEXT_READERS,
)
from episodestore.readers.growing_text import bookmark_name
from episodestore.readers.interface import (
    Bookmark,
    Finding,
    Notice,
    PassedOver,
    ReadOptions,
    Resumed,
)
from episodestore.readers.json_file import SMALL_DOCUMENT
from episodestore.readers.json_stream import BrokenJsonError
from episodestore.readers.names import DATABASE, is_chat_database, unless_recognised
from episodestore.readers.source import Reader, Source
from episodestore.readers.unknown import EMPTY

_SQLITE = b"SQLite format 3\0"
_MEDIA = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|OggS\0|ID3[\2-\4]|RIFF....(WEBP|WAVE)|\0...ftyp", re.S
)
_REFUSED = {
    rb"%PDF-": "PDF is not read; save the transcript as text or .docx",
    rb"\xd0\xcf\x11\xe0": "old Office files are not read; save it as .docx or CSV",
    rb"\{\\rtf": "RTF is not read; save the transcript as text or .docx",
    rb"7z\xbc\xaf|Rar!\x1a|BZh\d1AY|\xfd7zXZ|.{257}ustar[\0 ]": (
        "only zip, gzip and zstd archives are read; unpack it first"
    ),
}
_MARKUP = re.compile(r"(?i)\s*<(!doctype html|html|\?xml)")
_WRAPPING = re.compile(
    r"(?i)\s*((?P<fence>```)(jsonl?|[ct]sv)\n"
    r'|((//.*\n)+|Exporting session: \w+\n?)(?=[\[{]\s*["{]))'
)
_CONTROL = re.compile(r"[\x00-\x06\x0e-\x19]")


def read_file(path: Path, options: ReadOptions, bookmark: Bookmark | None) -> Iterator[Finding]:
    with as_unreadable():
        source = source_on_disk(path, options, bookmark)
        # Only SQLite may open a database, as closing any other handle drops this process's locks.
        if is_chat_database(path) or source.first_bytes.startswith(_SQLITE):
            findings = _read_database(source)
        else:
            findings = Unpacker(path.stat().st_size, _read_source).read(source)
        notes = set()
        for finding in findings:
            if isinstance(finding, Notice) and finding.kind == "note":
                if finding in notes:
                    continue
                notes.add(finding)
            yield finding


def _read_database(source: Source) -> Iterator[Finding]:
    reader = next((each for each in DATABASE_READERS if each.recognises(source)), None)
    if reader is None:
        raise PassedOver(DATABASE)
    if source.bookmark and source.bookmark.state.get("format") == reader.FORMAT:
        yield Resumed()
    else:
        source.bookmark = None
    yield from _findings(reader, source)


def _read_source(source: Source) -> Iterator[Finding]:
    if reader := _resuming_reader(source):
        yield Resumed()
    else:
        source.bookmark = None
        if not any(agent.recognises(source) for agent in AGENT_READERS):
            source = source.with_detected_encoding()
        encoding, source = source.encoding, _unwrapped(source)
        reader = _reader_for(source)
        if not encoding.startswith("utf"):
            yield Notice("note", f"the encoding was taken to be {encoding}")
    yield from _findings(reader, source)


def _findings(reader: Reader, source: Source) -> Iterator[Finding]:
    """What the reader finds, and then what it missed."""
    found = explained = source.bookmark is not None
    for finding in reader.read(source):
        if isinstance(finding, Conversation):
            if reader.KIND:
                finding.kind = arguments.one_of(reader.KIND, "a reader's KIND", KINDS)
            yield from _completed(finding, source)
            found = explained = True
        else:
            yield finding
            explained |= isinstance(finding, Notice) and finding.kind != "note"
    missed = source.unknown.notices(reader.FORMAT, found_nothing=not found)
    yield from missed if missed or explained else [EMPTY]


def _resuming_reader(source: Source) -> Reader | None:
    if source.bookmark is None or not lines.is_valid(source):
        return None
    format = source.bookmark.state.get("format")
    for text_reader in GROWING_TEXT_READERS:
        if format == bookmark_name(text_reader.FORMAT):
            return text_reader if text_reader.resumes(source) else None
    return next((each for each in (*JSON_READERS, *TEXT_READERS) if format == each.FORMAT), None)


def _unwrapped(source: Source) -> Source:
    """Data that was copied with the code fence around it, or has a comment or a status above it."""
    opening = _WRAPPING.match(source.head)
    if opening is None:
        return source
    text = source.text()[opening.end() :].rstrip().removesuffix("```")
    if opening["fence"] and "\n```" in text:
        return source
    return source.with_text(text)


def _reader_for(source: Source) -> Reader:
    _refuse_other_files(source)
    if not source.json and (reason := unless_recognised(source.path)):
        raise PassedOver(reason)
    for reader in JSON_READERS if source.json else TEXT_READERS:
        if reader.recognises(source):
            return reader
    assert source.json is not None, "plain text takes whatever is not JSON"
    if reason := unless_recognised(source.path):
        raise PassedOver(reason)
    if source.json.complete and source.json.outline == []:
        raise PassedOver("an empty list")
    if not source.json.by_line and not source.json.complete and _is_small(source):
        raise BrokenJsonError
    if source.path.name.lower().startswith("manifest"):
        raise UnreadableError(
            "this manifest only lists an export's files; download the conversations zip "
            "that it links to, and import that"
        )
    raise UnreadableError("JSON of an unknown shape, with no conversation that can be recognised")


def _is_small(source: Source) -> bool:
    with source.open_text() as stream:
        return len(stream.read(SMALL_DOCUMENT)) < SMALL_DOCUMENT


def _refuse_other_files(source: Source) -> None:
    if source.first_bytes.startswith(_SQLITE):
        if is_chat_database(source.path):
            raise UnreadableError("a database is not read inside an archive; unpack it first")
        raise PassedOver(DATABASE)
    if source.first_bytes.startswith(MARKDOWN_EXPORT_MARK.encode()):
        raise PassedOver("our own Markdown export; the JSON export is the one to import")
    if _MEDIA.match(source.first_bytes):
        raise PassedOver("a picture, recording or other media")
    for signature, reason in _REFUSED.items():
        if re.match(signature, source.first_bytes, re.DOTALL):
            raise UnreadableError(reason)
    if len(source.first_bytes) < 1024 and not source.head.strip():
        raise PassedOver("an empty file")
    if len(_CONTROL.findall(source.head)) > 2 + len(source.head) / 50:
        raise UnreadableError("a binary file, not a transcript")
    if _MARKUP.match(source.head):
        raise UnreadableError("HTML and XML are not read; export the chat as JSON or text")


def _completed(conversation: Conversation, source: Source) -> Iterator[Finding]:
    conversation = replace(conversation, member=source.member)
    if not conversation.continues:
        times = (message.timestamp for message in conversation.messages if message.timestamp)
        conversation.started_at = conversation.started_at or next(times, None)
        if conversation.started_at is None:
            conversation.started_at, notes = guess_start(source)
            yield from notes
    yield conversation
