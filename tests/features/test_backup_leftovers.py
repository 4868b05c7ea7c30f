"""A backup that is killed leaves a copy of the store, which the next one removes."""

import subprocess
import sys

from episodestore.features.maintenance.backing_up import back_up
from support import chat

STOPS_BEFORE_RENAMING = """
import sys
from episodestore.cli import main
from episodestore.features.maintenance import backing_up
backing_up._flush = lambda _: (print("copied", flush=True), sys.stdin.read())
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
