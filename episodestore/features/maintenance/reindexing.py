"""Move the file to the configured model: stage its vectors beside the old ones, then swap."""

import json
from collections.abc import Iterator
from dataclasses import asdict

import apsw

from episodestore.core import Core
from episodestore.errors import EpisodeStoreError
from episodestore.ingest.pending import chores, in_steps
from episodestore.ingest.pending.batches import embed_batch
from episodestore.storage import staged_vectors, vector_index
from episodestore.storage.backlog import BATCH_TURNS, Batch


class Reindex:
    """It may be stopped anywhere: the next one for the same model carries on."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self.spec = core.model.configured
        self._label = json.dumps(asdict(self.spec))

    def is_needed(self) -> bool:
        with self._core.database.reading() as db:
            recorded = vector_index.recorded_model(db)
            return (
                recorded not in (None, asdict(self.spec)) or staged_vectors.model(db) == self._label
            )

    def run(self) -> None:
        """Every step, and then what is pending, for a caller who shows no progress."""
        if self.is_needed():
            self.begin()
            for _ in self.stage():
                pass
            self.swap()
        else:
            self.abandon()
        model = self._core.model
        model.failure = None
        for _ in in_steps(self._core):
            pass
        if model.failure:
            raise model.failure

    def begin(self) -> int:
        """Returns how many turns are left to embed. A model that does not work changes nothing."""
        self._core.model.load(self.spec).embed_query("a trial")
        while True:
            with self._core.database.writing_a_step() as db:
                if staged_vectors.model(db) == self._label:
                    break
                staged_vectors.disown(db)
                if not staged_vectors.discard_some(db):
                    staged_vectors.begin(db, self._label)
        with self._core.database.reading() as db:
            return staged_vectors.count_unstaged(db)

    def stage(self) -> Iterator[int]:
        """Commit a batch at a time, and yield the number of its turns."""
        embedder = self._core.model.load(self.spec)
        reached, is_full = 0, True
        while is_full:  # a short batch is the last, or a steady writer would keep us here for good
            with self._core.database.reading() as db:
                rows = staged_vectors.unstaged(db, reached, BATCH_TURNS)
            if not rows:
                return
            reached, is_full = max(rows), len(rows) == BATCH_TURNS
            batch = Batch(unembedded=list(rows.values()))
            vectors = embed_batch(embedder, batch, self._core.settings.embedding)
            with self._core.database.writing() as db:
                self._expect_own_stage(db)
                for session_key, turn in batch.unembedded:
                    staged_vectors.put(db, session_key, turn, vectors[turn.labelled])
            yield len(rows)

    def swap(self) -> None:
        """One short transaction, and tidying after it. Turns that came too late become pending."""
        with self._core.database.writing() as db:
            self._expect_own_stage(db)
            staged_vectors.promote(db)
            vector_index.record_model(db, asdict(self.spec))
        while chores.do_some(self._core):
            pass
        self._discard()

    def abandon(self) -> None:
        """Drop what an unfinished reindex has staged, for whichever model."""
        with self._core.database.writing() as db:
            staged_vectors.disown(db)
        self._discard()

    def _discard(self) -> None:
        while True:
            with self._core.database.writing_a_step() as db:
                if not staged_vectors.discard_some(db):
                    return

    def _expect_own_stage(self, db: apsw.Connection) -> None:
        if staged_vectors.model(db) != self._label:
            raise EpisodeStoreError("another reindex of this file has taken over from this one")
