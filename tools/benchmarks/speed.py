"""Search time against size, for episodestore and its peers in one run."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from benchmarks import corpus, datasets, peers
from benchmarks.common import (
    CONFIG,
    Ask,
    cache_option,
    data_option,
    read_into_cache,
    report,
    side_by_side,
)
from episodestore import EpisodeStore

# Of the corpus's sessions: about 8,000 episodes, and all of them.
SESSION_COUNTS = (2000, corpus.SESSIONS)
ASKED: dict[str, Any] = {"top_k": 10, "now": corpus.NOW}

Curves = dict[str, dict[int, dict[str, float]]]


@click.command()
@data_option
@cache_option
@click.option("--million/--no-million", default=True, help="The biggest store takes 9 GB of disk.")
@click.option("--chroma/--no-chroma", default=True, help="Its filter takes minutes.")
@click.option("--plot", type=click.Path(path_type=Path), help="Draw the figures into this file.")
def speed(data: Path, cache: Path, million: bool, chroma: bool, plot: Path | None) -> None:
    """`retrieve`, top 10, beside LanceDB and Chroma. The query's embedding counts on every side."""
    warming, queries = corpus.warming_queries(data), datasets.scale_queries(data)
    shared = [corpus.store_of(data, cache, count) for count in SESSION_COUNTS]
    ours_only = [corpus.repeated_store(data, cache, "scale-1m", 1_000_000)] if million else []
    curves: Curves = {}
    for path in [*shared, *ours_only]:
        with EpisodeStore(path, config=CONFIG) as store:
            size = store.stats().episodes
            read_into_cache(path)
            ours: dict[str, Ask] = {"episodestore": partial(store.retrieve, **ASKED)}
            has_peers = path in shared
            askers = ours | (_both_ways("LanceDB", peers.lancedb_search, path) if has_peers else {})
            times = side_by_side(askers, warming, queries)
        if has_peers and chroma:  # apart, since its filter would sweep the others out of the caches
            for name, ask in _both_ways("Chroma", peers.chroma_search, path).items():
                times |= side_by_side({name: ask}, warming[:10], queries)
        for name, figures in times.items():
            report(f"{name}, {size:,} episodes", figures)
            curves.setdefault(name, {})[size] = figures
    if plot:
        _draw(curves, plot)


def _both_ways(name: str, prepare: Callable[..., Ask], path: Path) -> dict[str, Ask]:
    return {name: prepare(path, by_user=False), f"{name}, filtered": prepare(path, by_user=True)}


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
    axes.set_yticks([10, 20, 50, 100, 200, 500])
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(file, dpi=110)
