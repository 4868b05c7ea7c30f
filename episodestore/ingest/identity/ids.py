"""The rule for a message with an id: it is a stored turn, has grown from one, or is an edit."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import apsw

from episodestore.basics.conversations import Message
from episodestore.ingest.identity.likeness import is_shortened, is_start_of, starts_with
from episodestore.ingest.identity.rereading import has_other_name_end, was_read_with_wrapping
from episodestore.storage import known_turns
from episodestore.storage.known_turns import KnownTurn

log = logging.getLogger(__name__)

# A message id this long names one message in the world; a shorter one may be a row number.
UNIQUE_ID_LENGTH = 16

EDITED = "messages that differ from the turn in their place, and were stored beside it"
SHORTER = "messages that a longer stored turn already holds"
WITHHELD = "messages left out because they resemble the forgotten turn in their place"


@dataclass
class Changes:
    new: list[Message] = field(default_factory=list)
    # Of the new ones, by their number: edits and insertions, and new forms of forgotten turns.
    late: set[int] = field(default_factory=set)
    withheld: set[int] = field(default_factory=set)
    grown: dict[int, Message] = field(default_factory=dict)  # by position
    grown_forgotten: dict[int, Message] = field(default_factory=dict)
    doubts: Counter[str] = field(default_factory=Counter)

    def note_growth(self, known: KnownTurn, message: Message) -> None:
        if known.content is None:
            if len(message.content) > known.length:
                self.grown_forgotten[known.position] = message
        elif message.content != known.content:
            self.grown[known.position] = message


def has_unique_id(message: Message) -> bool:
    return len(message.id or "") >= UNIQUE_ID_LENGTH


def version_of(
    versions: Sequence[KnownTurn], message: Message, changes: Changes
) -> KnownTurn | None:
    """Which of the turns with its id the message is, noting any growth. None for an edit."""
    for known in versions:
        if known.content == message.content:
            return known
    for known in versions:
        if known.is_forgotten and is_start_of(known, message):
            changes.note_growth(known, message)
        if known.is_forgotten or starts_with(known, message):
            changes.doubts[SHORTER] += is_shortened(known, message)
            return known
    for known in reversed(versions):
        if is_start_of(known, message):
            changes.note_growth(known, message)
            return known
        if was_read_with_wrapping(known, message) or has_other_name_end(known, message):
            return known
    return None


def final_versions(messages: Sequence[Message]) -> tuple[list[Message], list[Message]]:
    """Where a source repeats a message as it grows, keep its longest form, in its first place.

    Also returns the shorter forms that came after a longer one.
    """
    kept: list[Message] = []
    shorter = []
    versions: dict[tuple[str, str], list[int]] = {}
    for message in messages:
        places = versions.setdefault((message.id, message.role), []) if message.id else []
        for place in places[:-4:-1]:  # the latest few: a faulty source has one id for all
            if message.content.startswith(kept[place].content):
                kept[place] = message
                break
            if kept[place].content.startswith(message.content):
                shorter.append(message)
                break
        else:
            places.append(len(kept))
            kept.append(message)
    return kept, shorter


def changes_from_caller(
    db: apsw.Connection, session_key: int, messages: Sequence[Message]
) -> Changes:
    """A caller says what to store, so a turn with no id is new, and so is one that was forgotten.

    An id makes a call safe to repeat, so an edit is passed over, where an import would add it.
    """
    changes = Changes()
    new_ids = set()
    final, shorter = final_versions(messages)
    for message in final:
        versions = known_turns.versions_of(db, session_key, message.id) if message.id else []
        stored = [known for known in versions if not known.is_forgotten]
        if not message.id or not (stored or message.id in new_ids):
            changes.new.append(message)
            new_ids.add(message.id)
        elif (known := version_of(stored, message, changes)) is None:
            log.warning("Not adding turn %r: the session has that id, with other text", message.id)
        elif is_shortened(known, message):
            shorter.append(message)
    for message in shorter:
        log.warning("Not shortening turn %r: the session has that id, with more text", message.id)
    return changes
