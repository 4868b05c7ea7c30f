"""Which model, used how. Free of heavy imports: every command may need to know."""

from dataclasses import dataclass
from typing import Self

from episodestore.config.settings import DEFAULT_MODEL, EmbeddingSettings

DEFAULT_NAMES = (DEFAULT_MODEL, f"sentence-transformers/{DEFAULT_MODEL}")


@dataclass(frozen=True)
class ModelSpec:
    """All that decides a text's vector. The file records it, so that two models never mix."""

    model: str
    window_tokens: int
    query_prefix: str
    passage_prefix: str

    @classmethod
    def of(cls, settings: EmbeddingSettings) -> Self:
        model = DEFAULT_MODEL if settings.model in DEFAULT_NAMES else settings.model
        return cls(model, settings.window_tokens, settings.query_prefix, settings.passage_prefix)
