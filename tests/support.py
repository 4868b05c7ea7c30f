"""What several test files need: conversations, real processes, and a stock shell."""

import json
import shutil
import subprocess
import sys
import time

import pytest

COMMAND = [sys.executable, "-m", "episodestore"]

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


class Cli:
    """Runs `episode-store` on one file, in real processes."""

    def __init__(self, db_path):
        self.db_path = db_path
        self._started = []

    def __call__(self, *words, status=0, input=""):
        done = subprocess.run(self.line(*words), input=input, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    def json(self, *words, **keywords):
        return json.loads(self(*words, "--json", **keywords).stdout)

    def line(self, *words):
        return [*COMMAND, *map(str, words), "--db", str(self.db_path)]

    def start(self, *words, **keywords):
        self._started.append(subprocess.Popen(self.line(*words), text=True, **keywords))
        return self._started[-1]

    def stop_all(self):
        for process in self._started:
            process.kill()
            process.wait()
