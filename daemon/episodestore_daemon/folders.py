"""Which folders are watched, and whose their files are."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from episodestore.config.settings import Folder, Settings
from episodestore.core import Core
from episodestore.ingest.file_import import FileImport
from episodestore.ingest.sources import (
    UNVISITED_FOLDERS,
    OfferedFile,
    files_under,
    is_on_offer,
    source_in,
)
from episodestore.ingest.tally import Tally


def choose_folders(
    settings: Settings,
    paths: Sequence[Path] = (),
    user: str | None = None,
    project: str | None = None,
) -> list[Folder]:
    """The given folders, else the configured ones. With `require_user`, a user may stay empty."""
    configured = {folder.path.resolve(): folder for folder in settings.watch.folders}
    named = None if user is None else settings.user(user)
    fallback = "" if settings.store.require_user else settings.store.default_user
    chosen = []
    for path in dict.fromkeys([path.resolve() for path in paths] or configured):
        folder = configured.get(path, Folder(path))
        # A flag is strongest for a folder named beside it, and never takes over another's.
        owner = (named or folder.user) if paths else (folder.user or named)
        chosen.append(
            replace(folder, path=path, user=owner or fallback, project=project or folder.project)
        )
    return chosen


def source_of(core: Core, path: Path, folders: Sequence[Folder]) -> OfferedFile | None:
    """Where watched folders nest, a file belongs to the innermost."""
    around = [folder for folder in folders if folder.path in path.parents]
    # If the store lies in a watched folder, recording its change would change it again.
    if not around or f"{path}-".startswith(f"{core.database.path.resolve()}-"):
        return None
    folder = max(around, key=lambda folder: len(folder.path.parts))
    if UNVISITED_FOLDERS.intersection(path.relative_to(folder.path).parts):
        return None
    return source_in(folder, path) if is_on_offer(path) else None


def due_sources(core: Core, folders: Sequence[Folder]) -> Iterator[OfferedFile]:
    """The files that are new, or have changed since they were read."""
    for path in dict.fromkeys(path for folder in folders for path in files_under(folder.path)):
        source = source_of(core, path, folders)
        if source and source.user_id and FileImport(core, source, Tally()).is_due():
            yield source
