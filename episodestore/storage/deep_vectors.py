"""Vectors for the rest of long replies, which are made last of all.

They only score. Cuts and the vec0 index go by a turn's first vectors, so they are the same whether
or not these have been made yet.
"""

from collections.abc import Sequence
from typing import NamedTuple

import apsw

from episodestore.storage import episodes, turns, vector_index
from episodestore.storage.turns import StoredTurn


class Shallow(NamedTuple):
    session_key: int
    position: int
    turn: StoredTurn | None  # none if it is gone, or a person's
    windows: int  # that it has


def waiting(db: apsw.Connection, limit: int) -> list[Shallow]:
    """The newest sessions' first."""
    places = db.execute(
        "SELECT session_key, position FROM shallow_turns ORDER BY 1 DESC, 2 DESC LIMIT ?", (limit,)
    )
    found = []
    for key, position in list(places):
        replies = [
            turn for turn in turns.between(db, key, position, position) if turn.role != "user"
        ]
        windows = len(vector_index.of_turns(db, key, position, position).get(position, ()))
        found.append(Shallow(key, position, replies[0] if replies and windows else None, windows))
    return found


def put(db: apsw.Connection, shallow: Shallow, vectors: Sequence[bytes]) -> None:
    """A turn that has changed meanwhile keeps waiting."""
    from episodestore.storage.packs import sketches  # it loads numpy

    key, position, turn, _ = shallow
    if turn and turns.between(db, key, position, position) not in ([], [turn]):
        return
    if turn:
        vector_index.put_turn(db, key, turn, vectors, first_part=vector_index.FIRST_DEEP_PART)
        for span in episodes.overlapping(db, key, position, position):
            sketches.refresh(db, span.key)
    db.execute("DELETE FROM shallow_turns WHERE session_key = ? AND position = ?", (key, position))
