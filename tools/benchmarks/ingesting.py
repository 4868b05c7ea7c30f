"""How fast text goes in, with the real model, and what it costs in memory and on disk."""

import json
import os
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any
from unittest import mock

import apsw
import click

from benchmarks import corpus, datasets
from benchmarks.common import (
    CONFIG,
    cache_option,
    data_option,
    delete_store,
    model_folder,
    peak_megabytes,
    report,
    seconds_of,
)
from benchmarks.vector_cache import cached_vectors
from episodestore import EpisodeStore
from episodestore.config.settings import EmbeddingSettings
from episodestore.embedding.local import shared_embedder
from episodestore.embedding.spec import ModelSpec
from episodestore.ingest import appending, editing, pending
from episodestore.ingest.pending import batches
from episodestore.text.describing import describe

LONG_SESSION = 5000
SAMPLE_SESSIONS = 400
MINE = """
import sys, time
from mempalace.convo_miner import mine_convos
start = time.perf_counter()
mine_convos(sys.argv[1], sys.argv[2])
print(time.perf_counter() - start)
"""


@click.command()
@data_option
@cache_option
@click.option("--mempalace", metavar="PYTHON", help='One with mempalace and "tokenizers<1".')
@click.option("--whole-corpus", is_flag=True, help="Import the scale corpus instead.")
@click.option("--text-only", is_flag=True, help="Import the scale corpus with no model.")
@click.option("--sessions", default=corpus.SESSIONS, help="How many of the scale corpus.")
def ingesting(
    data: Path,
    cache: Path,
    mempalace: str | None,
    whole_corpus: bool,
    text_only: bool,
    sessions: int,
) -> None:
    """Turns a second on LoCoMo beside MemPalace and the bare model, and the cost of an append."""
    with TemporaryDirectory() as name:
        if whole_corpus or text_only:
            whole = corpus.write_transcripts(data, Path(name, "whole.jsonl"), sessions)
            _store_text(whole, Path(name, "text.db"))
            if not text_only:
                _import_corpus(data, cache, whole)
            return
        turns = _write_locomo(data, Path(name, "locomo"))
        _import_locomo(Path(name), turns)
        if mempalace:
            report("MemPalace", {"turns/s": len(turns) / _mine(mempalace, Path(name))})
        _append(Path(name, "long.db"), turns)
    whole = corpus.store_of(data, cache)
    text = sum(len(m["content"].encode()) for _, ms in datasets.scale_sessions(data) for m in ms)
    size = whole.stat().st_size
    report("the corpus", {"text MB": text / 1e6, "file MB": size / 1e6, "ratio": size / text})


def _write_locomo(data: Path, folder: Path) -> list[datasets.Turn]:
    """A file a session. MemPalace pairs a user with an assistant, so the roles alternate."""
    folder.mkdir()
    everything = []
    for history in datasets.locomo(data):
        for session_id, turns in history.sessions.items():
            roles = ("user", "assistant")
            messages = [turn | {"role": roles[index % 2]} for index, turn in enumerate(turns)]
            file = folder / f"{history.user_id}-{session_id}.json"
            file.write_text(json.dumps(messages, default=str), encoding="utf-8")
            everything += turns
    return everything


def _import_locomo(folder: Path, turns: list[datasets.Turn]) -> None:
    settings = EmbeddingSettings()
    model = shared_embedder(ModelSpec.of(settings), settings.cache_dir)
    passages = [(f"{turn['name']}: {turn['content']}", 1) for turn in turns]
    bare = seconds_of(lambda: model.embed_passages(passages, settings.threads))
    report("the bare model", {"turns/s": len(turns) / bare})
    describing = []

    def timed(*arguments: object) -> object:
        start = time.thread_time()
        description = describe(*arguments)
        describing.append(time.thread_time() - start)
        return description

    with (
        EpisodeStore(folder / "ours.db") as store,
        mock.patch.object(appending, "describe", timed),
        mock.patch.object(editing, "describe", timed),
    ):
        seconds = seconds_of(lambda: store.ingest(folder / "locomo"))
        assert store.stats().turns == len(turns)
    share = sum(describing) / (seconds - sum(describing))
    report("episodestore", {"turns/s": len(turns) / seconds, "added by describing": share})


def _mine(python: str, folder: Path) -> float:
    """MemPalace runs the same model in float32, from where Chroma would have downloaded it."""
    source = model_folder("onnx/model.onnx", folder / "models")
    target = folder / ".cache" / "chroma" / "onnx_models" / "all-MiniLM-L6-v2" / "onnx"
    target.mkdir(parents=True)
    for file in [*source.glob("*.json"), source / "onnx" / "model.onnx"]:
        (target / file.name).write_bytes(file.read_bytes())
    (target / "vocab.txt").touch()  # Chroma looks for it, and never reads it
    quiet = {"ANONYMIZED_TELEMETRY": "False", "ORT_DISABLE_TELEMETRY": "1"}
    output = subprocess.check_output(
        [python, "-c", MINE, folder / "locomo", folder / "palace"],
        env=os.environ | quiet | {"HOME": str(folder)},
        text=True,
    )
    return float(output.splitlines()[-1])


def _append(path: Path, turns: list[datasets.Turn]) -> None:
    plain = [turn | {"timestamp": None} for turn in turns]
    with EpisodeStore(path) as store:
        store.add_turns("long", plain[:LONG_SESSION])
        times: dict[str, list[float]] = {"a new session": [], "a long session": []}
        for number, turn in enumerate(plain[LONG_SESSION : LONG_SESSION + 400]):
            kind, session = ("a long session", "long") if number % 2 else ("a new session", number)
            start = time.perf_counter()
            store.add_turns(str(session), [turn])
            times[kind].append(1000 * (time.perf_counter() - start))
    report("adding a turn, ms", {kind: median(each) for kind, each in times.items()})


def _store_text(file: Path, path: Path) -> None:
    """The bare script runs before and after, since the machine's speed drifts.

    One call of `ingest` gives two times: all its text is found once its pending step begins.
    """

    def clocks() -> tuple[float, float]:
        return time.perf_counter(), time.process_time()

    def used(name: str, start: tuple[float, float], end: tuple[float, float]) -> float:
        report(name, {"s": end[0] - start[0], "processor s": end[1] - start[1]})
        return end[1] - start[1]

    def bare() -> float:
        start = clocks()
        _store_barely(file, path)
        seconds = used("a bare script", start, clocks())
        delete_store(path)
        return seconds

    def finish_user(*arguments: Any) -> None:
        stored_at.append(clocks())
        really_finish(*arguments)

    stored_at: list[tuple[float, float]] = []
    really_finish = pending.finish_user
    before = bare()
    with mock.patch.object(pending, "finish_user", finish_user):
        start = clocks()
        _store_without_model(file, path)
    ends = {"found by keyword": stored_at[0], "and described": clocks()}
    ours = {name: used(f"episodestore, {name}", start, end) for name, end in ends.items()}
    delete_store(path)
    usual = (before + bare()) / 2
    report("processor time / a bare script's", {name: each / usual for name, each in ours.items()})


def _store_barely(file: Path, path: Path) -> None:
    """The same turns in a table and in FTS5, in one transaction."""
    with closing(apsw.Connection(str(path))) as db, file.open(encoding="utf-8") as lines:
        db.pragma("journal_mode", "wal")
        db.execute(
            """CREATE TABLE turns (key INTEGER PRIMARY KEY, session, role, content, at);
               CREATE VIRTUAL TABLE words USING fts5 (
                   content, content = turns, content_rowid = key, tokenize = 'porter unicode61')"""
        )
        rows = (
            (session["id"], turn["role"], turn["content"], turn["timestamp"])
            for session in map(json.loads, lines)
            for turn in session["messages"]
        )
        with db:
            db.executemany("INSERT INTO turns VALUES (NULL, ?, ?, ?, ?)", rows)
            db.execute("INSERT INTO words (words) VALUES ('rebuild')")


def _store_without_model(file: Path, path: Path) -> None:
    missing = {"embedding": {"model": path.with_name("no-model")}}
    with EpisodeStore(path, config=CONFIG | missing) as store:
        assert not store.ingest(file).errors


def _import_corpus(data: Path, cache: Path, whole: Path) -> None:
    """The model's rate does not depend on the store's size, so it runs on a sample alone."""
    folder = whole.parent
    sample = corpus.write_transcripts(data, folder / "sample.jsonl", SAMPLE_SESSIONS)
    report(f"{SAMPLE_SESSIONS} sessions of the corpus", _import(sample, folder / "sample.db"))
    with cached_vectors(cache):
        report("all of it, vectors from the cache", _import(whole, folder / "whole.db"))
    report("memory", {"peak MB": peak_megabytes()})


def _import(file: Path, path: Path) -> dict[str, float]:
    """A tenth's rate counts both steps: storing its text, and finishing it."""
    storing: list[tuple[float, int]] = []
    finishing: list[tuple[float, int]] = []

    def logged(function: Any, log: list[tuple[float, int]], size: Any) -> Any:
        def call(*arguments: Any, **options: Any) -> Any:
            log.append((time.perf_counter(), size(*arguments)))
            return function(*arguments, **options)

        return mock.patch.object(sys.modules[function.__module__], function.__name__, call)

    with (
        EpisodeStore(path, config=CONFIG) as store,
        logged(appending.append_turns, storing, lambda _, __, turns, ___: len(turns)),
        logged(batches.embed_batch, finishing, lambda _, batch, __: len(batch.unembedded)),
    ):
        seconds = seconds_of(lambda: store.ingest(file))
    first, last = (sum(_tenths(log)[end] for log in (storing, finishing)) for end in (0, 1))
    return {
        "s in all": seconds,
        "turns/s": sum(turns for _, turns in storing) / seconds,
        "last tenth / first": first / last,
    }


def _tenths(log: list[tuple[float, int]]) -> list[float]:
    """Seconds a turn, in the first tenth and in the last."""
    size = len(log) // 10
    return [
        (part[-1][0] - part[0][0]) / sum(turns for _, turns in part[:-1])
        for part in (log[:size], log[-size:])
    ]
