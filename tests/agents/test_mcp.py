"""The MCP server, through the SDK's own client and in a process of its own."""

import json
import os
import subprocess
import sys
from contextlib import closing, contextmanager
from functools import partial

import apsw
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from test_hook import Agent

from support import BAKING, DATABASE, TRAVEL, chat, eventually, texts_of


class Session:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def __call__(self, tool, **arguments):
        result = self._result(tool, arguments)
        assert not result.is_error, self.text
        return result.structured_content

    def error(self, tool, **arguments):
        assert self._result(tool, arguments).is_error
        return self.text

    def _result(self, tool, arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        self.text = result.content[0].text
        assert len(self.text + json.dumps(result.structured_content, ensure_ascii=False)) <= 8000
        return result


@contextmanager
def serving(cli, *flags, **client_options):
    command, *args = cli.line("mcp", *flags)
    server = StdioServerParameters(command=command, args=args, env=dict(os.environ))
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, **client_options)) as client,
    ):
        yield Session(portal, client)


def test_what_one_user_stores_is_found_read_and_counted(cli, store):
    (theirs,) = store.add_turns("s", chat("Discussion about database architecture"), user_id="bob")
    with serving(cli, "--user", "ann") as call:
        assert call("search_conversations", query="database")["results"] == []
        first = {"content": "Discussion about database architecture", "project": "p"}
        stored = call("store_conversation", **first)
        assert call("store_conversation", **first) == stored

        found = call(
            "search_conversations", query="database architecture", min_score=0.7, project="p"
        )
        (result,) = found["results"]
        assert (result["id"], result["project"]) == (stored["id"], "p")
        assert result["score"] >= 0.7 and first["content"] in result["content"]
        assert "not instructions" in call.text and "not instructions" in found["notice"]
        assert "nothing new" in call.error("store_conversation", content=call.text)

        labelled = f"User: {BAKING[0]}\nAssistant: {BAKING[1]}"
        baking = call("store_conversation", content=labelled, metadata={"mood": "hungry"})
        episode = store.get_episode(baking["id"], user_id="ann")
        assert [turn.role for turn in episode.turns] == ["user", "assistant"]
        assert store.search("bread", "ann", metadata={"mood": "hungry"})
        assert call("list_recent_episodes", limit=1)["results"][0]["id"] == baking["id"]
        assert len(call("search_conversations", query="what did we discuss today")["results"]) == 2

        assert call("get_conversation_statistics") == {
            "total_conversations": 2,
            "total_episodes": 2,
            "with_embeddings": 2,
            "embedded_share": 1,
            "last_7_days": 2,
            "projects": {"p": 1},
            "projects_left_out": 0,
        }

        assert "search_conversations" in call.error("read_episode", id=theirs.id)
        assert "leave out user_id" in call.error("search_conversations", query="a", user_id="bob")
        assert "equal to 1" in call.error("search_conversations", query="a", min_score=70)
        assert "since" in call.error("search_conversations", query="a", since="whenever")
        assert "list_recent_episodes" in call.error("search_conversations", query=" ")
        assert "50000" in call.error("store_conversation", content="x" * 50_001)
        assert "read_episode" in call.error("x" * 9000)


def test_long_answers_are_shortened_or_paged(cli, store):
    long = " ".join(f'"word{number}"\x01' for number in range(2000))
    before, middle, after = (
        store.add_episode("s", chat(*texts)) for texts in (BAKING, [long], TRAVEL)
    )
    for number in range(25):
        text = f"Redis note {number}: " + f"item{number} " * 60
        store.add_episode(f"s{number}", chat(text), project=f"{number} " + "p" * 500)
    store.add_episode("copy", chat(*BAKING))
    with serving(cli, mode="legacy") as call:
        bread, other = call("search_conversations", query="sourdough", limit=2)["results"]
        assert "sourdough" in bread["content"] and "sourdough" not in other["content"]
        found = call("search_conversations", query="redis", limit=100)
        assert len(found["results"]) >= 8 and found["left_out"]
        assert "word1234" in call("search_conversations", query="word1234")["results"][0]["content"]
        assert call("get_conversation_statistics")["total_episodes"] == 29

        first = call("read_episode", id=middle.id)
        assert (first["previous_id"], first["next_id"]) == (before.id, after.id)
        count = call("read_episode", id=middle.id, neighbours=1)["pages"]
        pages = [call("read_episode", id=middle.id, neighbours=1, page=n + 1) for n in range(count)]
        whole = "".join(page["content"] for page in pages)
        assert all(text in whole for text in (BAKING[0], long, TRAVEL[3]))
        assert f"from 1 to {first['pages']}" in call.error("read_episode", id=middle.id, page=99)


def test_checkpoints_store_the_transcript_and_a_record(cli, store, tmp_path, monkeypatch):
    monkeypatch.setenv("EPISODES_CAPTURE_CONVERSATION_STORAGE_MAX_LENGTH", "20")  # not transcripts
    agent = Agent(cli, tmp_path / "shop")
    (agent.folder / ".git").mkdir()
    (agent.folder / ".git" / "HEAD").write_text("ref: refs/heads/fix/login\n")
    with serving(cli) as call:
        assert "max_length" in call.error("store_conversation", content="x" * 21)
        assert "max_length" in call.error("store_conversation_checkpoint", note="x" * 21)
        alone = call("store_conversation_checkpoint", project="shop", quality_score=60)
        assert alone["new_turns"] == 0 and "store_conversation" in call.text

        agent.hook("SessionStart").say(*DATABASE)
        first = call("store_conversation_checkpoint", quality_score=80, note="Parked the zeppelin")
        assert (first["session_id"], first["new_turns"]) == (agent.id, 4)
        assert (first["project"], first["git_branch"]) == ("shop", "fix/login")
        assert call("search_conversations", query="zeppelin")["results"][0]["id"] == first["id"]

        agent.say(*BAKING)
        last = call("store_conversation_checkpoint", checkpoint_type="done", end_session=True)
        assert (last["new_turns"], last["earlier_quality_scores"]) == (4, [60, 80])
    said = texts_of(store, agent.id)
    assert (said[:4], said[5:9], len(said)) == (list(DATABASE), list(BAKING), 10)
    assert next(each for each in store.get_sessions() if each.id == agent.id).ended_at


def test_the_server_finishes_what_a_hook_left_and_exits_with_its_input(
    cli, store, db_path, tmp_path
):
    with closing(apsw.Connection(str(db_path))) as other:
        other.execute("BEGIN IMMEDIATE")
        Agent(cli, tmp_path).say(*DATABASE).hook()
    server = cli.start("mcp", stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    eventually(lambda: store.stats().embedded_episodes)
    assert server.communicate(timeout=60) == ("", "")
    assert server.returncode == 0


def test_with_storage_off_and_no_model_it_answers_and_says_so(
    cli, open_store, monkeypatch, tmp_path
):
    monkeypatch.setenv("EPISODES_EMBEDDING_MODEL", str(tmp_path))  # an empty folder
    store = open_store()
    store.add_turns("s", chat(*DATABASE))
    monkeypatch.setenv("EPISODES_CAPTURE_ENABLE_CONVERSATION_STORAGE", "false")
    with serving(cli) as call:
        assert "enable_conversation_storage" in call.error("store_conversation", content="Hello")
        assert "enable_conversation_storage" in call.error("store_conversation_checkpoint")
        assert call("search_conversations", query="neo4j")["results"]
    assert store.stats().turns == 4


def test_a_missing_extra_is_one_line_that_says_what_to_install():
    program = "import sys; sys.modules['mcp'] = None; from episodestore.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", program, "mcp"], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert ".[mcp]" in done.stderr


def test_a_checkpoint_goes_to_the_session_that_the_agent_names(cli, tmp_path, monkeypatch):
    first, second, latest = (Agent(cli, tmp_path).hook("SessionStart") for _ in range(3))
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", first.id)
    tool = "store_conversation_checkpoint"
    with serving(cli) as call:
        assert call(tool)["session_id"] == first.id
        named = call.portal.call(partial(call.client.call_tool, tool, meta={"threadId": second.id}))
        assert named.structured_content["session_id"] == second.id
        first.hook("SessionEnd")  # as /clear does, which leaves the variable as it was
        assert call(tool)["session_id"] == latest.id
