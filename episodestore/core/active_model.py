"""The store's embedding model, which may be missing: text then waits for its vectors."""

import logging
import threading
import time
from dataclasses import asdict
from typing import TYPE_CHECKING

import apsw

from episodestore.basics import arguments
from episodestore.config.settings import EmbeddingSettings
from episodestore.embedding.custom import EmbeddingModel
from episodestore.embedding.spec import CUSTOM, ENDPOINT, ModelSpec, runs_elsewhere
from episodestore.errors import InvalidInputError, ModelError
from episodestore.storage import vector_index, vector_rebuilding

if TYPE_CHECKING:
    from episodestore.embedding.embedder import Embedder

log = logging.getLogger(__name__)

RETRY_SECONDS = 60


class ActiveModel:
    def __init__(self, settings: EmbeddingSettings, custom: EmbeddingModel | None = None) -> None:
        if not isinstance(custom, EmbeddingModel | None):
            raise arguments.wrong("embedder", "an object with `name` and `embed`", custom)
        name = None if custom is None else arguments.identifier(custom.name, "the embedder's name")
        self.configured = ModelSpec.of(settings, name)
        self._settings = settings
        self._custom = custom
        self._dimensions: dict[ModelSpec, int | None] = {}
        self._loading = threading.Lock()
        self.failure: ModelError | None = None  # set it to None to have the model tried at once
        self._failed_at = 0.0
        self._warned_of_other_model = False
        self._warned_of_missing_index = False

    def spec(self, db: apsw.Connection) -> ModelSpec:
        """The model that made the file's vectors or, while it has none, the configured one."""
        recorded = vector_index.recorded_model(db)
        spec = ModelSpec(**recorded) if recorded else self.configured
        if runs_elsewhere(spec.model):  # it may have changed, and kept its name
            self._dimensions[spec] = vector_index.dimensions(db)
        if spec != self.configured and not self._warned_of_other_model:
            self._warned_of_other_model = True
            log.warning(
                "This file's vectors were made by %s, with other settings than those in "
                "[embedding]. It stays in use until you run `%s`.",
                spec.model,
                "episode-store reindex" if self._custom is None else "store.reindex()",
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

    def load(self, spec: ModelSpec, dimensions: int | None = None) -> "Embedder":
        """`dimensions` are those that a model which runs elsewhere is held to."""
        if runs_elsewhere(spec.model):
            from episodestore.embedding.outside import OutsideEmbedder

            model, batch_size = self._outside_model(spec), self._settings.batch_size
            return OutsideEmbedder(spec, model, batch_size, dimensions, self.note_failure)
        from episodestore.embedding.local import shared_embedder

        with self._loading:
            return shared_embedder(spec, self._settings.cache_dir)

    def load_if_possible(self, spec: ModelSpec) -> "Embedder | None":
        """Warns once of a missing model, and does not keep its callers waiting on retries."""
        if self.failure and time.monotonic() < self._failed_at + RETRY_SECONDS:
            return None
        try:
            embedder = self.load(spec, self._dimensions.get(spec))
        except ModelError as error:
            self.note_failure(error)
            return None
        self.failure = None
        return embedder

    def load_for_queries(self, spec: ModelSpec) -> "Embedder | None":
        from episodestore.embedding.quick_start import quick_embedder  # it loads numpy

        with self._loading:
            quick = quick_embedder(spec, self._settings.cache_dir)
        return quick or self.load_if_possible(spec)

    def note_failure(self, error: ModelError) -> None:
        """A model that fails counts as missing, for a while."""
        if not self.failure:
            log.warning("%s. Until it works, text is stored and found by keyword.", error)
        self._failed_at, self.failure = time.monotonic(), error

    def _outside_model(self, spec: ModelSpec) -> EmbeddingModel:
        """Only the settings say where text goes: the file gives no more than a name to match."""
        if spec.model == self.configured.model and self._custom is not None:
            return self._custom
        if spec.model == ENDPOINT + self._settings.model and self._settings.url:
            from episodestore.embedding.endpoint import EndpointModel

            try:
                return EndpointModel(self._settings)
            except InvalidInputError as error:
                raise ModelError(f"cannot use the model {spec.model}: {error}") from error
        if spec.model.startswith(CUSTOM):
            raise ModelError(f"the model {spec.model} must be passed by a program, as `embedder`")
        raise ModelError(f"the model {spec.model} must be named in embedding.url and .model")
