"""The files under a path: whose each one is, and whether it may be read at all."""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import ClassVar

from episodestore.basics.arguments import encodable
from episodestore.config.settings import Folder, Settings
from episodestore.readers.names import is_chat_database
from episodestore.readers.places import is_programs_own

USERS_FOLDER = "users"
# Never transcripts, and often a hundred thousand files.
UNVISITED_FOLDERS = {".git", ".venv", "node_modules", "__pycache__", "__MACOSX"}


@dataclass(frozen=True)
class OfferedFile:
    """A file on offer. Nothing inside it can choose its owner."""

    path: Path
    user_id: str
    project: str | None = None
    # The folder that it was found in. No link may lead out of it, or to another user's part.
    root: Path | None = None
    # Whether it is to bring back the turns that it shares with a forgotten conversation.
    may_revive: bool = field(default=False, kw_only=True)
    # Whether the folders that it mentions are this machine's, and may be looked at.
    is_local: ClassVar[bool] = True

    @property
    def name(self) -> str:
        return encodable(str(self.path))


def signature_of(path: Path) -> str:
    """Changes whenever the file does. Stores keep these: a new form has every file read again.

    The change time shows a rewrite that kept the size and put the modification time back.
    """
    status = path.stat()
    signature = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    if is_chat_database(path):
        with suppress(FileNotFoundError):
            # Not its change time, which a reader moves too.
            log = Path(f"{path.resolve()}-wal").stat()
            signature += f" {log.st_size} {log.st_mtime_ns}"
    return signature


def file_behind(path: Path) -> Path:
    """The file that has changed when this one has: a database's news may all be in its -wal."""
    database = Path(str(path).removesuffix("-wal").removesuffix("-shm").removesuffix("-journal"))
    return database if is_chat_database(database) else path


def is_on_offer(path: Path) -> bool:
    """Whether a file that was found in a folder is worth so much as a line in the report."""
    return file_behind(path) == path and not is_programs_own(path)


def files_under(folder: Path) -> Iterator[Path]:
    """A folder that cannot be listed is yielded too, so that its fault gets reported."""
    unlisted: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=unlisted.append):
        folders[:] = sorted(set(folders) - UNVISITED_FOLDERS)
        yield from filter(is_on_offer, (Path(parent, name) for name in sorted(names)))
    yield from (Path(e.filename) for e in unlisted if not isinstance(e, FileNotFoundError))


def owner_by_place(path: Path, folder: Path) -> str | None:
    """The user whose own folder, inside a watched one, holds this file."""
    parts = path.relative_to(folder).parts
    return encodable(parts[1]) if len(parts) > 2 and parts[0] == USERS_FOLDER else None


def source_in(folder: Folder, path: Path) -> OfferedFile:
    """`folder` has a resolved path, and its user filled in."""
    if owner := owner_by_place(path, folder.path):
        root = folder.path.joinpath(*path.relative_to(folder.path).parts[:2])
        return OfferedFile(path, owner, folder.project or None, root)
    return OfferedFile(path, folder.user, folder.project or None, folder.path)


def is_anothers(source: OfferedFile, watched: Sequence[Folder], default_user: str) -> bool:
    """Whether the daemon would give this file to another user, and not just for want of one."""
    for path in {source.path, Path(os.path.realpath(source.path))}:
        around = [folder for folder in watched if folder.path in path.parents]
        owners = {owner for folder in around if (owner := owner_by_place(path, folder.path))}
        if around and not owners:
            innermost = max(around, key=lambda folder: len(folder.path.parts))
            owners = {innermost.user} - {"", default_user}
        if owners - {source.user_id}:
            return True
    return False


def is_store_file(path: Path, store: Path) -> bool:
    """Merely opening and closing the live file would drop this process's locks on it."""
    for suffix in ("", "-wal", "-shm", "-journal"):
        try:
            if path.samefile(f"{store.resolve()}{suffix}"):
                return True
        except OSError:
            continue
    return False


def reason_to_skip(source: OfferedFile, status: os.stat_result, settings: Settings) -> str | None:
    real = source.path.resolve()
    if source.root and real != source.path:
        if not real.is_relative_to(source.root):
            return "it is a link that leads out of its folder"
        if owner_by_place(real, source.root):
            return "it is a link into a user's own folder"
    if not stat.S_ISREG(status.st_mode):
        return "it is not a regular file"
    if is_store_file(source.path, settings.store.path):
        return "it is the store's own file"
    for pattern in settings.ingest.exclude_paths:
        if _matches(source.path, os.path.expanduser(pattern).rstrip("/")):  # noqa: PTH111
            return f"ingest.exclude_paths has {pattern!r}"
    return None


def _matches(path: Path, pattern: str) -> bool:
    """As in .gitignore, a pattern that is not absolute matches at any depth, and folders too."""
    anywhere = pattern if Path(pattern).is_absolute() else f"*/{pattern.removeprefix('**/')}"
    return any(fnmatchcase(each.as_posix(), anywhere) for each in (path, *path.parents))
