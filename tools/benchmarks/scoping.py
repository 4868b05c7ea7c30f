"""What the quick search loses against the exact one, and what filters and other users cost."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest import mock

import click

from benchmarks import corpus, datasets
from benchmarks.common import CONFIG, cache_option, data_option, kept_store, latency, report
from benchmarks.vector_cache import cached_vectors
from episodestore import EpisodeStore
from episodestore.search import planning

FILTERS: dict[str, dict[str, Any]] = {
    "no filter": {},
    "a project with 50%": {"project": "half"},
    "a project with 1%": {"project": "hundredth"},
    "a period with 50%": {"since": corpus.NOW - corpus.SESSIONS // 2 * corpus.SPACING},
    "a period with 1%": {"since": corpus.NOW - corpus.SESSIONS // 100 * corpus.SPACING},
}
SMALL_USER_SESSIONS = 50
CROWD = 5000


@click.command()
@data_option
@cache_option
@click.option("--agreement/--no-agreement", default=True, help="Exact searches take minutes.")
def scoping(data: Path, cache: Path, agreement: bool) -> None:
    """Filters, agreement with the exact top 10, and a small user among others."""
    queries = datasets.scale_queries(data)
    with EpisodeStore(corpus.store_of(data, cache), config=CONFIG) as store:
        for name, options in FILTERS.items():
            report(name, _filtered(store, queries, options, agreement))
    alone = kept_store(cache, "small-user", lambda store: _add_small_user(data, store))
    places = {
        "alone": alone,
        "beside a big one": _beside_big_user(data, cache),
        f"among {CROWD:,}": kept_store(cache, "crowd", lambda store: _add_crowd(data, store)),
    }
    for name, path in places.items():
        with EpisodeStore(path, config=CONFIG) as store:
            user = store.for_user("small")
            times = latency(lambda query: user.retrieve(query, top_k=10), queries, rounds=1)  # noqa: B023
            report(f"a user of {user.stats().episodes} episodes, {name}", times)
    growth = places[f"among {CROWD:,}"].stat().st_size - alone.stat().st_size
    report("a user with one turn", {"kB": growth / CROWD / 1000})


def _filtered(
    store: EpisodeStore, queries: Sequence[str], options: dict[str, Any], agreement: bool
) -> dict[str, Any]:
    def top(query: str) -> set[str]:
        return {r.episode.id for r in store.retrieve(query, top_k=10, now=corpus.NOW, **options)}

    figures: dict[str, Any] = latency(top, queries, rounds=1)
    if agreement:
        quick = [top(query) for query in queries]
        with mock.patch.object(planning, "MOST_SCORED_EXACTLY", 1 << 31):
            exact = [top(query) for query in queries]
        pairs = list(zip(quick, exact, strict=True))
        figures["agreement"] = fmean(len(a & b) / len(b) if b else float(not a) for a, b in pairs)
        figures["results lost"] = sum(len(b) - len(a) for a, b in pairs)
    return figures


def _add_small_user(data: Path, store: EpisodeStore) -> None:
    for session in corpus.sessions(data, SMALL_USER_SESSIONS):
        store.add_turns(session["id"], session["messages"], user_id="small")


def _add_crowd(data: Path, store: EpisodeStore) -> None:
    for number, session in enumerate(corpus.sessions(data, CROWD)):
        store.add_turns("s", session["messages"][:1], user_id=f"user {number}")
    _add_small_user(data, store)


def _beside_big_user(data: Path, cache: Path) -> Path:
    path, partial = cache / "beside-big.db", cache / "beside-big.partial.db"
    if not path.exists():
        shutil.copyfile(corpus.store_of(data, cache), partial)
        with cached_vectors(cache), EpisodeStore(partial, config=CONFIG) as store:
            _add_small_user(data, store)
        partial.rename(path)
    return path
