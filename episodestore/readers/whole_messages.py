"""A framework's message is kept whole. This finds its words, and tells them from its machinery."""

import dataclasses
import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any

from episodestore.basics import arguments
from episodestore.basics.conversations import Message, Role
from episodestore.errors import InvalidInputError
from episodestore.readers import building
from episodestore.readers.values import Record, label_of, parse_json, record_of

# The parts that hold what was said, by their `type`, or by pydantic-ai's `part_kind`.
SPOKEN = {*building.TEXT_BLOCKS, "refusal", "user-prompt", "system-prompt", None}
RESULT_ENDINGS = ("_output", "tool_result", "tool-return", "retry-prompt")
PYDANTIC_AI_ROLES = {"request": "user", "response": "assistant"}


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
    fields = _fields(message)
    role, parts = _role(fields), _parts(fields)
    if role == "tool":
        said = []
        returned = _words_in(fields.get("output", fields.get("content")))
    else:
        said = [text for part in parts for text in _said_in(part)] or _said_in(
            fields.get("refusal")
        )
        returned = [word for part in parts if _is_result(part) for word in _returned_in(part)]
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
    return any(map(_is_result, _parts(_fields(message))))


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
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "model_dump"):
        # OpenAI's and Anthropic's clients, which alone have `to_dict`, send only what was set.
        return value.model_dump(mode="json", exclude_unset=hasattr(value, "to_dict"))
    if isinstance(value, datetime):
        return value.isoformat()
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    raise TypeError(f"it has a {type(value).__name__}")


def _fields(message: Record) -> Record:
    """LangChain's `messages_to_dict` wraps them."""
    return (
        message | record_of(message.get("data")) if message.keys() == {"type", "data"} else message
    )


def _role(fields: Record) -> Role:
    speaker = label_of(fields.get("role"), PYDANTIC_AI_ROLES.get(str(fields.get("kind"))))
    return building.ROLES.get((speaker or str(fields.get("type"))).lower(), "tool")


def _parts(fields: Record) -> list[Any]:
    content = fields.get("content") or fields.get("parts") or []
    return content if isinstance(content, list) else [content]


def _kind(part: Record) -> str | None:
    return label_of(part.get("type"), part.get("part_kind"))


def _said_in(part: object) -> list[str]:
    if isinstance(part, str):
        return [part] if part.strip() else []
    if not isinstance(part, dict) or _kind(part) not in SPOKEN or part.get("thought"):
        return []
    held = part.get("text") or part.get("content") or part.get("refusal")
    return [
        text for each in (held if isinstance(held, list) else [held]) for text in _said_in(each)
    ]


def _is_result(part: object) -> bool:
    fields = record_of(part)
    return (_kind(fields) or "").endswith(RESULT_ENDINGS) or bool(_gemini_result(fields))


def _gemini_result(part: Record) -> Record:
    return record_of(part.get("function_response") or part.get("functionResponse"))


def _returned_in(part: Record) -> list[str]:
    return _words_in(_gemini_result(part).get("response") or part.get("content"))


def _words_in(result: object) -> list[str]:
    """Of a tool's result. In JSON they are the values, and not the keys."""
    if isinstance(result, str) and result.lstrip().startswith(("{", "[")):
        result = parse_json(result) or result
    text = "\n".join(_values_in(result))
    return [text] if text.strip() else []


def _values_in(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        kind = _kind(value) or ""
        if kind in building.TEXT_BLOCKS:
            yield from _said_in(value)
        elif not kind.endswith(("image", "image_url", "file", "audio", "screenshot", "document")):
            yield from _values_in(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from _values_in(item)
    elif isinstance(value, str | int | float) and not isinstance(value, bool):
        yield str(value)
