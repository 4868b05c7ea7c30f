"""Short runs of the two soaks, and work that a process leaves undone."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from episodestore.ingest.sources import OfferedFile
from episodestore_daemon.work import Work
from support import BAKING, chat, eventually, stock_shell, texts_of

BENCH = Path(__file__).parents[2] / "tools" / "bench"


def bench(*words):
    done = subprocess.run([sys.executable, BENCH, *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def test_kills_at_random_moments_leave_no_mark():
    figures = bench("soak", "--kills", "15", "--seed", "1")
    assert sum(figures["kills"].values()) == 15
    assert figures["equals_undisturbed"] and figures["lost_or_doubled_turns"] == 0


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("sqlite3"), reason="needs both")
def test_the_daemon_processes_threads_and_a_shell_share_a_file():
    figures = bench("soak_shared", "--seconds", "1.5")
    assert figures["turns_by_api"] and figures["turns_by_daemon"] and figures["searches"]
    assert figures["errors"] == [] and figures["lost_or_doubled_turns"] == 0


def test_a_script_that_never_closes_its_store_leaves_one_whole_file(db_path, open_store):
    script = f"""
from episodestore import EpisodeStore
store = EpisodeStore({str(db_path)!r}, config={{"embedding": {{"model": "/no/such/model"}}}})
store.add_turns("s", {chat(*BAKING)})
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
    assert list(db_path.parent.iterdir()) == [db_path]
    assert texts_of(open_store(), "s") == list(BAKING)


def test_the_daemon_stores_what_a_hook_was_cut_off_from(store, cli, db_path, tmp_path):
    store.add_turns("earlier", chat("Hello."))
    transcript = tmp_path / "unwatched.json"
    transcript.write_text(json.dumps(chat(*BAKING)))
    stock_shell(
        db_path,
        f"""INSERT INTO hooked_transcripts (user_key, path, heard_at, ended, due)
            VALUES (1, '{transcript}', 0, 0, 1)""",
    )
    cli.start("watch", tmp_path / "inbox")
    eventually(lambda: store.stats().sessions == 2)
    assert texts_of(store, "unwatched") == list(BAKING)


def test_the_daemon_commits_the_text_of_a_burst_before_it_embeds_any(store, tmp_path):
    work = Work(store._core)
    for number in range(5):
        (file := tmp_path / f"{number}.json").write_text(json.dumps(chat(f"Question {number}?")))
        work.add(OfferedFile(file, "default"), file.stat().st_size)
    while store.stats().turns < 5:
        assert work.step() and store.stats().embedded_episodes == 0
    while work.step():
        pass
    assert store.stats().embedded_episodes == 5
