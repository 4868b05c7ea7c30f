"""Tables with a row for each turn, in CSV or JSON, which may mix several conversations."""

import io
from collections.abc import Iterator
from dataclasses import replace

from episodestore.basics.conversations import Conversation, Message
from episodestore.readers import decoding, limits
from episodestore.readers.source import Source
from episodestore.readers.values import Record, label_of, looks_unique, parse_json, record_of

SESSION_KEYS = ("session_id", "conversation_id", "chat_id", "thread_id", "sessionId")
ENOUGH_TO_TELL = 8  # messages


def session_of(row: Record) -> str | None:
    return label_of(*map(row.get, SESSION_KEYS))


def is_exported(row: Record) -> bool:
    """Whether the row is from one of our own exports, whose turns are already clean."""
    return all(key in row for key in ("session_id", "episode_id", "position", "role", "content"))


def table_lines(source: Source, offset: int) -> Iterator[tuple[str, int]]:
    """The lines from an offset on, with their ends. Sizes are in bytes where bookmarks are kept."""
    if source.encoding != decoding.UTF_8:
        text = io.StringIO(source.text(keep_line_ends=True), newline="")
        yield from ((line, len(line)) for line in text)
        return
    with source.open() as stream:
        if offset:
            stream.seek(offset)
        data = stream.read(limits.UNIT_BYTES + 1)
    if len(data) > limits.UNIT_BYTES:
        raise limits.too_large("the text", limits.UNIT_BYTES)
    # A table that began in plain ASCII may go on in another encoding.
    encoding = decoding.encoding_of(data[: limits.ENCODING_BYTES]) if offset else source.encoding
    for line in data.rstrip(b"\x1a\x00").splitlines(keepends=True):
        yield decoding.decode(line, encoding), len(line)


class Sessions:
    """Gathers rows into conversations, in the order of their first rows.

    Rows after the last call of `settle` may yet change, and so lie beyond a bookmark.
    """

    def __init__(self, format: str, *, continues: bool = False) -> None:
        self._format = format
        self._by_id: dict[str | None, Conversation] = {}
        self._settled: dict[str | None, int] = {}  # counts of messages, where there may be more
        self.continues = continues  # the rows that name no session have begun a conversation

    def __len__(self) -> int:
        return len(self._by_id)

    def messages_for(self, row: Record) -> list[Message]:
        """Those of the row's conversation so far, for the caller to add to."""
        key = session_of(row)
        if key not in self._by_id:
            metadata = row.get("session_metadata")
            metadata = record_of(parse_json(metadata) if isinstance(metadata, str) else metadata)
            self._by_id[key] = Conversation(
                self._format, [], key, looks_unique(key), is_interleaved=True, metadata=metadata
            )
        conversation = self._by_id[key]
        conversation.title = conversation.title or label_of(row.get("title"))
        conversation.project = conversation.project or label_of(row.get("project"))
        self._settled.setdefault(key, len(conversation.messages))
        return conversation.messages

    def settle(self) -> None:
        self._settled.clear()

    def would_cut_a_stub(self) -> bool:
        """A conversation is told from others by its first part, so that must not be too short."""
        return any(
            0 < count < min(ENOUGH_TO_TELL, len(self._by_id[key].messages))
            for key, count in self._settled.items()
        )

    def take_settled(self) -> list[Conversation]:
        parts = []
        for key, conversation in self._by_id.items():
            count = self._settled.get(key, len(conversation.messages))
            if messages := conversation.messages[:count]:
                del conversation.messages[:count]
                continues = key is None and self.continues
                parts.append(replace(conversation, messages=messages, continues=continues))
                self.continues |= key is None
        self._settled = dict.fromkeys(self._settled, 0)
        return parts

    def take_all(self) -> list[Conversation]:
        self.settle()
        return self.take_settled()
