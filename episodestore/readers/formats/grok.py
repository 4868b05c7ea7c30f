"""Grok's data export: each conversation has a list of `responses`, the user's among them."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime

from episodestore.basics.conversations import Conversation, Message
from episodestore.basics.times import EPOCH
from episodestore.readers import exports
from episodestore.readers.branches import current_branch
from episodestore.readers.building import ROLES, said
from episodestore.readers.dates import moment
from episodestore.readers.interface import Finding
from episodestore.readers.source import Source
from episodestore.readers.values import (
    Record,
    digest,
    label_of,
    looks_unique,
    record_of,
    records_of,
    text_of,
)

FORMAT = "grok"
KIND = "assistant"

_MARKUP = re.compile(
    r"<grok:render\b[^<>]*>(?:[^<]|</?argument\b)*+</grok:render>|</?xaiArtifact\b[^<>]*>"
)
_PARENT = "parent_response_id"


def _is_conversation(record: Record) -> bool:
    return isinstance(record.get("conversation"), dict) and "responses" in record


def recognises(source: Source) -> bool:
    return exports.path_to(source, _is_conversation) is not None


def read(source: Source) -> Iterator[Finding]:
    return exports.read_each(source, FORMAT, exports.path_to(source, _is_conversation), _convert)


def _convert(item: Record, source: Source) -> Conversation:
    chat = record_of(item["conversation"])
    responses = [record_of(each.get("response")) for each in records_of(item["responses"])]
    nodes: dict[str, Record] = {}
    for response in sorted(responses, key=lambda response: _time(response) or EPOCH):
        # Where the export names no parent, a response follows the one before it.
        parent = label_of(response.get(_PARENT), next(reversed(nodes), None))
        key = label_of(response.get("_id"), response.get("response_id")) or digest(response)
        nodes[key] = response | {_PARENT: parent}
    branch = current_branch(nodes, chat.get("leaf_response_id"), _PARENT, lambda _: None)
    chat_id = label_of(chat.get("id"), chat.get("conversation_id"))
    return Conversation(
        FORMAT,
        [message for key, response in branch for message in _messages(key, response, source)],
        id=chat_id,
        id_is_unique=looks_unique(chat_id),
        title=label_of(chat.get("title")),
        started_at=_time(chat),
    )


def _messages(key: str, response: Record, source: Source) -> list[Message]:
    sender, text = text_of(response.get("sender")).lower(), text_of(response.get("message"))
    role = "assistant" if sender.startswith("grok") else ROLES.get(sender)
    if role is None:
        source.unknown.add(sender, text)
    if role not in ("user", "assistant"):
        return []
    text = _MARKUP.sub("", text) if role == "assistant" else text
    return said(role, text, id=key, timestamp=_time(response))


def _time(record: Record) -> datetime | None:
    """ISO text, or MongoDB's wrapping of milliseconds."""
    value = record.get("create_time")
    for wrapper in ("$date", "$numberLong"):
        value = record_of(value).get(wrapper, value)
    return moment(value, UTC)
