"""What forgetting seven turns costs in a big file, and how long it keeps another writer waiting."""

import resource
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import apsw
import click
import numpy as np

from benchmarks.common import cache_option, delete_store, report
from episodestore import EpisodeStore
from episodestore.config.loading import load_settings
from episodestore.core import Core
from episodestore.features.maintenance.repairing import repair
from episodestore.storage import (
    descriptions,
    episodes,
    keyword_index,
    sessions,
    turns,
    users,
    vector_index,
    vector_rebuilding,
)
from episodestore.storage.digests import digest
from episodestore.text.describing import describe_roughly

USER = "default"
TURNS_A_SESSION, WORDS_A_TURN, VOCABULARY, DIMENSIONS = 7, 110, 200_000, 384


@click.command()
@cache_option
@click.option("--megabytes", default=500, help="The size of the file.")
@click.option("--with-repair", is_flag=True, help="Also time a repair, which takes minutes.")
def forgetting(cache: Path, megabytes: int, with_repair: bool) -> None:
    """Measure forgetting and erasing. The file has made-up words and vectors, and no model."""
    kept, path = cache / f"forgetting-{megabytes}.db", cache / "forgetting.scratch.db"
    delete_store(path)
    if not kept.exists():
        _build(path, megabytes)
        path.rename(kept)
    shutil.copy(kept, path)
    with EpisodeStore(path) as store:

        def forget(number: int, erase: bool) -> None:
            gone = store.forget(user_id=USER, session_id=f"s{number}", erase=erase)
            assert (gone.turns, gone.erased) == (TURNS_A_SESSION, erase)

        forget(0, erase=True)  # the copy reaches the disk, and the index becomes one segment
        _measure("forget", path, lambda: forget(1, erase=True))
        for number in (2, 3, 4):
            _measure("forget, deferred", path, lambda: forget(number, erase=False))  # noqa: B023
        _measure("erase, for those three", path, store.erase)
        with closing(apsw.Connection(str(path))) as shell:
            shell.execute("CREATE TABLE copied AS SELECT * FROM turns LIMIT 99; DROP TABLE copied")
        _measure("forget, after a shell's deletion", path, lambda: forget(5, erase=True))
        if with_repair:
            _measure("repair", path, lambda: repair(store._core))
    delete_store(path)


def _measure(label: str, path: Path, action: Callable[[], object]) -> None:
    waits, done = [0.0], threading.Event()

    def write() -> None:
        with closing(Core(load_settings({"store": {"lock_timeout_seconds": 3600}}, path))) as core:
            while not done.wait(0.02):
                asked = time.perf_counter()
                with core.database.writing():
                    waits.append(time.perf_counter() - asked)

    writer = threading.Thread(target=write)
    writer.start()
    wall, cpu, written = time.perf_counter(), time.thread_time(), _megabytes_written()
    try:
        action()
        figures = {"s": time.perf_counter() - wall, "CPU s": time.thread_time() - cpu}
    finally:
        done.set()
        writer.join()
    figures |= {"MB written": _megabytes_written() - written, "a writer's longest wait": max(waits)}
    report(label, figures)


def _megabytes_written() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_oublock * 512 / 1e6


def _build(path: Path, megabytes: int) -> None:
    """Rows go straight into the tables, since describing so much text would take many minutes."""
    chance = np.random.default_rng(1)
    letters = chance.integers(ord("a"), ord("z") + 1, (VOCABULARY, 9), dtype=np.uint8)
    words = [row.tobytes().decode()[: 2 + len(str(rank))] for rank, row in enumerate(letters)]
    made = 0
    with closing(Core(load_settings(None, path))) as core:
        size = 0
        while size < megabytes * 1e6:
            with core.database.writing() as db:
                keys = [_add_session(db, f"s{made + n}", words, chance) for n in range(500)]
                keyword_index.index_all(db, keys)
                vector_index.record_model(db, vars(core.model.spec(db)))
                made, size = made + len(keys), db.pragma("page_count") * db.pragma("page_size")


def _add_session(
    db: apsw.Connection, name: str, words: list[str], chance: np.random.Generator
) -> int:
    key = sessions.ensure(db, users.ensure(db, USER), name)
    ranks = VOCABULARY ** chance.random((TURNS_A_SESSION, WORDS_A_TURN))  # by Zipf's law
    for position, row in enumerate(ranks.astype(int).tolist()):
        role, text = ("user", "assistant")[position % 2], " ".join(words[rank] for rank in row)
        db.execute(
            """INSERT INTO stored_turns (session_key, position, created_at, digest, role, content)
               VALUES (?1, ?2, ?1, ?3, ?4, ?5)""",
            (key, position, digest(role, None, text), role, text),
        )
        db.execute(
            "INSERT INTO turn_vectors VALUES (?, ?, 0, ?, ?)",
            (key, position, len(text), chance.bytes(DIMENSIONS)),
        )
    db.execute("UPDATE stored_sessions SET next_position = ? WHERE key = ?", (len(ranks), key))
    episode = episodes.insert(db, key, 0, TURNS_A_SESSION - 1, 0)
    own_turns = turns.between(db, key, 0)
    descriptions.put(db, episode, own_turns, describe_roughly(own_turns))
    vector_rebuilding.refresh(db, *episodes.with_turns(db, episode)[:2])
    episodes.mark_finished(db, episode, closed=True)
    return episode
