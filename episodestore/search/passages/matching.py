"""How well each piece of text matches each word of the query: exactly, or by a word like it."""

import re
import struct
import zlib
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from string import punctuation

import numpy as np

from episodestore.embedding.vectors import Vector
from episodestore.embedding.word_vectors import Places, WordVectors
from episodestore.search.weighing import WeighedTerm
from episodestore.storage import keyword_text
from episodestore.text.words import CALENDAR_WORDS, stem, word_set

UNLIKE = 0.3  # the cosine up to which two words have nothing in common
# Two unknown words may go by the same known one, and are still not the same.
MOST_ALIKE = 0.9
WORD = re.compile(r"[^\W_]+(?:\+\+|#)?")
NOT_A_WORD = re.compile(r"[^\w\u0300-\u036f\u0900-\u0dff+#]|_")
BREAK = "\0"  # the word that opens each text
SPACES = bytes(32 if chr(byte) in set(punctuation) - {"+", "#"} else byte for byte in range(256))
CAUSE_WORDS = word_set("because cause caused causes causing due reason problem issue bug fix")
TIME_WORDS = CALENDAR_WORDS | word_set("yesterday today ago last next recently")
# A word's row in the table of vectors, a checksum of its stem, and its kind.
RECORD = struct.Struct("=iii")
MOST_WORDS_KEPT = 100_000


class Kind(IntEnum):
    """What a word may be, whatever the query."""

    NUMBER = 0
    CAUSE = 1
    TIME = 2
    OTHER = 3
    BREAK = 4


class Lexicon(dict[str, bytes]):
    """A record for each part of each word met, so that a text becomes an array in one join."""

    def __init__(self, vectors: WordVectors | None) -> None:
        self._vectors = vectors

    def __missing__(self, word: str) -> bytes:
        if len(self) >= MOST_WORDS_KEPT:
            self.clear()
        self[word] = records = b"".join(map(self._record_of, _parts_of(word)))
        return records

    def _record_of(self, part: str) -> bytes:
        place = self._vectors.place_of(part) if self._vectors else -1
        return RECORD.pack(place, _checksum(part), _kind_of(part))


_lexicon_of = lru_cache(maxsize=2)(Lexicon)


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
        self._stems = [set(map(_checksum, forms[word])) for word in self.words]
        self._wanted = {struct.pack("=i", each) for stems in self._stems for each in stems}
        self._lexicon = _lexicon_of(vectors)

    def read(self, texts: Sequence[str]) -> tuple[Vector, Vector]:
        """For each text, its best match of each query word, and how many words it has of a kind."""
        records = b"".join(map(self._lexicon.__getitem__, _words_of(texts)))
        places, stems, kinds = np.frombuffer(records, np.int32).reshape(-1, 3).T
        matches = np.zeros((len(self.words), len(places)), np.float32)
        if self._vectors:
            distinct, numbers = _distinct(places)
            own = np.array([self._vectors.place_of(word) for word in self.words], int)
            likeness = self._vectors.likeness(own, distinct)
            matches = ((likeness - UNLIKE) / (1 - UNLIKE)).clip(0, MOST_ALIKE).take(numbers, axis=1)
        for row, its_stems in zip(matches, self._stems, strict=True):
            for each in its_stems:
                row[stems == each] = 1
        is_break = kinds == Kind.BREAK
        cells = (is_break.cumsum() - 1) * len(Kind) + kinds
        counts = np.bincount(cells, minlength=len(texts) * len(Kind)).reshape(-1, len(Kind))
        best = np.maximum.reduceat(matches, np.flatnonzero(is_break), axis=1)
        return best.T, counts.astype(np.float32)

    def highlights(self, text: str) -> tuple[tuple[int, int], ...]:
        wanted = set(filter(self._is_wanted, set(WORD.findall(text))))
        spans = []
        for word in [word for word in WORD.finditer(text) if word[0] in wanted]:
            is_unspaced = keyword_text.UNSPACED_CHARACTER.search(word[0])
            each = [(at, at + 1) for at in range(*word.span())] if is_unspaced else []
            spans += [span for span in each if self._is_wanted(text[span[0]])] or [word.span()]
        return tuple(spans)

    def _is_wanted(self, word: str) -> bool:
        records = self._lexicon[word]
        if len(records) == RECORD.size:
            return records[4:8] in self._wanted
        return any(records[at : at + 4] in self._wanted for at in range(4, len(records), 12))


def _distinct(places: Places) -> tuple[Places, Places]:
    """As `np.unique` with its inverse, and with no sorting. -1 comes last."""
    numbers = np.zeros(places.max(initial=0) + 2, np.intp)
    numbers[places] = 1
    distinct = np.flatnonzero(numbers > 0)
    numbers[distinct] = np.arange(len(distinct))
    return np.where(distinct == len(numbers) - 1, -1, distinct), numbers[places]


def _words_of(texts: Sequence[str]) -> list[str]:
    """Translating bytes is several times quicker than any pattern."""
    plain = (
        text.replace(BREAK, " ")
        if text.isascii()
        else NOT_A_WORD.sub(" ", keyword_text.normalise(text))
        for text in texts
    )
    return f" {BREAK} ".join(["", *plain]).encode().translate(SPACES).decode().split()


def _parts_of(word: str) -> list[str]:
    """Those under which the keyword index finds it."""
    if word.isascii() and word.isalpha() and word[1:].islower():
        return [word.lower()]
    return re.findall(r"[^\s+#]+", keyword_text.indexable(word).lower())


def _checksum(word: str) -> int:
    return zlib.crc32(stem(word).encode()) >> 1


def _kind_of(word: str) -> Kind:
    if word == BREAK:
        return Kind.BREAK
    if word[0].isdigit():
        return Kind.NUMBER
    return Kind.CAUSE if word in CAUSE_WORDS else Kind.TIME if word in TIME_WORDS else Kind.OTHER
