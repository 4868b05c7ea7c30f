"""A coding agent's session in the making, for a reader that only has to say what each record is."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from typing import ClassVar
from urllib.parse import unquote

from episodestore.basics.conversations import Conversation, Message, Role
from episodestore.readers import building
from episodestore.readers.dates import moment
from episodestore.readers.interface import Finding
from episodestore.readers.logs import Log, follow
from episodestore.readers.source import Source
from episodestore.readers.values import Record, record_of, text_of
from episodestore.readers.work import Work

_REFUSAL = re.compile(
    r"(?is)(?:Error: )?The user (?:rejected|denied|dismissed)(?:.*?feedback:(.*))?"
)


def path_in(uri: object) -> str | None:
    """The path in one of VS Code's URIs, which is written as text or as its parts."""
    if isinstance(uri, str):
        return unquote(re.sub(r"^[\w-]+://[^/]*", "", uri)) or None
    return text_of(record_of(uri).get("path") or record_of(uri).get("fsPath")) or None


def gathered_lines(source: Source) -> Iterator[Record] | None:
    """A log's records, if a tool such as `jq -s` has made an array of them."""
    if source.json is None or not source.json.records_path:
        return None
    return map(record_of, source.json.values(*source.json.records_path))


class AgentSession(Log):
    """Call `read_log` if its file only grows, or else `whole`."""

    format: ClassVar[str]

    def __init__(self, source: Source, state: Record) -> None:
        super().__init__(source, state)
        self.work = Work(self.messages, source.options, state)
        self.time: datetime | None = None

    @classmethod
    def read_log(cls, source: Source) -> Iterator[Finding]:
        if not source.bookmark and (records := gathered_lines(source)):
            return cls(source, {}).whole(records)
        return follow(source, cls.format, cls)

    def is_prompt(self, record: Record) -> bool:
        """Whether the user speaks in this line, so that no earlier call is still running."""
        return False

    def is_settled(self, upcoming: Record | None) -> bool:
        return not self.work.is_waiting or (upcoming is not None and self.is_prompt(upcoming))

    def conversation(self, messages: list[Message]) -> Conversation:
        return self.agent_conversation(self.format, messages)

    def whole(self, records: Iterable[Record]) -> Iterator[Conversation]:
        for record in records:
            self.feed(record)
        if self.messages:
            conversation = self.conversation(self.messages)
            yield replace(conversation, title=self.title, id_is_unique=bool(conversation.id))

    def at(self, *times: object) -> None:
        """The first of these that is a time is that of all that follows."""
        found = (moment(time, self.source.options.zone) for time in times)
        self.time = next(filter(None, found), None)

    def say(self, role: Role, text: str, id: str | None, blocks: object = None) -> None:
        """`blocks` are searched for images."""
        if role == "user":
            self.work.stop_waiting()
        pictures = building.pictures_in(blocks)
        self.messages += building.said(role, text, id=id, timestamp=self.time, pictures=pictures)

    def call(self, tool: object, arguments: object, id: str | None, key: str | None = None) -> None:
        self.work.call(tool, arguments, id=id, timestamp=self.time, key=key)

    def end_call(self, key: str | None, output: str, failed: bool | None) -> None:
        """The output of a refused call, or of a question, is what the user typed."""
        if failed and (refusal := _REFUSAL.match(output)):
            self.work.reply(key, refusal[1] or "", timestamp=self.time)
        elif self.work.is_question(key) and not failed:
            self.work.reply(key, output, timestamp=self.time)
        else:
            self.work.result(key, output, failed=failed)
