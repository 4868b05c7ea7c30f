"""Tables with a row for each turn, in CSV or JSON, which may mix several conversations."""

from episodestore.basics.conversations import Conversation, Message
from episodestore.readers.values import Record, label_of, looks_unique, parse_json, record_of

SESSION_KEYS = ("session_id", "conversation_id", "chat_id", "thread_id", "sessionId")


def session_of(row: Record) -> str | None:
    return label_of(*map(row.get, SESSION_KEYS))


def is_exported(row: Record) -> bool:
    """Whether the row is from one of our own exports, whose turns are already clean."""
    return all(key in row for key in ("session_id", "episode_id", "position", "role", "content"))


class Sessions:
    """Gathers rows into conversations, in the order of their first rows."""

    def __init__(self, format: str) -> None:
        self._format = format
        self._by_id: dict[str | None, Conversation] = {}

    def add(self, row: Record, messages: list[Message]) -> list[Message]:
        """Returns all the messages of the row's conversation so far."""
        key = session_of(row)
        if key not in self._by_id:
            metadata = row.get("session_metadata")
            metadata = record_of(parse_json(metadata) if isinstance(metadata, str) else metadata)
            self._by_id[key] = Conversation(
                self._format, [], key, looks_unique(key), metadata=metadata
            )
        conversation = self._by_id[key]
        conversation.messages += messages
        conversation.title = conversation.title or label_of(row.get("title"))
        conversation.project = conversation.project or label_of(row.get("project"))
        return conversation.messages

    def conversations(self) -> list[Conversation]:
        return [conversation for conversation in self._by_id.values() if conversation.messages]
