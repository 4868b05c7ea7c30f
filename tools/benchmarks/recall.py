"""How well search finds the evidence for a question, with the shipped defaults."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from benchmarks import datasets, scoring
from benchmarks.common import CONFIG, cache_option, data_option, kept_store, report
from benchmarks.datasets import LOCOMO_TUNING, History
from episodestore import EpisodeStore

CALENDAR_KINDS = ("dates", "date_span", "month", "rel_month", "last_named_day")
WAYS: dict[str, dict[str, Any]] = {
    "search": {},
    "keywords alone": {"mode": "keyword"},
    "vectors alone": {"mode": "vector"},
    "retrieve": {"recency_weight": None},
}
SETS = {
    "locomo": datasets.locomo,
    "longmemeval": datasets.longmemeval,
    "temporal": datasets.temporal,
}


@click.command()
@data_option
@cache_option
@click.option("--set", "sets", multiple=True, type=click.Choice(SETS), default=list(SETS))
@click.option("--way", "ways", multiple=True, type=click.Choice(WAYS), default=list(WAYS))
@click.option("--rerank", type=click.Path(exists=True), help="Compare with this folder's model.")
@click.option("--every", default=1, help="Ask only every so-manyth of LoCoMo's questions.")
def recall(
    every: int,
    data: Path,
    cache: Path,
    sets: Sequence[str],
    ways: Sequence[str],
    rerank: str | None,
) -> None:
    """Recall on LoCoMo and LongMemEval, and on questions about the calendar."""
    chosen = {way: WAYS[way] for way in ways}
    if rerank:
        chosen = {"search": {}, "reranked": {"rerank": True}}
    for name in sets:
        with _filled(data, cache, name, rerank) as (store, histories):
            if name == "locomo":
                histories = [replace(h, questions=h.questions[::every]) for h in histories]
            if name != "temporal":
                for way, options in chosen.items():
                    _retrieval(f"{name}, {way}", store, histories, options)
            elif not rerank:
                _calendar(store, histories)


@contextmanager
def _filled(
    data: Path, cache: Path, name: str, rerank: str | None
) -> Iterator[tuple[EpisodeStore, list[History]]]:
    load: Callable[[Path], Iterator[History]] = SETS[name]
    histories = list(load(data))
    path = kept_store(cache, name, lambda store: [each.add_to(store) for each in histories])
    config = CONFIG | ({"search": {"rerank_model": rerank}} if rerank else {})
    with EpisodeStore(path, config=config) as store:
        yield store, histories


def _retrieval(
    label: str, store: EpisodeStore, histories: Sequence[History], options: dict[str, Any]
) -> None:
    ask = store.retrieve if "recency_weight" in options else store.search
    start = time.perf_counter()
    scored = [
        (each.user_id, scoring.score(q, ask(q.text, each.user_id, top_k=50, now=q.now, **options)))
        for each in histories
        for q in each.questions
    ]
    cost = {"ms": 1000 * (time.perf_counter() - start) / len(scored)}
    report(label, scoring.mean(scores for _, scores in scored) | cost)
    if label.startswith("locomo"):
        held_out = (scores for user_id, scores in scored if user_id not in LOCOMO_TUNING)
        report("  the seven not tuned on", scoring.mean(held_out))


def _calendar(store: EpisodeStore, histories: Sequence[History]) -> None:
    by_kind: dict[str, list[scoring.Scores]] = {}
    for history in histories:
        for question in history.questions:
            results = store.search(question.text, history.user_id, top_k=1000, now=question.now)
            by_kind.setdefault(question.kind, []).append(scoring.score_turns(question, results))
    calendar = [scores for kind in CALENDAR_KINDS for scores in by_kind[kind]]
    report("calendar questions", scoring.mean(calendar) | {"n": len(calendar)})
    for kind, rows in by_kind.items():
        report(f"  {kind}", scoring.mean(rows) | {"n": len(rows)})
