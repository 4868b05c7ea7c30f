"""What is lost because only the opening of a reply has a vector."""

import shutil
from dataclasses import replace
from itertools import islice
from pathlib import Path

import click

from benchmarks import datasets, scoring
from benchmarks.common import CONFIG, cache_option, data_option, kept_store, report
from benchmarks.datasets import History
from benchmarks.vector_cache import cached_vectors
from episodestore import EpisodeStore
from episodestore.ingest.pending.depth import embed_some

DISTRACTORS = 1000


@click.command()
@data_option
@cache_option
def depth(data: Path, cache: Path) -> None:
    """Questions on the depths of replies, among distractors, before and after all is embedded."""
    chats = replace(next(datasets.answers(data)), archive=None)
    openings = {turns[0]["content"] for turns in chats.sessions.values()}
    # LongMemEval's sessions are those of the scale corpus, and their vectors are in the cache.
    others = {
        turns[0]["content"]: turns
        for history in datasets.longmemeval(data)
        for turns in history.sessions.values()
        if turns and turns[0]["content"] not in openings
    }
    sessions = {str(n): turns for n, turns in enumerate(islice(others.values(), DISTRACTORS))}
    crowd = kept_store(cache, "distractors", replace(chats, sessions=sessions).add_to)
    path = shutil.copyfile(crowd, cache / "depth.db")
    with cached_vectors(cache), EpisodeStore(path, config=CONFIG) as store:
        chats.add_to(store)
        _ask("Openings only", store, chats)
        while embed_some(store._core):
            pass
        _ask("With the rest", store, chats)


def _ask(label: str, store: EpisodeStore, chats: History) -> None:
    user = store.for_user(chats.user_id)
    scores = [
        scoring.score(q, user.search(q.text, now=q.now))
        | scoring.score_context(q, chats, user.context(q.text, now=q.now))
        for q in chats.questions
        if q.kind == "deep"
    ]
    (size,) = store.sql(
        "SELECT page_count * page_size / 1e6 AS MB FROM pragma_page_count, pragma_page_size"
    )
    report(f"{label}, {len(scores)} questions", scoring.mean(scores) | size)
