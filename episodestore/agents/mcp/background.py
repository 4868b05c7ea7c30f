"""While the server waits for calls: load the model, and finish what hooks had no time for."""

import logging
import threading
from itertools import islice

from episodestore.core import Core
from episodestore.errors import EpisodeStoreError
from episodestore.ingest import pending
from episodestore.ingest.capture import catch_up
from episodestore.ingest.pending import depth

log = logging.getLogger(__name__)

IDLE_SECONDS = 0.5
RETRY_SECONDS = 5
# Few enough that a call never waits long for the lock or a processor.
BATCH_TURNS = 16
STEPS_A_ROUND = 10


class Background(threading.Thread):
    """Every step may be cut short, so the process simply ends around it."""

    def __init__(self, core: Core) -> None:
        super().__init__(daemon=True)
        self._core = core
        self._woken = threading.Event()
        self.caught_up = threading.Event()

    def wake(self) -> None:
        self._woken.set()

    def run(self) -> None:
        is_loaded = False
        while True:
            pause = IDLE_SECONDS
            try:
                for _ in catch_up(self._core):
                    pass
                self.caught_up.set()
                is_loaded = is_loaded or self._load_model()
                steps = pending.in_steps(self._core, batch_turns=BATCH_TURNS)
                if list(islice(steps, STEPS_A_ROUND)) or depth.embed_some(self._core):
                    continue
            except (EpisodeStoreError, OSError) as error:
                log.warning("%s", error)
                pause = RETRY_SECONDS
            self.caught_up.set()
            self._woken.wait(pause)
            self._woken.clear()

    def _load_model(self) -> bool:
        """With its table of words, which a hook needs and has no time to make."""
        embedder = self._core.model.load_if_possible(self._core.model_spec())
        return embedder is not None and embedder.word_vectors is not None
