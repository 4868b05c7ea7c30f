"""How soon changes and streamed turns arrive, and what the feed costs a writer and an idler."""

import json
import logging
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from statistics import median

import apsw
import click

from benchmarks import datasets
from episodestore import EpisodeStore, StorageError

IDLE_SECONDS = 10


@click.command()
@click.option("--data", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--rounds", default=40, help="How many changes and turns to time.")
@click.option("--sessions", default=300, help="How many chats to import.")
def feed(data: Path, rounds: int, sessions: int) -> None:
    """Measure the change feed and streaming input."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _echo_delays("A change reaches a follower", _following(folder / "a.db", rounds))
        _echo_delays("A piped turn is searchable", _streaming(folder / "b.db", rounds))
        click.echo(f"An idle follower takes {_idling(folder / 'a.db'):.2%} of a core")
        chats = islice(datasets.scale_sessions(data), sessions)
        source = folder / "chats.jsonl"
        source.write_text("\n".join(json.dumps({"id": id_, "messages": m}) for id_, m in chats))
        pairs = [  # by turns, so that a busy spell of the machine hits both
            [_importing(source, folder / f"{fed}{run}.db", fed) for fed in (True, False)]
            for run in range(7)
        ]
        with_feed, without = map(median, zip(*pairs, strict=True))
        click.echo(f"Importing text takes {with_feed:.2f} CPU s, and {without:.2f} with no feed")


def _following(path: Path, rounds: int) -> Iterator[float]:
    with EpisodeStore(path) as store:
        store.add_episode("s", [{"role": "user", "content": "Hello there."}])
        with _running(path, "changes", "--follow") as follower:
            follower.stdout.readline()
            for number in range(rounds):
                time.sleep(number % 10 / 100)  # at every phase of the follower's polling
                store.update_session("s", project=str(number))
                start = time.monotonic()
                follower.stdout.readline()
                yield time.monotonic() - start


def _streaming(path: Path, rounds: int) -> Iterator[float]:
    """The first turn is not timed: it waits for Python to start."""
    with EpisodeStore(path) as store, _running(path, "ingest", "-", "--session", "s") as writer:
        for number in range(rounds + 1):
            start = time.monotonic()
            turn = {"role": "user", "content": f"The ticket is called word{number}."}
            print(json.dumps(turn), file=writer.stdin, flush=True)
            while not store.search(f"word{number}", mode="keyword"):
                time.sleep(0.005)
            if number:
                yield time.monotonic() - start
            time.sleep(0.1)


def _idling(path: Path) -> float:
    store = EpisodeStore(path)
    following = store.changes(after=list(store.changes())[-1].cursor, follow=True)
    threading.Timer(IDLE_SECONDS, store.close).start()
    start = time.thread_time()
    with suppress(StorageError):
        next(following)
    return (time.thread_time() - start) / IDLE_SECONDS


def _importing(source: Path, path: Path, with_feed: bool) -> float:
    """With no model, whose time would hide the feed's."""
    logging.getLogger("episodestore").setLevel(logging.ERROR)
    EpisodeStore(path).close()
    if not with_feed:
        db = apsw.Connection(str(path))
        for (name,) in list(db.execute("SELECT name FROM sqlite_schema WHERE name GLOB 'feed_*'")):
            db.execute(f"DROP TRIGGER {name}")
        db.close()
    with EpisodeStore(path, config={"embedding": {"model": os.devnull}}) as store:
        start = time.process_time()
        store.ingest(source)
        return time.process_time() - start


@contextmanager
def _running(path: Path, *words: str) -> Iterator[subprocess.Popen[str]]:
    line = [sys.executable, "-m", "episodestore", *words, "--db", str(path)]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        try:
            yield child
        finally:
            child.kill()


def _echo_delays(what: str, delays: Iterator[float]) -> None:
    seconds = list(delays)
    click.echo(f"{what} in {1000 * median(seconds):.0f} ms, and {1000 * max(seconds):.0f} at worst")
