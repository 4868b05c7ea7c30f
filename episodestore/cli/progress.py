"""Show how far long work has got, and how long it will take."""

import sys
from typing import Any

from tqdm import tqdm

from episodestore.core import Core
from episodestore.features.inspecting import episodes_undescribed, turns_waiting
from episodestore.ingest import pending
from episodestore.ingest.pending import describing


def progress(label: str, total: int | None, unit: str) -> "tqdm[Any]":
    """A bar with the time left. Quick work shows none, and a log gets a line now and then."""
    interval = 0.2 if sys.stderr.isatty() else 5
    return tqdm(
        desc=label, total=total, unit=f" {unit}", delay=1, mininterval=interval, smoothing=0.05
    )


def finish_with_progress(core: Core) -> None:
    with progress("Describing", episodes_undescribed(core), "episodes") as bar:
        for done in describing.in_steps(core):
            bar.update(done)
    with progress("Embedding", turns_waiting(core), "turns") as bar:
        for done in pending.in_steps(core):
            bar.update(done)
