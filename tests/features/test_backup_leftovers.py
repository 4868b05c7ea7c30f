"""What a killed backup or export leaves of the user's text, the next one removes."""

import subprocess
import sys

import pytest

from episodestore.features.maintenance.backing_up import back_up
from support import chat

STOPS_BEFORE_RENAMING = """
import sys
from episodestore.cli import main
from episodestore.features.maintenance import backing_up
backing_up._flush = lambda _: (print("copied", flush=True), sys.stdin.read())
main()
"""
STOPS_WHILE_EXPORTING = """
import sys
from pathlib import Path
from episodestore.basics import partial_files
from episodestore.cli import main
{} = lambda *_: (print("written", flush=True), sys.stdin.read())
main()
"""


def test_a_killed_backups_copy_is_removed_and_a_live_ones_is_not(store, db_path, tmp_path):
    store.add_turns("s", chat("Private words."))
    (tmp_path / ".notes.partial").write_text("another program's")
    words = ["-c", STOPS_BEFORE_RENAMING, "backup", tmp_path / "monday [1].db", "--db", db_path]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, *words], **pipes) as process:
        assert process.stdout.readline() == b"copied\n"
        (partial,) = tmp_path.glob(".monday*.partial")
        back_up(store._core, tmp_path / "tuesday.db", plain=False, overwrite=False)
        assert partial.exists()
        process.kill()

    back_up(store._core, tmp_path / "tuesday.db", plain=False, overwrite=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == [".notes.partial", "tuesday.db"]


@pytest.mark.parametrize(
    ("stop", "left"), [("partial_files.partial_beside", 0), ("Path.replace", 1)]
)
def test_a_killed_export_leaves_text_only_at_its_end(store, cli, db_path, tmp_path, stop, left):
    store.add_turns("s", chat("Private words."))
    (folder := tmp_path / "out").mkdir()
    script = STOPS_WHILE_EXPORTING.format(stop)
    words = ["-c", script, "export", "-o", folder / "a.json", "--db", db_path]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, *words], **pipes) as process:
        assert process.stdout.readline() == b"written\n"
        process.kill()
    assert sum(b"Private" in path.read_bytes() for path in folder.iterdir()) == left
    cli("export", "-o", folder / "b.json")
    assert [path.name for path in folder.iterdir()] == ["b.json"]
