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
WITH_CONTEXT = ("answers, search", "locomo, search")
SETS = {
    "answers": datasets.answers,
    "beam": datasets.beam,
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
    """Whether search shows the answer, its recall on public sets, and calendar questions."""
    chosen = {way: WAYS[way] for way in ways}
    if rerank:
        chosen = {"search": {}, "reranked": {"rerank": True}}
    for name in sets:
        with filled(data, cache, name, rerank) as (store, histories):
            if name == "locomo":
                histories = [replace(h, questions=h.questions[::every]) for h in histories]
            if name != "temporal":
                for way, options in chosen.items():
                    _retrieval(f"{name}, {way}", store, histories, options)
            elif not rerank:
                _calendar(store, histories)


@contextmanager
def filled(
    data: Path, cache: Path, name: str, rerank: str | None = None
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
    top_k, scored, seconds = 50, [], 0.0
    if label.startswith("answers"):
        top_k, options = 5, {"recency_weight": None} | options
    ask = store.retrieve if "recency_weight" in options else store.search
    for history in histories:
        for question in history.questions:
            asked = {"query": question.text, "user_id": history.user_id, "now": question.now}
            start = time.perf_counter()
            scores = scoring.score(question, ask(**asked, top_k=top_k, **options))
            seconds += time.perf_counter() - start
            if label in WITH_CONTEXT:
                scores |= scoring.score_context(question, history, store.context(**asked))
            scored.append((history.user_id, question.kind, scores))
    cost = {"ms": 1000 * seconds / len(scored)}
    report(label, scoring.mean(scores for *_, scores in scored) | cost)
    if label.startswith("locomo"):
        held_out = (scores for user_id, _, scores in scored if user_id not in LOCOMO_TUNING)
        report("  the seven not tuned on", scoring.mean(held_out))
    if label.startswith("answers"):
        for kind in dict.fromkeys(kind for _, kind, _ in scored):
            report(f"  {kind}", scoring.mean(scores for _, its, scores in scored if its == kind))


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
