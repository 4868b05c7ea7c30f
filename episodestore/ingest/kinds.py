"""Settle an imported session's kind of source and its format."""

import apsw

from episodestore.basics.conversations import Conversation
from episodestore.basics.reach import kind_by_speakers
from episodestore.storage import sessions

# Who speaks in so many turns tells the kind, where the format does not.
TELLING_TURNS = 100


def settle(db: apsw.Connection, key: int, conversation: Conversation, path: str) -> None:
    """Only the file that a messenger chat came from can make it less private."""
    stored = sessions.row(db, key)
    is_own_file = stored.source in (None, path)
    if conversation.exported and stored.next_position and conversation.kind != "messenger":
        return
    if stored.kind == "messenger" and not is_own_file:
        return
    kind = conversation.kind
    if kind is None:
        if stored.format not in (None, conversation.format):
            return  # as when a meeting comes again in a CSV export
        coming = [(each.role, each.name) for each in conversation.messages[:TELLING_TURNS]]
        kind = kind_by_speakers([*sessions.first_speakers(db, key, TELLING_TURNS), *coming])
        if stored.kind == "messenger" and stored.next_position > TELLING_TURNS:
            return
    format = conversation.exported.get("format") if conversation.exported else conversation.format
    sessions.set_kind(db, key, kind, format if isinstance(format, str) else None)
