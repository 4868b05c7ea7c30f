"""Many clients on one server, each writing a turn and then searching for it."""

import secrets
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import click
import requests

from benchmarks import corpus
from benchmarks.common import cache_option, data_option, report
from episodestore import EpisodeStore

SENTENCE_CHARACTERS = 300


class Round(NamedTuple):
    mark: str
    write_seconds: float
    search_seconds: float
    was_found: bool


@click.command()
@data_option
@cache_option
@click.option("--clients", default=50)
@click.option("--seconds", default=30.0)
@click.option("--sessions", default=200, help="Of the scale corpus, in the store at the start.")
@click.option("--wait/--no-wait", default=True, help="Whether a write waits for its vector.")
def serving(
    data: Path, cache: Path, clients: int, seconds: float, sessions: int, wait: bool
) -> None:
    """Requests a second and their times. Fails if a turn is lost, or its writer cannot find it."""
    texts = [
        each["messages"][0]["content"][:SENTENCE_CHARACTERS]
        for each in corpus.sessions(data, sessions)
    ]
    with TemporaryDirectory() as folder:
        path = Path(shutil.copy(corpus.store_of(data, cache, sessions), folder))
        with _server(path) as address, ThreadPoolExecutor(clients) as pool:
            _client(address, "warming", texts, 0, True)
            start = time.perf_counter()
            running = {
                name: pool.submit(_client, address, name, texts, start + seconds, wait)
                for name in (f"client {number}" for number in range(clients))
            }
            done = {name: client.result() for name, client in running.items()}
            elapsed = time.perf_counter() - start
        with EpisodeStore(path) as store:
            stored = {(name, turn.id) for name in done for turn in store.get_turns(name)}
            episodes = store.stats().episodes
    rounds = [each for own in done.values() for each in own]
    lost = sum((name, each.mark) not in stored for name, own in done.items() for each in own)
    unseen = sum(not each.was_found for each in rounds)
    figures = {"requests/s": 2 * len(rounds) / elapsed, "turns": len(rounds), "lost": lost}
    report(f"{clients} clients", figures | {"not found": unseen, "episodes": episodes})
    report("write", _times([each.write_seconds for each in rounds]))
    report("search", _times([each.search_seconds for each in rounds]))
    if lost or unseen:
        raise click.ClickException("a turn was lost, or its writer could not find it")


@contextmanager
def _server(path: Path) -> Iterator[str]:
    line = [sys.executable, "-m", "episodestore", "serve", "--port", "0", "--db", str(path)]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


def _client(address: str, name: str, texts: list[str], deadline: float, wait: bool) -> list[Round]:
    """It searches the whole store for a word that only its latest turn has."""
    base, _, token = address.partition("?token=")
    rounds: list[Round] = []
    with requests.Session() as http:
        http.trust_env = False
        http.headers["Authorization"] = f"Bearer {token}"

        def timed(method: str, path: str, **request: Any) -> tuple[float, Any]:
            start = time.perf_counter()
            response = http.request(method, f"{base}api/{path}", **request)
            response.raise_for_status()
            return time.perf_counter() - start, response.json()

        while not rounds or time.perf_counter() < deadline:
            mark = f"ticket{secrets.token_hex(4)}"
            turn = {"role": "user", "id": mark, "content": f"{secrets.choice(texts)} {mark}"}
            body = {"turns": [turn], "wait": wait}
            writing, _ = timed("POST", "session/turns", params={"id": name}, json=body)
            searching, found = timed("GET", "search", params={"q": mark, "top_k": 5})
            was_found = any(mark in item["snippet"] for item in found["items"])
            rounds.append(Round(mark, writing, searching, was_found))
    return rounds


def _times(seconds: list[float]) -> dict[str, float]:
    return {"p50 ms": 1000 * median(seconds), "p95 ms": 1000 * quantiles(seconds, n=20)[-1]}
