"""Every test gets a throwaway home and working folder. Only the downloaded model is shared."""

import gc
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from itertools import count
from pathlib import Path

import apsw
import pytest

from episodestore import EpisodeStore
from episodestore.cli import OBJECTS_BETWEEN_COLLECTIONS
from faulty_disk import Disk
from support import MODELS, Cli, Process, loggers_kept

MEMORY = "/dev/shm"
FIRST_RELEASE = "ea30186"
AGENT_VARIABLES = ("CLAUDE_", "CODEX_", "GEMINI_")


def pytest_configure(config):
    # A shell's background job ignores SIGINT. Our processes would inherit that, but not a handler.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, lambda *_: None)
    # Or numpy starts threads in every process, which spin on the cores of the other tests.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)  # as it is after the first command in any case
    # On a disk each commit waits for a flush. `--basetemp` puts the files there, and keeps them.
    if not config.option.basetemp and can_hold_the_files(MEMORY):
        config.option.basetemp = folder = tempfile.mkdtemp(prefix="episodestore-", dir=MEMORY)
        config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))


def can_hold_the_files(folder):
    """A container's is often tiny, or runs no programs."""
    if sys.platform != "linux" or not os.access(folder, os.W_OK):
        return False
    return shutil.disk_usage(folder).free > 4 << 30 and not os.statvfs(folder).f_flag & os.ST_NOEXEC


@pytest.fixture(scope="session")
def new_folder(tmp_path_factory):
    """Quicker than `mktemp`, which lists all the folders that it has made to number the next."""
    parent = tmp_path_factory.mktemp("folders")
    numbers = count()

    def make(name):
        (folder := parent / f"{name}{next(numbers)}").mkdir(0o700)
        return folder

    return make


@pytest.fixture(autouse=True)
def loggers():
    with loggers_kept():
        yield


@pytest.fixture(autouse=True)
def home(new_folder, monkeypatch):
    folder = new_folder("home")
    for name in list(os.environ):
        if name.startswith(("EPISODES_", "XDG_", *AGENT_VARIABLES)):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("EPISODES_EMBEDDING_CACHE_DIR", MODELS)
    monkeypatch.setenv("TZ", "UTC")
    monkeypatch.setenv("EPISODES_STORE_TIMEZONE", "UTC")
    monkeypatch.chdir(new_folder("work"))
    return folder


@pytest.fixture
def db_path(new_folder):
    return new_folder("store") / "episodes.db"


@pytest.fixture
def open_store(db_path):
    """Opens the test's file, or another, with settings: `open_store(episodes={"max_turns": 4})`."""
    opened = []

    def open_with(path=db_path, **config):
        opened.append(EpisodeStore(path, config=config))
        return opened[-1]

    yield open_with
    for each in opened:
        each.close()


@pytest.fixture
def store(open_store):
    return open_store()


@pytest.fixture
def tiny_packs(monkeypatch):
    """Every user is searched as one is who has many episodes."""
    monkeypatch.setattr("episodestore.search.planning.MOST_SCORED_EXACTLY", -1000)
    for name, value in {"LEAST_EPISODES": 0, "SIZES": (16, 4, 2), "MOST_OUTDATED": 3}.items():
        monkeypatch.setattr(f"episodestore.storage.packs.{name}", value)


@pytest.fixture(params=["scoring all", "the two indexes", "packs"])
def each_way_of_finding(request, monkeypatch):
    if request.param == "packs":
        request.getfixturevalue("tiny_packs")
    elif request.param == "the two indexes":
        monkeypatch.setattr("episodestore.search.planning.MOST_SCORED_EXACTLY", -1000)


@pytest.fixture
def disk():
    faulty = Disk()
    yield faulty
    apsw.set_default_vfs("unix")
    faulty.unregister()


@pytest.fixture
def cli(db_path):
    runner = Cli(db_path)
    yield runner
    runner.stop_all()


@pytest.fixture
def real_processes(cli):
    """Each command of `cli` gets a process of its own."""
    cli.apart = True


@pytest.fixture(scope="session")
def first_release_code(tmp_path_factory):
    root, folder = Path(__file__).parents[1], tmp_path_factory.mktemp("first-release")
    git = ["git", "-C", root]
    has_commit = [*git, "cat-file", "-e", FIRST_RELEASE]
    if not shutil.which("git") or subprocess.run(has_commit, capture_output=True).returncode:
        pytest.skip("needs the git history")
    subprocess.run([*git, "archive", "-o", folder / "code.tar", FIRST_RELEASE], check=True)
    subprocess.run(["tar", "-xf", "code.tar"], cwd=folder, check=True)
    return folder


@pytest.fixture
def first_release(first_release_code):
    """Starts Python with the first release in place of this one."""
    started = []

    def start(*words):
        path = os.pathsep.join(map(str, [first_release_code, first_release_code / "daemon"]))
        env = os.environ | {"PYTHONPATH": path, "EPISODES_WATCH_SETTLE_SECONDS": "0"}
        line = [sys.executable, *map(str, words)]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        started.append(Process(line, env=env, text=True, bufsize=1, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()
