"""A model behind an OpenAI-compatible endpoint."""

import json
from contextlib import suppress
from functools import partial
from typing import Any

from episodestore.basics.endpoints import JsonEndpoint, RefusedError, TimedOutError
from episodestore.basics.retrying import retry
from episodestore.config.settings import EmbeddingSettings
from episodestore.errors import ModelError

# Short, since a caller is waiting, and loses nothing if the vectors come later.
WAITS_SECONDS = {"query": (0.2,), "passage": (0.5, 2)}
LONGEST_WAIT_SECONDS = {"query": 1, "passage": 10}
# A text that is refused at this length is not refused for its length.
SHORTEST_TEXT = 64
MEGABYTES_A_VECTOR = 1


class EndpointModel:
    def __init__(self, settings: EmbeddingSettings) -> None:
        self.name = settings.model
        most_megabytes = settings.batch_size * MEGABYTES_A_VECTOR
        self._endpoint = JsonEndpoint(settings, "embedding", "/embeddings", most_megabytes)

    def embed(self, texts: list[str], kind: str) -> list[Any]:
        """What is refused goes again in halves, so that one long text cannot block all others."""
        try:
            return retry(partial(self._ask, texts), WAITS_SECONDS[kind], LONGEST_WAIT_SECONDS[kind])
        except RefusedError:
            if len(texts) == 1 and len(texts[0]) <= SHORTEST_TEXT:
                raise
        if half := len(texts) // 2:
            return self.embed(texts[:half], kind) + self.embed(texts[half:], kind)
        return self.embed([texts[0][: len(texts[0]) // 2]], kind)

    def _ask(self, texts: list[str]) -> list[Any]:
        try:
            body = self._endpoint.post({"model": self.name, "input": texts})
        except TimedOutError as error:  # not tried again: the caller has waited long enough
            raise ModelError(str(error)) from error
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            # Not every server keeps the order, and not every one numbers its vectors.
            items = sorted(json.loads(body)["data"], key=lambda item: item.get("index", 0))
            if len(items) == len(texts):
                return [item["embedding"] for item in items]
        raise ModelError(f"{self._endpoint.host} did not answer with a vector for each text")
