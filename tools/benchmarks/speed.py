"""Search time against size, for episodestore and its peers in one run."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from benchmarks import corpus, datasets, peers
from benchmarks.common import CONFIG, cache_option, data_option, latency, report
from episodestore import EpisodeStore

# Of the corpus's sessions: about 10,000 episodes, about 30,000, and all of them.
SESSION_COUNTS = (2700, 8000, corpus.SESSIONS)
REPEATED = {"scale-100k": 100_000, "scale-1m": 1_000_000}
PEERS = {"LanceDB": peers.lancedb_search, "Chroma": peers.chroma_search}

Curves = dict[str, dict[int, dict[str, float]]]


@click.command()
@data_option
@cache_option
@click.option("--million/--no-million", default=True, help="The biggest store takes 8 GB of disk.")
@click.option("--plot", type=click.Path(path_type=Path), help="Draw the figures into this file.")
def speed(data: Path, cache: Path, million: bool, plot: Path | None) -> None:
    """`retrieve`, top 10, beside LanceDB and Chroma. The query's embedding counts on every side."""
    queries = datasets.scale_queries(data)
    shared = [corpus.store_of(data, cache, count) for count in SESSION_COUNTS]
    ours_only = [
        corpus.repeated_store(data, cache, name, size)
        for name, size in REPEATED.items()
        if million or size < 1_000_000
    ]
    curves: Curves = {}
    for path in [*shared, *ours_only]:
        for name, size, figures in _measure(path, queries, with_peers=path in shared):
            report(f"{name}, {size:,} episodes", figures)
            curves.setdefault(name, {})[size] = figures
    if plot:
        _draw(curves, plot)


def _measure(path: Path, queries: Sequence[str], with_peers: bool) -> list[tuple[str, int, Any]]:
    with EpisodeStore(path, config=CONFIG) as store:
        size = store.stats().episodes
        askers = {"episodestore": lambda query: store.retrieve(query, top_k=10, now=corpus.NOW)}
        askers |= {name: prepare(path) for name, prepare in PEERS.items() if with_peers}
        return [(name, size, latency(ask, queries, rounds=1)) for name, ask in askers.items()]


def _draw(curves: Curves, file: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import StrMethodFormatter

    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for name, by_size in curves.items():
        p50, p95 = ([each[key] for each in by_size.values()] for key in ("p50 ms", "p95 ms"))
        axes.plot(list(by_size), p50, marker="o", label=name)
        axes.fill_between(list(by_size), p50, p95, alpha=0.15)
    axes.set(xscale="log", yscale="log", xlabel="episodes of one user", ylabel="milliseconds")
    axes.set_title("A search for the top 10: the median, and a band up to p95")
    axes.set_yticks([5, 10, 20, 50, 100, 200, 500])
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(file, dpi=110)
