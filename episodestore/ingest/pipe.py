"""Take one session's turns from a pipe, as JSON lines, and commit each as it arrives."""

import codecs
import json
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from io import BufferedIOBase

from episodestore.basics.conversations import Message
from episodestore.core import Core
from episodestore.errors import InvalidInputError
from episodestore.ingest import api, appending, pending
from episodestore.ingest.api import SessionChange
from episodestore.records import Counts

READ_BYTES = 1 << 16


def stream(
    core: Core, change: SessionChange, pipe: BufferedIOBase, on_error: Callable[[str], None]
) -> Counts:
    """Read to the pipe's end. A line is a turn or a list of them; a bad one stops no other."""
    added = unchanged = failed = 0
    with _Finisher(core) as finisher:
        for lines in _arrivals(pipe):
            messages = []
            for number, line in lines:
                try:
                    messages += _messages_in(core, line)
                except InvalidInputError as error:
                    failed += 1
                    on_error(f"line {number}: {error}")
            if messages:
                session_key, stored = _commit(core, change, messages)
                finisher.wake(session_key)
                added, unchanged = added + stored, unchanged + len(messages) - stored
    return Counts(added=added, unchanged=unchanged, failed=failed)


def _arrivals(pipe: BufferedIOBase) -> Iterator[list[tuple[int, bytes]]]:
    """The numbered lines that have come, without waiting for more. A burst is one commit."""
    unread, count = bytearray(), 0
    while chunk := pipe.read1(READ_BYTES):
        unread += chunk
        if b"\n" in chunk:
            *lines, unread = unread.split(b"\n")
            yield list(enumerate(map(bytes, lines), count + 1))
            count += len(lines)
    yield [(count + 1, bytes(unread))]


def _messages_in(core: Core, line: bytes) -> list[Message]:
    if not (line := line.removeprefix(codecs.BOM_UTF8).strip()):
        return []
    try:
        value = json.loads(line.decode())
    except (ValueError, RecursionError) as error:
        cause = error.msg if isinstance(error, json.JSONDecodeError) else error
        raise InvalidInputError(f"this is not one line of JSON ({cause})") from error
    return api.checked_messages(core, value if isinstance(value, list) else [value])


def _commit(core: Core, change: SessionChange, messages: list[Message]) -> tuple[int, int]:
    """Returns the session's key, and how many turns were new or had grown."""
    with core.database.writing() as db:
        key = change.apply(db)
        new, grown = api.apply_growth(db, key, messages)
        if new:
            appending.append_turns(db, key, new, core.settings.episodes)
    return key, len(new) + len(grown)


class _Finisher:
    """Embeds beside the reading, so that no line waits for the model."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._thread = ThreadPoolExecutor(1)
        self._runs: list[Future[None]] = []
        self._stopping = threading.Event()

    def __enter__(self) -> "_Finisher":
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        try:
            for run in self._runs if error_type is None else ():
                run.result()
        finally:
            self._stopping.set()  # after Ctrl-C, what is left stays pending
            self._thread.shutdown(cancel_futures=True)

    def wake(self, session_key: int) -> None:
        while self._runs and self._runs[0].done():
            self._runs.pop(0).result()
        if all(run.running() or run.done() for run in self._runs):  # else one has yet to start
            self._runs.append(self._thread.submit(self._finish, session_key))

    def _finish(self, session_key: int) -> None:
        for _ in pending.in_steps(self._core, session_key):
            if self._stopping.is_set():
                return
