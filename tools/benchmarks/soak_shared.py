"""The daemon, writers, searchers and an open sqlite3 shell share one file. Linux only."""

import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from multiprocessing import active_children, get_context
from pathlib import Path
from typing import Any

import click

from benchmarks.soak_load import THEMES, call, faults_of, feed_inbox
from episodestore import EpisodeStore, EpisodeStoreError

PROCESSES = 2
WRITERS_A_PROCESS = 2
TICK_SECONDS = 0.5
STALL_SECONDS = 60
SHELL_QUERY = "SELECT count(*) FROM episodes_fts WHERE episodes_fts MATCH 'bread';\n"
MB = 1 << 20


@click.command()
@click.option("--seconds", default=600.0, show_default=True)
def soak_shared(seconds: float) -> None:
    """Share a file under load. Fails on any error, and on a lost or doubled turn."""
    with tempfile.TemporaryDirectory() as folder:
        figures = share(Path(folder).resolve(), seconds)
    click.echo(json.dumps(figures, indent=2))
    if figures["errors"] or figures["lost_or_doubled_turns"]:
        raise click.ClickException("sharing the file went wrong")


def share(folder: Path, seconds: float) -> dict[str, Any]:
    path, inbox, log = folder / "shared.db", folder / "inbox", folder / "stderr"
    inbox.mkdir()
    with ExitStack() as stack:
        store = stack.enter_context(EpisodeStore(path))
        stderr = stack.enter_context(log.open("a"))
        watch = [sys.executable, "-m", "episodestore", "watch", inbox, "--db", path]
        daemon = stack.enter_context(subprocess.Popen([*watch, "--user", "files"], stderr=stderr))
        stack.callback(daemon.terminate)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": stderr}
        shell = stack.enter_context(subprocess.Popen(["sqlite3", path], text=True, **pipes))
        pool = stack.enter_context(ProcessPoolExecutor(PROCESSES, get_context("spawn")))
        workers = [pool.submit(work, path, f"p{n}", seconds) for n in range(PROCESSES)]
        pids = [daemon.pid, *(child.pid for child in active_children())]
        fed, wal_sizes, memory = 0, [], []
        while not all(worker.done() for worker in workers):
            fed += feed_inbox(inbox, len(memory))
            print(SHELL_QUERY, file=shell.stdin, flush=True)
            wal_sizes.append(Path(f"{path}-wal").stat().st_size)
            memory.append(max(map(resident_bytes, pids)))
            time.sleep(TICK_SECONDS)
        counts, errors = Counter[str](), []
        for worker in workers:
            counts.update(worker.result()[0])
            errors += worker.result()[1]
        behind = fed - store.stats("files").turns
        wait_for_daemon(store, fed)
        searches = counts.pop("searches", 0)
        promised = Counter(f"{name}-{n}" for name, done in counts.items() for n in range(2 * done))
        rows = store.sql(
            """SELECT message_id FROM stored_turns WHERE session_key IN (
                   SELECT key FROM stored_sessions WHERE id GLOB 'together-*')"""
        )
        held = Counter(row["message_id"] for row in rows)
        astray = (promised - held).total() + (held - promised).total()
        unread = fed - store.stats("files").turns
    told = log.read_text().splitlines()
    errors += [line for line in told if not line.startswith(("Read ", "Watching ", "Embedding"))]
    return {
        "turns_by_api": promised.total(),
        "turns_by_daemon": fed,
        "searches": searches,
        "shell_queries": len(memory),
        "daemon_behind_when_load_ended": behind,
        "daemon_behind_at_last": unread,
        "lost_or_doubled_turns": astray + abs(unread),
        "errors": errors + faults_of(path),
        "file_mb": round(path.stat().st_size / MB, 1),
        "largest_wal_mb": round(max(wal_sizes) / MB, 1),
        "largest_process_mb_by_quarter": [
            round(max(memory[: max(1, len(memory) * n // 4)]) / MB) for n in (1, 2, 3, 4)
        ],
    }


def wait_for_daemon(store: EpisodeStore, fed: int) -> None:
    """On a busy machine it falls behind, so it is given up on only if it stands still."""
    seen, moved_at = 0, time.monotonic()
    while seen < fed and time.monotonic() < moved_at + STALL_SECONDS:
        if (read := store.stats("files").turns) != seen:
            seen, moved_at = read, time.monotonic()
        time.sleep(0.1)


def work(path: Path, name: str, seconds: float) -> tuple[Counter[str], list[str]]:
    """Threads share one store, and every writer appends to the same sessions."""
    counts, errors = Counter[str](), []
    deadline = time.monotonic() + seconds

    def repeat(task: str) -> None:
        while time.monotonic() < deadline or not (counts[task] or errors):
            try:
                if task == "searches":
                    store.retrieve(THEMES[counts[task] % len(THEMES)], user_id="api")
                else:
                    call(store, task, counts[task], "together")
                counts[task] += 1
            except EpisodeStoreError as error:
                errors.append(str(error))

    tasks = ["searches", *(f"{name}t{n}" for n in range(WRITERS_A_PROCESS))]
    with EpisodeStore(path) as store, ThreadPoolExecutor(len(tasks)) as threads:
        list(threads.map(repeat, tasks))
    return counts, errors


def resident_bytes(pid: int | None) -> int:
    with suppress(OSError, IndexError):
        return int(Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0]) * 1024
    return 0
