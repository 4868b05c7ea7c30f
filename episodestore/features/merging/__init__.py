"""Take in another store as its JSON export would come in, without what either has forgotten."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import apsw

from episodestore.basics.times import now
from episodestore.core import Core
from episodestore.errors import InvalidInputError
from episodestore.features import exporting
from episodestore.features.merging.same_files import forgotten_with_files
from episodestore.ingest import overlooked
from episodestore.ingest.conversation_import import ConversationImport
from episodestore.ingest.editing import refresh_description
from episodestore.ingest.preparing import prepare
from episodestore.ingest.sources import OfferedFile, is_store_file
from episodestore.ingest.tally import Tally
from episodestore.records import FileNote
from episodestore.storage import carrying, erasing, sessions, users
from episodestore.storage.carrying import Account, Owner, Place
from episodestore.storage.rehearsing import Rehearsal
from episodestore.storage.sources import files, old_files


@dataclass(frozen=True)
class Deletion:
    """Turns of one store's session that the other store has forgotten."""

    user_id: str | None
    session_key: int
    session_id: str | None
    title: str | None
    positions: set[int]


class Merge:
    def __init__(self, core: Core, other: apsw.Connection, path: Path) -> None:
        """`other` is a throwaway copy of the store at `path`."""
        self._core, self._other, self._path = core, other, path

    def deletions(self) -> list[Deletion]:
        """What this store must lose, because the other has forgotten it."""
        with self._core.database.reading() as db:
            return list(_forgotten_by(self._other, db, or_replaced=False))

    def forget(self, deletions: list[Deletion]) -> None:
        for each in deletions:
            with self._core.database.writing_a_step() as db:
                erasing.forget_turns(db, each.session_key, each.positions, refresh_description)

    def take_in(self, tally: Tally) -> Iterator[None]:
        """Yields after each session. A merge that is cut short can be run again."""
        with self._core.database.reading() as db:
            left_out = list(_forgotten_by(db, self._other, or_replaced=True))
        for each in left_out:
            with self._other:
                erasing.forget_turns(
                    self._other, each.session_key, each.positions, refresh_description
                )
            tally.turns["skipped"] += len(each.positions)
        if read_until := files.first_release_read_until(self._other):
            with self._core.database.writing() as db:
                files.note_first_release_read(db, read_until)
        for owner in carrying.owners(self._other):
            with self._core.database.writing() as db:
                user_key = carrying.ensure_owner(db, owner)
            source = OfferedFile(self._path, owner.id or "")
            importer = ConversationImport(self._core, source, tally, user_key, old_format=None)
            for key in sessions.keys_of(self._other, owner.key):
                self._take_session(owner, Place(self._other, key), importer, tally)
                yield
            with self._core.database.writing() as db:
                old_files.carry(db, user_key, old_files.listed(self._other, owner.key))

    def _take_session(
        self, owner: Owner, theirs: Place, importer: ConversationImport, tally: Tally
    ) -> None:
        def note(reason: str) -> None:
            tally.notes.append(FileNote(str(self._path), reason))

        row = sessions.row(theirs.db, theirs.key)
        conversation = None
        if row.id is not None:
            told = exporting.as_conversation(theirs.db, theirs.key)
            told = replace(
                told,
                has_relative_times=carrying.is_undated(theirs),
                is_named_by_file=row.origin is None or row.format == "whatsapp",
            )
            conversation = prepare(told, self._core.cleaner, now(), note)
        with self._core.database.writing() as db:
            user_key, newest = carrying.ensure_owner(db, owner), sessions.newest_key(db)
            if conversation and owner.id:
                try:
                    users.ensure(db, owner.id)
                    session_id = carrying.id_of_twin(theirs, db, user_key) or conversation.id
                    importer.add(db, replace(conversation, id=session_id))
                except InvalidInputError as error:
                    tally.conversations["failed"] += 1
                    tally.errors.append(FileNote(str(self._path), f"session {row.id}: {error}"))
            mine = Place(db, sessions.newest_key(db))
            if mine.key > newest and carrying.have_same_turns(theirs, mine):
                carrying.copy_marks(theirs, mine)
            elif carrying.has_forgotten_more(theirs, db, user_key):
                carrying.copy_forgotten(theirs, db, user_key)


@contextmanager
def merging(core: Core, path: Path) -> Iterator[Merge]:
    if is_store_file(path, core.settings.store.path):
        raise InvalidInputError(f"{path} is this store's own file")
    if not path.is_file() or not path.stat().st_size:
        raise InvalidInputError(f"there is no store at {path}")
    timeout = core.settings.store.lock_timeout_seconds
    with closing(Rehearsal(path, timeout)) as copy, copy.connection() as other:
        yield Merge(core, other, path.resolve())


def _forgotten_by(
    forgetter: apsw.Connection, holder: apsw.Connection, *, or_replaced: bool
) -> Iterator[Deletion]:
    holders = {owner.digest: owner for owner in carrying.owners(holder)}
    for owner in carrying.owners(forgetter):
        keys = carrying.sessions_that_forgot(forgetter, owner.key)
        if not (keys and (same := holders.get(owner.digest))):
            continue
        held: dict[int, set[int]] = {}
        for key in keys:
            session = Place(forgetter, key)
            found = list(carrying.still_held(session, holder, same.key, or_replaced=or_replaced))
            for its_key, position in found + overlooked.amid(session, holder, found):
                held.setdefault(its_key, set()).add(position)
        accounts = Account(forgetter, owner.key), Account(holder, same.key)
        for key, position in forgotten_with_files(*accounts, set(held)):
            held.setdefault(key, set()).add(position)
        for key, positions in held.items():
            row = sessions.row(holder, key)
            yield Deletion(same.id, key, row.id, row.title, positions)
