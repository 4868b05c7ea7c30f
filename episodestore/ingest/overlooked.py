"""What the first release's readers passed over beside forgotten turns is forgotten with them.

That release left no note of which messages a file held. One is taken to have been there if it lies
between known turns, or within the size that the file then had, or is of a kind that was not read.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import apsw

from episodestore import readers
from episodestore.basics.conversations import Conversation, Message
from episodestore.core import Core
from episodestore.errors import UnreadableError
from episodestore.ingest.identity.alignment import Alignment
from episodestore.ingest.identity.ids import Changes
from episodestore.ingest.identity.rereading import forms_of
from episodestore.ingest.sources import OfferedFile
from episodestore.readers.interface import Bookmark, Finding, PassedOver, ReadOptions, Resumed
from episodestore.storage import known_turns
from episodestore.storage.carrying import Place
from episodestore.storage.digests import digest
from episodestore.storage.known_turns import KnownTurn
from episodestore.storage.sources import files, old_files, readings
from episodestore.storage.sources.old_files import OldFile

LEFT_OUT = "messages left out because they stood beside turns that were forgotten"


def read_marking(
    core: Core, file: OfferedFile, options: ReadOptions, bookmark: Bookmark | None
) -> Iterator[Finding]:
    """Read the file, and mark the messages that it held when the first release read it."""
    size, old_size = file.path.stat().st_size, _size_at_first_release(core, file)
    held: Counter[int] | None = None
    for finding in readers.read(file.path, options, bookmark):
        if isinstance(finding, Resumed):
            old_size = 0  # all that follows is new
        elif isinstance(finding, Conversation) and 0 < old_size <= size:
            if held is None and old_size < size:
                held = _held_by(file.path, old_size, options)
            finding.messages = [_marked(message, held) for message in finding.messages]
        yield finding


def _size_at_first_release(core: Core, file: OfferedFile) -> int:
    """0 if it does not matter, or if a later release has noted a reading of the file."""
    with core.reading_as(file.user_id) as (db, user_key):
        if not (files.first_release_read_until(db) and known_turns.anything_forgotten(db)):
            return 0
        if readings.newest(db, readings.path_key(user_key, file.name), 1):
            return 0
        state = files.get(db, user_key, file.name)
        if not state.format:
            return original.size if (original := original_of(db, user_key, file)) else 0
    return int(state.signature.split()[0]) if state.signature else 0


def original_of(db: apsw.Connection, user_key: int, file: OfferedFile) -> OldFile | None:
    """The first release's file that this seems to be a copy of, if anything is forgotten."""
    if files.first_release_read_until(db) and known_turns.anything_forgotten(db):
        with suppress(OSError):
            return old_files.original_of(db, user_key, file.name, file.path.stat().st_size)
    return None


def amid(
    session: Place, holder: apsw.Connection, held: list[tuple[int, int]]
) -> list[tuple[int, int]]:
    """What another store has between the turns it `held` of a session that is forgotten whole.

    Turns go by their session's key and their position.
    """
    if not (held and files.first_release_read_until(session.db)):
        return []
    if not all(map(_is_old_and_forgotten, known_turns.between(session.db, session.key, 0))):
        return []
    found = []
    for key, places in groupby(sorted(held), lambda place: place[0]):
        positions = [position for _, position in places]
        turns = known_turns.between(holder, key, positions[0], positions[-1])
        found += [(key, turn.position) for turn in turns if not turn.is_forgotten]
    return found


def _marked(message: Message, held: Counter[int] | None) -> Message:
    if held is not None:
        held[key := _key(message)] -= 1
        if held[key] < 0:
            return message
    return replace(message, may_be_overlooked=True)


def _held_by(path: Path, size: int, options: ReadOptions) -> Counter[int]:
    held: Counter[int] = Counter()
    with suppress(UnreadableError, PassedOver):  # only a file that grows at its end can tell
        for finding in readers.read(path, replace(options, up_to_bytes=size)):
            if isinstance(finding, Conversation):
                held.update(map(_key, finding.messages))
    return held


def _key(message: Message) -> int:
    return digest(message.id, message.name, message.content)


class WaryAlignment(Alignment):
    """Also withholds the messages that were overlooked beside forgotten turns."""

    def compare(
        self, db: apsw.Connection, session_key: int | None, messages: Sequence[Message]
    ) -> Changes:
        changes = super().compare(db, session_key, messages)
        if not (session_key and changes.new and known_turns.has_forgotten_turns(db, session_key)):
            return changes
        read_until = files.first_release_read_until(db)
        if read_until and (changes.late or any(each.may_be_overlooked for each in changes.new)):
            known = [t for t in known_turns.between(db, session_key, 0) if t.position >= 0]
            found = self._overlooked(known, messages, changes, read_until) - changes.withheld
            changes.withheld |= found
            changes.doubts[LEFT_OUT] += len(found)
        return changes

    def _overlooked(
        self, known: list[KnownTurn], messages: Sequence[Message], changes: Changes, read_until: int
    ) -> set[int]:
        """By their number among the new ones."""
        if not any(map(_is_old_and_forgotten, known)):
            return set()
        other_words = {turn.words for turn in known if not _is_old_and_forgotten(turn)}
        other_words |= {digest(grown.content) for grown in changes.grown.values()}
        # A source that has dropped its first turns has new ones within its old size.
        keeps_its_start = known[0].position in self.used
        numbers = {id(message): number for number, message in enumerate(changes.new)}
        runs = [list(run) for _, run in groupby(messages, lambda each: id(each) in numbers)]
        found = set()
        for place, run in enumerate(runs):
            if id(run[0]) not in numbers:
                continue
            before = runs[place - 1][-1:] if place else []
            neighbours = before + (runs[place + 1][:1] if place + 1 < len(runs) else [])
            if neighbours and all(
                any(digest(form.content) in other_words for form in forms_of(each))
                for each in neighbours
            ):
                continue
            for message in run:
                is_later = message.is_dated and known_turns.time_of(message) > read_until
                was_there = len(neighbours) == 2 or (message.may_be_overlooked and keeps_its_start)
                if was_there and not is_later:
                    found.add(numbers[id(message)])
        return found


def _is_old_and_forgotten(turn: KnownTurn) -> bool:
    """A later release notes, of each turn that it imports, whether it is dated."""
    return turn.is_forgotten and turn.is_dated is None
