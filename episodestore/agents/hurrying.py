"""Work against a deadline, and drop whatever is not done by then."""

import multiprocessing
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

LONGEST_START_SECONDS = 10

Result = TypeVar("Result")


def started_at() -> float:
    """When this process began, on the monotonic clock."""
    with suppress(OSError, AttributeError):  # only Linux tells
        ticks = int(Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[19])
        age = time.clock_gettime(time.CLOCK_BOOTTIME) - ticks / os.sysconf("SC_CLK_TCK")
        if 0 <= age < LONGEST_START_SECONDS:  # a sandbox may give any time
            return time.monotonic() - age
    # So far it has only imported, so its processor time is about its age.
    return time.monotonic() - time.process_time()


def best_by(deadline: float, *works: Callable[[], Result | None]) -> Result | None:
    """Do the works side by side, and take the first in their order that gives a result in time.

    A transaction that is cut short rolls back.
    """
    begin = _in_a_fork if hasattr(os, "fork") else _in_a_thread
    with ExitStack() as running:
        for wait in [running.enter_context(begin(work)) for work in works]:
            if (result := wait(max(0, deadline - time.monotonic()))) is not None:
                return result
    return None


@contextmanager
def _in_a_fork(work: Callable[[], Result]) -> Iterator[Callable[[float], Result | None]]:
    """Unlike a thread, it can be stopped inside one huge line, or while a library loads."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    worker = multiprocessing.get_context("fork").Process(target=lambda: sender.send(work()))
    worker.start()
    sender.close()

    def wait(seconds: float) -> Result | None:
        with suppress(EOFError):
            return receiver.recv() if receiver.poll(seconds) else None
        return None

    with receiver:
        try:
            yield wait
        finally:
            worker.kill()
            worker.join()


@contextmanager
def _in_a_thread(work: Callable[[], Result]) -> Iterator[Callable[[float], Result | None]]:
    """A new process would spend all the time on importing. The thread ends with this one."""
    results: list[Result] = []
    worker = threading.Thread(target=lambda: results.append(work()), daemon=True)
    worker.start()

    def wait(seconds: float) -> Result | None:
        worker.join(seconds)
        return results[0] if results else None

    yield wait
