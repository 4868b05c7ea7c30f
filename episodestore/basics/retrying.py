"""Try again what may work a moment later."""

import random
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from episodestore.errors import EpisodeStoreError

Answer = TypeVar("Answer")


class TransientError(EpisodeStoreError):
    """A failure that may pass. `retry_after` is the wait that the other side asks for."""

    def __init__(self, reason: str, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


def retry(attempt: Callable[[], Answer], waits: Iterable[float], longest_wait: float) -> Answer:
    """Try once more after each wait, in seconds. The last attempt's failure is the caller's."""
    for wait in waits:
        try:
            return attempt()
        except TransientError as error:
            time.sleep(min(wait if error.retry_after is None else error.retry_after, longest_wait))
    return attempt()


def jittered(waits: Iterable[float]) -> Iterator[float]:
    """Keeps many machines from coming back all at once."""
    return (wait * random.uniform(0.7, 1.3) for wait in waits)
