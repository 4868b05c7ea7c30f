"""Rebuild all that is derived, and then rid the file's bytes of what a shell deleted."""

from episodestore.core import Core
from episodestore.ingest.editing import refresh_description
from episodestore.ingest.pending import chores
from episodestore.storage import scrubbing
from episodestore.storage.integrity.mending import mend


def repair(core: Core) -> None:
    """Others may write between its steps. If it is stopped, the pending step fills the indexes."""
    mend(core.database, refresh_description)
    while chores.do_some(core):
        pass
    scrubbing.scrub(core.database)
