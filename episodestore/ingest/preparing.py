"""Clean, date and check a file's conversation, outside any transaction."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

from episodestore.basics.arguments import LONGEST_ID, encodable, json_object
from episodestore.basics.conversations import Conversation
from episodestore.text.cleaning import Cleaner


def prepare(
    conversation: Conversation,
    cleaner: Cleaner,
    undated: datetime,
    tell: Callable[[str], None],
) -> Conversation:
    """`undated` is the time of the first message, if nothing else gives it one."""
    messages = []
    is_dated = False  # a message without a time shares the real time of the one before it
    at = conversation.started_at or next(
        (message.timestamp for message in conversation.messages if message.timestamp), undated
    )
    for message in conversation.messages:
        at = message.timestamp or at
        is_dated |= bool(message.timestamp) and not conversation.has_relative_times
        messages.append(cleaner.message(message, tell, timestamp=at, is_dated=is_dated))
    return replace(
        conversation,
        messages=[message for message in messages if not message.is_empty],
        id=_usable_id(conversation.id),
        parent_id=_usable_id(conversation.parent_id),
        title=conversation.title and cleaner.text(conversation.title),
        fallback_title=conversation.fallback_title and cleaner.text(conversation.fallback_title),
        project=conversation.project and cleaner.text(conversation.project),
        metadata=cleaner.metadata(json_object(conversation.metadata, "its metadata")),
    )


def _usable_id(source_id: str | None) -> str | None:
    usable = encodable(source_id or "").replace("\0", "\ufffd")
    return usable[:LONGEST_ID] or None
