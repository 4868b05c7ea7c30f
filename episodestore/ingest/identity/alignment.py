"""Which of a conversation's messages are new to its session, and which have merely grown?"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import apsw

from episodestore.basics.conversations import Message
from episodestore.ingest.identity import ids
from episodestore.ingest.identity.ids import Changes
from episodestore.ingest.identity.likeness import is_but_for_secrets, is_start_of, starts_with
from episodestore.ingest.identity.rereading import is_fuller_call
from episodestore.storage import known_turns, sessions, turns


@dataclass
class Alignment:
    """Lays one reading of a conversation, part by part, beside the turns that are stored.

    A stored turn stands for one message at most, so the same words said twice are two turns.
    """

    start: int = 0  # the turns before this position were matched in an earlier reading
    following: int = 0  # the position after that of the last message seen
    used: set[int] = field(default_factory=set)
    is_own_source: bool = False  # the session came from the file that is being read

    def compare(
        self, db: apsw.Connection, session_key: int | None, messages: Sequence[Message]
    ) -> Changes:
        changes = Changes()
        end = sessions.row(db, session_key).next_position if session_key else 0
        for message in ids.final_versions(messages):
            position = None
            if session_key and message.id:
                position = self._by_id(db, session_key, message, changes)
            elif session_key:
                is_last = message is messages[-1]
                position = self._by_words(db, session_key, message, changes, is_last)
            if position is None:
                position = end + len(changes.new)
                changes.new.append(message)
            self.used.add(position)
            self.following = position + 1
        return changes

    def _by_id(
        self, db: apsw.Connection, session_key: int, message: Message, changes: Changes
    ) -> int | None:
        versions = known_turns.versions_of(db, session_key, message.id or "")
        if versions:
            return ids.position_among(versions, message, changes)
        return self._stored_without_id(db, session_key, message)

    def _stored_without_id(
        self, db: apsw.Connection, session_key: int, message: Message
    ) -> int | None:
        """The same turn may have come before from a copy that had no ids, such as a CSV file."""
        for turn in turns.between(db, session_key, self.following, self.following):
            is_free = turn.message_id is None and turn.position not in self.used
            if is_free and turn.digest == turns.digest_of(message):
                return turn.position
        known = known_turns.at(db, session_key, self.following)
        if known and known.content is None and known.position not in self.used:
            return known.position if known.digest == turns.digest_of(message) else None
        return None

    def _by_words(
        self,
        db: apsw.Connection,
        session_key: int,
        message: Message,
        changes: Changes,
        is_last: bool,
    ) -> int | None:
        known = known_turns.at(db, session_key, self.following)
        if known and known.position in self.used:
            known = None
        # A file that repeats itself from its start is the same file, whatever its times say.
        repeats_itself = self.is_own_source and not changes.new
        is_in_step = known and (repeats_itself or known.has_time_of(message))
        if known and is_in_step and known.digest == turns.digest_of(message):
            return known.position
        if known and is_in_step and is_fuller_call(known, message):
            changes.note_growth(known, message)
            return known.position
        twins = known_turns.twins_of(db, session_key, message, self.start)
        if free := [twin.position for twin in twins if twin.position not in self.used]:
            return next((position for position in free if position >= self.following), free[0])
        if not known or not is_in_step:
            return None
        may_have_grown = known_turns.is_last(db, session_key, known.position)
        if is_start_of(known, message) and (may_have_grown or is_but_for_secrets(known, message)):
            changes.note_growth(known, message)
            return known.position
        is_older = starts_with(known, message) and (is_last or is_but_for_secrets(known, message))
        return known.position if is_older else None
