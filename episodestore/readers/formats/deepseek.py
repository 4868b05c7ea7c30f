"""DeepSeek's data export: a tree like ChatGPT's, whose messages are lists of typed fragments."""

import re
from collections.abc import Iterator

from episodestore.basics.conversations import Conversation, Message, Role
from episodestore.readers import exports
from episodestore.readers.branches import current_branch
from episodestore.readers.building import said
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

FORMAT = "deepseek"
KIND = "assistant"

_SPOKEN: dict[str, Role] = {"REQUEST": "user", "RESPONSE": "assistant"}
_DROPPED = "THINK SEARCH READ_LINK FILE TIP TEMPLATE_RESPONSE TOOL_SEARCH TOOL_OPEN TOOL_FIND"
_CITATION = re.compile(r"\[!?(citation|reference):\d+\]")


def _is_conversation(record: Record) -> bool:
    nodes = map(record_of, record_of(record.get("mapping")).values())
    return any("fragments" in record_of(node.get("message")) for node in nodes)


def recognises(source: Source) -> bool:
    return exports.path_to(source, _is_conversation) is not None


def read(source: Source) -> Iterator[Finding]:
    return exports.read_each(source, FORMAT, exports.path_to(source, _is_conversation), _convert)


def _convert(chat: Record, source: Source) -> Conversation:
    nodes = {key: record_of(node) for key, node in chat["mapping"].items()}
    branch = current_branch(
        nodes, None, "parent", lambda node: record_of(node.get("message")).get("inserted_at")
    )
    chat_id = label_of(chat.get("id"))
    return Conversation(
        FORMAT,
        [each for key, node in branch for each in _messages(key, node.get("message"), source)],
        id=chat_id,
        id_is_unique=looks_unique(chat_id),
        title=label_of(chat.get("title")),
        started_at=moment(chat.get("inserted_at"), source.options.zone),
    )


def _messages(key: str, message: object, source: Source) -> Iterator[Message]:
    fragments = records_of(record_of(message).get("fragments"))
    source.unknown.add_others(fragments, [*_SPOKEN, *_DROPPED.split()])
    time = moment(record_of(message).get("inserted_at"), source.options.zone)
    for kind, role in _SPOKEN.items():
        text = "\n\n".join(text_of(f.get("content")) for f in fragments if f.get("type") == kind)
        text = _CITATION.sub("", text) if role == "assistant" else text
        yield from said(role, text, id=f"{key}-{role[0]}", timestamp=time)
