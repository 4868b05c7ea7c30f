"""A copy under another id, or in another format, must not bring forgotten turns back."""

from collections.abc import Sequence

import apsw

from episodestore.basics.conversations import Message
from episodestore.ingest.identity.rereading import forms_of
from episodestore.readers.work import anchor_of
from episodestore.storage import known_turns


def of_forgotten(db: apsw.Connection, user_key: int, messages: Sequence[Message]) -> list[bool]:
    """For each message, whether the user forgot these words of this very second, in any session.

    Two people may say "ok" at once, so under another name it takes two such turns in a row.
    """
    if not known_turns.anything_forgotten(db):
        return [False] * len(messages)
    found = [_was_forgotten(db, user_key, message) for message in messages]
    near = [False, *map(any, found), False]
    return [
        by_speaker or (by_anyone and (near[number] or near[number + 2]))
        for number, (by_speaker, by_anyone) in enumerate(found)
    ]


def _was_forgotten(db: apsw.Connection, user_key: int, message: Message) -> tuple[bool, bool]:
    """A question, an answer or a plan that is read only now goes with the turn it came with."""
    if (anchor := anchor_of(message.id)) and known_turns.is_forgotten_id(db, user_key, anchor):
        return True, True
    forms = forms_of(message) if message.is_dated else []
    found = [known_turns.was_forgotten(db, user_key, form) for form in forms]
    return max(found, default=(False, False))
