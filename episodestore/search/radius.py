"""Guess how far away a query's nearest episodes can be, from a sample of the user's own.

vec0 picks its k nearest at a cost of k passes over every row. With a bound on the distance it
passes over almost none, which leaves just the scan.
"""

import math
from collections.abc import Callable
from functools import partial

import apsw

from episodestore.search.query import QueryVector
from episodestore.storage import users, vector_index

SAMPLE_SIZE = 400
# Below this the whole search is quick anyway.
LEAST_EPISODES = 10 * SAMPLE_SIZE
MOST_SAMPLES_KEPT = 64
UNBOUNDED = 1 << 20

_samples: dict[tuple[object, ...], list[int]] = {}


def holding(
    db: apsw.Connection, user_key: int, vector: QueryVector, count: int
) -> int | Callable[[], int]:
    """A Hamming distance within which `count` episodes lie, all but surely."""
    total = users.episode_count(db, user_key)
    if total < LEAST_EPISODES:
        return UNBOUNDED
    # A sample lasts until the user has grown or shrunk by a tenth.
    identity = (db.filename, user_key, vector.spec, round(math.log(total, 1.1)))
    if (sample := _samples.get(identity)) is None:
        sample = [int.from_bytes(bits) for bits in vector_index.sample(db, user_key, SAMPLE_SIZE)]
        if len(sample) < 0.9 * SAMPLE_SIZE:  # an import is still being embedded
            return UNBOUNDED
        if len(_samples) >= MOST_SAMPLES_KEPT:
            _samples.clear()
        _samples[identity] = sample
    # Of the sample, so many are expected among the nearest. Allow for far more.
    expected = count * len(sample) / total
    rank = math.ceil(expected + 3 * math.sqrt(expected)) + 1
    return partial(_distance_of_rank, sample, vector, rank) if rank < len(sample) else UNBOUNDED


def _distance_of_rank(sample: list[int], vector: QueryVector, rank: int) -> int:
    query = int.from_bytes(vector.bits())
    return sorted((bits ^ query).bit_count() for bits in sample)[rank]
