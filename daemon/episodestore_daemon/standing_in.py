"""When no daemon runs, a command does a moment of its work before it reads."""

from contextlib import suppress
from time import monotonic

from episodestore.core import Core
from episodestore.ingest import capture, pending
from episodestore_daemon.claims import running_daemons

SECONDS_A_JOB = 0.5


def catch_up_briefly(core: Core, *, embed: bool) -> None:
    """Store what hooks had no time for, and then finish what is pending."""
    if running_daemons(core):
        return
    deadline = monotonic() + SECONDS_A_JOB
    with suppress(OSError), core.if_free() as brief:
        for _ in capture.catch_up(brief):
            if monotonic() > deadline:
                break
    if embed:
        pending.finish_briefly(core, SECONDS_A_JOB)
