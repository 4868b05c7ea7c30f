"""Messenger's and Instagram's download: a thread's numbered files, each with the newest first."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count

from episodestore.basics.conversations import Conversation, Message
from episodestore.basics.times import EPOCH
from episodestore.readers import exports
from episodestore.readers.building import said
from episodestore.readers.dates import moment
from episodestore.readers.interface import Finding
from episodestore.readers.json_stream import EACH
from episodestore.readers.source import Source
from episodestore.readers.values import (
    Record,
    digest,
    label_of,
    parse_json,
    record_of,
    records_of,
    text_of,
)

FORMAT = "messenger"
KIND = "messenger"

_KNOWN = ("Generic", "Share", "text", "link", "media", None)
_NOTICES = ("Call", "Subscribe", "Unsubscribe", "Payment", "Plan", "placeholder")
_PLACEHOLDER = re.compile(
    r"[^\n.]{1,60} sent an attachment\.|Liked a message"
    r"|(.{1,60} r|R)eacted \S{1,8} to your message ?"
)
# Other notices are told from speech by their words, and by opening with a member's name.
_EVENT = (
    r" (named the group .+|changed the (group photo|theme to .+)|pinned a message"
    r"|started (an audio call|a video (call|chat))"
    r"|missed (a|an) (audio |video )?(call|chat)( from .+\.)?|unsent a message"
    r"|set (the|your|his|her|their) (own )?nickname (for .+ )?to .+"
    r"|wasn't notified about this message because .+|are now connected on Messenger)\.?"
)
_CALL_ENDED = r"(Audio call|Video chat|The (video )?(call|chat)) ended\.?"


def recognises(source: Source) -> bool:
    sample = source.json.sample("messages", EACH) if source.json else []
    # Encrypted chats come in a download of their own, with other names for the same things.
    shapes = ({"sender_name", "timestamp_ms"}, {"senderName", "timestamp", "isUnsent"})
    return any(shape <= set(message) for message in sample for shape in shapes)


def read(source: Source) -> Iterator[Finding]:
    assert source.json is not None
    return exports.convert_each(source.json.values(), source, _convert)


def _convert(thread: Record, source: Source) -> Conversation:
    notice = _notice_in(thread)
    messages = [
        message
        for part in reversed([thread, *_older_parts(source)])
        for record in _oldest_first(records_of(part.get("messages")))
        if not notice.fullmatch(_mended(record.get("content")))
        for message in _messages(record, source)
    ]
    # The folder above changes when a thread is archived.
    name = text_of(thread.get("thread_path")).rpartition("/")[2]
    return Conversation(
        FORMAT,
        sorted(messages, key=lambda message: message.timestamp or EPOCH),
        id=f"messenger-{name}" if name else None,
        id_is_unique=bool(name),
        title=label_of(_mended(thread.get("title")), thread.get("threadName")),
    )


def _notice_in(thread: Record) -> re.Pattern[str]:
    names = [_mended(member.get("name")) for member in records_of(thread.get("participants"))]
    subjects = {"You", *names, *(name.partition(" ")[0] for name in names)}
    return re.compile(f"({'|'.join(map(re.escape, subjects))}){_EVENT}|{_CALL_ENDED}")


def _older_parts(source: Source) -> Iterator[Record]:
    """Turns are only ever appended, so the newest file brings the older ones in before itself."""
    if source.path.name != "message_1.json":
        return
    for number in count(2):
        text = source.neighbour(source.path.with_name(f"message_{number}.json"))
        if not text:
            return
        yield record_of(parse_json(text))


def _oldest_first(records: list[Record]) -> list[Record]:
    return records[::-1] if any("timestamp_ms" in record for record in records) else records


def _messages(record: Record, source: Source) -> list[Message]:
    is_unsent = record.get("is_unsent") or record.get("isUnsent")
    if is_unsent or record.get("type") in _NOTICES or "call_duration" in record:
        return []
    text = _mended(record.get("content")) or text_of(record.get("text"))
    if not text:
        source.unknown.add_others([record], _KNOWN)
    if _PLACEHOLDER.fullmatch(text):
        text = ""
    name = label_of(_mended(record.get("sender_name")), record.get("senderName"))
    time = record.get("timestamp_ms") or record.get("timestamp")
    photos = (text_of(photo.get("uri")) for photo in records_of(record.get("photos")))
    return said(
        "user",
        text or text_of(record_of(record.get("share")).get("link")),
        name=name,
        id=digest(time, text),  # people change their names
        timestamp=moment(time, source.options.zone),
        pictures=source.pictures(*(f"photos/{uri.rpartition('/')[2]}" for uri in photos)),
    )


def _mended(value: object) -> str:
    """Meta escapes each byte of UTF-8 as if it were a character."""
    with suppress(UnicodeError):
        return text_of(value).encode("latin-1").decode()
    return text_of(value)
