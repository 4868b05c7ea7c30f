"""How well each piece of text matches each word of the query: exactly, or by a word like it."""

import re
import struct
from collections.abc import Sequence

import numpy as np

from episodestore.embedding.vectors import Vector
from episodestore.embedding.word_vectors import Places
from episodestore.search.passages.lexicon import RECORD, Kind, Lexicon, checksum
from episodestore.search.weighing import WeighedTerm
from episodestore.storage import keyword_text

UNLIKE = 0.3  # the cosine up to which two words have nothing in common
# Two unknown words may go by the same known one, and are still not the same.
MOST_ALIKE = 0.9
WORD = re.compile(r"[^\W_]+(?:\+\+|#)?")


class Matcher:
    def __init__(self, terms: Sequence[WeighedTerm], lexicon: Lexicon) -> None:
        self._lexicon, self._vectors = lexicon, lexicon.vectors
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
        self._stems = [set(map(checksum, forms[word])) for word in self.words]
        self._wanted = {struct.pack("=i", each) for stems in self._stems for each in stems}

    def read(self, records: bytes) -> tuple[Vector, Vector]:
        """For each text, its best match of each query word, and how many words it has of a kind."""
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
        starts = np.flatnonzero(is_break)
        counts = np.bincount(cells, minlength=len(starts) * len(Kind)).reshape(-1, len(Kind))
        best = np.maximum.reduceat(matches, starts, axis=1)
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
        records = self._lexicon.by_word[word]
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
