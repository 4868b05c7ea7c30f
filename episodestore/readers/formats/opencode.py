"""OpenCode's exported session: messages that have a role, and parts that have the words."""

import re
from collections.abc import Iterable, Iterator

from episodestore.basics.conversations import Conversation
from episodestore.readers.agent_sessions import AgentSession
from episodestore.readers.interface import Finding
from episodestore.readers.json_stream import EACH
from episodestore.readers.source import Source
from episodestore.readers.values import (
    Record,
    label_of,
    record_of,
    records_of,
    text_of,
)
from episodestore.readers.work.endings import answers_in

FORMAT = "opencode"
KIND = "agent"

_PARTS = (
    "text tool file reasoning step-start step-finish snapshot patch agent retry compaction subtask"
)
_STAND_IN_TITLE = re.compile(r"(New|Child) session - \d{4}-")


def recognises(source: Source) -> bool:
    sample = source.json.sample("messages", EACH) if source.json else []
    return any(
        "role" in record_of(message.get("info")) and "parts" in message for message in sample
    )


def read(source: Source) -> Iterator[Finding]:
    assert source.json is not None
    for export in map(record_of, source.json.values()):
        messages = records_of(export.get("messages"))
        yield from conversation_of(record_of(export.get("info")), messages, source)


def conversation_of(
    info: Record, messages: Iterable[Record], source: Source
) -> Iterator[Conversation]:
    session = _Session(source, {})
    session.remember(
        id=info.get("id"),
        parent=info.get("parentID"),
        cwd=info.get("directory"),
        started=record_of(info.get("time")).get("created"),
    )
    title = text_of(info.get("title"))
    session.title = None if _STAND_IN_TITLE.match(title) else label_of(title)
    return session.whole(messages)


class _Session(AgentSession):
    format = FORMAT

    def feed(self, message: Record) -> None:
        info, parts = record_of(message.get("info")), records_of(message.get("parts"))
        self.at(record_of(info.get("time")).get("created"))
        self.source.unknown.add_others(parts, _PARTS.split())
        own_id = label_of(info.get("id"))
        if info.get("role") == "user":
            self.say("user", "\n\n".join(filter(None, map(_words, parts))), own_id, parts)
        elif info.get("role") != "assistant":
            self.source.unknown.add(info.get("role"), parts)
        elif info.get("summary") is not True:
            for number, part in enumerate(parts):
                part_id = own_id and f"{own_id}/{number}"
                self.say("assistant", _words(part), part_id)
                if part.get("type") == "tool":
                    self._read_call(part.get("tool"), record_of(part.get("state")), part_id)

    def _read_call(self, tool: object, state: Record, id: str | None) -> None:
        if state.get("status") == "pending":
            return  # its arguments are still being written
        self.call(tool, state.get("input"), id)
        facts = record_of(state.get("metadata"))
        output = answers_in(facts.get("answers")) or text_of(
            state.get("error") or state.get("output")
        )
        if state.get("status") != "running":
            self.end_call(id, output, state.get("status") == "error" or bool(facts.get("exit")))


def _words(part: Record) -> str:
    is_said = part.get("type") == "text" and not (part.get("synthetic") or part.get("ignored"))
    return text_of(part.get("text")) if is_said else ""
