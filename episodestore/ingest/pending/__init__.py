"""The second half of the one way in: describe and embed what is pending, and cut it by topic.

The step may be stopped anywhere and run by several processes at once. It embeds outside any
transaction, and reads again inside one what is then left to do.
"""

import logging
import time
from collections.abc import Iterator
from itertools import islice

from episodestore.core import Core
from episodestore.errors import ModelError, StorageError
from episodestore.ingest.pending import chores, describing, pictures
from episodestore.storage import backlog, keyword_index, packs
from episodestore.storage.chores import next_due

log = logging.getLogger(__name__)


def finish(core: Core, session_key: int | None = None) -> None:
    """Finish one session, or all, unless the model is missing or the file has a fault.

    It does not raise: its caller's text is committed, and a retry would store it twice.
    """
    try:
        for _ in _embed(core, session_key, backlog.BATCH_TURNS):
            pass
        chores.do_some(core)  # one step only, since the caller is waiting
    except StorageError as error:
        log.warning("%s. The text is stored, and its vectors follow later.", error)


def finish_user(core: Core, user_id: str) -> None:
    """One user's import never waits for another's."""
    with core.reading_as(user_id) as (db, user_key):
        own, others = backlog.sessions_waiting(db, user_key)
    for session_key in own if others else [None]:  # all at once makes fuller batches
        finish(core, session_key)


def finish_briefly(core: Core, seconds: float) -> None:
    """Do what fits in the time. A file that is busy or read-only is left as it is."""
    with core.database.reading() as db:
        if not backlog.has_work(db) and not next_due(db) and not packs.next_range(db):
            return
    with core.if_free() as impatient:
        deadline = None  # loading the model is not counted: the caller needs it anyway
        for _ in in_steps(impatient, batch_turns=16):
            deadline = deadline or time.monotonic() + seconds
            if time.monotonic() > deadline:
                return


def in_steps(
    core: Core, session_key: int | None = None, batch_turns: int = backlog.BATCH_TURNS
) -> Iterator[int]:
    """Commit a batch at a time, the newest sessions first, and yield the turns that it embedded.

    Where no session is named, a migration's chores follow, and new text overtakes them.
    """
    yield from _embed(core, session_key, batch_turns)
    while session_key is None and chores.do_some(core):
        yield 0
        yield from _embed(core, session_key, batch_turns)


def _embed(core: Core, session_key: int | None, batch_turns: int) -> Iterator[int]:
    while True:
        for _ in describing.in_steps(core, session_key):
            yield 0
        if pictures.read_next(core, session_key):
            yield 0
            continue
        with core.database.reading() as db:
            batch = backlog.next_batch(db, session_key, batch_turns)
            spec = core.model.spec(db) if batch.session_keys else None
        if not spec:
            # A caller who added a turn waits for one step at most.
            yield from islice(_tidy_indexes(core), None if session_key is None else 1)
            return
        if not (embedder := core.model.load_if_possible(spec)):
            return
        # Imported late, so that a store with nothing pending never loads numpy.
        from episodestore.ingest.pending.batches import embed_batch, store_batch

        try:
            vectors = embed_batch(embedder, batch, core.settings.embedding)
        except ModelError as error:
            core.model.note_failure(error)
            return
        with core.database.writing() as db:
            if core.model.claim(db, spec):
                store_batch(db, batch, vectors, core.settings.episodes)
        yield len(batch.unembedded)


def _tidy_indexes(core: Core) -> Iterator[int]:
    while True:
        with core.database.reading() as db:
            needs_packing = packs.next_range(db)
            if not needs_packing and not keyword_index.needs_merging(db):
                return
        if needs_packing:
            _pack(core)
        else:
            with core.database.writing_a_step() as db:
                keyword_index.merge_some(db)
        yield 0


def _pack(core: Core) -> None:
    from episodestore.storage.packs import making  # it loads numpy

    with core.database.writing_a_step() as db:
        if span := packs.next_range(db):  # unless another writer has just done it
            making.make(db, *span)
