"""The words that a model knows, which can be read without loading it."""

from functools import lru_cache
from hashlib import sha256
from pathlib import Path


def path_of(model: str, cache_dir: Path) -> Path:
    return cache_dir / "words" / f"{sha256(model.encode()).hexdigest()[:16]}.txt"


def known_words(model: str, cache_dir: Path) -> frozenset[str]:
    """Empty until the model has been used."""
    try:
        return _read(path_of(model, cache_dir))
    except (OSError, ValueError):
        return frozenset()


@lru_cache(maxsize=2)
def _read(path: Path) -> frozenset[str]:
    return frozenset(path.read_text("utf-8").split())
