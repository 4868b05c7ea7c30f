"""Claude.ai's data export: each conversation has a flat list, `chat_messages`."""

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
    digest,
    label_of,
    looks_unique,
    record_of,
    records_of,
    text_of,
)
from episodestore.readers.work import trace

FORMAT = "claude-ai"
KIND = "assistant"

# Stands where the export has left an artifact or a tool's block out.
_PLACEHOLDER = re.compile(
    r"```\n?(?:This block is not supported on your current device"
    r"|Viewing artifacts [^`\n]{0,100} supported on )[^`\n]{0,100}\n?```\n*"
)
_BLOCKS = ("text", "voice_note", "tool_use", "tool_result", "thinking", "image", "token_budget")
_ARTIFACT_TAG = re.compile(r"</?antArtifact\b[^<>]*>")
_ARTIFACT_TEXT = {"artifacts": ("content", "new_str"), "create_file": ("file_text",)}


def _is_conversation(record: Record) -> bool:
    return "chat_messages" in record


def recognises(source: Source) -> bool:
    return exports.path_to(source, _is_conversation) is not None


def read(source: Source) -> Iterator[Finding]:
    return exports.read_each(source, FORMAT, exports.path_to(source, _is_conversation), _convert)


def _convert(chat: Record, source: Source) -> Conversation:
    if not isinstance(chat.get("chat_messages"), list | None):
        raise UnreadableError("its chat_messages is not a list")
    records = records_of(chat.get("chat_messages"))
    nodes = {label_of(record.get("uuid")) or digest(record): record for record in records}
    if any(label_of(record.get("parent_message_uuid")) in nodes for record in records):
        leaf = chat.get("current_leaf_message_uuid")
        branch = current_branch(nodes, leaf, "parent_message_uuid", lambda m: m.get("created_at"))
        records = [record for _, record in branch]
    chat_id = label_of(chat.get("uuid"))
    return Conversation(
        FORMAT,
        [message for record in records for message in _messages(record, source)],
        id=chat_id,
        id_is_unique=looks_unique(chat_id),
        title=label_of(chat.get("name")),
        started_at=moment(chat.get("created_at"), source.options.zone),
    )


def _messages(record: Record, source: Source) -> list[Message]:
    role = building.ROLES.get(text_of(record.get("sender")))
    if role not in ("user", "assistant"):
        source.unknown.add(record.get("sender"), record)
        return []
    own_id = label_of(record.get("uuid"))
    time = moment(record.get("created_at"), source.options.zone)
    blocks = records_of(record.get("content"))
    source.unknown.add_others(blocks, _BLOCKS)
    texts = list(filter(None, map(_words_of, blocks)))
    if not texts:
        # The top-level text has the thinking mixed in.
        text = text_of(record.get("text"))
        for block in blocks:
            text = text.replace(text_of(block.get("thinking")), "")
        texts = [text]
    if role == "assistant":
        texts = [_PLACEHOLDER.sub("", text) for text in texts]
        texts = [_ARTIFACT_TAG.sub("", building.without_spans(t, ["antThinking"])) for t in texts]
    texts += [text_of(a.get("extracted_content")) for a in records_of(record.get("attachments"))]
    text = "\n\n".join(filter(None, map(str.strip, texts)))
    messages = building.said(
        role, text, id=own_id, timestamp=time, pictures=building.pictures_in(blocks)
    )
    for block in blocks:
        if block.get("type") == "tool_use" and not _words_of(block):
            name, arguments = block.get("name"), block.get("input")
            call_id = digest(own_id, block.get("id"), name, arguments)
            messages += trace(name, arguments, id=call_id, timestamp=time)
    return messages


def _words_of(block: Record) -> str:
    if block.get("type") == "tool_use":
        keys = _ARTIFACT_TEXT.get(text_of(block.get("name")), ())
        return label_of(*map(record_of(block.get("input")).get, keys)) or ""
    return text_of(block.get("text")) if block.get("type") in ("text", "voice_note") else ""
