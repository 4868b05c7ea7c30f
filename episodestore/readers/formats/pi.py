"""Pi's sessions: a header, and then the entries of a tree in the order in which they were made."""

import re
from collections.abc import Iterator

from episodestore.readers import building
from episodestore.readers.agent_sessions import AgentSession
from episodestore.readers.interface import Finding
from episodestore.readers.source import Source
from episodestore.readers.values import Record, digest, label_of, record_of, text_of

FORMAT = "pi"
KIND = "agent"

_DROPPED = (
    "branch_summary compaction custom custom_message label model_change thinking_level_change"
)
_DROPPED_ROLES = ("branchSummary", "compactionSummary", "custom", "hookMessage", "system")
_BLOCKS = ("text", "image", "thinking", "toolCall", None)
_SKILL = re.compile(r'(?s)\A<skill name="[^"\n]*"[^<>]*>.*?\n</skill>')


def recognises(source: Source) -> bool:
    return any(
        (record.get("type") == "session" and {"id", "cwd", "timestamp"} <= set(record))
        or (record.get("type") == "message" and {"parentId", "message"} <= set(record))
        for record in source.records[:5]
    )


def read(source: Source) -> Iterator[Finding]:
    return _Session.read_log(source)


class _Session(AgentSession):
    format = FORMAT

    def is_prompt(self, record: Record) -> bool:
        return record_of(record.get("message")).get("role") == "user"

    def feed(self, record: Record) -> None:
        kind = record.get("type")
        if kind == "session":
            parent = text_of(record.get("parentSession")).removesuffix(".jsonl").rpartition("_")[2]
            self.remember(
                id=record.get("id"),
                cwd=record.get("cwd"),
                started=record.get("timestamp"),
                parent=parent,
            )
        elif kind == "session_info":
            self.title = label_of(record.get("name"), self.title)
        elif kind == "message":
            message = record_of(record.get("message"))
            self.at(record.get("timestamp"), message.get("timestamp"))
            # An entry's id is short, and a fork copies it together with its time.
            self._read_message(message, digest(record.get("id") or record, self.time))
        elif kind not in _DROPPED.split():
            self.source.unknown.add(kind, record)

    def _read_message(self, message: Record, id: str) -> None:
        role, blocks = message.get("role"), building.blocks_of(message.get("content"))
        text = building.text_in(blocks)
        if role in ("user", "assistant"):
            self.source.unknown.add_others(blocks, _BLOCKS)
        if role == "user":
            images = [{"inlineData": block} for block in blocks]
            self.say("user", _SKILL.sub("", text), id, images)
        elif role == "assistant":
            self.say("assistant", text, id)
            for number, block in enumerate(blocks):
                if block.get("type") == "toolCall":
                    key = label_of(block.get("id"))
                    self.call(block.get("name"), block.get("arguments"), f"{id}/{number}", key)
        elif role == "toolResult":
            self.end_call(label_of(message.get("toolCallId")), text, bool(message.get("isError")))
        elif role == "bashExecution":
            self.call("bash", {"command": message.get("command")}, id)
            self.end_call(id, text_of(message.get("output")), bool(message.get("exitCode")))
        elif role not in _DROPPED_ROLES:
            self.source.unknown.add(role, message)
