"""The built wheel does the job by itself, away from the checkout."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

from support import COMMAND, DATABASE, chat

ROOT = Path(__file__).parents[1]


def test_the_wheel_is_whole_and_installs_no_stray_package(tmp_path, home):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    site = tmp_path / "site"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    packages = {path.name for path in site.iterdir() if path.suffix != ".dist-info"}
    assert packages == {"episodestore", "episode_store", "episodestore_daemon"}

    def run(*command):
        environment = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.check_output(command, env=environment, input="", text=True)

    assert str(site) in run(sys.executable, "-c", "import episodestore as e; print(e.__file__)")
    Path("chat.json").write_text(json.dumps(chat(*DATABASE)))
    run(*COMMAND, "init")
    run(*COMMAND, "ingest", "chat.json")
    assert "Neo4j" in run(*COMMAND, "search", "graph database login")
    assert sys.executable in run(*COMMAND, "service", "install", "--print")
    run(*COMMAND, "timeline", "--html", "page.html")
    assert next(home.rglob("episodes.toml")).read_text() == (ROOT / "episodes.toml").read_text()
