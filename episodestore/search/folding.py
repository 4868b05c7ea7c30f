"""Show near-duplicate conversations once, with a count. Nothing is deleted."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from episodestore.records import SearchResult

WORD = re.compile(r"\w+")
LEAST_SHARED = 0.8
MOST_FETCHED = 1000


def fold_best(fetch: Callable[[int], Sequence[SearchResult]], top_k: int) -> list[SearchResult]:
    """`fetch` gives the best so many results. It is asked for more while they fold into too few."""
    count = top_k + 1
    while True:
        results = fetch(count)
        folded = fold(results)
        # One group past the last shows that the last one's copies have all been seen.
        if len(folded) > top_k or len(results) < count or count >= MOST_FETCHED:
            return folded[:top_k]
        count *= 4


def fold(results: Sequence[SearchResult]) -> list[SearchResult]:
    kept: list[tuple[set[str], list[SearchResult]]] = []
    for result in results:
        words = {w for turn in result.episode.turns for w in WORD.findall(turn.content.lower())}
        if group := next((group for its, group in kept if _are_alike(words, its)), None):
            group.append(result)
        else:
            kept.append((words, [result]))
    return [replace(group[0], duplicates=len(group) - 1) for _, group in kept]


def _are_alike(these: set[str], those: set[str]) -> bool:
    if not these or len(these & those) < LEAST_SHARED * len(these | those):
        return False
    # "The port is 5432" and "the port is 6543" are two facts.
    return not (_has_number(these - those) and _has_number(those - these))


def _has_number(words: set[str]) -> bool:
    return any(not word.isalpha() for word in words)
