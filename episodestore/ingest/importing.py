"""Import a file, an archive or a folder for one user: for real, as a trial, or afresh."""

import os
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from episodestore.basics import arguments
from episodestore.config.settings import Settings
from episodestore.core import Core
from episodestore.ingest.file_import import FileImport
from episodestore.ingest.sources import OfferedFile, files_under, is_anothers
from episodestore.ingest.tally import Tally
from episodestore.records import FileNote
from episodestore.storage.rehearsing import Rehearsal
from episodestore.storage.sources import watched_folders


def find_sources(
    core: Core, path: object, user_id: str, project: str | None, tally: Tally
) -> list[OfferedFile]:
    if not isinstance(path, str | os.PathLike) or not str(path) or "\0" in str(path):
        raise arguments.wrong("path", "the path of a file or a folder", path)
    top = Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111 (this one cannot raise)
    if not os.path.lexists(top):
        tally.files["failed"] += 1
        tally.errors.append(FileNote(arguments.encodable(str(top)), "no such file or folder"))
        return []
    if not top.is_dir():
        return [OfferedFile(top, user_id, project)]
    with core.database.reading() as db:
        watched = [folder for folder, _ in watched_folders.listed(db)]
    watched += (replace(each, path=each.path.resolve()) for each in core.settings.watch.folders)
    sources = []
    for file in files_under(top):
        source = OfferedFile(file, user_id, project, top)
        if is_anothers(source, watched, core.settings.store.default_user):
            tally.files["skipped"] += 1
            tally.skipped.append(FileNote(source.name, "it lies in another user's folder"))
        else:
            sources.append(source)
    return sources


def import_all(
    core: Core, sources: Iterable[OfferedFile], tally: Tally, *, afresh: bool = False
) -> None:
    for source in sources:
        for _ in FileImport(core, source, tally).steps(retry=True, afresh=afresh):
            pass


def rehearsal(settings: Settings) -> closing[Core]:
    """A throwaway copy of the store, on which a trial gives the very counts of the real thing."""
    store = settings.store
    return closing(Core(settings, Rehearsal(store.path, store.lock_timeout_seconds)))
