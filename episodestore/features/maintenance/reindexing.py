"""Move the file to the configured model: stage its vectors beside the old ones, then swap."""

import json
from collections.abc import Iterator
from dataclasses import asdict

import apsw

from episodestore.core import Core
from episodestore.embedding.spec import ModelSpec
from episodestore.errors import EpisodeStoreError
from episodestore.ingest.pending.batches import embed_batch
from episodestore.storage import facts, turns, vector_index, vector_rebuilding
from episodestore.storage.backlog import BATCH_TURNS, Batch
from episodestore.storage.turns import StoredTurn

UNSTAGED = """NOT EXISTS (SELECT 1 FROM staged_vectors v
                          WHERE v.session_key = t.session_key AND v.position = t.position)"""


class Reindex:
    """It may be stopped anywhere: the next one for the same model carries on."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self.spec = ModelSpec.of(core.settings.embedding)
        self._label = json.dumps(asdict(self.spec))

    def is_needed(self) -> bool:
        with self._core.database.reading() as db:
            recorded = vector_index.recorded_model(db)
            return recorded not in (None, asdict(self.spec)) or staged_model(db) == self._label

    def begin(self) -> int:
        """Returns how many turns are left to embed. A model that does not load changes nothing."""
        self._core.model.load(self.spec)
        with self._core.database.writing() as db:
            if staged_model(db) != self._label:
                discard_staged(db)
                facts.put(db, "staged_model", self._label)
            return int(db.execute(f"SELECT count(*) FROM stored_turns t WHERE {UNSTAGED}").get)

    def stage(self) -> Iterator[int]:
        """Commit a batch at a time, and yield the number of its turns."""
        embedder = self._core.model.load(self.spec)
        reached, is_full = 0, True
        while is_full:  # a short batch is the last, or a steady writer would keep us here for good
            with self._core.database.reading() as db:
                found = db.execute(
                    f"""SELECT key, session_key, {turns.COLUMNS} FROM stored_turns t
                        WHERE key > ? AND {UNSTAGED} ORDER BY key LIMIT ?""",
                    (reached, BATCH_TURNS),
                )
                rows = list(found)
            if not rows:
                return
            reached, is_full = rows[-1][0], len(rows) == BATCH_TURNS
            batch = Batch(unembedded=[(row[1], StoredTurn._make(row[2:])) for row in rows])
            vectors = embed_batch(embedder, batch, self._core.settings.embedding)
            with self._core.database.writing() as db:
                self._expect_own_stage(db)
                for session_key, turn in batch.unembedded:
                    _stage_turn(db, session_key, turn, vectors[turn.labelled])
            yield len(rows)

    def swap(self) -> None:
        """One transaction. Turns that came too late to be staged become pending."""
        with self._core.database.writing() as db:
            self._expect_own_stage(db)
            db.execute("DELETE FROM turn_vectors")
            for session_key, span in vector_rebuilding.all_episodes(db):
                for turn in turns.between(db, session_key, span.first, span.last):
                    vector_index.put_turn(db, session_key, turn, _staged(db, session_key, turn))
            discard_staged(db)
            vector_index.record_model(db, asdict(self.spec))
            vector_rebuilding.rebuild(db)

    def _expect_own_stage(self, db: apsw.Connection) -> None:
        if staged_model(db) != self._label:
            raise EpisodeStoreError("another reindex of this file has taken over from this one")


def staged_model(db: apsw.Connection) -> str | None:
    """The settings of an unfinished reindex, as JSON."""
    label: str | None = facts.get(db, "staged_model")
    return label


def discard_staged(db: apsw.Connection) -> None:
    db.execute("DELETE FROM staged_vectors")
    facts.delete(db, "staged_model")


def _staged(db: apsw.Connection, session_key: int, turn: StoredTurn) -> list[bytes]:
    rows = db.execute(
        "SELECT vector FROM staged_vectors WHERE session_key = ? AND position = ? ORDER BY part",
        (session_key, turn.position),
    )
    return [vector for (vector,) in rows]


def _stage_turn(
    db: apsw.Connection, session_key: int, turn: StoredTurn, vectors: list[bytes]
) -> None:
    if turns.between(db, session_key, turn.position, turn.position) == [turn]:  # still the same
        db.executemany(
            "INSERT OR IGNORE INTO staged_vectors VALUES (?, ?, ?, ?)",
            [(session_key, turn.position, *numbered) for numbered in enumerate(vectors)],
        )
