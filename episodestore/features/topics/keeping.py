"""Have a server's stored topics follow its episodes, without making requests wait for that."""

import logging
import subprocess
import sys
import threading
import time
from pathlib import Path

from episodestore.core import Core
from episodestore.errors import EpisodeStoreError
from episodestore.features.topics import require_extra
from episodestore.storage import topics as stored
from episodestore.storage import users

log = logging.getLogger(__name__)

MOST_DRIFT = 0.05  # of a user's episodes
RETRY_SECONDS = 60


class Keeper:
    """It regroups one user at a time, since that takes much memory."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._turn = threading.Lock()
        self._faults: dict[int, tuple[float, str]] = {}

    def refresh(self, user_id: str) -> bool:
        """Whether newer topics are to come. It raises only if there are no old ones to show."""
        with self._core.reading_as(user_id) as (db, user_key):
            has_any, drift = stored.has_any(db, user_key), stored.drift(db, user_key)
            bearable = MOST_DRIFT * users.episode_count(db, user_key) if has_any else 0
        if drift <= bearable:
            return False
        retry_at, fault = self._faults.get(user_key, (0, ""))
        if time.monotonic() < retry_at:
            if has_any:
                return False
            raise EpisodeStoreError(fault)
        if self._turn.acquire(blocking=False):
            threading.Thread(target=self._regroup, args=(user_key,), daemon=True).start()
        return True

    def _regroup(self, user_key: int) -> None:
        try:
            regroup_apart(self._core.database.path, user_key)
        except (EpisodeStoreError, OSError) as error:
            self._faults[user_key] = time.monotonic() + RETRY_SECONDS, str(error)
            log.warning("%s", error)
        finally:
            self._turn.release()


def regroup_apart(path: Path, user_key: int) -> None:
    """In a process of its own. A thread would stall requests for seconds, and keep its memory."""
    require_extra()
    # With -P, nothing is imported from the working folder.
    line = [sys.executable, "-P", "-m", __package__, str(path), str(user_key)]
    with subprocess.Popen(
        line, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True, errors="replace"
    ) as child:
        assert child.stderr
        said = child.stderr.read().strip().rpartition("\n")[2]
        if status := child.wait():
            raise EpisodeStoreError(
                f"the episodes could not be grouped: {said or f'status {status}'}"
            )
