"""Whole conversations as lists of messages: fine-tuning sets, ShareGPT, API requests and ours."""

from collections.abc import Iterator

from episodestore.basics.conversations import Conversation
from episodestore.errors import UnreadableError
from episodestore.readers import api_messages, exports
from episodestore.readers.dates import moment
from episodestore.readers.interface import Finding
from episodestore.readers.json_stream import EACH
from episodestore.readers.source import Source
from episodestore.readers.values import Record, label_of, looks_unique, record_of, records_of

FORMAT = "messages"
KIND = None

_LIST_KEYS = ("turns", "messages", "conversations", "conversation", "history", "contents", "chat")


def _message_list(chat: Record) -> list[Record] | None:
    lists = [records_of(chat[key]) for key in _LIST_KEYS if isinstance(chat.get(key), list)]
    for found in lists:
        if any(map(api_messages.is_message, found)):
            return found
    return [] if lists and not any(lists) else None


def _path(source: Source) -> exports.Path | None:
    path = exports.path_to(source, lambda chat: bool(_message_list(chat)))
    if path is not None or source.json is None:
        return path
    # Bare lists of messages: one on each line, or several in an array.
    path = () if source.json.by_line else (EACH,)
    return path if any(map(api_messages.is_message, source.json.sample(*path, EACH))) else None


def recognises(source: Source) -> bool:
    return _path(source) is not None


def read(source: Source) -> Iterator[Finding]:
    return exports.read_each(source, FORMAT, _path(source), _convert)


def _convert(value: Record | list[object], source: Source) -> Conversation:
    chat = value if isinstance(value, dict) else {"messages": value}
    records = _message_list(chat)
    if records is None:
        raise UnreadableError("it has no list of messages")
    options = source.options
    chat_id = label_of(chat.get("session_id"), chat.get("conversation_id"), chat.get("id"))
    return Conversation(
        FORMAT,
        api_messages.messages_of(records, options),
        id=chat_id,
        id_is_unique=looks_unique(chat_id),
        title=label_of(chat.get("title")),
        project=label_of(chat.get("project")),
        started_at=moment(chat.get("started_at"), options.zone)
        or api_messages.time_of(chat, options),
        metadata=record_of(chat.get("metadata")),
    )
