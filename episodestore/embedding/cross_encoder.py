"""Load a cross-encoder through fastembed, by name or from a folder."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from episodestore.embedding.loading import (
    explained_failure,
    fetch_listed,
    find_onnx_file,
    registering,
)


class CrossEncoder:
    def __init__(self, name: str, cache_dir: Path, threads: int) -> None:
        with explained_failure(name):
            from fastembed.common.model_description import ModelSource
            from fastembed.rerank.cross_encoder import TextCrossEncoder

            if Path(name).is_absolute():
                folder, name = Path(name), f"episodestore/{name}"
                file = find_onnx_file(folder)
                with registering:
                    if all(m["model"] != name for m in TextCrossEncoder.list_supported_models()):
                        TextCrossEncoder.add_custom_model(name, ModelSource(hf="unused"), file)
            else:
                folder = fetch_listed(name, TextCrossEncoder.list_supported_models(), cache_dir)
            self._model = TextCrossEncoder(
                name, str(cache_dir), threads or None, specific_model_path=str(folder)
            )

    def score(self, query: str, passages: Sequence[str]) -> list[float]:
        """A logit for each passage. One at a time: padding a batch costs more than it saves."""
        return [float(logit) for logit in self._model.rerank(query, passages, batch_size=1)]


@lru_cache(maxsize=1)
def shared_cross_encoder(name: str, cache_dir: Path, threads: int) -> CrossEncoder:
    return CrossEncoder(name, cache_dir, threads)
