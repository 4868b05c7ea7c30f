"""The shapes of frameworks' messages, and LangChain's and pydantic-ai's as ordinary turns."""

import base64
import json
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from datetime import datetime
from hashlib import sha256
from typing import Any

from episodestore.basics.conversations import Role
from episodestore.readers import api_messages, building
from episodestore.readers.values import Record, label_of, list_of, record_of, text_of

# pydantic-ai's other parts are thoughts, tool calls and the framework's own prompts.
_ROLES_OF_PARTS = {
    "system-prompt": "system",
    "user-prompt": "user",
    "text": "assistant",
    "tool-return": "tool",
}
_ROLES_OF_KINDS = {"request": "user", "response": "assistant"}
# The parts that hold what was said, by their `type`, or by pydantic-ai's `part_kind`.
SPOKEN = {*building.TEXT_BLOCKS, "refusal", *_ROLES_OF_PARTS, None} - {"tool-return"}
_RESULT_ENDINGS = ("_output", "tool_result", "tool-return", "retry-prompt")


def fields_of(value: Any, *, as_sent: bool = False) -> Record | None:
    """Of a mapping, a dataclass or a pydantic model. `as_sent` gives a model's as JSON values."""
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "model_dump"):
        # OpenAI's and Anthropic's clients, which alone have `to_dict`, send only what was set.
        options = {"mode": "json", "exclude_unset": hasattr(value, "to_dict")} if as_sent else {}
        return record_of(value.model_dump(**options))
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return None


def role_of(message: Record) -> Role:
    speaker = label_of(message.get("role"), _ROLES_OF_KINDS.get(str(message.get("kind"))))
    return building.ROLES.get((speaker or str(message.get("type"))).lower(), "tool")


def parts_of(message: Record) -> list[Any]:
    content = message.get("content") or message.get("parts") or []
    return content if isinstance(content, list) else [content]


def kind_of(part: Record) -> str | None:
    return label_of(part.get("type"), part.get("part_kind"))


def is_result(part: object) -> bool:
    record = record_of(part)
    return (kind_of(record) or "").endswith(_RESULT_ENDINGS) or bool(_gemini_result(record))


def result_in(part: Record) -> object:
    return _gemini_result(part).get("response") or part.get("content")


def _gemini_result(part: Record) -> Record:
    return record_of(part.get("function_response") or part.get("functionResponse"))


def as_turns(message: object) -> list[object]:
    """Anything else comes back as it is, for the caller to check."""
    record = _record(message)
    if "role" in record:
        return [message]
    if str(record.get("kind")) in _ROLES_OF_KINDS and "parts" in record:
        return list(_of_pydantic_ai(record))
    flat = api_messages.flattened(record)
    if not isinstance(role := flat.get("role"), str):
        return [message]
    if isinstance(content := flat.get("content"), list):
        flat = flat | {"content": list(map(_langchain_block, content))}
    return [flat | {"role": building.ROLES.get(role.lower(), role)}]


def _record(value: object) -> Record:
    return fields_of(value) or {}


def _langchain_block(block: object) -> object:
    match block:
        case {"type": "image", "base64": str(data)}:
            return _image_block(data)
    return block


def _of_pydantic_ai(message: Record) -> Iterator[Record]:
    for part in map(_record, list_of(message["parts"])):
        if not (role := _ROLES_OF_PARTS.get(text_of(part.get("part_kind")))):
            continue
        content = part.get("content")
        if role == "tool" and not isinstance(content, str | None):
            content = json.dumps(content, ensure_ascii=False, default=_for_json, skipkeys=True)
        elif isinstance(content, list | tuple):
            content = [block for each in content for block in _pydantic_ai_blocks(each)]
        time = part.get("timestamp") or message.get("timestamp")
        yield {
            "role": role,
            "content": content,
            "name": part.get("tool_name"),
            "timestamp": time,
            "id": _id_of(message.get("run_id"), time, role, part.get("tool_call_id") or content),
        }


def _pydantic_ai_blocks(item: object) -> list[object]:
    if isinstance(item, str):
        return [item]
    match _record(item):
        case {"kind": "text-content", "content": str(text)}:
            return [text]
        case {"kind": "binary", "media_type": str(kind), "data": data} if kind.startswith("image/"):
            if isinstance(data, bytes):
                return [_image_block(base64.b64encode(data).decode())]
            return [_image_block(text_of(data).replace("-", "+").replace("_", "/"))]  # URL-safe
    return []


def _image_block(encoded: str) -> Record:
    return {"type": "image", "source": {"data": encoded}}


def _for_json(value: object) -> object:
    return None if isinstance(value, bytes) else _record(value) or str(value)


def _id_of(run_id: object, time: object, *said: object) -> str | None:
    """Parts have no ids. With one, a history can be added again as it grows."""
    if not run_id or not time:
        return None
    moment = time.isoformat() if isinstance(time, datetime) else str(time).replace("Z", "+00:00")
    return sha256(ascii((run_id, moment, said)).encode()).hexdigest()[:32]
