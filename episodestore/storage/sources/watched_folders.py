"""The folders that daemons have said they watch. A daemon may have died since."""

from collections.abc import Sequence
from pathlib import Path

import apsw

from episodestore.config.settings import Folder


def put(db: apsw.Connection, folders: Sequence[Folder], pid: int) -> None:
    db.executemany(
        "INSERT OR REPLACE INTO watched_folders VALUES (?, ?, ?, ?)",
        [(str(folder.path), folder.user, folder.project, pid) for folder in folders],
    )


def listed(db: apsw.Connection) -> list[tuple[Folder, int]]:
    """Each with its daemon's process id."""
    rows = db.execute("SELECT path, user, project, pid FROM watched_folders ORDER BY path")
    return [(Folder(Path(path), user, project), pid) for path, user, project, pid in rows]
