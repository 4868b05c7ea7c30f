"""Gemini CLI's chats: one object that is rewritten whole, or a JSONL log of changes to it."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath

from episodestore.basics.conversations import Conversation, Message
from episodestore.readers.formats.gemini_messages import messages_of
from episodestore.readers.interface import Finding
from episodestore.readers.lines import Lines
from episodestore.readers.logs import SUBAGENT_SKIPPED, Log, follow
from episodestore.readers.source import Source
from episodestore.readers.values import (
    Record,
    digest,
    label_of,
    parse_json,
    record_of,
    records_of,
)

FORMAT = "gemini"
KIND = "agent"


def recognises(source: Source) -> bool:
    return any("sessionId" in top and "projectHash" in top for top in source.records[:1])


def read(source: Source) -> Iterator[Finding]:
    if source.bookmark is None and _is_unwanted(source):
        yield SUBAGENT_SKIPPED
    elif source.bookmark or source.json is None or source.json.by_line:
        yield from follow(source, FORMAT, _Chat)
    else:
        for document in source.json.values(*source.json.records_path):
            chat = _Chat(source, {})
            chat.feed(record_of(document))
            if chat.messages:
                yield replace(chat.conversation(chat.messages), title=chat.title)


def _is_unwanted(source: Source) -> bool:
    return source.records[0].get("kind") == "subagent" and not source.options.subagents


def _working_folder(source: Source, project_hash: object) -> str | None:
    chats = next((folder for folder in source.path.parents if folder.name == "chats"), None)
    if chats is None:
        return None
    project: PurePath = chats.parent
    if root := source.neighbour(project / ".project_root").strip():
        return root
    registry = record_of(parse_json(source.neighbour(project.parent.parent / "projects.json")))
    for folder, slug in record_of(registry.get("projects")).items():
        if slug == project.name or hashlib.sha256(folder.encode()).hexdigest() == project_hash:
            return folder
    return None


class _Chat(Log):
    """An archive only adds, so `$rewindTo` removes nothing and `$set.messages` is merged in."""

    def __init__(self, source: Source, state: Record) -> None:
        super().__init__(source, state)
        # A message is written again each time it changes, and the last version wins.
        self._open_id: str | None = None
        self._open_count = 0
        self._seen: set[str] = set()
        self._knows_all = source.bookmark is None

    def is_settled(self, upcoming: Record | None) -> bool:
        if self._open_id is None:
            return True
        return upcoming is not None and label_of(upcoming.get("id")) not in (None, self._open_id)

    def feed(self, record: Record) -> None:
        if "sessionId" in record:
            self._read_header(record)
        elif "$set" in record:
            changes = record_of(record["$set"])
            self.title = label_of(changes.get("summary"), self.title)
            self._merge(records_of(changes.get("messages")))
        elif "id" in record:
            self._upsert(record)
        elif "$rewindTo" not in record:
            self.source.unknown.add(record.get("type") or next(iter(record), None), record)

    def _read_header(self, header: Record) -> None:
        folder = self.source.path.parent
        is_nested = header.get("kind") == "subagent" and folder.parent.name == "chats"
        self.remember(
            id=header["sessionId"],
            started=header.get("startTime"),
            cwd=_working_folder(self.source, header.get("projectHash")),
            parent=folder.name if is_nested else None,
        )
        self.title = label_of(header.get("summary"), self.title)
        for record in records_of(header.get("messages")):
            self._upsert(record)
        self._open_id = None

    def _upsert(self, record: Record) -> None:
        own_id = label_of(record.get("id"))
        if own_id and own_id == self._open_id:
            del self.messages[len(self.messages) - self._open_count :]
        messages = messages_of(record, self.source)
        self.messages += messages
        self._seen.update(map(_words, messages))
        self._open_id, self._open_count = own_id, len(messages)

    def _merge(self, records: list[Record]) -> None:
        """The model's context after a compression repeats earlier turns under new ids."""
        if not records:
            return
        self._recall_earlier_lines()
        messages = [message for record in records for message in messages_of(record, self.source)]
        self.messages += [message for message in messages if _words(message) not in self._seen]
        self._seen.update(map(_words, messages))
        self._open_id = None

    def _recall_earlier_lines(self) -> None:
        """A bookmark is too small to list all that was said, so this rare case reads it again."""
        if self._knows_all or self.source.bookmark is None:
            return
        from_start = replace(self.source, bookmark=None)
        earlier, lines = _Chat(from_start, {}), Lines(from_start, FORMAT)
        for record in lines:
            if lines.offset >= self.source.bookmark.state["offset"]:
                break
            earlier.feed(record_of(record))
        self._seen |= earlier._seen
        self._knows_all = True

    def conversation(self, messages: list[Message]) -> Conversation:
        return self.agent_conversation(FORMAT, messages)


def _words(message: Message) -> str:
    """A call may be repeated without its result."""
    is_call = message.role == "tool"
    return digest(message.role, message.content.partition("\n")[0] if is_call else message.content)
