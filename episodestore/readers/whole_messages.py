"""A message that is kept whole: as plain JSON, as one turn of its words, and with other words."""

import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any

from episodestore.basics import arguments
from episodestore.basics.conversations import Message
from episodestore.errors import InvalidInputError
from episodestore.readers import building
from episodestore.readers.api_messages import flattened
from episodestore.readers.framework_messages import (
    SPOKEN,
    fields_of,
    is_result,
    kind_of,
    parts_of,
    result_in,
    role_of,
)
from episodestore.readers.values import Record, label_of, parse_json, record_of


def plain_list(messages: object) -> list[Record]:
    if not isinstance(messages, Iterable) or isinstance(messages, str | bytes | Mapping):
        raise arguments.wrong("messages", "a list of messages", messages)
    return [plain(message, f"messages[{index}]") for index, message in enumerate(messages)]


def plain(message: object, where: str) -> Record:
    """As JSON would have it, with its keys in their order."""
    try:
        value = json.loads(json.dumps(message, default=_dumped))
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidInputError(f"{where} must hold only JSON values: {error}") from error
    if not isinstance(value, dict) or not value:
        raise arguments.wrong(where, "a message, as a mapping or a client's object", message)
    return arguments.json_object(value, where, sort_keys=False)


def to_turn(message: Record, at: datetime) -> Message:
    """What has no words of a speaker's, such as a call to a tool or reasoning, is a `tool` turn."""
    fields = flattened(message)
    role, parts = role_of(fields), parts_of(fields)
    if role == "tool":
        said = []
        returned = _words_in(fields.get("output", fields.get("content")))
    else:
        said = [text for part in parts for text in _said_in(part)] or _said_in(
            fields.get("refusal")
        )
        returned = [
            text for part in parts if is_result(part) for text in _words_in(result_in(part))
        ]
    pictures = tuple(building.pictures_in(parts))
    is_spoken = bool(said or pictures)
    return Message(
        role if is_spoken else "tool",
        building.without_recalled("\n\n".join([*returned, *said])),
        name=label_of(fields.get("name")) if is_spoken and role != "tool" else None,
        id=label_of(fields.get("id")),
        timestamp=at,
        pictures=pictures,
        original=message,
    )


def answers_a_call(message: Record) -> bool:
    return any(map(is_result, parts_of(flattened(message))))


def with_text(message: Record, text: str) -> Record:
    """The message with other words. Its calls to tools, and the results beside them, stay."""
    key = next((key for key in ("content", "output") if message.get(key) is not None), "content")
    held = message.get(key)
    if isinstance(held, str) or (held is None and "role" in message):
        return message | {key: text}
    parts = held if isinstance(held, list) else []
    if not (spoken := [part for part in parts if _said_in(part)]):
        raise InvalidInputError("this turn's message has no text to replace: pass a whole message")
    first = record_of(spoken[0])
    # Its annotations and citations are about the old words.
    new = {"type": first.get("type", "text"), "text": text}
    new_part = new | {"annotations": []} if "annotations" in first else new
    others = [part for part in parts if part is spoken[0] or not _said_in(part)]
    return message | {key: [new_part if part is spoken[0] else part for part in others]}


def _dumped(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.isoformat()
    if (fields := fields_of(value, as_sent=True)) is None:
        raise TypeError(f"it has a {type(value).__name__}")
    return fields


def _said_in(part: object) -> list[str]:
    if isinstance(part, str):
        return [part] if part.strip() else []
    if not isinstance(part, dict) or kind_of(part) not in SPOKEN or part.get("thought"):
        return []
    held = part.get("text") or part.get("content") or part.get("refusal")
    return [
        text for each in (held if isinstance(held, list) else [held]) for text in _said_in(each)
    ]


def _words_in(result: object) -> list[str]:
    """Of a tool's result. In JSON they are the values, and not the keys."""
    if isinstance(result, str) and result.lstrip().startswith(("{", "[")):
        result = parse_json(result) or result
    text = "\n".join(_values_in(result))
    return [text] if text.strip() else []


def _values_in(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        kind = kind_of(value) or ""
        if kind in building.TEXT_BLOCKS:
            yield from _said_in(value)
        elif not kind.endswith(("image", "image_url", "file", "audio", "screenshot", "document")):
            yield from _values_in(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from _values_in(item)
    elif isinstance(value, str | int | float) and not isinstance(value, bool):
        yield str(value)
