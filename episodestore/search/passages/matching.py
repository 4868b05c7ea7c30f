"""How well each piece of text matches each word of the query: exactly, or by a word like it."""

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import chain
from string import punctuation

import numpy as np
from numpy.typing import NDArray

from episodestore.embedding.vectors import Vector
from episodestore.embedding.word_vectors import WordVectors
from episodestore.search.weighing import WeighedTerm
from episodestore.storage import keyword_text
from episodestore.text.words import CALENDAR_WORDS, stem, word_set

UNLIKE = 0.3  # the cosine up to which two words have nothing in common
WORD = re.compile(r"[^\W_]+(?:\+\+|#)?")
NOT_A_WORD = re.compile(r"[^\w\u0300-\u036f\u0900-\u0dff+#]|_")
SPACES = bytes(32 if chr(byte) in set(punctuation) - {"+", "#"} else byte for byte in range(256))
CAUSE_WORDS = word_set("because cause caused causes causing due reason problem issue bug fix")
TIME_WORDS = CALENDAR_WORDS | word_set("yesterday today ago last next recently")


class Kind(IntEnum):
    """What a word may be, whatever the query."""

    NUMBER = 0
    CAUSE = 1
    TIME = 2


class Matcher:
    def __init__(self, terms: Sequence[WeighedTerm], vectors: WordVectors | None) -> None:
        self._vectors = vectors
        shares: dict[str, float] = {}
        forms: dict[str, set[str]] = {}
        for each in terms:
            spellings = each.term.spellings
            for word in spellings[0]:
                shares[word] = shares.get(word, 0) + each.share / len(spellings[0])
                forms.setdefault(word, {word})
            if all(len(spelling) == 1 for spelling in spellings):
                forms[spellings[0][0]].update(word for (word,) in spellings)
        self.words = [word for word, share in shares.items() if share]
        self.shares = np.array([shares[word] for word in self.words], np.float32)
        self.shares /= self.shares.sum() or 1
        self._columns: dict[str, list[int]] = {}
        for column, word in enumerate(self.words):
            for form in forms[word]:
                self._columns.setdefault(stem(form), []).append(column)

    def read(self, texts: Sequence[str]) -> tuple[Vector, Vector]:
        """For each text, its best match of each query word, and how many words it has of a kind."""
        split = list(map(_words_of, texts))
        words = list(chain.from_iterable(split))
        numbers = {word: number for number, word in enumerate(dict.fromkeys(words))}
        order = np.fromiter(map(numbers.__getitem__, words), int, len(words))
        starts = _starts(split)
        analysed = list(map(_analysed, numbers))
        kinds = np.frombuffer(b"".join(each[2] for each in analysed), np.uint8)
        counts = np.add.reduceat(kinds.reshape(-1, len(Kind))[order].astype(np.float32), starts)
        return np.maximum.reduceat(self._matches(analysed)[order], starts), counts

    def highlights(self, text: str) -> tuple[tuple[int, int], ...]:
        spans = []
        for word in WORD.finditer(text):
            if keyword_text.UNSPACED_CHARACTER.search(word[0]):
                places = (at for at in range(*word.span()) if text[at] in self._columns)
                spans += [(at, at + 1) for at in places]
            elif not self._columns.keys().isdisjoint(_analysed(word[0])[1]):
                spans.append(word.span())
        return tuple(spans)

    def _matches(self, analysed: Sequence[tuple[list[str], list[str], bytes]]) -> Vector:
        parts = [part for each in analysed for part in each[0]]
        matches = np.zeros((len(parts), len(self.words)), np.float32)
        if self._vectors:
            likeness = self._vectors.likeness(parts, self.words)
            # Two unknown words may go by the same known one, and are still not the same.
            matches = ((likeness - UNLIKE) / (1 - UNLIKE)).clip(0, 0.9)
        for row, its_stem in enumerate(chain.from_iterable(each[1] for each in analysed)):
            if its_stem in self._columns:
                matches[row, self._columns[its_stem]] = 1
        return np.maximum.reduceat(matches, _starts([each[0] for each in analysed]))


def _words_of(text: str) -> list[str]:
    """Never none. Translating bytes is several times quicker than any pattern."""
    if text.isascii():
        return text.encode().translate(SPACES).decode().split() or ["-"]
    return NOT_A_WORD.sub(" ", keyword_text.normalise(text)).split() or ["-"]


@lru_cache(maxsize=1 << 16)
def _analysed(word: str) -> tuple[list[str], list[str], bytes]:
    """The parts under which the keyword index finds a word, their stems, and its kinds."""
    lower = word.lower()
    parts = re.findall(r"[^\s+#]+", keyword_text.indexable(word).lower()) or [lower]
    kinds = {
        Kind.NUMBER: word[0].isdigit(),
        Kind.CAUSE: lower in CAUSE_WORDS,
        Kind.TIME: lower in TIME_WORDS,
    }
    return parts, list(map(stem, parts)), bytes(kinds.values())


def _starts(runs: Sequence[Sequence[object]]) -> NDArray[np.intp]:
    lengths = np.fromiter(map(len, runs), np.intp, len(runs))
    starts: NDArray[np.intp] = lengths.cumsum() - lengths
    return starts
