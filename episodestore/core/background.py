"""One thread for the work that a caller does not wait for."""

import logging
import os
import threading
from collections.abc import Callable, Hashable

log = logging.getLogger(__name__)


class Background:
    """The thread lives only while there is work, so a program that ends waits for just that."""

    _thread: threading.Thread | None

    def __init__(self) -> None:
        self._start_afresh()

    def ask(self, name: Hashable, job: Callable[[], None]) -> None:
        """A job that is still waiting under this name serves both requests."""
        if self._process != os.getpid():  # a fork has neither the thread nor its duties
            self._start_afresh()
        with self._lock:
            self._waiting.setdefault(name, job)
            if not self._thread:
                self._thread = threading.Thread(
                    target=self._work, name="episodestore", daemon=False
                )
                self._thread.start()

    def wait(self) -> None:
        if thread := self._thread:
            thread.join()

    def _start_afresh(self) -> None:
        self._process = os.getpid()
        self._lock = threading.Lock()
        self._waiting: dict[Hashable, Callable[[], None]] = {}
        self._thread = None

    def _work(self) -> None:
        while job := self._take():
            try:
                job()
            except Exception:  # nobody is there to catch it, and the other jobs must still run
                log.exception("Work in the background failed.")

    def _take(self) -> Callable[[], None] | None:
        with self._lock:
            if self._waiting:
                return self._waiting.pop(next(iter(self._waiting)))
            self._thread = None
            return None
