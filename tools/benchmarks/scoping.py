"""What the quick search loses against the exact one, and what filters and other users cost."""

import shutil
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest import mock

import click

from benchmarks import corpus, datasets, peers
from benchmarks.common import (
    CONFIG,
    cache_option,
    data_option,
    kept_store,
    read_into_cache,
    report,
    side_by_side,
)
from benchmarks.vector_cache import cached_vectors
from episodestore import EpisodeStore
from episodestore.search import planning

FILTERS: dict[str, dict[str, Any]] = {
    "no filter": {},
    "a project with 50%": {"project": "half"},
    "a project with 1%": {"project": "hundredth"},
    "a period with 50%": {"since": corpus.NOW - corpus.SESSIONS // 2 * corpus.SPACING},
    "a period with 1%": {"since": corpus.NOW - corpus.SESSIONS // 100 * corpus.SPACING},
    "a speaker with nearly all": {"speaker": "assistant"},
    "a speaker with none": {"speaker": "Nobody"},
    "metadata with 1%": {"metadata": {"shard": 7}},
    "a range of metadata with 50%": {"metadata": {"shard": {"$gte": 50}}},
    "a range of metadata with 1%": {"metadata": {"shard": {"$gte": 99}}},
    "a sentiment": {"sentiment": "negative"},
    "a mention": {"mentions": "Python"},
}
SMALL_USER_SESSIONS = 50
CROWD = 5000


@click.command()
@data_option
@cache_option
@click.option(
    "--agreement",
    multiple=True,
    type=click.Choice(list(FILTERS)),
    help="The filters to compare with exact searches, which take minutes.",
)
def scoping(data: Path, cache: Path, agreement: Sequence[str]) -> None:
    """Filters, agreement with the exact top 10, and a small user among others."""
    warming, queries = corpus.warming_queries(data), datasets.scale_queries(data)
    read_into_cache(whole := corpus.store_of(data, cache))
    with EpisodeStore(whole, config=CONFIG) as store:
        askers = {name: partial(_top, store, options) for name, options in FILTERS.items()}
        for name, figures in side_by_side(askers, warming, queries).items():
            report(name, figures | (_agreement(askers[name], queries) if name in agreement else {}))
    alone = kept_store(cache, "small-user", lambda store: _add_small_user(data, store))
    places = {
        "alone": alone,
        "beside a big one": _beside_big_user(data, cache),
        f"among {CROWD:,}": kept_store(cache, "crowd", lambda store: _add_crowd(data, store)),
    }
    for name, path in places.items():
        with EpisodeStore(path, config=CONFIG) as store:
            user = store.for_user("small")
            askers = {"search": partial(user.retrieve, top_k=10), "embedding": peers.embed}
            times = side_by_side(askers, warming, queries)
            embedding = {"embedding alone, p50 ms": times["embedding"]["p50 ms"]}
            report(
                f"a user of {user.stats().episodes} episodes, {name}", times["search"] | embedding
            )
    growth = places[f"among {CROWD:,}"].stat().st_size - alone.stat().st_size
    report("a user with one turn", {"kB": growth / CROWD / 1000})


def _top(store: EpisodeStore, options: dict[str, Any], query: str) -> set[str]:
    return {r.episode.id for r in store.retrieve(query, top_k=10, now=corpus.NOW, **options)}


def _agreement(top: Callable[[str], set[str]], queries: Sequence[str]) -> dict[str, float]:
    quick = [top(query) for query in queries]
    with mock.patch.object(planning, "MOST_SCORED_EXACTLY", 1 << 31):
        pairs = list(zip(quick, map(top, queries), strict=True))
    return {
        "agreement": fmean(len(a & b) / len(b) if b else float(not a) for a, b in pairs),
        "results lost": sum(len(b) - len(a) for a, b in pairs),
    }


def _add_small_user(data: Path, store: EpisodeStore) -> None:
    for session in corpus.sessions(data, SMALL_USER_SESSIONS):
        store.add_turns(session["id"], session["messages"], user_id="small")


def _add_crowd(data: Path, store: EpisodeStore) -> None:
    for number, session in enumerate(corpus.sessions(data, CROWD)):
        store.add_turns("s", session["messages"][:1], user_id=f"user {number}")
    _add_small_user(data, store)


def _beside_big_user(data: Path, cache: Path) -> Path:
    path, unfinished = cache / "beside-big.db", cache / "beside-big.partial.db"
    if not path.exists():
        shutil.copyfile(corpus.store_of(data, cache), unfinished)
        with cached_vectors(cache), EpisodeStore(unfinished, config=CONFIG) as store:
            _add_small_user(data, store)
        unfinished.rename(path)
    return path
