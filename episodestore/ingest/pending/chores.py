"""Derive again what a migration has left out of date, in short transactions."""

import time
from collections.abc import Callable

import apsw

from episodestore.core import Core
from episodestore.ingest.editing import describe_stored
from episodestore.ingest.titles import entitle_again
from episodestore.storage import chores, keyword_index, vector_rebuilding

STEP_SECONDS = 0.05

# Each is given an episode's key, and may meet one that is up to date. The names are in files.
CHORES: dict[str, Callable[[apsw.Connection, int], None]] = {
    "describe": describe_stored,
    "entitle": entitle_again,
    "index_vectors": vector_rebuilding.refresh_episode,
    "index_words": keyword_index.bring_up_to_date,
}


def do_some(core: Core) -> bool:
    """One step. Returns whether there was anything to do."""
    with core.database.reading() as db:
        if not (name := chores.next_due(db)):
            return False
    with core.database.writing_a_step() as db:
        deadline = time.monotonic() + STEP_SECONDS
        for key in chores.take_episodes(db, name):
            CHORES[name](db, key)
            if time.monotonic() >= deadline:
                break
    return True
