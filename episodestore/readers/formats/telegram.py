"""Telegram Desktop's `result.json`: one chat, or an account with all of its chats."""

from collections.abc import Iterator

from episodestore.basics.conversations import Conversation, Message
from episodestore.readers import exports
from episodestore.readers.building import newly_read, said
from episodestore.readers.dates import moment
from episodestore.readers.interface import Finding
from episodestore.readers.json_stream import EACH
from episodestore.readers.source import Source
from episodestore.readers.values import Record, label_of, record_of, records_of, text_of

FORMAT = "telegram"
KIND = "messenger"

_CHAT_TYPES = ("_chat", "_group", "_supergroup", "_channel", "saved_messages")
# Where the blocks of a rich message, a poll and a checklist keep their words, in reading order.
_NESTED = "title question text formula blocks block items answers rows cells caption credit"
_WITH_WORDS = ("rich_message", "poll", "todo_list")


def _is_chat(top: Record) -> bool:
    if isinstance(top.get("messages"), list) and text_of(top.get("type")).endswith(_CHAT_TYPES):
        return not any("role" in message for message in records_of(top["messages"]))
    return any(
        message.get("type") in ("message", "service") and {"id", "date", "text"} <= set(message)
        for message in records_of(top.get("messages"))
    )


def _is_account(top: Record) -> bool:
    # A long list of contacts may come before the chats, and hide them from the sample.
    has_chats = "list" in record_of(top.get("chats")) or "personal_information" in top
    return has_chats or ("about" in top and "contacts" in top)


def recognises(source: Source) -> bool:
    tops = source.json.sample() if source.json else []
    return any(_is_chat(top) or _is_account(top) for top in tops[:1])


def read(source: Source) -> Iterator[Finding]:
    assert source.json is not None
    top = source.json.sample()[0]
    if _is_chat(top):
        yield from exports.convert_each([top], source, _convert_streamed)
        return
    for section in ("chats", "left_chats"):
        yield from exports.convert_each(source.json.values(section, "list", EACH), source, _convert)


def _convert_streamed(chat: Record, source: Source) -> Conversation:
    assert source.json is not None
    return _convert(chat | {"messages": source.json.values("messages", EACH)}, source)


def _convert(chat: Record, source: Source) -> Conversation:
    chat_id = label_of(chat.get("id"))
    return Conversation(
        FORMAT,
        [message for item in chat["messages"] for message in _messages(record_of(item), source)],
        id=f"telegram-{chat_id}" if chat_id else None,
        id_is_unique=chat_id is not None,
        title=label_of(chat.get("name")),
    )


def _inline(text: object) -> str:
    """A string, a style around more text, or a list of both."""
    if isinstance(text, list):
        return "".join(map(_inline, text))
    if isinstance(text, dict):
        return _inline(text.get("text") or text.get("texts") or text.get("source"))
    return text_of(text)


def _lines(block: object) -> Iterator[str]:
    if isinstance(block, list):
        yield from (line for item in block for line in _lines(item))
    elif not isinstance(block, dict):
        yield text_of(block)
    elif block.get("type") != "thinking":
        for key in filter(block.__contains__, _NESTED.split()):
            if key == "cells":
                yield " | ".join(_inline(cell) for cell in records_of(block[key]))
            elif key in ("title", "question", "text", "credit"):
                yield _inline(block[key])
            else:
                yield from _lines(block[key])


def _messages(record: Record, source: Source) -> list[Message]:
    if record.get("type") == "service":
        return []
    zone = source.options.zone
    lines = [_inline(record.get("text"))]
    for key, value in record.items():
        if key in _WITH_WORDS:
            lines += _lines(value)
        elif isinstance(value, dict) and not key.endswith("_information"):
            source.unknown.add(key, value)
    messages = said(
        "user",
        "\n".join(filter(None, lines)),
        name=label_of(record.get("from"), record.get("from_id")),
        id=label_of(record.get("id")),
        timestamp=moment(record.get("date_unixtime"), zone) or moment(record.get("date"), zone),
        pictures=source.pictures(text_of(record.get("photo"))),
    )
    return newly_read(messages, not lines[0])
