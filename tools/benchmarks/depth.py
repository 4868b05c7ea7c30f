"""What is lost because only the opening of a reply has a vector."""

import shutil
from dataclasses import replace
from itertools import islice
from pathlib import Path

import click

from benchmarks import datasets, scoring
from benchmarks.common import CONFIG, cache_option, data_option, kept_store, report
from benchmarks.vector_cache import cached_vectors
from episodestore import EpisodeStore

DISTRACTORS = 2000


@click.command()
@data_option
@cache_option
def depth(data: Path, cache: Path) -> None:
    """The questions about the depths of replies, among distractors, with 1 and 8 vectors a reply.

    The distractors keep one vector a reply, so the gain is the most that there can be.
    """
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
    for windows in (1, 8):
        path = shutil.copyfile(crowd, cache / "depth.db")
        config = CONFIG | {"embedding": {"windows_per_reply": windows}}
        with cached_vectors(cache), EpisodeStore(path, config=config) as store:
            chats.add_to(store)
            scores = [
                scoring.score(q, store.search(q.text, chats.user_id, now=q.now))
                | scoring.score_context(q, chats, store.context(q.text, chats.user_id, now=q.now))
                for q in chats.questions
                if q.kind == "deep"
            ]
        report(f"{windows} a reply, {len(scores)} questions", scoring.mean(scores))
    path.unlink()
