"""The store's embedding model, which may be missing: text then waits for its vectors."""

import logging
import threading
import time
from dataclasses import asdict
from typing import TYPE_CHECKING

import apsw

from episodestore.config.settings import EmbeddingSettings
from episodestore.embedding.spec import ModelSpec
from episodestore.errors import ModelError
from episodestore.storage import vector_index, vector_rebuilding

if TYPE_CHECKING:
    from episodestore.embedding.embedder import Embedder

log = logging.getLogger(__name__)

RETRY_SECONDS = 60


class ActiveModel:
    def __init__(self, settings: EmbeddingSettings) -> None:
        self._settings = settings
        self._loading = threading.Lock()
        self._failed_at: float | None = None
        self._warned_of_other_model = False
        self._warned_of_missing_index = False

    def spec(self, db: apsw.Connection) -> ModelSpec:
        """The model that made the file's vectors or, while it has none, the configured one."""
        configured = ModelSpec.of(self._settings)
        recorded = vector_index.recorded_model(db)
        spec = ModelSpec(**recorded) if recorded else configured
        if spec != configured and not self._warned_of_other_model:
            self._warned_of_other_model = True
            log.warning(
                "This file's vectors were made by %s, with other settings than those in "
                "[embedding]. It stays in use until you run `episode-store reindex`.",
                spec.model,
            )
        if recorded and not self._warned_of_missing_index and vector_rebuilding.is_needed(db):
            self._warned_of_missing_index = True
            log.warning(
                "This file has no vector index, as after `backup --plain`. Search by meaning is "
                "not at its best until you run `episode-store check --repair`."
            )
        return spec

    def claim(self, db: apsw.Connection, spec: ModelSpec) -> bool:
        """Whether vectors of this model may be written. The first one settles it for the file."""
        if recorded := vector_index.recorded_model(db):
            if vector_rebuilding.is_needed(db):  # an index of the new rows alone would mislead
                vector_rebuilding.rebuild(db)
            return recorded == asdict(spec)
        vector_index.record_model(db, asdict(spec))
        return True

    def load(self, spec: ModelSpec) -> "Embedder":
        from episodestore.embedding.embedder import shared_embedder

        with self._loading:
            return shared_embedder(spec, self._settings.cache_dir)

    def load_if_possible(self, spec: ModelSpec) -> "Embedder | None":
        """Warns once of a missing model, and does not keep its callers waiting on retries."""
        if self._failed_at is not None and time.monotonic() < self._failed_at + RETRY_SECONDS:
            return None
        try:
            embedder = self.load(spec)
        except ModelError as error:
            if self._failed_at is None:
                log.warning("%s. Until it loads, text is stored and found by keyword.", error)
            self._failed_at = time.monotonic()
            return None
        self._failed_at = None
        return embedder
