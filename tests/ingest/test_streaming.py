"""`ingest - --session ID` stores each turn as it arrives."""

import json
import signal
import subprocess

import pytest

from support import BAKING, DATABASE, chat, eventually, sessions_in, texts_of

pytestmark = pytest.mark.usefixtures("real_processes")

STREAM = ("ingest", "-", "--session", "live")


def lines(*values):
    return "".join(f"{json.dumps(value)}\n" for value in values)


def test_a_turn_is_searchable_while_the_pipe_is_open(store, cli):
    writer = cli.start(*STREAM, "--user", "ann", "--project", "graph", stdin=subprocess.PIPE)
    first, second = (lines(turn) for turn in chat(DATABASE[0], BAKING[1]))
    writer.stdin.write(first + second[:20])
    writer.stdin.flush()
    (found,) = eventually(lambda: store.search("Neo4j", "ann", mode="keyword"))
    assert (found.episode.session_id, found.episode.project) == ("live", "graph")
    writer.stdin.write(second[20:])
    writer.stdin.flush()
    eventually(lambda: store.search("sourdough", "ann", mode="keyword"))
    eventually(lambda: store.stats("ann").embedded_share == 1)

    writer.send_signal(signal.SIGINT)
    assert writer.wait() == 1
    assert texts_of(store, "live", user_id="ann") == [DATABASE[0], BAKING[1]]


def test_it_ends_with_everything_embedded_and_a_replay_adds_nothing(store, cli):
    turns = [turn | {"id": str(n)} for n, turn in enumerate(chat(*DATABASE, *BAKING))]
    piped = "\ufeff" + lines(*turns[:4]) + "\r\n" + json.dumps(turns[4:])  # no final newline
    assert cli.json(*STREAM, input=piped)["turns"]["added"] == 8
    assert sessions_in(store.search("making a loaf", mode="vector", top_k=1)) == ["live"]
    again = cli.json(*STREAM, input=piped)["turns"]
    assert (again["added"], again["unchanged"]) == (0, 8)
    assert texts_of(store, "live") == [*DATABASE, *BAKING]


def test_a_bad_line_is_named_and_stops_no_other(store, cli):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    good = chat(f"My token is {secret}", "Revoke it.")
    piped = lines(good[0]) + "{oops\n" + lines({"role": "robot", "content": "x"}, good[1])
    said = cli(*STREAM, input=piped, status=1).stderr
    assert "line 2: this is not one line of JSON" in said
    assert "line 3: " in said
    first, second = texts_of(store, "live")
    assert (secret in first, second) == (False, "Revoke it.")


def test_an_empty_pipe_makes_no_session(store, cli):
    cli(*STREAM)
    assert store.get_sessions() == []


@pytest.mark.parametrize(
    "words", [["-"], ["chat.json", "--session", "s"], ["-", "--session", "s", "--dry-run"]]
)
def test_a_pipe_and_a_session_go_together_and_alone(cli, words):
    assert "ingest - --session ID" in cli("ingest", *words, status=2).stderr
