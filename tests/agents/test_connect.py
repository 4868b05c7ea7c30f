"""`connect`, in a temporary home."""

import json
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
import tomli
from click.testing import CliRunner
from test_hook import Agent

from episodestore.agents.connecting import agents
from episodestore.cli.commands.connect import connect
from episodestore.config.loading import load_settings
from episodestore.core import Core
from episodestore.errors import InvalidInputError
from episodestore.ingest.capture import catch_up
from support import DATABASE

DESKTOP = "Library/Application Support" if sys.platform == "darwin" else ".config"
SERVER_FILES = {
    "claude-code": ".claude.json",
    "codex": ".codex/config.toml",
    "gemini": ".gemini/settings.json",
    "claude-desktop": f"{DESKTOP}/Claude/claude_desktop_config.json",
    "cursor": ".cursor/mcp.json",
}
THEIR_JSON = '{"theme":"dünn \\ud83d", "mcpServers": {"other": {"command": "x"}}}'
THEIR_TOML = '# mine\nmodel = "m"  # the best\n\n[mcp_servers.other]\ncommand = "x"\n\n[tui]\na = 1'


@pytest.fixture
def run(db_path):
    def invoke(*words):
        return CliRunner().invoke(connect, [*words, "--db", str(db_path)], catch_exceptions=False)

    return invoke


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def servers_in(path):
    if path.suffix == ".toml":
        return tomli.loads(path.read_text())["mcp_servers"]
    return json.loads(path.read_text())["mcpServers"]


@pytest.mark.parametrize("agent", SERVER_FILES)
def test_a_fresh_home_is_shown_written_and_left_empty(run, home, db_path, agent):
    path = home / SERVER_FILES[agent]
    assert str(path) in run(agent).stdout
    assert not files_in(home)
    run(agent, "--write", "--user", "ann")
    server = servers_in(path)["episodestore"]
    assert Path(server["command"]).is_absolute()
    assert server["args"][3:] == ["mcp", "--no-messengers", "--db", str(db_path), "--user", "ann"]
    run(agent, "--remove")
    assert not files_in(home)


@pytest.mark.parametrize("agent", SERVER_FILES)
def test_writing_keeps_the_rest_and_a_backup_and_is_undone_to_the_byte(run, home, agent):
    theirs = THEIR_TOML if agent == "codex" else THEIR_JSON
    path = put(home / SERVER_FILES[agent], theirs)
    before = files_in(home)
    run(agent, "--write", "--user", "ann")
    run(agent, "--write")
    assert list(servers_in(path)) == ["other", "episodestore"]
    assert "ann" not in servers_in(path)["episodestore"]["args"]
    assert ("# the best" if agent == "codex" else "dünn") in path.read_text()
    assert Path(f"{path}.episodestore-backup").read_text() == theirs
    written = files_in(home)
    assert "already" in run(agent, "--write").stderr
    assert files_in(home) == written
    run(agent, "--remove")
    assert files_in(home) == before


def test_removing_keeps_what_is_the_users_own_or_came_later(run, home):
    theirs = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}
    settings = put(home / ".claude/settings.json", json.dumps(theirs))
    own_command = put(home / ".claude/commands/end.md", "Say goodbye.")
    assert "of your own" in run("claude-code", "--write").stderr
    written = json.loads(settings.read_text())
    assert len(written["hooks"]["Stop"]) == 2
    for name in ("checkpoint", "save-checkpoint"):
        assert "store_conversation_checkpoint" in (home / f".claude/commands/{name}.md").read_text()
    settings.write_text(json.dumps(written | {"model": "new"}))
    run("claude-code", "--remove")
    assert json.loads(settings.read_text()) == theirs | {"model": "new"}
    assert list(own_command.parent.iterdir()) == [own_command]


@pytest.mark.parametrize("text", ["{ // a comment\n}", "[]", '{"hooks": {"Stop": 3}}'])
def test_a_file_that_cannot_be_understood_leaves_every_file_as_it_was(run, home, text):
    put(home / ".claude/settings.json", text)
    before = files_in(home)
    with pytest.raises(InvalidInputError, match="nothing was changed"):
        run("claude-code", "--write")
    assert files_in(home) == before


def test_a_link_stays_a_link_and_a_moved_folder_is_followed(run, tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    real = put(tmp_path / "dotfiles/codex.toml", THEIR_TOML)
    real.chmod(0o640)
    (tmp_path / "config.toml").symlink_to(real)
    run("codex", "--write")
    assert "episodestore" in servers_in(real)
    assert real.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("agent", "file", "event"),
    [
        ("claude-code", ".claude/settings.json", "Stop"),
        ("codex", ".codex/hooks.json", "PreCompact"),
        ("gemini", ".gemini/settings.json", "AfterAgent"),
    ],
)
def test_the_written_hook_runs_in_a_shell(run, home, cli, store, tmp_path, agent, file, event):
    Path("episodes.toml").write_text("[capture]\nenable_conversation_storage = false\n")
    run(agent, "--write", "--user", "Ann O'Neil")
    (group,) = json.loads((home / file).read_text())["hooks"][event]
    payload = Agent(cli, tmp_path).say(*DATABASE).payload(event)
    subprocess.run(group["hooks"][0]["command"], shell=True, input=payload, text=True, check=True)
    with closing(Core(load_settings({}, cli.db_path))) as core:
        list(catch_up(core))  # a busy machine may leave the hook no time to read
    assert store.users() == ["Ann O'Neil"]


HOOK_FILES = {
    "claude-code": (".claude/settings.json", "UserPromptSubmit"),
    "codex": (".codex/hooks.json", "UserPromptSubmit"),
    "gemini": (".gemini/settings.json", "BeforeAgent"),
    "cursor": (".cursor/hooks.json", "sessionStart"),
}


def commands_in(path):
    return {
        event: [each["command"] for group in groups for each in group.get("hooks", [group])]
        for event, groups in json.loads(path.read_text())["hooks"].items()
    }


@pytest.mark.parametrize("agent", HOOK_FILES)
def test_recall_is_installed_unless_refused_and_the_reach_is_told(run, home, agent):
    file, event = HOOK_FILES[agent]
    told = run(agent, "--write", "--only-project", "shop").stderr
    assert "unasked" in told and "only shop; not messenger chats" in told
    (command,) = commands_in(home / file)[event]
    assert "hook --recall --no-messengers --only-project shop " in command
    told = run(agent, "--write", "--no-recall", "--messengers").stderr
    assert "unasked" not in told and "not messenger" not in told
    assert "--recall" not in (home / file).read_text()
    assert (event in commands_in(home / file)) == (agent == "cursor")


def test_an_earlier_entry_is_upgraded_in_place(run, home):
    old = {"type": "command", "command": "/old/python -P -m episodestore hook", "timeout": 9}
    hooks = {"Stop": [{"hooks": [old, {"command": "say done"}]}]}
    settings = put(home / ".claude/settings.json", json.dumps({"hooks": hooks}))
    run("claude-code", "--write")
    ours, theirs = commands_in(settings)["Stop"]
    assert "--recall" in ours and theirs == "say done" and '"timeout": 9' in settings.read_text()


def test_cursors_own_hooks_stay(run, home):
    theirs = {"version": 1, "hooks": {"stop": [{"command": "say done"}]}}
    path = put(home / ".cursor/hooks.json", json.dumps(theirs))
    run("cursor", "--write")
    assert len(commands_in(path)["stop"]) == 2
    run("cursor", "--remove")
    assert json.loads(path.read_text()) == theirs


@pytest.mark.parametrize("agent", HOOK_FILES)
def test_the_hook_succeeds_when_our_environment_has_moved(run, home, monkeypatch, agent):
    monkeypatch.setattr(sys, "executable", str(home / "gone/python"))
    run(agent, "--write")
    for (command,) in commands_in(home / HOOK_FILES[agent][0]).values():
        done = subprocess.run(command, shell=True, capture_output=True)
        assert (done.returncode, done.stdout) == (0, b"") and b"gone/python" in done.stderr


def test_on_windows_hooks_are_written_for_powershell_and_known_again(run, home, monkeypatch):
    monkeypatch.setattr(agents, "_is_windows", lambda: True)
    run("gemini", "--write", "--user", "Ann O'Neil $x")
    (command,) = commands_in(home / ".gemini/settings.json")["BeforeAgent"]
    assert command.endswith("--user 'Ann O''Neil $x' } catch { }; exit 0")
    run("gemini", "--remove")
    assert not files_in(home)


def test_claude_desktops_file_on_macos_and_under_msix(run, home, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "xdg"))
    monkeypatch.setenv("LOCALAPPDATA", str(home))
    (home / "Packages/Claude_abc").mkdir(parents=True)
    monkeypatch.setattr(agents, "sys", SimpleNamespace(platform="darwin"))
    assert f"{home}/Library/Application Support/Claude/" in run("claude-desktop").stdout
    monkeypatch.setattr(agents, "sys", SimpleNamespace(platform="win32"))
    assert "Claude_abc/LocalCache/Roaming/Claude/" in run("claude-desktop").stdout
