"""One message as OpenAI, Anthropic, Gemini, ShareGPT, LangChain or somebody's script writes it."""

import html
import re
from collections.abc import Iterable
from datetime import datetime

from episodestore.basics.conversations import Message
from episodestore.readers import building, dates
from episodestore.readers.interface import ReadOptions
from episodestore.readers.values import (
    Record,
    label_of,
    list_of,
    parse_json,
    record_of,
    records_of,
    text_of,
)
from episodestore.readers.work import Work, trace
from episodestore.readers.work.endings import answers_in

_SPEAKER_KEYS = ("role", "from", "speaker", "sender", "author")
_CONTENT_KEYS = ("content", "value", "text", "message", "parts", "body", "utterance")
_CALL_KEYS = ("tool_calls", "function_call")
_TIME_KEYS = ("timestamp", "created_at", "createdAt", "time", "date", "datetime", "create_time")
_LANGCHAIN_TYPES = ("human", "ai", "system", "tool", "function")
# A shorter id is likely a row number, which names another message once the list is edited.
_SHORTEST_ID = 8
_REASONING = re.compile(r"(?s)\s*<(think|thinking)>.*?</\1>")


def flattened(record: Record) -> Record:
    """LangChain's three shapes, as an ordinary message."""
    if "lc" in record:
        class_name = text_of((list_of(record.get("id")) or [""])[-1])
        return record_of(record.get("kwargs")) | {"role": class_name.partition("Message")[0]}
    if record.get("type") in _LANGCHAIN_TYPES and "role" not in record:
        return (record_of(record.get("data")) or record) | {"role": record["type"]}
    if (kind := text_of(record.get("type"))).endswith("MessageChunk") and "role" not in record:
        return (record_of(record.get("data")) or record) | {"role": kind.partition("Message")[0]}
    if record.get("type") == "chat":
        return record_of(record.get("data")) or record
    return record


def _speaker(record: Record) -> str | None:
    values = [record.get(key) for key in _SPEAKER_KEYS]
    nested = (record_of(value).get(key) for value in values for key in ("role", "name"))
    return label_of(*values) or label_of(*nested)


def is_message(record: Record) -> bool:
    record = flattened(record)
    if _speaker(record) is None:
        return False
    # Quotations, posts and commits have an author and a text too.
    if "role" not in record and {"title", "subject", "url"} & set(record):
        return False
    return any(isinstance(record.get(key), str | list) for key in _CONTENT_KEYS + _CALL_KEYS)


def parse(record: Record, *, verbatim: bool = False) -> Message:
    """Who spoke, and the words and images, for files and callers alike. It has no time yet."""
    speaker = _speaker(record)
    role = building.ROLES.get((speaker or "user").lower())
    content = _content(record)
    texts = building.texts_in(content, blank_too=verbatim)
    return Message(
        role or "user",
        building.without_recalled("\n\n".join(texts) or text_of(record.get("refusal"))),
        name=label_of(record.get("name"), record.get("speaker") if "role" in record else None)
        or (None if role else speaker),
        id=label_of(record.get("id"), record.get("uuid"), record.get("message_id")),
        pictures=tuple(building.pictures_in(content)),
    )


class MessageList:
    """What an import keeps of a list of messages: what was said, tidied, and what tools did."""

    def __init__(self, messages: list[Message], options: ReadOptions) -> None:
        self._messages = messages
        self._options = options
        self.work = Work(messages, options, one_turn_a_call=True)

    def add(self, record: Record) -> None:
        record = flattened(record)
        message, time = parse(record), time_of(record, self._options)
        blocks = building.blocks_of(_content(record))
        if message.role == "tool":
            key = label_of(record.get("tool_call_id"), record.get("name"))
            self._end_call(key, message.content, record.get("status") == "error" or None)
        if message.role in ("system", "tool"):
            return
        for block in blocks:
            if block.get("type") == "tool_result":
                output = building.text_in(block.get("content"))
                failed = bool(block.get("is_error")) or None
                self._end_call(label_of(block.get("tool_use_id")), output, failed)
        self._messages += _spoken(record, message, time)
        if self.goes_on_at(record):
            self.work.stop_waiting()
        for call in _calls(record, blocks):
            named = record_of(call.get("function")) or call
            tool = named.get("name")
            arguments = named.get("input") or named.get("arguments") or named.get("args")
            if trace(tool, arguments, id=None, timestamp=time):
                key = label_of(call.get("id"), tool)
                self.work.call(tool, arguments, id=None, timestamp=time, key=key)

    @staticmethod
    def goes_on_at(record: Record) -> bool:
        """Once the model speaks again, all results of its calls are in."""
        speaker = _speaker(flattened(record)) or ""
        return building.ROLES.get(speaker.lower()) == "assistant"

    def _end_call(self, key: str | None, output: str, failed: bool | None) -> None:
        if self.work.is_question(key) and not failed:
            self.work.reply(key, answers_in(parse_json(output)) or output, timestamp=None)
        else:
            self.work.result(key, output, failed=failed)


def messages_of(records: Iterable[Record], options: ReadOptions) -> list[Message]:
    messages: list[Message] = []
    listed = MessageList(messages, options)
    for record in records:
        listed.add(record)
    return messages


def _spoken(record: Record, message: Message, time: datetime | None) -> list[Message]:
    text = message.content
    if "value" in record and text.startswith(("<div", "<p>")):
        text = _without_html(text)
    if message.role == "assistant" and (reasoning := _REASONING.match(text)):
        text = text[reasoning.end() :]
    return building.said(
        message.role,
        text,
        name=message.name,
        id=message.id if len(message.id or "") >= _SHORTEST_ID else None,
        timestamp=time,
        pictures=message.pictures,
    )


def _content(record: Record) -> object:
    return next((record[key] for key in _CONTENT_KEYS if record.get(key)), None)


def _calls(record: Record, blocks: list[Record]) -> list[Record]:
    uses = [block for block in blocks if block.get("type") == "tool_use"]
    return uses or records_of(record.get("tool_calls")) or [record_of(record.get("function_call"))]


def time_of(record: Record, options: ReadOptions) -> datetime | None:
    for value in filter(None, map(record.get, _TIME_KEYS)):
        if time := dates.moment(value, options.zone) or dates.date_in(text_of(value), options):
            return time
    return None


def _without_html(text: str) -> str:
    """ShareGPT was scraped from the page, markup and all."""
    text = re.sub(r"<br ?/?>|</(p|div|li|pre|h\d|tr)>", "\n", text)
    return re.sub(r"\n{3,}", "\n\n", html.unescape(re.sub(r"</?[a-zA-Z][^<>]*>", "", text)))
