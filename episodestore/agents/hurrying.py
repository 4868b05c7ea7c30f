"""Work against a deadline, and drop whatever is not done by then."""

import multiprocessing
import os
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")


def started_at() -> float:
    """When this process began, on the monotonic clock."""
    with suppress(OSError, AttributeError):  # only Linux tells
        ticks = int(Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[19])
        age = time.clock_gettime(time.CLOCK_BOOTTIME) - ticks / os.sysconf("SC_CLK_TCK")
        return time.monotonic() - age
    # So far it has only imported, so its processor time is about its age.
    return time.monotonic() - time.process_time()


def last_by(deadline: float, work: Callable[[], Iterable[Result]]) -> Result | None:
    """The last result that `work` yields in time. A transaction that is cut short rolls back."""
    results: list[Result] = []
    run = _in_a_fork if hasattr(os, "fork") else _in_a_thread
    run(deadline, work, results)
    return results[-1] if results else None


def _in_a_fork(
    deadline: float, work: Callable[[], Iterable[Result]], results: list[Result]
) -> None:
    """Unlike a thread, it can be stopped inside one huge line, or while a library loads."""
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def send_each() -> None:
        for result in work():
            sender.send(result)
        sender.close()

    worker = multiprocessing.get_context("fork").Process(target=send_each)
    worker.start()
    sender.close()
    with receiver, suppress(EOFError):
        while (left := deadline - time.monotonic()) > 0 and receiver.poll(left):
            results.append(receiver.recv())
    worker.kill()
    worker.join()


def _in_a_thread(
    deadline: float, work: Callable[[], Iterable[Result]], results: list[Result]
) -> None:
    """A new process would spend all the time on importing. The thread ends with this one."""

    def keep_each() -> None:
        for result in work():
            results.append(result)

    worker = threading.Thread(target=keep_each, daemon=True)
    worker.start()
    worker.join(max(0, deadline - time.monotonic()))
