"""The rule for a message with an id: it is a stored turn, has grown from one, or is an edit."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field

import apsw

from episodestore.basics.conversations import Message
from episodestore.ingest.identity.likeness import is_start_of, starts_with
from episodestore.ingest.identity.rereading import is_fuller_call, was_read_with_wrapping
from episodestore.storage import known_turns, turns
from episodestore.storage.known_turns import KnownTurn

log = logging.getLogger(__name__)


@dataclass
class Changes:
    new: list[Message] = field(default_factory=list)
    grown: dict[int, Message] = field(default_factory=dict)  # by position
    grown_forgotten: dict[int, Message] = field(default_factory=dict)

    def note_growth(self, known: KnownTurn, message: Message) -> None:
        if turns.digest_of(message) != known.digest:
            grown = self.grown_forgotten if known.content is None else self.grown
            grown[known.position] = message


def position_among(versions: Sequence[KnownTurn], message: Message, changes: Changes) -> int | None:
    """Which of the turns with its id the message is, noting any growth. None for an edit."""
    for known in versions:
        if known.content is None and is_start_of(known, message):
            changes.note_growth(known, message)
        if known.content is None or starts_with(known, message):
            return known.position
    for known in reversed(versions):
        if is_start_of(known, message) or is_fuller_call(known, message):
            changes.note_growth(known, message)
            return known.position
        if was_read_with_wrapping(known, message):
            return known.position
    return None


def final_versions(messages: Sequence[Message]) -> list[Message]:
    """Where a source repeats a message as it grows, keep its longest form, in its first place."""
    kept: list[Message] = []
    places: dict[str, int] = {}
    for message in messages:
        place = places.get(message.id or "")
        if place is not None and message.content.startswith(kept[place].content):
            kept[place] = message
        elif place is None or not kept[place].content.startswith(message.content):
            if message.id:
                places[message.id] = len(kept)
            kept.append(message)
    return kept


def changes_from_caller(
    db: apsw.Connection, session_key: int, messages: Sequence[Message]
) -> Changes:
    """A caller says what to store, so a turn with no id is new, and so is one that was forgotten.

    An id makes a call safe to repeat, so an edit is passed over, where an import would add it.
    """
    changes = Changes()
    new_ids = set()
    for message in final_versions(messages):
        versions = known_turns.versions_of(db, session_key, message.id) if message.id else []
        stored = [known for known in versions if known.content is not None]
        if not message.id or not (stored or message.id in new_ids):
            changes.new.append(message)
            new_ids.add(message.id)
        elif position_among(stored, message, changes) is None:
            log.warning("Not adding turn %r: the session has that id, with other text", message.id)
    return changes
