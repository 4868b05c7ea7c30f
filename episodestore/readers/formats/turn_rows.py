"""JSON with one turn in each object: an array of messages, or JSONL with one on each line."""

from collections.abc import Iterator

from episodestore.basics.conversations import Conversation, Message
from episodestore.readers import api_messages
from episodestore.readers.formats.own_export import verbatim
from episodestore.readers.interface import Finding
from episodestore.readers.lines import damaged_lines
from episodestore.readers.logs import Log, follow
from episodestore.readers.rows import Sessions, is_exported, session_of
from episodestore.readers.source import Source
from episodestore.readers.values import Record

FORMAT = "turns"


def recognises(source: Source) -> bool:
    return any(map(api_messages.is_message, source.records))


def read(source: Source) -> Iterator[Finding]:
    if source.bookmark or _is_one_conversation(source):
        return follow(source, FORMAT, _Turns)
    return _grouped(source)


def _is_one_conversation(source: Source) -> bool:
    return bool(source.json and source.json.by_line) and not any(map(session_of, source.records))


def _grouped(source: Source) -> Iterator[Finding]:
    assert source.json is not None
    sessions = Sessions(FORMAT)
    lists: dict[str | None, api_messages.MessageList] = {}
    damaged = 0
    for row in source.json.values(*source.json.records_path):
        if not isinstance(row, dict):
            damaged += 1
        elif is_exported(row):
            sessions.add(row, [verbatim(row, source)])
        else:
            so_far = api_messages.MessageList(sessions.add(row, []), source.options)
            lists.setdefault(session_of(row), so_far).add(row)
    yield from sessions.conversations()
    yield from damaged_lines(damaged)


class _Turns(Log):
    def __init__(self, source: Source, state: Record) -> None:
        super().__init__(source, state)
        self._list = api_messages.MessageList(self.messages, source.options, self.chained_id)

    def is_settled(self, upcoming: Record | None) -> bool:
        return not self._list.work.is_waiting or self._list.goes_on_at(upcoming or {})

    def feed(self, record: Record) -> None:
        self._list.add(record)

    def conversation(self, messages: list[Message]) -> Conversation:
        return Conversation(FORMAT, messages)
