"""Recall through Qdrant's local mode beside the file's, and the bytes that an episode takes."""

import json
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path

import click

from benchmarks import datasets, scoring
from benchmarks.datasets import History
from benchmarks.vector_cache import cached_vectors
from episodestore import EpisodeStore

TOP_K = 50
FLOAT16_BYTES = 2
SPARSE_ENTRY_BYTES = 8  # an index and a weight


@click.command()
@click.option("--data", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--cache", type=click.Path(path_type=Path), help="Keep vectors here between runs.")
@click.option("--every", default=1, help="Ask only every so many of LoCoMo's questions.")
@click.option("--sessions", default=200, help="How many assistant chats to weigh.")
def qdrant(data: Path, cache: Path | None, every: int, sessions: int) -> None:
    """Compare Qdrant's recall on LoCoMo with the file's, and weigh its points."""
    with ExitStack() as stack:
        if cache:
            stack.enter_context(cached_vectors(cache))
        scores: dict[str, list[scoring.Scores]] = {"file": [], "qdrant": []}
        sizes: Counter[str] = Counter()
        for history in datasets.locomo(data):
            sizes += _measure(history, every, scores)
        for name, rows in scores.items():
            means = ", ".join(f"{key} {value:.3f}" for key, value in scoring.mean(rows).items())
            click.echo(f"{name}, {len(rows)} questions: {means}")
        _echo_sizes("LoCoMo", sizes)
        if chats := dict(islice(datasets.scale_sessions(data), sessions)):
            _echo_sizes("Assistant chats", _measure(History("one", chats, []), every, scores))


def _measure(history: History, every: int, scores: dict[str, list[scoring.Scores]]) -> Counter[str]:
    """A collection for each user: the local mode scans every point, whatever the filter."""
    from episodestore.qdrant import QdrantMirror

    with tempfile.TemporaryDirectory() as folder:
        file, target = Path(folder) / "episodes.db", Path(folder) / "qdrant"
        config = {"store": {"timezone": "UTC"}}
        with EpisodeStore(file, config=config) as store, QdrantMirror(target, config=config) as far:
            history.add_to(store)
            far.sync(store)
            for question in history.questions[::every]:
                for name, search in (("file", store.search), ("qdrant", far.search)):
                    results = search(question.text, history.user_id, TOP_K, now=question.now)
                    scores[name].append(scoring.score(question, results))
        return sum(_sizes_of_points(target), Counter({"in the SQLite file": file.stat().st_size}))


def _sizes_of_points(target: Path) -> Iterator[Counter[str]]:
    from qdrant_client import QdrantClient

    with closing(QdrantClient(path=str(target))) as client:
        points, _ = client.scroll("episodestore", limit=1 << 30, with_vectors=True)
    for point in (point for point in points if "episode" in point.payload):
        payload = json.dumps(point.payload, ensure_ascii=False, separators=(",", ":"))
        yield Counter(
            {
                "episodes": 1,
                "episode vector": FLOAT16_BYTES * len(point.vector["episode"]),
                "keyword vector": SPARSE_ENTRY_BYTES * len(point.vector["words"].indices),
                "payload": len(payload.encode()),
            }
        )


def _echo_sizes(name: str, sizes: Counter[str]) -> None:
    count = sizes.pop("episodes")
    parts = ", ".join(f"{part} {size / count:,.0f}" for part, size in sizes.items())
    click.echo(f"{name}, mean bytes of {count:,} episodes: {parts}")
