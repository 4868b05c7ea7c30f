"""What a caller's own model must look like."""

from collections.abc import Iterable
from typing import Literal, Protocol, runtime_checkable


@runtime_checkable
class EmbeddingModel(Protocol):
    """What `EpisodeStore(embedder=...)` takes. Any object with these two members will do."""

    @property
    def name(self) -> str:
        """The file records it. Change it whenever the same text would get another vector."""

    def embed(
        self, texts: list[str], kind: Literal["query", "passage"]
    ) -> Iterable[Iterable[float]]:
        """A vector for each text, in order, as lists or an array. Threads may call it at once."""
