"""The words that a model knows, which can be read without loading it."""

from collections.abc import Container
from functools import lru_cache
from hashlib import sha256
from pathlib import Path

from episodestore.embedding.spec import runs_elsewhere


class EveryWord:
    def __contains__(self, word: object) -> bool:
        return True


def path_of(model: str, cache_dir: Path) -> Path:
    return cache_dir / "words" / f"{sha256(model.encode()).hexdigest()[:16]}.txt"


def known_words(model: str, cache_dir: Path) -> Container[str]:
    """Empty until the model has been used."""
    if runs_elsewhere(model):  # with no list to tell by, "horse" would be a slip for "house"
        return EveryWord()
    try:
        return _read(path_of(model, cache_dir))
    except (OSError, ValueError):
        return frozenset()


@lru_cache(maxsize=2)
def _read(path: Path) -> frozenset[str]:
    return frozenset(path.read_text("utf-8").split())
