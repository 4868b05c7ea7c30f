"""Kill the daemon and API writers at random moments, and compare with an undisturbed run."""

import json
import os
import random
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import count
from multiprocessing import get_context
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

import click

from benchmarks.soak_load import call, faults_of, feed_inbox
from episodestore import EpisodeStore
from episodestore.config.loading import load_settings
from episodestore.config.settings import Folder
from episodestore.core import Core
from episodestore_daemon.loop import run

WRITERS = ("ann", "bob")
CONFIG = {"embedding": {"threads": 1}, "watch": {"settle_seconds": 0}}
LONGEST_PAUSE = 0.3
KILLS_BETWEEN_CHECKS = 100
# All but the episodes' ids, which are random.
CONTENTS = (
    "SELECT user_id, id, title, started_at, ended_at FROM sessions ORDER BY 1, 2",
    """SELECT user_id, session_id, sequence_num, content, topic, summary, sentiment, hex(v.bits)
       FROM episodes e CROSS JOIN episodes_vec v ON v.rowid = e.rowid ORDER BY 1, 2, 3""",
    "SELECT user_id, session_id, position, content FROM turns ORDER BY 1, 2, 3",
)


@click.command()
@click.option("--kills", default=500, show_default=True)
@click.option("--seed", default=0, show_default=True)
def soak(kills: int, seed: int) -> None:
    """SIGKILL writers at random moments. Fails if the outcome shows it."""
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(Path(folder).resolve())
        figures = trial.disturb(kills, random.Random(seed)) | trial.compare()
    click.echo(json.dumps(figures, indent=2))
    if figures["faults"] or figures["lost_or_doubled_turns"] or not figures["equals_undisturbed"]:
        raise click.ClickException("the kills left a mark")


class Trial:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / "killed.db"
        self.inbox = folder / "inbox"
        self.inbox.mkdir()
        self.faults: list[str] = []
        self.jobs: dict[str, Callable[[], None]] = {"daemon": self._watch}
        for name in WRITERS:
            self._receipts(name).touch()
            self.jobs[name] = partial(self._write, name)
        # The children are forked with the model loaded, so that kills hit work and not start-up.
        with EpisodeStore(folder / "warm.db", config=CONFIG) as store:
            call(store, "warm", 0, "warm")

    def disturb(self, kills: int, chance: random.Random) -> dict[str, Any]:
        running: dict[str, BaseProcess] = {}
        killed = dict.fromkeys(self.jobs, 0)
        try:
            for number in range(kills):
                feed_inbox(self.inbox, number)
                # At times all die in a row, so that the next to start must recover the WAL.
                if not running or chance.random() < 0.7:
                    for name in self.jobs.keys() - running.keys():
                        running[name] = get_context("fork").Process(target=self.jobs[name])
                        running[name].start()
                time.sleep(chance.uniform(0, LONGEST_PAUSE))
                name = chance.choice(sorted(running))
                self._kill(name, running.pop(name))
                killed[name] += 1
                if (number + 1) % KILLS_BETWEEN_CHECKS == 0:
                    self.faults += faults_of(self.path)
        finally:
            for name, process in running.items():
                self._kill(name, process)
        return {"kills": killed}

    def compare(self) -> dict[str, Any]:
        self.faults += faults_of(self.path)
        calls = {name: self._acknowledged(name) for name in WRITERS}
        with (
            EpisodeStore(self.path, config=CONFIG) as killed,
            EpisodeStore(self.folder / "calm.db", config=CONFIG) as calm,
        ):
            held = killed.sql("SELECT message_id, count(*) AS n FROM stored_turns GROUP BY 1")
            times = {row["message_id"]: row["n"] for row in held}
            promised = [f"{name}-{n}" for name, done in calls.items() for n in range(2 * done)]
            read_by_daemon = killed.stats("files").turns
            for name, done in calls.items():
                call(killed, name, done, name)  # the call that got no answer is tried again
                for number in range(done + 1):
                    call(calm, name, number, name)
            for store in (killed, calm):
                self.faults += map(str, store.ingest(self.inbox, user_id="files").errors)
            return {
                "acknowledged_turns": len(promised),
                "turns_read_by_daemon": read_by_daemon,
                "lost_or_doubled_turns": sum(times.get(each) != 1 for each in promised),
                "equals_undisturbed": all(killed.sql(sql) == calm.sql(sql) for sql in CONTENTS),
                "faults": self.faults + faults_of(self.path),
            }

    def _kill(self, name: str, process: BaseProcess) -> None:
        if not process.is_alive():
            self.faults.append(f"{name} died by itself")
        process.kill()
        process.join()

    def _watch(self) -> None:
        run(Core(load_settings(CONFIG, self.path)), [Folder(self.inbox, "files")])

    def _write(self, name: str) -> None:
        store = EpisodeStore(self.path, config=CONFIG)
        receipts = os.open(self._receipts(name), os.O_WRONLY | os.O_APPEND)
        for number in count(self._acknowledged(name)):
            call(store, name, number, name)
            os.write(receipts, b".")

    def _receipts(self, name: str) -> Path:
        """It has a byte for each call that returned."""
        return self.folder / f"{name}.receipts"

    def _acknowledged(self, name: str) -> int:
        return self._receipts(name).stat().st_size
