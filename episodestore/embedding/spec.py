"""Which model, used how. Free of heavy imports: every command may need to know."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from episodestore.config.settings import DEFAULT_MODEL, EmbeddingSettings

DEFAULT_NAMES = (DEFAULT_MODEL, f"sentence-transformers/{DEFAULT_MODEL}")
# Before the name of a model that runs elsewhere, so that none is taken for a local namesake.
ENDPOINT, CUSTOM = "endpoint:", "custom:"
# After a folder whose model does not take the mean. A file that records the bare folder holds
# means all the same, and must go on getting them.
POOLING = "#pooling="
POOLING_FILE = "1_Pooling/config.json"  # where sentence-transformers records it


@dataclass(frozen=True)
class ModelSpec:
    """All that decides a text's vector. The file records it, so that two models never mix."""

    model: str
    window_tokens: int
    query_prefix: str
    passage_prefix: str

    @classmethod
    def of(cls, settings: EmbeddingSettings, custom_name: str | None = None) -> Self:
        if custom_name:
            model = CUSTOM + custom_name
        elif settings.url:
            model = ENDPOINT + settings.model
        else:
            model = _local_name(settings.model)
        return cls(model, settings.window_tokens, settings.query_prefix, settings.passage_prefix)


def runs_elsewhere(model: str) -> bool:
    return model.startswith((ENDPOINT, CUSTOM))


def _local_name(model: str) -> str:
    if Path(model).is_absolute():
        with suppress(OSError, ValueError):  # loading it will say what is wrong
            match json.loads(Path(model, POOLING_FILE).read_bytes()):
                case {"pooling_mode": str(mode) | [str(mode)]} if mode != "mean":
                    return model + POOLING + mode
                case {"pooling_mode_lasttoken": True}:
                    return model + POOLING + "lasttoken"
    return DEFAULT_MODEL if model in DEFAULT_NAMES else model
