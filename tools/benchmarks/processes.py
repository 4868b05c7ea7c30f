"""The product as whole processes: a cold search, memory, and the daemon at work and at rest."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import click
import psutil

from benchmarks import corpus, datasets
from benchmarks.common import (
    cache_option,
    data_option,
    latency,
    model_folder,
    read_into_cache,
    report,
    seconds_of,
)
from episodestore import EpisodeStore
from episodestore.embedding.loading import DEFAULT_FILE

COMMAND = [sys.executable, "-m", "episodestore"]
IDLE_SECONDS = 20
BARE = """
import os, sys
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType
folder, file, query = sys.argv[1:]
TextEmbedding.add_custom_model("bare", PoolingType.MEAN, True, ModelSource(hf="x"), 384, file)
list(TextEmbedding("bare", folder, specific_model_path=folder).embed([query]))
"""
SEARCHER = """
import sys
from episodestore import EpisodeStore
store = EpisodeStore(sys.argv[1])
for query in sys.stdin:
    store.retrieve(query, top_k=10)
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


@click.command()
@data_option
@cache_option
def processes(data: Path, cache: Path) -> None:
    """A cold search, a searcher's memory, and the daemon's delay and idle cost. Needs Linux."""
    queries = datasets.scale_queries(data)
    path = corpus.repeated_store(data, cache, "scale-1m", 1_000_000)
    model = model_folder(DEFAULT_FILE, cache / "models")
    _cold_search("the corpus", corpus.store_of(data, cache), model, queries[:11])
    _cold_search("a million episodes", path, model, queries[:11])
    peak = subprocess.check_output(
        [sys.executable, "-c", SEARCHER, path], input="\n".join(queries), text=True
    )
    report("searching a million episodes", {"peak MB": int(peak) / 1000})
    with TemporaryDirectory() as name, _daemon(Path(name)) as (daemon, store):
        inbox = Path(name, "inbox")
        _drop(store, inbox, "first")  # waits for the daemon to start
        before = sum(daemon.cpu_times()[:2])
        time.sleep(IDLE_SECONDS)
        report(
            "the idle daemon",
            {"% of a core": 100 * (sum(daemon.cpu_times()[:2]) - before) / IDLE_SECONDS},
        )
        _drops("a dropped file", store, inbox)
        corpus.write_transcripts(data, Path(name, "big.jsonl"), 2000).rename(inbox / "big.jsonl")
        _drops("  while a big file is read", store, inbox)
        while store.sql("SELECT 1 FROM files WHERE status = 'pending'"):
            time.sleep(0.2)
        _drops("  while it is embedded", store, inbox)
        report("  a search meanwhile", latency(store.retrieve, queries, rounds=1))


def _cold_search(label: str, path: Path, model: Path, queries: list[str]) -> None:
    def run(*command: object) -> float:
        return seconds_of(
            lambda: subprocess.run(list(map(str, command)), check=True, capture_output=True)
        )

    read_into_cache(path)
    pairs = [
        (
            run(*COMMAND, "search", query, "--db", path),
            run(sys.executable, "-c", BARE, model, DEFAULT_FILE, query),
        )
        for query in queries
    ]
    ours, bare = map(median, zip(*pairs, strict=True))
    report(f"a cold search of {label}, s", {"ours": ours, "bare": bare, "ratio": ours / bare})


@contextmanager
def _daemon(folder: Path) -> Iterator[tuple[psutil.Process, EpisodeStore]]:
    (folder / "inbox").mkdir()
    command = [*COMMAND, "watch", folder / "inbox", "--db", folder / "store.db"]
    with (
        EpisodeStore(folder / "store.db") as store,
        subprocess.Popen(command, stderr=subprocess.DEVNULL) as daemon,
    ):
        try:
            yield psutil.Process(daemon.pid), store
        finally:
            daemon.terminate()


def _drops(label: str, store: EpisodeStore, inbox: Path) -> None:
    delays = [_drop(store, inbox, f"drop{time.time_ns()}") for _ in range(5)]
    report(label, {"median s": median(delays), "worst s": max(delays)})


def _drop(store: EpisodeStore, inbox: Path, name: str) -> float:
    """Seconds until a small file is found by meaning."""
    start = time.perf_counter()
    turns = [{"role": "user", "content": f"My kitten {name} scratches the sofa."}]
    (inbox / f"{name}.json").write_text(json.dumps(turns))
    while not store.search("cat", session_id=name, mode="vector"):
        time.sleep(0.03)
    return time.perf_counter() - start
