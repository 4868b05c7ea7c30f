"""Sparse keyword vectors, from the same text and the same stems as the file's keyword index."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from qdrant_client import models

from episodestore.search.terms import Term
from episodestore.storage import keyword_text
from episodestore.storage.keyword_index import COLUMN_WEIGHTS, Document
from episodestore.storage.keyword_text import UNSPACED_CHARACTER
from episodestore.text.words import FORMS, stems_in

# BM25's usual constants. A point is written before its neighbours are known, so the mean
# length is fixed. Qdrant supplies each word's rarity when it is asked.
SATURATION = 1.2
LENGTH_PENALTY = 0.75
MEAN_WORDS = 256


def sparse_vector(document: Document) -> models.SparseVector:
    """How strongly the episode holds each word, from 0 to 1."""
    counts: dict[int, float] = defaultdict(float)
    length = 0
    for column, text in document._asdict().items():
        stems = stems_in(keyword_text.indexable(text))
        length += len(stems)
        for word in (*stems, *_unspaced_pairs(stems)):
            counts[_index_of(word)] += COLUMN_WEIGHTS[column]
    half = SATURATION * (1 - LENGTH_PENALTY + LENGTH_PENALTY * length / MEAN_WORDS)
    indices = sorted(counts)
    values = [round(counts[index] / (counts[index] + half), 4) for index in indices]
    return models.SparseVector(indices=indices, values=values)


def index_of(term: Term) -> int | None:
    """A sparse vector knows no order, so a phrase has none: its words are terms of their own."""
    stems = stems_in(" ".join(term.spellings[0]))
    words = stems if len(stems) == 1 else _unspaced_pairs(stems) if len(stems) == 2 else []
    return _index_of(words[0]) if words else None


def query_vector(terms: Sequence[Term]) -> models.SparseVector | None:
    """Every word of the terms. Qdrant multiplies each by its rarity."""
    emphases: dict[int, float] = defaultdict(float)
    for term in terms:
        stems = stems_in(" ".join(term.spellings[0]))
        for word in _unspaced_pairs(stems) or stems:
            emphases[_index_of(word)] += term.emphasis / len(stems)
    if not emphases:
        return None
    return models.SparseVector(indices=list(emphases), values=list(emphases.values()))


def _index_of(stem: str) -> int:
    return zlib.crc32(_families().get(stem, stem).encode())


def _unspaced_pairs(stems: list[str]) -> list[str]:
    """In scripts without spaces a token is one character, and most words have two."""
    return [
        first + second
        for first, second in pairwise(stems)
        if UNSPACED_CHARACTER.match(first) and UNSPACED_CHARACTER.match(second)
    ]


@cache
def _families() -> dict[str, str]:
    """Irregular forms share an index: "bought" is "buy"."""
    heads = " ".join(family[0] for family in FORMS.values())
    return dict(zip(stems_in(" ".join(FORMS)), stems_in(heads), strict=True))
