"""Open WebUI's chat export: a tree of messages under `history`, bare or in a wrapper."""

import re
from collections.abc import Iterator

from episodestore.basics.conversations import Conversation, Message
from episodestore.errors import UnreadableError
from episodestore.readers import building, exports
from episodestore.readers.branches import current_branch
from episodestore.readers.dates import moment
from episodestore.readers.interface import Finding
from episodestore.readers.source import Source
from episodestore.readers.values import (
    Record,
    label_of,
    looks_unique,
    record_of,
    records_of,
    text_of,
)

FORMAT = "open-webui"
KIND = "assistant"

_OUTPUT_ITEMS = ("message", "reasoning", "function_call", "function_call_output")
_MACHINERY = re.compile(r'<details\s+type="(?:reasoning|tool_calls|code_interpreter)"')


def _chat(record: Record) -> Record:
    return record_of(record.get("chat")) or record


def _is_conversation(record: Record) -> bool:
    has_tree = isinstance(record_of(_chat(record).get("history")).get("messages"), dict)
    return has_tree or isinstance(record_of(record.get("chat")).get("messages"), list)


def recognises(source: Source) -> bool:
    return exports.path_to(source, _is_conversation) is not None


def read(source: Source) -> Iterator[Finding]:
    return exports.read_each(source, FORMAT, exports.path_to(source, _is_conversation), _convert)


def _convert(wrapper: Record, source: Source) -> Conversation:
    if not _is_conversation(wrapper):
        raise UnreadableError("it has no history")
    chat = _chat(wrapper)
    history = record_of(chat.get("history"))
    nodes = {key: record_of(node) for key, node in record_of(history.get("messages")).items()}
    branch: list[tuple[str | None, Record]] = [
        *current_branch(nodes, history.get("currentId"), "parentId", lambda m: m.get("timestamp"))
    ] or [(label_of(record.get("id")), record) for record in records_of(chat.get("messages"))]
    # A bare chat's id may be empty. Its first message's id is as lasting.
    chat_id = label_of(wrapper.get("id"), chat.get("id"), *(key for key, _ in branch[:1]))
    zone = source.options.zone
    return Conversation(
        FORMAT,
        [message for key, record in branch for message in _messages(key, record, source)],
        id=chat_id,
        id_is_unique=looks_unique(chat_id),
        title=label_of(wrapper.get("title"), chat.get("title")),
        started_at=moment(wrapper.get("created_at"), zone) or moment(chat.get("timestamp"), zone),
    )


def _output(record: Record, source: Source) -> str:
    """A reply may be kept only as the items of OpenAI's Responses API."""
    items = records_of(record.get("output"))
    source.unknown.add_others(items, _OUTPUT_ITEMS)
    replies = (item.get("content") for item in items if item.get("type") == "message")
    return "\n\n".join(map(building.text_in, replies))


def _messages(key: str | None, record: Record, source: Source) -> list[Message]:
    role = building.ROLES.get(text_of(record.get("role")))
    if role not in ("user", "assistant"):
        if role is None:
            source.unknown.add(record.get("role"), record)
        return []
    text = building.text_in(record.get("content")) or _output(record, source)
    if role == "assistant":
        before, *sections = _MACHINERY.split(text)
        text = before + "".join(section.partition("</details>")[2] for section in sections)
    time = moment(record.get("timestamp"), source.options.zone)
    pictures = building.pictures_in(record.get("files"))
    return building.said(role, text, id=key, timestamp=time, pictures=pictures)
