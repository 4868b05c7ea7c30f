"""Cluster episodes by their vectors, without being told how many groups there are."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from episodestore.embedding.vectors import Vector

FEWEST_EPISODES = 3
FEWEST_TO_SPLIT = 24
SURE_SIMILARITY = 0.25  # an episode this like the rest of its group is never a stray
# Linkage takes the square of this in memory. Beyond it, a sample founds the groups.
MOST_CLUSTERED = 8000
ASSIGNED_AT_ONCE = 4096
# When three pairs in four are this alike, the likeness is all manner and says nothing of subject.
UNIFORM_SIMILARITY = 0.4


def group(keys: Sequence[int], vectors: Vector, projects: Sequence[str | None]) -> list[list[int]]:
    """The keys of each group. Strays are in none. `vectors` is used up."""
    of_project = Counter(projects)

    def is_too_broad(rows: list[int]) -> bool:
        """Beside everything else, all the work on one repository looks like one subject."""
        ((project, count),) = Counter(projects[row] for row in rows).most_common(1)
        holds_a_project = project is not None and 2 * count > of_project[project]
        return len(rows) >= FEWEST_TO_SPLIT and (holds_a_project or len(rows) ** 2 > 4 * len(keys))

    groups = []
    for rows in _groups_among(list(range(len(keys))), vectors):
        parts = _groups_among(rows, vectors[rows]) if is_too_broad(rows) else []
        # A single theme falls into no parts, or into a few chance ones.
        groups += parts if len(parts) > 1 and sum(map(len, parts)) > len(rows) * 2 / 3 else [rows]
    return [[keys[row] for row in rows] for rows in groups]


def _groups_among(keys: Sequence[int], vectors: Vector) -> list[list[int]]:
    if len(keys) < FEWEST_EPISODES:
        return []
    shuffled = np.random.default_rng(0).permutation(len(keys))
    _remove_shared_manner(vectors, sample=vectors[shuffled[:500]])
    founders, rest = np.sort(shuffled[:MOST_CLUSTERED]), np.sort(shuffled[MOST_CLUSTERED:])
    least = _least_similarity(len(founders))
    groups = [founders[rows].tolist() for rows in _cluster(vectors[founders], least)]
    if not groups:
        return []
    # A product with a group's mean is the mean cosine with its members: the same test as above.
    means = np.array([vectors[rows].mean(axis=0) for rows in groups])
    for start in range(0, len(rest), ASSIGNED_AT_ONCE):
        batch = rest[start : start + ASSIGNED_AT_ONCE]
        similarities = vectors[batch] @ means.T
        for row, to_each in zip(batch, similarities, strict=True):
            if to_each[nearest := to_each.argmax()] > least:
                groups[nearest].append(row)
    return [[keys[row] for row in _without_strays(rows, vectors)] for rows in groups]


def _without_strays(rows: list[int], vectors: Vector) -> list[int]:
    """A likeness that is enough for a loose theme is mere chance beside a tight one."""
    members = vectors[rows]
    to_others = (members @ members.sum(axis=0) - 1) / (len(rows) - 1)
    least = min(SURE_SIMILARITY, np.median(to_others) / 3)
    return [row for row, similarity in zip(rows, to_others, strict=True) if similarity >= least]


def _least_similarity(count: int) -> float:
    """Groups merge while their mean cosine is above this. More episodes bear finer topics."""
    return 0.1 + 0.05 * math.log10(max(1, count / 20))


def _remove_shared_manner(vectors: Vector, sample: Vector) -> None:
    """One person's episodes share names and turns of phrase, which would make them one group.

    The mean of many episodes is that manner. The mean of a few may be their subject, so only
    a part of it is removed: more when all of them are alike.
    """
    count = len(vectors)
    uniformity = min(1, np.quantile(sample @ sample.T, 0.25) / UNIFORM_SIMILARITY)
    vectors -= vectors.mean(axis=0) * max(count / (count + 200), uniformity * count / (count + 10))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)


def _cluster(vectors: Vector, least: float) -> list[list[int]]:
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    # A matrix product gives the cosines many times sooner than scipy's own `pdist`.
    distances = (1 - squareform(vectors @ vectors.T, checks=False)).clip(0)
    labels = fcluster(linkage(distances, "average"), 1 - least, "distance")
    clusters: dict[int, list[int]] = {}
    for row, label in enumerate(labels):
        clusters.setdefault(label, []).append(row)
    return [rows for rows in clusters.values() if len(rows) >= FEWEST_EPISODES]
