"""Which stored session, if any, is this conversation?"""

from collections.abc import Callable, Iterable, Sequence

import apsw

from episodestore.basics.conversations import Conversation, Message
from episodestore.ingest.identity.likeness import is_but_for_secrets, is_start_of, starts_with
from episodestore.ingest.identity.rereading import forms_of, is_fuller_call
from episodestore.storage import known_turns, sessions, turns
from episodestore.storage.known_turns import KnownTurn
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

    def continuing(keys: Iterable[int]) -> list[int]:
        return [
            key
            for key in keys
            if not is_taken(key)
            and _one_begins_the_other(db, key, messages)
            and _began_with(db, key, messages, source)
        ]

    def overlapping(keys: Iterable[int]) -> int | None:
        return next(
            (key for key in keys if not is_taken(key) and _overlaps(db, key, messages)), None
        )

    if conversation.id:
        named = sessions.with_origin(db, user_key, conversation.id)
        fitting = named if conversation.id_is_unique else continuing(named)
        return fitting[0] if fitting else overlapping(named)
    if not messages:
        return None
    if fitting := continuing(sorted(_opening_alike(db, user_key, messages, source))):
        # Of "A B" and "A B C", the conversation "A B C D" carries on the second.
        return min(fitting, key=lambda key: abs(_length(db, key) - len(messages)))
    # An edited file is a new conversation, but must not bring back what was forgotten of the old.
    return overlapping(known_turns.sessions_that_forgot(db, user_key, messages))


def _opening_alike(
    db: apsw.Connection, user_key: int, messages: Sequence[Message], source: str
) -> set[int]:
    """Many conversations open with "Hi", so the second turn is the better clue."""
    if len(messages) == 1:
        keys = known_turns.sessions_with(db, user_key, messages[0], 0, LAST_POSITION)
    else:
        keys = known_turns.sessions_with(db, user_key, messages[0], 0, 1)
        for form in forms_of(messages[1]):
            keys += known_turns.sessions_with(db, user_key, form, 1, LAST_POSITION)
    # Where this file held a turn or two, the last of them may have grown since.
    newest = sessions.newest_from(db, user_key, source)
    return {*keys, newest} if newest else set(keys)


def _one_begins_the_other(db: apsw.Connection, key: int, messages: Sequence[Message]) -> bool:
    by_position = known_turns.first_digests(db, key, len(messages))
    if not (known := list(by_position.values())):
        return True
    for (position, fingerprint), message in zip(
        list(by_position.items())[:-1], messages, strict=False
    ):
        if fingerprint != turns.digest_of(message):
            turn = known_turns.at(db, key, position)
            if not (turn and _is_read_anew(turn, message)):
                return False
    last, its_twin = known_turns.at(db, key, max(by_position)), messages[len(known) - 1]
    if known[-1] == turns.digest_of(its_twin) or (last and _is_read_anew(last, its_twin)):
        return True
    grew = last and known_turns.is_last(db, key, last.position) and is_start_of(last, its_twin)
    is_older_copy = last and len(known) == len(messages) and starts_with(last, its_twin)
    return bool(grew or is_older_copy)


def _is_read_anew(known: KnownTurn, message: Message) -> bool:
    return is_but_for_secrets(known, message) or is_fuller_call(known, message)


def _began_with(db: apsw.Connection, key: int, messages: Sequence[Message], source: str) -> bool:
    """The same words on another day are another conversation, unless it is the file's dates that
    are now read differently."""
    first = known_turns.at(db, key, 0)
    if not first or not messages or first.has_time_of(messages[0]):
        return True
    return sessions.row(db, key).source == source


def _overlaps(db: apsw.Connection, key: int, messages: Sequence[Message]) -> bool:
    """Whether the conversation is this session after edits, and no mere namesake."""
    shared = set()
    for message in messages:
        for known in known_turns.versions_of(db, key, message.id) if message.id else ():
            if has_unique_id(message) or is_start_of(known, message):
                return True
        if known_turns.twins_of(db, key, message, start=0):
            shared.add(message.content)
    return len(shared) >= max(2, min(len(messages), _length(db, key)) / 2)


def _length(db: apsw.Connection, key: int) -> int:
    return sessions.row(db, key).next_position
