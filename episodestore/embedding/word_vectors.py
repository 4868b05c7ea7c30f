"""How alike two words are, from a table of the model's vector for each word that it knows.

The table is a property of the model, holds nothing of any user, and is kept beside the model.
"""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from episodestore.embedding.vectors import Vector, cosines

SHORTEST_PART = 4
LONGEST_WORD = 24

Places = NDArray[np.integer]


class WordVectors:
    def __init__(self, words: Sequence[str], rows: NDArray[np.int8]) -> None:
        self._words = words
        self._places = {word: place for place, word in enumerate(words)}
        self._rows = rows

    @classmethod
    def made(cls, words: Sequence[str], embed: Callable[[Sequence[str]], Vector]) -> Self:
        vectors = embed(words)
        vectors -= vectors.mean(axis=0)  # lone words all resemble each other
        vectors *= 127 / np.abs(vectors).max(axis=1, keepdims=True).clip(1e-9)
        return cls(words, np.rint(vectors).astype(np.int8))

    @classmethod
    def read(cls, path: Path) -> Self | None:
        with suppress(OSError, ValueError, EOFError):
            words = path.read_text("utf-8").split()
            if len(rows := np.load(path.with_suffix(".npy"), mmap_mode="r")) == len(words):
                return cls(words, np.asarray(rows))
        return None

    def write(self, path: Path) -> None:
        """Each file appears whole. A cache that cannot be written only costs time."""
        partial = path.with_suffix(f".{os.getpid()}.npy")
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            np.save(partial, self._rows)
            partial.replace(path.with_suffix(".npy"))
            partial.write_text("\n".join(self._words), "utf-8")
            partial.replace(path)

    def likeness(self, these: Places, those: Places) -> Vector:
        """The cosine of each of these words with each of those, by their places. -1 gives 0."""
        return cosines(self._rows[these], self._rows[those]) * np.outer(these >= 0, those >= 0)

    def place_of(self, word: str) -> int:
        """An unknown word goes by the longest that it starts or ends with: "reboot" by "boot".

        -1 if there is none.
        """
        if word in self._places:
            return self._places[word]
        if len(word) <= LONGEST_WORD:
            for length in range(len(word) - 1, max(SHORTEST_PART, len(word) // 2) - 1, -1):
                for part in (word[:length], word[-length:]):
                    if part in self._places:
                        return self._places[part]
        return -1
