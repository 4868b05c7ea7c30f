"""One vector for each episode, which stands for its subject."""

from collections.abc import Collection, Sequence

import apsw
import numpy as np

from episodestore.embedding.vectors import Vector, unit
from episodestore.storage.topics import Member, Window, windows_of

FULL_SAY_BYTES = 80


def gists_of(db: apsw.Connection, members: Collection[Member]) -> tuple[list[int], Vector]:
    """The keys of the episodes that are embedded, and a row for each."""
    keys, vectors = [], []
    for member in members:
        if windows := windows_of(db, member):
            # Tools' traces and instructions look alike whatever the subject is.
            spoken = [window for window in windows if window.role in ("user", "assistant")]
            keys.append(member.key)
            vectors.append(_gist(spoken or windows))
    return keys, np.array(vectors, np.float32)


def _gist(windows: Sequence[Window]) -> Vector:
    """Short turns have less say, or all the episodes with a "still broken" would be a topic."""
    blobs, _, lengths = zip(*windows, strict=True)
    rows = np.frombuffer(b"".join(blobs), np.int8).reshape(len(blobs), -1).astype(np.float32)
    say = np.array(lengths, np.float32).clip(1, FULL_SAY_BYTES)
    return unit((say / np.linalg.norm(rows, axis=1)) @ rows)
