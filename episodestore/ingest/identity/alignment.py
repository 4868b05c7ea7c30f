"""Lay a conversation beside a session's turns: which messages are new, and which have grown?"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import apsw

from episodestore.basics.conversations import Message
from episodestore.ingest.identity import ids
from episodestore.ingest.identity.ids import EDITED, SHORTER, WITHHELD, Changes
from episodestore.ingest.identity.likeness import is_start_of
from episodestore.ingest.identity.pairing import pair_gaps, pair_twins
from episodestore.ingest.identity.sequence import KnownSequence
from episodestore.storage import known_turns, sessions


@dataclass
class Alignment:
    """One reading of one conversation, which may come in several parts."""

    floor: int = 0  # the turns before this position were matched in an earlier reading
    is_own_source: bool = False  # the session has this conversation's id, or came from its file
    used: set[int] = field(default_factory=set)  # positions
    _known: KnownSequence | None = None
    _end: int = 0  # the session's length, as far as this reading knows
    _start: int | None = None  # the turns before this position are no longer in the source
    _reached: int | None = None

    @property
    def reached(self) -> int:
        """The position from which a later reading may carry on."""
        return self.floor if self._reached is None else self._reached

    def compare(
        self, db: apsw.Connection, session_key: int | None, messages: Sequence[Message]
    ) -> Changes:
        """The caller appends what is new, in order and in the same transaction."""
        changes = Changes()
        messages, shorter = ids.final_versions(messages)
        changes.doubts[SHORTER] += len(shorter)
        end = sessions.row(db, session_key).next_position if session_key else 0
        if end != self._end:  # another writer was here between two parts
            self._known = None
        positions: list[int | None] = [None] * len(messages)
        edits: set[int] = set()
        withheld: set[int] = set()
        for number, message in enumerate(messages):
            if session_key and message.id:
                versions = known_turns.versions_of(db, session_key, message.id)
                if version := ids.version_of(versions, message, changes):
                    positions[number] = version.position
                    self.used.add(version.position)
                elif versions:
                    edits.add(number)
        if session_key and None in positions:
            if self._known is None:
                turns = known_turns.between(db, session_key, self.floor)
                self._known = KnownSequence(turns, self.used)
            replacing, withheld = self._by_words(self._known, messages, positions, changes)
            edits |= replacing
            self._recheck_growth(db, session_key, changes)
        last_known = max((n for n, at in enumerate(positions) if at is not None), default=-1)
        for number, (message, position) in enumerate(zip(messages, positions, strict=True)):
            if position is None:
                position = end + len(changes.new)
                if number < last_known or number in edits or number in withheld:
                    changes.late.add(len(changes.new))
                if number in withheld:
                    changes.withheld.add(len(changes.new))
                changes.new.append(message)
            self.used.add(position)
            self._reached = max(self.reached, position + 1)
        changes.doubts.update({EDITED: len(edits), WITHHELD: len(withheld)})
        self._end = end + len(changes.new)
        return changes

    def _by_words(
        self,
        known: KnownSequence,
        messages: Sequence[Message],
        positions: list[int | None],
        changes: Changes,
    ) -> tuple[set[int], set[int]]:
        """Fill in positions. Returns the numbers of the edits: of stored, and forgotten turns."""
        pairing = [None if at is None else known.index_of.get(at, -1) for at in positions]
        is_under_way = self.floor > 0 or self._reached is not None
        before = known.index_of.get(self.reached - 1, -1)
        start = known.index_of.get(self._start or 0, 0) if is_under_way else None
        start = pair_twins(known, messages, pairing, self.is_own_source, start, before)
        if not is_under_way and start < len(known.turns):
            self._start = known.turns[start].position
        edits = pair_gaps(known, messages, pairing, changes, before if is_under_way else None)
        withheld = set()
        for number, index in enumerate(pairing):
            if positions[number] is None and index is not None:
                turn = known.turns[index]
                if turn.is_forgotten and not is_start_of(turn, messages[number]):
                    withheld.add(number)
                else:
                    positions[number] = turn.position
        return edits, withheld

    def _recheck_growth(self, db: apsw.Connection, session_key: int, changes: Changes) -> None:
        """A turn may have been forgotten since an earlier part of this reading loaded it."""
        for position in list(changes.grown):
            if any(
                t.is_forgotten for t in known_turns.between(db, session_key, position, position)
            ):
                changes.grown_forgotten[position] = changes.grown.pop(position)
