"""What the benchmarks share: their options, kept stores, timing and printing."""

import resource
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from statistics import median, quantiles
from typing import Any

import click

from benchmarks.vector_cache import cached_vectors
from episodestore import EpisodeStore
from episodestore.embedding.loading import DEFAULT_REPOSITORY, explained_failure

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
    path, partial = cache / f"{name}.db", cache / f"{name}.partial.db"
    if not path.exists():
        click.echo(f"Building {name}", err=True)
        delete_store(partial)
        with cached_vectors(cache), EpisodeStore(partial, config=CONFIG) as store:
            build(store)
        partial.rename(path)
    return path


def delete_store(path: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


def seconds_of(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def latency(
    ask: Callable[[str], object], queries: Sequence[str], rounds: int = 3
) -> dict[str, float]:
    """Milliseconds a query, after one round that warms the caches."""
    times = [1000 * seconds_of(lambda: ask(query)) for _ in range(rounds + 1) for query in queries]  # noqa: B023
    warm = times[len(queries) :]
    return {"p50 ms": median(warm), "p95 ms": quantiles(warm, n=20)[-1]}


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
