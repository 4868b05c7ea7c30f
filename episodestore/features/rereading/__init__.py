"""Let better readers reach old imports.

The files are read into a throwaway copy of the store, from which their old sessions were taken out.
Each session that comes out differently then replaces the old one, in one transaction.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import apsw

from episodestore.core import Core
from episodestore.features import exporting
from episodestore.features.rereading.changes import Change, Version, losses, pair
from episodestore.ingest import restoring
from episodestore.ingest.file_import import FileImport
from episodestore.ingest.sources import OfferedFile
from episodestore.ingest.tally import Tally
from episodestore.readers.revisions import REVISION, reads_better
from episodestore.records import FileNote
from episodestore.storage import carrying, erasing, known_turns, sessions, users
from episodestore.storage.carrying import Place
from episodestore.storage.sessions import SessionRow, TitleRank
from episodestore.storage.sources import files

__all__ = ["Change", "Rereading", "outdated_files", "unread_files"]

FORGOTTEN = (
    "part of it is left as it was, so that nothing forgotten returns; see `ingest --replace`"
)


def outdated_files(core: Core, user_id: str | None) -> list[OfferedFile]:
    """The files, of one user or of all, that would now be read better."""
    older = _read_by_older(core, user_id)
    return [
        file for file, row in older if reads_better(row.format, row.revision) and _is_there(file)
    ]


def unread_files(core: Core, user_id: str | None) -> list[OfferedFile]:
    """The files of which older readers made nothing."""
    older = _read_by_older(core, user_id)
    return [file for file, row in older if not row.format and _is_there(file)]


def _read_by_older(core: Core, user_id: str | None) -> list[tuple[OfferedFile, files.OlderFile]]:
    with core.database.reading() as db:
        rows = files.read_before(db, REVISION, user_id)
    return [(OfferedFile(Path(row.path), row.user_id), row) for row in rows]


def _is_there(file: OfferedFile) -> bool:
    """A link is left out: the folder that it had to stay within is not known here."""
    try:
        return file.path.is_file() and file.path.resolve() == file.path
    except OSError:
        return False


class Rereading:
    """Of one user's files."""

    def __init__(self, core: Core, trial: Core, offered: list[OfferedFile], tally: Tally) -> None:
        self._core, self._trial, self._tally = core, trial, tally
        self._files = {file.name: file for file in offered}
        self._user_id = offered[0].user_id
        self._old: list[Version] = []
        self._newest = 0
        self._unfinished: set[str] = set()

    def read(self) -> Iterator[None]:
        """Yields after each step. It writes only to the trial."""
        with self._trial.database.writing() as db:
            self._newest = sessions.newest_key(db)
            for key in sessions.keys_of(db, users.key_of(db, self._user_id)):
                if (source := sessions.row(db, key).source) not in self._files:
                    continue
                # Its digests know the forgotten words only as the old reader cut them.
                if known_turns.has_forgotten_turns(db, key):
                    self._tally.notes.append(FileNote(source, FORGOTTEN))
                else:
                    self._old.append(Version.of(db, key))
                    erasing.delete_session(db, key)
        # In the first import's order, which decides who owns the turns that a fork shares.
        for path in dict.fromkeys([*(str(each.row.source) for each in self._old), *self._files]):
            outcome = Tally()
            yield from FileImport(self._trial, self._files[path], outcome).steps(afresh=True)
            self._tally.errors += outcome.errors
            self._tally.skipped += outcome.skipped
            self._unfinished.update(
                error.path for error in outcome.errors if outcome.files["failed"]
            )

    def changes(self) -> list[Change]:
        with (
            self._trial.reading_as(self._user_id) as (trial, user_key),
            self._core.database.reading() as db,
        ):
            keys = (key for key in sessions.keys_of(trial, user_key) if key > self._newest)
            new = [each for key in keys if (each := Version.of(trial, key)).row.id is not None]
            has_forgotten = bool(carrying.sessions_that_forgot(trial, user_key))
            fruitful = {each.row.source for each in self._old}
            changes = []
            for change in pair(self._old, new):
                if change.paths & self._unfinished:
                    continue
                if has_forgotten and len(change.new) > len(change.old):
                    self._tally.notes += (FileNote(path, FORGOTTEN) for path in change.paths)
                elif change.paths & fruitful:  # else the file is a copy of what others brought
                    changes.append(replace(change, losses=list(losses(change, db, trial))))
            return changes

    def apply(self, agreed: list[Change], declined: list[Change]) -> int:
        """Returns how many sessions now read differently."""
        replaced = 0
        self._unfinished.update(*(change.paths for change in declined))
        for change in agreed:
            with self._trial.database.reading() as trial, self._core.database.writing() as db:
                if not all(_is_as_seen(db, each) for each in change.old):
                    self._unfinished |= change.paths
                    reason = "a session changed meanwhile; run `episode-store reread` again"
                    self._tally.errors += (FileNote(path, reason) for path in change.paths)
                elif change.keeps_its_turns:
                    for old, new in zip(change.old, change.new, strict=True):
                        _describe(db, old.key, new.row, old.row)
                else:
                    self._replace(db, trial, change)
                    replaced += len(change.new)
        with self._core.database.writing() as db:
            for path in self._files.keys() - self._unfinished:
                files.set_revision(db, users.key_of(db, self._user_id), path, REVISION)
        return replaced

    def _replace(self, db: apsw.Connection, trial: apsw.Connection, change: Change) -> None:
        for each in change.old:
            erasing.delete_session(db, each.key)
        for path in change.paths:
            files.drop_bookmark(db, users.key_of(db, self._user_id), path)
        for index, new in enumerate(change.new):
            old = change.old[min(index, len(change.old) - 1)].row if change.old else new.row
            told = exporting.as_conversation(trial, new.key)
            told = replace(told, id=old.id) if index < len(change.old) else told
            source = self._files[str(new.row.source)]
            key = restoring.restore(db, new.row.user_key, told, source, self._core)
            carrying.copy_marks(Place(trial, new.key), Place(db, key))
            carrying.copy_readings(Place(trial, new.key), Place(db, key))
            _describe(db, key, new.row, old)
            if old.ended_at:
                sessions.end(db, key, old.ended_at)


def _is_as_seen(db: apsw.Connection, seen: Version) -> bool:
    return sessions.exists(db, seen.key) and Version.of(db, seen.key) == seen


def _describe(db: apsw.Connection, key: int, new: SessionRow, old: SessionRow) -> None:
    """As the new reading does, except where a caller has had a say."""
    sessions.set_project(db, key, new.project or old.project)
    sessions.merge_metadata(db, key, new.metadata | old.metadata)
    titled = old if old.title_rank == TitleRank.CALLER else new
    if titled.title:
        sessions.set_title(db, key, titled.title, TitleRank(titled.title_rank))
