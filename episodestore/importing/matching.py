"""Which stored session, if any, is this conversation?"""

from collections.abc import Callable, Sequence

import apsw

from episodestore.conversations import Conversation, Message
from episodestore.storage import recognising, sessions, turns
from episodestore.storage.turns import LAST_POSITION

# A message id this long names one message in the world; a shorter one may be a row number.
UNIQUE_ID_LENGTH = 16


def has_unique_id(message: Message) -> bool:
    return len(message.id or "") >= UNIQUE_ID_LENGTH


def find_session(
    db: apsw.Connection,
    user_key: int,
    conversation: Conversation,
    source: str,
    is_taken: Callable[[int], bool],
) -> int | None:
    """`is_taken` tells the sessions that an earlier conversation of the same file has become."""
    messages = conversation.messages
    if conversation.id:
        named = sessions.with_origin(db, user_key, conversation.id)
        if conversation.id_is_unique:
            return named[0] if named else None
        free = [key for key in named if not is_taken(key)]
        return next(
            (key for key in free if _one_begins_the_other(db, key, messages)), None
        ) or next((key for key in free if _overlaps(db, key, messages)), None)
    if not messages:
        return None
    alike = _opening_alike(db, user_key, messages, source)
    fitting = [
        key
        for key in sorted(alike)
        if not is_taken(key) and _one_begins_the_other(db, key, messages)
    ]
    # Of "A B" and "A B C", the conversation "A B C D" carries on the second.
    return min(fitting, key=lambda key: abs(_length(db, key) - len(messages)), default=None)


def _opening_alike(
    db: apsw.Connection, user_key: int, messages: Sequence[Message], source: str
) -> set[int]:
    """Many conversations open with "Hi", so the second turn is the better clue."""
    if len(messages) == 1:
        keys = recognising.sessions_with(db, user_key, messages[0], 0, LAST_POSITION)
    else:
        keys = recognising.sessions_with(db, user_key, messages[1], 1, LAST_POSITION)
        keys += recognising.sessions_with(db, user_key, messages[0], 0, 1)
    # Where this file held a turn or two, the last of them may have grown since.
    newest = sessions.newest_from(db, user_key, source)
    return {*keys, newest} if newest else set(keys)


def _one_begins_the_other(db: apsw.Connection, key: int, messages: Sequence[Message]) -> bool:
    by_position = recognising.first_digests(db, key, len(messages))
    if not (known := list(by_position.values())):
        return True
    if known[:-1] != [turns.digest_of(message) for message in messages[: len(known) - 1]]:
        return False
    last, its_twin = recognising.at(db, key, max(by_position)), messages[len(known) - 1]
    if known[-1] == turns.digest_of(its_twin):
        return True
    grew = last and recognising.is_last(db, key, last.position) and last.is_start_of(its_twin)
    is_older_copy = last and len(known) == len(messages) and last.starts_with(its_twin)
    return bool(grew or is_older_copy)


def _overlaps(db: apsw.Connection, key: int, messages: Sequence[Message]) -> bool:
    """Whether a conversation with the same weak id is this one after edits, and no namesake."""
    shared = set()
    for message in messages:
        for known in recognising.versions_of(db, key, message.id) if message.id else ():
            if has_unique_id(message) or known.is_start_of(message):
                return True
        if recognising.positions_of(db, key, fingerprint := turns.digest_of(message), 0):
            shared.add(fingerprint)
    return len(shared) >= max(2, min(len(messages), _length(db, key)) / 2)


def _length(db: apsw.Connection, key: int) -> int:
    return int(sessions.column(db, key, "next_position"))
