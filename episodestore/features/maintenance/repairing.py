"""Rebuild all that is derived, and then rid the file's bytes of what a shell deleted."""

from episodestore.core import Core
from episodestore.ingest.editing import refresh_description
from episodestore.storage import scrubbing
from episodestore.storage.integrity.mending import mend


def repair(core: Core) -> None:
    """One transaction, so a repair that fails changes nothing."""
    with core.database.writing() as db:
        mend(db, refresh_description)
    scrubbing.scrub(core.database)
