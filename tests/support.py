"""What several test files need: conversations, the command line, and a stock shell."""

import json
import logging
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from click.testing import CliRunner

from episodestore.cli import main
from episodestore.config.settings import EmbeddingSettings

MODELS = os.environ.get("EPISODES_EMBEDDING_CACHE_DIR") or str(EmbeddingSettings().cache_dir)
COMMAND = [sys.executable, "-m", "episodestore"]
# These commands take over the signals, or end the process themselves.
OWN_THEIR_PROCESS = ("hook", "mcp", "serve", "watch")
HANG_SECONDS = 120  # only ends a hang: it is no measure of speed

DATABASE = (
    "How do I connect to Neo4j from Python?",
    "Install the neo4j driver and open a session on the bolt port.",
    "The Neo4j driver says that authentication failed.",
    "Set NEO4J_AUTH to the user and password, then restart the Neo4j server.",
)
BAKING = (
    "I need a recipe for sourdough bread with a crisp crust.",
    "Mix flour, water, salt and starter, and bake the sourdough loaf in a hot Dutch oven.",
    "How long should the sourdough rise before baking?",
    "Let the dough rise overnight in the fridge, then bake the bread for forty minutes.",
)
TRAVEL = (
    "I am looking for a cheap flight to Lisbon in spring.",
    "Midweek flights to Lisbon cost the least; book the airline two months ahead.",
    "Which Lisbon district is best for a hotel?",
    "Stay in Alfama, since Lisbon's trams and viewpoints are a short walk from the hotels.",
)


def chat(*texts, at=None):
    """Turns that alternate between the user and the assistant."""
    turns = [
        {"role": "assistant" if index % 2 else "user", "content": text}
        for index, text in enumerate(texts)
    ]
    return [turn | {"timestamp": at} for turn in turns] if at else turns


def texts_of(store, session_id, **user):
    episodes = store.get_episodes(session_id, **user)
    return [turn.content for episode in episodes for turn in episode.turns]


def sessions_in(results):
    return [result.episode.session_id for result in results]


def bytes_of(db_path):
    """Read by another process, since closing the file in this one would drop its locks."""
    files = db_path.parent.glob(f"{db_path.name}*")
    return subprocess.run(["cat", *files], capture_output=True, check=True).stdout.lower()


def eventually(condition, seconds=60):
    """Wait for a background process. The limit only ends a hang: it is no measure of speed."""
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return outcome


def stock_shell(db_path, script):
    """The rows that the `sqlite3` program prints for a script's one query."""
    if not shutil.which("sqlite3"):
        pytest.skip("needs the sqlite3 shell")
    done = subprocess.run(
        ["sqlite3", "-bail", "-json", db_path], input=script, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout or "[]")


class Process(subprocess.Popen):
    """No wait for it lasts for ever."""

    def wait(self, timeout=None):
        return super().wait(HANG_SECONDS if timeout is None else timeout)

    def communicate(self, input=None, timeout=HANG_SECONDS):
        return super().communicate(input, timeout)


def run_apart(words, input=""):
    """Runs `episode-store` in a process of its own."""
    line = [*COMMAND, *words]
    return subprocess.run(
        line, input=input, capture_output=True, encoding="utf-8", timeout=HANG_SECONDS
    )


@contextmanager
def loggers_kept():
    """A command sends the log to its stderr, where `caplog` would never see it again."""
    loggers = map(logging.getLogger, ("episodestore", "episodestore_daemon"))
    before = [(each, each.level, each.handlers[:], each.propagate) for each in loggers]
    try:
        yield
    finally:
        for logger, level, handlers, propagate in before:
            logger.setLevel(level)
            logger.handlers, logger.propagate = handlers, propagate


def run_here(words, input=""):
    """Runs `episode-store` in this process, which has imported it and loaded the model already."""
    with loggers_kept():
        done = CliRunner().invoke(
            main, words, input, catch_exceptions=False, prog_name="episode-store"
        )
    return subprocess.CompletedProcess(words, done.exit_code, done.stdout, done.stderr)


class Cli:
    """Runs `episode-store` on one file: in this process, unless it is `apart` or needs its own."""

    def __init__(self, db_path, apart=False):
        self.db_path = db_path
        self.apart = apart
        self._started = []

    def __call__(self, *words, status=0, input=""):
        run = run_apart if self.apart or words[0] in OWN_THEIR_PROCESS else run_here
        done = run(self._arguments(words), input)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    def json(self, *words, **keywords):
        return json.loads(self(*words, "--json", **keywords).stdout)

    def line(self, *words):
        return [*COMMAND, *self._arguments(words)]

    def start(self, *words, **keywords):
        self._started.append(Process(self.line(*words), text=True, **keywords))
        return self._started[-1]

    def stop_all(self):
        for process in self._started:
            process.kill()
            process.wait()

    def _arguments(self, words):
        return [*map(str, words), "--db", str(self.db_path)]
