"""Have a server's stored topics follow its episodes, without making requests wait for that."""

import logging
import threading
import time

from episodestore.core import Core
from episodestore.errors import EpisodeStoreError
from episodestore.features import topics
from episodestore.storage import topics as stored
from episodestore.storage import users

log = logging.getLogger(__name__)

MOST_DRIFT = 0.05  # of a user's episodes
PATIENCE_SECONDS = 0.5  # in which a small store is done
RETRY_SECONDS = 60


class Keeper:
    """It regroups one user at a time, since that takes much memory."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._turn = threading.Lock()
        self._faults: dict[str, tuple[float, str]] = {}

    def refresh(self, user_id: str) -> bool:
        """Whether newer topics are to come. It raises only if there are no old ones to show."""
        with self._core.reading_as(user_id) as (db, user_key):
            has_any, drift = stored.has_any(db, user_key), stored.drift(db, user_key)
            bearable = MOST_DRIFT * users.episode_count(db, user_key) if has_any else 0
        if drift <= bearable:
            return False
        if not self._fault_of(user_id):
            if not self._turn.acquire(blocking=False):
                return True
            thread = threading.Thread(target=self._regroup, args=(user_id,), daemon=True)
            thread.start()
            thread.join(PATIENCE_SECONDS)
            if thread.is_alive():
                return True
        if (fault := self._fault_of(user_id)) and not has_any:
            raise EpisodeStoreError(fault)
        return False

    def _fault_of(self, user_id: str) -> str | None:
        retry_at, fault = self._faults.get(user_id, (0, None))
        return fault if time.monotonic() < retry_at else None

    def _regroup(self, user_id: str) -> None:
        try:
            topics.regroup(self._core, user_id)
        except Exception as error:  # memory may run out, too
            fault = f"the episodes could not be grouped: {error}"
            self._faults[user_id] = time.monotonic() + RETRY_SECONDS, fault
            log.warning("%s", fault)
        finally:
            self._turn.release()
