"""A file that is now cut into other turns than at its first import cannot be laid beside them."""

import re

import apsw

from episodestore.basics.conversations import Conversation
from episodestore.storage import known_turns, sessions
from episodestore.storage.sources import readings

READ_DIFFERENTLY = "this release reads it differently; `episode-store reread` renews its session"
WAS_FORGOTTEN = (
    "it may hold what was forgotten, which this release reads differently; see `ingest --replace`"
)
ONE_CONVERSATION_FORMATS = ("text", "meeting", "subtitles", "whatsapp")
SHARE_IN_COMMON = 0.8
_WORD = re.compile(r"[^\W\d_]+")


def may_be_recut(old_format: str, new_format: str) -> bool:
    return old_format != new_format or old_format in ONE_CONVERSATION_FORMATS


def reason_to_wait(
    db: apsw.Connection, user_key: int, source: str, old_format: str, conversation: Conversation
) -> str | None:
    """Why a conversation that matches no session must not become one, in a file read before."""
    if not may_be_recut(old_format, conversation.format):
        return None
    if readings.newest(db, readings.path_key(user_key, source), 1):
        return None  # the first release noted no readings, so a later one has been here
    key = sessions.newest_from(db, user_key, source)
    if not key:
        return WAS_FORGOTTEN if readings.has_unread_tombstone(db, user_key) else None
    turns = known_turns.between(db, key, 0)
    if any(turn.is_forgotten for turn in turns):
        return WAS_FORGOTTEN
    old = {word for turn in turns for word in _WORD.findall(turn.content or "")}
    # The file may have grown, so only its opening is compared.
    opening = [word for each in conversation.messages for word in _WORD.findall(each.content)]
    opening = opening[: len(old) // 2 + 1]
    is_same = sum(word in old for word in opening) > SHARE_IN_COMMON * len(opening)
    return READ_DIFFERENTLY if is_same else None
