"""Regroup one user's episodes for a server: see `keeping.py`. The cause of a failure is printed."""

import os
import sys
import threading
from contextlib import closing
from pathlib import Path

from episodestore.errors import EpisodeStoreError
from episodestore.features.topics import regroup
from episodestore.storage.database import Database

LOCK_WAIT_SECONDS = 60


def end_with_server() -> None:
    """It holds our input open, however it may end."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=end_with_server, daemon=True).start()
    try:
        path, user_key = sys.argv[1:]
        with closing(Database(Path(path), LOCK_WAIT_SECONDS, may_migrate=False)) as file:
            regroup(file, int(user_key))
    except EpisodeStoreError as error:
        sys.exit(str(error))
