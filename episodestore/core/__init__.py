"""What every part of the product works with: the settings, the file and the model."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import apsw

from episodestore.config.settings import Settings
from episodestore.core.active_model import ActiveModel
from episodestore.core.background import Background
from episodestore.embedding.custom import EmbeddingModel
from episodestore.embedding.spec import ModelSpec
from episodestore.errors import StorageError
from episodestore.storage import users
from episodestore.storage.database import Database

if TYPE_CHECKING:
    from episodestore.text.cleaning import Cleaner

IMPATIENT_SECONDS = 0.1


class Core:
    def __init__(
        self,
        settings: Settings,
        database: Database | None = None,
        embedder: EmbeddingModel | None = None,
    ) -> None:
        self.settings = settings
        self.model = ActiveModel(settings.embedding, embedder)
        self.background = Background()
        self.database = database or Database(
            settings.store.path, settings.store.lock_timeout_seconds, settings.changes.keep
        )

    @cached_property
    def cleaner(self) -> "Cleaner":
        from episodestore.text.cleaning import Cleaner  # only a writer compiles its patterns

        return Cleaner(self.settings)

    @contextmanager
    def reading_as(self, user_id: str) -> Iterator[tuple[apsw.Connection, int]]:
        """One consistent view of the file, and the key that fences this user's rows in it."""
        with self.database.reading() as db:
            yield db, users.key_of(db, user_id)

    @contextmanager
    def if_free(self) -> Iterator["Core"]:
        """For work that can wait: where the file is busy or read-only, the block just ends."""
        if self.database.is_copy:  # opening it again would copy it again
            with suppress(StorageError):
                yield self
            return
        store = replace(self.settings.store, lock_timeout_seconds=IMPATIENT_SECONDS)
        with suppress(StorageError), closing(Core(replace(self.settings, store=store))) as core:
            core.model = self.model
            yield core

    def model_spec(self) -> ModelSpec:
        with self.database.reading() as db:
            return self.model.spec(db)

    def close(self) -> None:
        self.background.wait()
        self.database.close()
