import json
import os
import plistlib
import re
import shlex
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

from episodestore import SearchResult
from episodestore.config.loading import load_settings
from episodestore_daemon.services import Launchd
from support import BAKING, COMMAND, DATABASE, chat

pytestmark = pytest.mark.usefixtures("real_processes")


@pytest.fixture
def episode(store):
    store.add_turns("bread", chat(*BAKING, at="2024-12-03T09:00:00Z"))
    store.add_turns(
        "graph", chat(*DATABASE, at="2024-12-10T09:00:00Z"), title="Set-up", project="p"
    )
    return store.get_episodes("graph")[0]


def test_search_prints_as_the_manual_shows(cli, episode):
    done = cli("search", "Neo4j authentication", "--top-k", 2)
    lines = done.stdout.splitlines()
    assert lines[0] == "Found 1 relevant episode:"
    assert re.fullmatch(r"1\. \[0\.\d\d\] Session graph \(2024-12-10\)", lines[2])
    assert lines[3] == f"   Topic: {episode.topic}"
    assert any(f'"{turn.content}"' in lines[4] for turn in episode.turns)
    assert lines[5] == f"   Episode {episode.id} | Set-up | project p"
    assert done.stderr == ""


def test_search_as_json_with_a_period_in_words(cli, episode):
    (found,) = cli.json("search", "bread", "--since", "yesterday", "--now", "2024-12-11")
    assert list(found) == [field.name for field in fields(SearchResult)]
    assert found["episode"]["created_at"] == "2024-12-10T09:00:00.000Z"


def test_search_explains_itself_on_stderr(cli, db_path, store):
    assert str(db_path) in cli("search", "anything").stderr
    store.add_turns("s", chat(*BAKING))
    assert "Nothing matches well" in cli("search", "quantum chromodynamics").stderr
    said = cli("search", "bread in March", "--now", "2024-06-01", "--mode", "keyword").stderr
    assert "2024-03-01 00:00 up to 2024-04-01 00:00" in said


def test_listing_and_showing(cli, episode):
    assert [each["id"] for each in cli.json("recent", "--limit", 1)] == [episode.id]
    assert [each["id"] for each in cli.json("sessions", "--project", "p")] == ["graph"]
    assert cli("show", "graph").stdout == cli("show", episode.id[:10]).stdout
    assert DATABASE[3] in cli("show", "graph").stdout
    assert "no session or episode" in cli("show", episode.id, "--user", "bob", status=1).stderr
    assert cli.json("stats")["projects"] == {"p": 1}
    assert cli.json("sql", "SELECT count(*) AS n FROM turns WHERE role = ?", "user") == [{"n": 4}]


def test_export_to_stdout_or_a_file_but_never_over_the_store(cli, store, episode, db_path):
    assert cli("export", "graph").stdout == store.export("graph")
    cli("export", "-o", "all.csv")
    assert Path("all.csv").read_bytes() == store.export(format="csv").encode()
    cli("export", "missing", "-o", "all.csv", status=1)
    cli("export", "-o", db_path, status=1)
    assert Path("all.csv").read_bytes() == store.export(format="csv").encode()


def test_users_text_cannot_steer_the_terminal(cli, store):
    evil = "red \x1b[31m\x1b]0;title\x07 \x9b2J \u202etxt"
    store.add_turns(
        evil, [{"role": "user", "name": evil, "content": evil}], title=evil, project=evil
    )
    for words in (["search", "red"], ["show", evil], ["sessions"], ["stats"], ["recent", "--json"]):
        assert not set(cli(*words).stdout) & set("\x1b\x07\x9b\u202e")


def test_failures_are_one_line_and_wrong_usage_is_2(cli):
    Path("bad.json").write_text("{}")
    assert len(cli("ingest", "bad.json", status=1).stderr.splitlines()) == 1
    assert cli.json("files", "--status", "failed")[0]["path"].endswith("bad.json")
    assert len(cli("stats", "--config", "missing.toml", status=1).stderr.splitlines()) == 1
    cli("search", status=2)
    cli("search", "x", "--top-k", 0, status=2)


@pytest.mark.parametrize(
    "words",
    [
        ["recent"],
        ["status"],
        ["stats"],
        ["export"],
        ["sql", "SELECT 1"],
        ["search", "bread", "--mode", "keyword"],
        ["search", "what did we discuss in December 2024"],
    ],
)
def test_commands_that_need_no_model_do_not_load_it(cli, episode, monkeypatch, words):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    imported = cli(*words).stderr
    assert "apsw" in imported
    assert "fastembed" not in imported
    assert words[0] == "search" or "numpy" not in imported


def test_init_watches_an_agents_folder_only_when_the_user_agrees(cli, home):
    for folder in (".claude/projects", ".gemini/tmp"):
        (home / folder).mkdir(parents=True)
    inbox = home / "episodestore-inbox"
    assert "Claude Code" in cli("init").stderr
    assert [folder.path for folder in load_settings().watch.folders] == [inbox]
    cli("init", input="y\nn\n")
    assert [f.path for f in load_settings().watch.folders] == [inbox, home / ".claude/projects"]
    assert inbox.is_dir() and cli.db_path.exists()


@pytest.mark.skipif(sys.platform != "linux", reason="systemd")
def test_the_service_is_installed_with_real_paths_and_removed(home, tmp_path, monkeypatch):
    systemctl = tmp_path / "systemctl"
    systemctl.write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/calls\n')
    systemctl.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    subprocess.run([*COMMAND, "service", "install", "my inbox", "--db", "100%.db"], check=True)
    unit = home / ".config/systemd/user/episodestore.service"
    command = shlex.split(re.search("ExecStart=(.*)", unit.read_text())[1])
    assert command[0] == sys.executable
    assert command[-4:] == ["watch", f"{Path.cwd()}/my inbox", "--db", f"{Path.cwd()}/100%%.db"]
    subprocess.run([*COMMAND, "service", "remove"], check=True)
    assert not unit.exists()
    calls = (tmp_path / "calls").read_text()
    assert "enable episodestore.service" in calls and "disable --now" in calls


def test_the_launchd_unit_holds_the_command():
    unit = plistlib.loads(Launchd().render(["/bin/a&b", "watch"], {"A": "<1>"}).encode())
    assert (unit["ProgramArguments"], unit["RunAtLoad"]) == (["/bin/a&b", "watch"], True)
    assert json.dumps(unit["EnvironmentVariables"]) == '{"A": "<1>"}'
