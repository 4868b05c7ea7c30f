"""JSON with one turn in each object: an array of messages, or JSONL with one on each line."""

from collections.abc import Iterator

from episodestore.readers import api_messages
from episodestore.readers import lines as jsonl
from episodestore.readers.api_messages import MessageList
from episodestore.readers.formats.own_export import verbatim
from episodestore.readers.interface import Finding
from episodestore.readers.rows import Sessions, is_exported, session_of
from episodestore.readers.source import Source
from episodestore.readers.values import Record

FORMAT = "turns"
KIND = None
# After so many rows of other sessions, a call that has no result holds the bookmark back no longer.
_LONGEST_WAIT = 1000


def recognises(source: Source) -> bool:
    return any(map(api_messages.is_message, source.records))


def read(source: Source) -> Iterator[Finding]:
    if source.bookmark or (source.json and source.json.by_line and not source.json.records_path):
        return _follow(source)
    return _read_whole(source)


class _Rows:
    def __init__(self, source: Source, *, continues: bool = False) -> None:
        self.sessions = Sessions(FORMAT, continues=continues)
        self.count = 0
        self._source = source
        self._lists: dict[str | None, MessageList] = {}
        self._waiting: dict[str | None, int] = {}  # for a call's result, since which row

    def add(self, row: Record) -> None:
        self.count += 1
        key, messages = session_of(row), self.sessions.messages_for(row)
        if is_exported(row):
            messages.append(verbatim(row, self._source.options.zone))
            return
        if key not in self._lists:
            self._lists[key] = MessageList(messages, self._source.options)
        self._lists[key].add(row)
        self._waiting.pop(key, None)
        if self._lists[key].work.is_waiting:
            self._waiting[key] = self.count

    def is_settled(self, upcoming: Record) -> bool:
        """Whether no later row can change a message, as a call's result does."""
        going_on = [session_of(upcoming)] if MessageList.goes_on_at(upcoming) else []
        latest = next((n for key, n in reversed(self._waiting.items()) if key not in going_on), 0)
        return not latest or self.count - latest > _LONGEST_WAIT


def _read_whole(source: Source) -> Iterator[Finding]:
    assert source.json is not None
    rows, damaged = _Rows(source), 0
    for row in source.json.values(*source.json.records_path):
        if isinstance(row, dict):
            rows.add(row)
        else:
            damaged += 1
    yield from rows.sessions.take_all()
    yield from jsonl.damaged_lines(damaged)


def _follow(source: Source) -> Iterator[Finding]:
    lines = jsonl.Lines(source, FORMAT)
    # The first release put bookmarks only into a conversation of rows that name no session.
    rows = _Rows(source, continues=lines.state.get("continues", bool(source.bookmark)))
    sessions, chunk_bytes = rows.sessions, source.options.chunk_bytes or jsonl.CHUNK_BYTES
    settled = chunk_start = lines.offset
    chunk_rows, is_under_way, is_line_open = 0, bool(source.bookmark), False

    def commit() -> Iterator[Finding]:
        nonlocal is_under_way
        yield from (parts := sessions.take_settled())
        if is_under_way := is_under_way or bool(parts):
            yield from lines.bookmark(settled, {"continues": sessions.continues})

    for row in lines:
        if not isinstance(row, dict):
            continue
        # A line without its newline may yet turn out to be damaged, so it closes nothing.
        is_line_open = lines.unterminated
        if not lines.is_mid_line and rows.is_settled({} if is_line_open else row):
            sessions.settle()
            settled = lines.offset
            is_long = settled - chunk_start >= chunk_bytes
            if len(sessions) == 1 and (is_long or rows.count - chunk_rows >= jsonl.CHUNK_MESSAGES):
                yield from commit()
                chunk_start, chunk_rows = settled, rows.count
        rows.add(row)
    if not is_line_open and rows.is_settled({}):
        sessions.settle()
        settled = lines.offset
    if is_under_way or not sessions.would_cut_a_stub():
        yield from commit()
    yield from sessions.take_all()
    yield from lines.notices()
