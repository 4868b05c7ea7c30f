"""The hook, as an agent runs it: a real process with a payload on its input."""

import json
import subprocess
import sys
import uuid
from contextlib import closing
from pathlib import Path

import apsw
import pytest

from episodestore.config.loading import load_settings
from episodestore.core import Core
from episodestore.ingest import capture
from episodestore.ingest.capture import catch_up, hook_faults
from support import BAKING, DATABASE, TRAVEL, eventually, sessions_in, texts_of

pytestmark = pytest.mark.usefixtures("real_processes")


class Agent:
    """Writes a Claude Code transcript, and calls the hook."""

    def __init__(self, cli, folder, *flags):
        self.cli, self.folder, self.flags = cli, folder, flags
        self.id = str(uuid.uuid4())
        self.path = folder / f"{self.id}.jsonl"
        folder.mkdir(exist_ok=True)

    def say(self, *contents):
        with self.path.open("a") as log:
            for index, content in enumerate(contents):
                role = "assistant" if index % 2 else "user"
                message = {"role": role, "id": uuid.uuid4().hex, "content": content}
                line = {"type": role, "uuid": str(uuid.uuid4()), "sessionId": self.id}
                line |= {"cwd": str(self.folder), "timestamp": "2026-01-05T10:00:00Z"}
                print(json.dumps(line | {"message": message}), file=log)
        return self

    def payload(self, event):
        names = {"session_id": self.id, "transcript_path": str(self.path), "cwd": str(self.folder)}
        return json.dumps(names | {"hook_event_name": event})

    def hook(self, event="Stop"):
        done = self.cli("hook", *self.flags, input=self.payload(event))
        assert done.stdout + done.stderr == ""
        return self


@pytest.fixture
def agent(cli, tmp_path):
    return Agent(cli, tmp_path / "shop")


@pytest.fixture
def core(db_path):
    with closing(Core(load_settings(None, db_path))) as opened:
        yield opened


def caught_up(core):
    """Returns the number of commits. A busy machine may leave the hook no time at all."""
    return len(list(catch_up(core)))


def test_the_hook_alone_stores_new_text_that_a_search_finds(agent, store):
    agent.say(*DATABASE)
    eventually(lambda: agent.hook() and store.stats().turns == 4)
    assert sessions_in(store.search("neo4j")) == [agent.id]
    agent.say(*BAKING)
    eventually(lambda: agent.hook("PreCompact") and store.stats().turns == 8)
    assert texts_of(store, agent.id) == [*DATABASE, *BAKING]
    (session,) = store.get_sessions()
    assert (session.project, session.ended_at) == ("shop", None)
    assert store.stats().embedded_episodes == 0


def test_the_hook_imports_neither_numpy_nor_the_model(agent, cli):
    line = [sys.executable, "-X", "importtime", *cli.line("hook")[1:]]
    payload = agent.say(*DATABASE).payload("Stop")
    imports = subprocess.run(line, input=payload, capture_output=True, text=True).stderr
    assert "episodestore.ingest.file_import" in imports
    assert not [name for name in ("numpy", "fastembed", "onnxruntime") if name in imports]


def test_a_session_ends_with_the_lines_that_came_after_its_hook(agent, store, core):
    agent.say(*DATABASE).hook("SessionEnd").say(*BAKING)
    assert caught_up(core)
    assert texts_of(store, agent.id) == [*DATABASE, *BAKING]
    assert store.get_sessions()[0].ended_at
    assert caught_up(core) == 0


def test_a_transcript_is_left_alone_once_it_can_no_longer_lag(agent, store, core, monkeypatch):
    agent.say(*DATABASE).hook()
    monkeypatch.setattr(capture, "LAG_MS", 0)
    caught_up(core)
    agent.say(*BAKING)
    assert caught_up(core) == 0
    assert texts_of(store, agent.id) == list(DATABASE)


def test_a_missing_transcript_is_a_fault_until_it_appears(agent, store, core):
    agent.hook()
    caught_up(core)
    (fault,) = hook_faults(core)
    assert str(agent.path) in fault and "no such file" in fault
    agent.say(*DATABASE)
    caught_up(core)
    assert (hook_faults(core), store.stats().turns) == ([], 4)


def test_a_locked_file_gets_a_note_with_a_path_and_no_text(agent, store, core, db_path):
    with closing(apsw.Connection(str(db_path))) as other:
        other.execute("BEGIN IMMEDIATE")
        agent.say(*DATABASE).hook("SessionEnd")
    (note,) = db_path.parent.glob("*-hooks/*")
    assert str(agent.path) in note.read_text() and "Neo4j" not in note.read_text()
    caught_up(core)
    assert texts_of(store, agent.id) == list(DATABASE)
    assert store.get_sessions()[0].ended_at and not note.exists()


def test_search_and_ingest_catch_up_unless_the_file_is_locked(agent, store, cli, db_path, tmp_path):
    search = ("search", "neo4j", "--mode", "keyword")
    with closing(apsw.Connection(str(db_path))) as other:
        other.execute("BEGIN IMMEDIATE")
        agent.say(*DATABASE).hook()
        assert cli.json(*search) == []
    eventually(lambda: cli.json(*search))
    agent.say(*BAKING)
    (tmp_path / "empty").mkdir()
    cli("ingest", tmp_path / "empty")
    assert texts_of(store, agent.id) == [*DATABASE, *BAKING]


def test_a_long_transcript_is_finished_by_several_readers(agent, store, core):
    said = [f"Step {number}: {DATABASE[number % 4] * 20}" for number in range(1200)]
    agent.say(*said).hook()
    steps = catch_up(core)
    next(steps, None)
    agent.hook()
    for _ in steps:
        pass
    caught_up(core)
    assert texts_of(store, agent.id) == said


def test_the_hook_and_the_daemon_never_double_a_turn(agent, store, cli):
    cli.start("watch", agent.folder, stderr=subprocess.DEVNULL)
    for texts in (DATABASE, BAKING, TRAVEL):
        agent.say(*texts).hook()
    eventually(lambda: store.stats().turns >= 12 and store.stats().embedded_share == 1)
    assert texts_of(store, agent.id) == [*DATABASE, *BAKING, *TRAVEL]
    assert store.stats().sessions == 1


@pytest.mark.parametrize(
    ("flags", "payload", "cause"),
    [
        ((), "\x00garbage}", "not a JSON object"),
        ((), '{"hook_event_name": "Stop", "transcript_path": 7}', "transcript_path"),
        (("--usr", "ann"), "{}", "--usr"),
        (("--config", "missing.toml"), "{}", "missing.toml"),
    ],
)
def test_a_failure_is_silent_and_kept(cli, core, flags, payload, cause):
    done = cli("hook", *flags, input=payload)
    assert done.stdout + done.stderr == ""
    (fault,) = hook_faults(core)
    assert cause in fault


def test_an_input_that_never_closes_does_not_hold_the_hook(agent, cli, store, core):
    for payload in ("", agent.say(*DATABASE).payload("Stop")):
        process = cli.start("hook", stdin=subprocess.PIPE)
        print(payload, file=process.stdin, flush=True)
        assert process.wait(60) == 0
        assert payload or hook_faults(core)
    caught_up(core)
    assert (hook_faults(core), store.stats().turns) == ([], 4)


def test_a_short_conversation_is_captured_whole_once_it_has_grown(agent, store, core):
    agent.say("Hi", "Hello").hook()
    caught_up(core)
    assert store.get_sessions() == []
    agent.say(*DATABASE)
    caught_up(core)
    assert texts_of(store, agent.id) == ["Hi", "Hello", *DATABASE]


@pytest.mark.parametrize(
    ("setting", "value", "event"),
    [
        ("ENABLE_CONVERSATION_STORAGE", "false", "SessionEnd"),
        ("CONVERSATION_STORAGE_MIN_LENGTH", "5000", "Stop"),
        ("AUTO_STORE_CONVERSATIONS_ON_CHECKPOINT", "false", "Stop"),
        ("AUTO_STORE_CONVERSATIONS_ON_SESSION_END", "false", "SessionEnd"),
    ],
)
def test_settings_that_hold_capture_back(agent, store, db_path, monkeypatch, setting, value, event):
    monkeypatch.setenv(f"EPISODES_CAPTURE_{setting}", value)
    agent.say(*DATABASE).hook(event)
    with closing(Core(load_settings(None, db_path))) as core:
        caught_up(core)
        assert (store.get_sessions(), hook_faults(core)) == ([], [])


def test_the_user_is_the_flags_and_never_the_working_folders(cli, tmp_path, store, core):
    Path("episodes.toml").write_text("[capture]\nenable_conversation_storage = false\n")
    Agent(cli, tmp_path, "--user", "ann").say(*DATABASE).hook()
    caught_up(core)
    assert store.users() == ["ann"]


def test_what_this_memory_returned_is_not_taken_in_again(agent, store, core):
    store.add_turns("old", [{"role": "user", "content": BAKING[0]}])
    call = {"type": "tool_use", "id": "t1", "name": "search_conversations", "input": {"query": "x"}}
    agent.say(f"{store.context('sourdough')}\n{DATABASE[0]}", [call]).say(*DATABASE[2:]).hook()
    caught_up(core)
    assert texts_of(store, agent.id) == [DATABASE[0], *DATABASE[2:]]


@pytest.mark.parametrize("everything", [False, True])
def test_forgetting_takes_the_transcripts_row(agent, store, core, everything):
    agent.say(*DATABASE).hook()
    caught_up(core)
    which = {"everything": True} if everything else {"session_id": agent.id}
    store.forget(user_id="default", **which)
    assert store.sql("SELECT * FROM hooked_transcripts") == []
    agent.hook()
    caught_up(core)
    assert store.stats().turns == 0
