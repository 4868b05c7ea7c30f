"""Check the turns that a caller passes, naming each mistake, and hand them to the parser."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any

from episodestore.basics import arguments
from episodestore.basics.conversations import Message, Picture
from episodestore.basics.times import now, parse_time
from episodestore.errors import InvalidInputError
from episodestore.readers import api_messages, building, framework_messages
from episodestore.records import Image, Turn

# The last two are OpenAI's other names for "system" and "tool".
ROLES = ("user", "assistant", "system", "tool", "developer", "function")
MOST_IMAGE_BYTES = 20_000_000  # the most that `images.max_megabytes` may be
# With one of these, a message with no content is a call to a tool, and no mistake.
IN_PLACE_OF_CONTENT = ("tool_calls", "function_call", "refusal", "audio", "images")


def to_messages(turns: object, zone: tzinfo, *, read_paths: bool = True) -> list[Message]:
    if not isinstance(turns, Iterable) or isinstance(turns, str | bytes | Mapping):
        raise arguments.wrong("turns", "a list of {'role', 'content'} mappings", turns)
    messages = []
    at = now()
    for index, turn in _numbered(turns):
        where = f"turns[{index}]"
        fields = _as_mapping(turn, where)
        if "role" not in fields and _is_bookkeeping(fields):
            continue
        if fields.get("timestamp") is not None:
            at = parse_time(fields["timestamp"], zone, f"{where}['timestamp']")
        original = turn.message if isinstance(turn, Turn) else None
        messages.append(replace(_to_message(fields, at, where, read_paths), original=original))
    return messages


def _numbered(given: Iterable[object]) -> Iterator[tuple[int, object]]:
    """One message of a framework may be several turns."""
    for index, message in enumerate(given):
        yield from ((index, turn) for turn in framework_messages.as_turns(message))


def _as_mapping(value: object, where: str) -> Mapping[str, Any]:
    if isinstance(value, Turn | Image):
        return vars(value)
    if hasattr(value, "model_dump"):  # the clients' own message objects
        value = value.model_dump()
    if not isinstance(value, Mapping):
        raise arguments.wrong(where, "a mapping with 'role' and 'content'", value)
    return value


def _is_bookkeeping(item: Mapping[str, Any]) -> bool:
    """OpenAI's Responses API lists reasoning and tool calls among the messages."""
    return str(item.get("type")).endswith(("reasoning", "_call", "_call_output"))


def _to_message(fields: Mapping[str, Any], at: datetime, where: str, read_paths: bool) -> Message:
    role = fields.get("role")
    if not isinstance(role, str) or role not in ROLES:
        raise arguments.wrong(f"{where}['role']", "user, assistant, system or tool", role)
    if "content" not in fields and not any(key in fields for key in IN_PLACE_OF_CONTENT):
        raise InvalidInputError(f"{where} has no 'content'")
    message_id = fields.get("id")
    if type(message_id) is int:
        message_id = str(message_id)
    content = _checked_content(fields.get("content"), f"{where}['content']")
    message = api_messages.parse(
        {"role": role, "content": content, "refusal": fields.get("refusal")}, verbatim=True
    )
    return replace(
        message,
        name=arguments.optional_text(fields.get("name"), f"{where}['name']") or None,
        id=None if message_id is None else arguments.identifier(message_id, f"{where}['id']"),
        timestamp=at,
        pictures=(*message.pictures, *_pictures(fields.get("images"), where, read_paths)),
        metadata=arguments.json_object(fields.get("metadata"), f"{where}['metadata']"),
    )


def _checked_content(content: object, where: str) -> object:
    """As JSON would have it."""
    if content is None or isinstance(content, str):
        return content
    if not isinstance(content, list | tuple):
        raise arguments.wrong(where, "text or a list of parts", content)
    return [_checked_part(part, f"{where}[{index}]") for index, part in enumerate(content)]


def _checked_part(given: object, where: str) -> object:
    if isinstance(given, str):
        return given
    part = {
        key: dict(value) if isinstance(value, Mapping) else value
        for key, value in _as_mapping(given, where).items()
    }
    if part.get("type", "text") in building.TEXT_BLOCKS:
        arguments.text(part.get("text"), f"{where}['text']")
    return part


def _pictures(images: object, where: str, read_paths: bool) -> Iterator[Picture]:
    """Each is a path, bytes, or a mapping with `path` or `data` and perhaps a `caption`."""
    if not isinstance(images, list | tuple | None):
        raise arguments.wrong(f"{where}['images']", "a list of paths or bytes", images)
    for index, image in enumerate(images or ()):
        name, caption = f"{where}['images'][{index}]", None
        if isinstance(image, Mapping | Image):
            fields = _as_mapping(image, name)
            caption = arguments.optional_text(fields.get("caption"), f"{name}['caption']")
            image = fields.get("path") if fields.get("data") is None else fields["data"]
        if isinstance(image, str | os.PathLike):
            if not read_paths:
                raise InvalidInputError(
                    f"{name} is a path, and images.read_paths is off: pass bytes"
                )
            image = _read_file(Path(image), name)
        if not isinstance(image, bytes | bytearray):
            raise arguments.wrong(name, "a path, bytes, or a mapping with 'path' or 'data'", image)
        yield Picture(bytes(image), caption)


def _read_file(path: Path, name: str) -> bytes:
    try:
        if not path.is_file():
            raise InvalidInputError(f"{name}: there is no file {str(path)!r:.200}")
        with path.open("rb") as file:
            return file.read(MOST_IMAGE_BYTES + 1)
    except OSError as error:
        raise InvalidInputError(f"{name}: cannot read the file: {error.strerror}") from error
