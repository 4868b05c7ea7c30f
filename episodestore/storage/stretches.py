"""Change a stretch of a session, and have the keyword index follow."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext

import apsw

from episodestore.storage import descriptions, episodes, keyword_index, turns
from episodestore.storage.keyword_index import Document
from episodestore.storage.turns import LAST_POSITION, StoredTurn

Stretch = dict[int, tuple[list[StoredTurn], Document]]
# Writes the description of the episode with this key and these turns.
Describe = Callable[[apsw.Connection, int, Sequence[StoredTurn]], None]


@contextmanager
def changing(
    db: apsw.Connection,
    session_key: int,
    first: int,
    last: int = LAST_POSITION,
    *,
    describe: Describe | None,
) -> Iterator[None]:
    """The block may change the turns from `first` to `last`, and the episodes that hold them.

    `describe` may be None only if no episode is left with other turns or metadata than it had.
    """
    # The next episode is indexed with the turn before it, so it may change too.
    if following := episodes.overlapping(db, session_key, last + 1, limit=1):
        last = max(last, following[0].first)
    before = _read(db, session_key, first, last)
    for key in before:
        keyword_index.bring_up_to_date(db, key)
    in_step = all(keyword_index.holds(db, key, document) for key, (_, document) in before.items())
    first = min([first, *(own[0].position for own, _ in before.values() if own)])
    yield
    after = _read(db, session_key, first, last)
    for key, (own_turns, document) in after.items():
        if key in before and _digests(before[key][0]) != _digests(own_turns):
            descriptions.set_llm_summary(db, key, None)  # it summed up other turns than these
        # Before the index: the feed takes any change after an episode's first digest as an update.
        if describe and own_turns and before.get(key) != (own_turns, document):
            describe(db, key, own_turns)
    if in_step:
        keyword_index.replace(db, _changed(before, after), _changed(after, before))
    else:
        # Rows were edited by hand, and deleting other words than went in would corrupt the index.
        keyword_index.rebuild(db)


def changing_title(db: apsw.Connection, session_key: int) -> AbstractContextManager[None]:
    """A session's title and its file's name are indexed with its first episode."""
    if not episodes.last_of(db, session_key):
        return nullcontext()
    return changing(db, session_key, -1, -1, describe=None)


def _read(db: apsw.Connection, session_key: int, first: int, last: int) -> Stretch:
    stretch = {}
    for span in episodes.overlapping(db, session_key, first, last):
        own_turns = turns.between(db, session_key, span.first, span.last)
        stretch[span.key] = own_turns, keyword_index.document_of(db, session_key, span, own_turns)
    return stretch


def _digests(own_turns: Sequence[StoredTurn]) -> list[int]:
    return [turn.digest for turn in own_turns]


def _changed(these: Stretch, others: Stretch) -> dict[int, Document]:
    return {
        key: document
        for key, (_, document) in these.items()
        if key not in others or others[key][1] != document
    }
