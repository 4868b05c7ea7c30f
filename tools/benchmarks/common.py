"""What the benchmarks share: their options, kept stores, timing and printing."""

import resource
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import median, quantiles
from typing import Any

import click

from benchmarks.vector_cache import cached_vectors
from episodestore import EpisodeStore
from episodestore.embedding.loading import DEFAULT_REPOSITORY, explained_failure

Ask = Callable[[str], object]

CONFIG = {"store": {"timezone": "UTC"}}

data_option = click.option(
    "--data", required=True, type=click.Path(exists=True, path_type=Path), help="The data sets."
)
cache_option = click.option(
    "--cache",
    type=click.Path(path_type=Path),
    default=".bench_cache",
    help="Where vectors and built stores are kept. Delete a store to have it built again.",
)


def kept_store(cache: Path, name: str, build: Callable[[EpisodeStore], object]) -> Path:
    """The path of a store, which is built only if the cache lacks it."""
    path, unfinished = cache / f"{name}.db", cache / f"{name}.partial.db"
    if not path.exists():
        click.echo(f"Building {name}", err=True)
        delete_store(unfinished)
        with cached_vectors(cache), EpisodeStore(unfinished, config=CONFIG) as store:
            build(store)
        unfinished.rename(path)
    return path


def delete_store(path: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


def read_into_cache(path: Path) -> None:
    """Have the system hold a file or a folder in memory, so that no disk is timed."""
    for file in filter(Path.is_file, [path, *path.rglob("*")]):
        with file.open("rb") as stream:
            while stream.read(1 << 24):
                pass


def seconds_of(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def latency(ask: Ask, queries: Sequence[str], rounds: int = 3) -> dict[str, float]:
    """Milliseconds a query, after one round that warms the caches."""
    return side_by_side({"": ask}, queries, [*queries] * rounds)[""]


def side_by_side(
    askers: Mapping[str, Ask], warming: Sequence[str], queries: Sequence[str]
) -> dict[str, dict[str, float]]:
    """They take turns, so that a slow minute of the machine's costs them alike.

    Each starts at another query, or one would warm the caches for the next.
    """
    times: dict[str, list[float]] = {name: [] for name in askers}
    for batch in (warming, queries):
        for step in range(len(batch)):
            for place, (name, ask) in enumerate(askers.items()):
                query = batch[(step + place * len(batch) // len(askers)) % len(batch)]
                times[name].append(1000 * seconds_of(partial(ask, query)))
    warm = {name: each[len(warming) :] for name, each in times.items()}
    return {n: {"p50 ms": median(w), "p95 ms": quantiles(w, n=20)[-1]} for n, w in warm.items()}


def report(label: str, figures: Mapping[str, Any]) -> None:
    cells: Iterable[str] = (f"{name} {_number(value)}" for name, value in figures.items())
    click.echo(f"{label:<44}{'   '.join(cells)}")


def _number(value: Any) -> str:
    if not isinstance(value, float):
        return f"{value:,}"
    return f"{value:.3f}" if value <= 1 else f"{value:,.1f}" if value >= 10 else f"{value:.2f}"


def peak_megabytes() -> float:
    """This process's peak memory. Linux counts it in kB, and macOS in bytes."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e3)


def model_folder(onnx_file: str, cache: Path) -> Path:
    """The default model's files, for a peer or a bare script."""
    with explained_failure(DEFAULT_REPOSITORY):
        from huggingface_hub import snapshot_download

        wanted = [onnx_file, "*.json", "vocab.txt"]
        return Path(snapshot_download(DEFAULT_REPOSITORY, cache_dir=cache, allow_patterns=wanted))
