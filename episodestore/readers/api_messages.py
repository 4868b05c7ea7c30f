"""One message as OpenAI, Anthropic, Gemini, ShareGPT, LangChain or somebody's script writes it."""

import html
import re
from datetime import datetime

from episodestore.basics.conversations import Message
from episodestore.readers import building, dates
from episodestore.readers.interface import ReadOptions
from episodestore.readers.values import Record, label_of, list_of, record_of, records_of, text_of

_SPEAKER_KEYS = ("role", "from", "speaker", "sender", "author")
_CONTENT_KEYS = ("content", "value", "text", "message", "parts", "body", "utterance")
_CALL_KEYS = ("tool_calls", "function_call")
_TIME_KEYS = ("timestamp", "created_at", "createdAt", "time", "date", "datetime", "create_time")
_LANGCHAIN_TYPES = ("human", "ai", "system", "tool", "function")
# A shorter id is likely a row number, which names another message once the list is edited.
_SHORTEST_ID = 8
_REASONING = re.compile(r"(?s)\s*<(think|thinking)>.*?</\1>")


def _flattened(record: Record) -> Record:
    """LangChain's three shapes, as an ordinary message."""
    if "lc" in record:
        class_name = text_of((list_of(record.get("id")) or [""])[-1])
        return record_of(record.get("kwargs")) | {"role": class_name.partition("Message")[0]}
    if record.get("type") in _LANGCHAIN_TYPES and "role" not in record:
        return (record_of(record.get("data")) or record) | {"role": record["type"]}
    if record.get("type") == "chat":
        return record_of(record.get("data")) or record
    return record


def _speaker(record: Record) -> str | None:
    values = [record.get(key) for key in _SPEAKER_KEYS]
    nested = [record_of(value).get(key) for value in values for key in ("role", "name")]
    return label_of(*values, *nested)


def is_message(record: Record) -> bool:
    record = _flattened(record)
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


def messages_of(record: Record, options: ReadOptions) -> list[Message]:
    """What an import keeps: what was said, tidied, and a trace of each tool that was called."""
    record = _flattened(record)
    message = parse(record)
    if message.role in ("system", "tool"):
        return []
    text = message.content
    if "value" in record and text.startswith(("<div", "<p>")):
        text = _without_html(text)
    if message.role == "assistant" and (reasoning := _REASONING.match(text)):
        text = text[reasoning.end() :]
    time = time_of(record, options)
    said = building.said(
        message.role,
        text,
        name=message.name,
        id=message.id if len(message.id or "") >= _SHORTEST_ID else None,
        timestamp=time,
        pictures=message.pictures,
    )
    return said + _traces(record, time)


def _content(record: Record) -> object:
    return next((record[key] for key in _CONTENT_KEYS if record.get(key)), None)


def _traces(record: Record, time: datetime | None) -> list[Message]:
    messages = []
    calls = [
        block for block in building.blocks_of(_content(record)) if block.get("type") == "tool_use"
    ]
    calls = (
        calls or records_of(record.get("tool_calls")) or [record_of(record.get("function_call"))]
    )
    for call in calls:
        call = record_of(call.get("function")) or call
        arguments = call.get("input") or call.get("arguments") or call.get("args")
        messages += building.trace(call.get("name"), arguments, id=None, timestamp=time)
    return messages


def time_of(record: Record, options: ReadOptions) -> datetime | None:
    for value in filter(None, map(record.get, _TIME_KEYS)):
        if time := dates.moment(value, options.zone) or dates.date_in(text_of(value), options):
            return time
    return None


def _without_html(text: str) -> str:
    """ShareGPT was scraped from the page, markup and all."""
    text = re.sub(r"<br ?/?>|</(p|div|li|pre|h\d|tr)>", "\n", text)
    return re.sub(r"\n{3,}", "\n\n", html.unescape(re.sub(r"</?[a-zA-Z][^<>]*>", "", text)))
