"""Listing, showing and editing sessions, and the way back to where they were held."""

import json
import shlex

import pytest
from click.testing import CliRunner

from episodestore.basics.ways_back import WayBack, way_back
from episodestore.cli import main
from support import BAKING, DATABASE, TRAVEL, chat, sessions_in

ID = "7f3c9a52-1b4e-4d6a-9c80-5e2f1a7b3d44"
FOLDER = "/srv/ann's  shop; rm -r $HOME"


@pytest.fixture
def run(db_path):
    def run_command(*words, status=0):
        done = CliRunner().invoke(main, [*words, "--db", str(db_path)])
        assert done.exit_code == status, done.output
        return done.stdout

    return run_command


@pytest.fixture
def transcript(store, tmp_path):
    lines = [
        {"type": turn["role"], "uuid": f"{ID[:-1]}{number}", "sessionId": ID, "cwd": FOLDER}
        | {"timestamp": f"2025-03-01T10:0{number}:00Z", "message": turn}
        for number, turn in enumerate(chat(*DATABASE))
    ]
    (tmp_path / f"{ID}.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    store.ingest(tmp_path / f"{ID}.jsonl")


def test_a_session_and_its_results_carry_the_command_that_resumes_it(store, transcript, run):
    (session,), (result,) = store.get_sessions(), store.search("neo4j")
    assert shlex.split(session.resume_command) == ["cd", FOLDER, "&&", "claude", "--resume", ID]
    assert (result.kind, result.format) == ("agent", "claude-code")
    assert (result.resume_command, result.link) == (session.resume_command, None)
    for printed in (run("show", ID[:6]), run("search", "neo4j")):
        assert f"Reopen: {session.resume_command}\n" in printed and "claude-code" in printed


def test_an_id_can_add_nothing_to_a_link_or_a_command():
    assert way_back("chatgpt", "a/../b?c", None).link == "https://chatgpt.com/c/a%2F..%2Fb%3Fc"
    assert way_back("codex", "$(x) y", "-P").resume_command == "codex resume '$(x) y'"
    for own_id in ("--dangerously-skip-permissions", "a\nb", ".."):
        assert way_back("claude-code", own_id, "/") == WayBack()
    assert way_back("whatsapp", ID, None) == WayBack()


def test_the_start_of_a_sessions_id_will_do_in_every_command(store, transcript, run):
    store.add_turns("other", chat(*BAKING))
    for command in (["sessions"], ["recent"], ["digest"], ["search", "neo4j bread"]):
        chosen = run(*command, "--session", ID[:6], "--json")
        assert ID in chosen and '"other"' not in chosen
        assert ID not in run(*command, "--exclude-session", ID[:6], "--json")
    for command in ("export", "timeline", "show"):
        assert ID in run(command, ID[:6])
    assert "Neo4j" not in run("context", "neo4j", "--exclude-session", ID[:6])


def test_excluding_a_session_that_is_not_stored_yet_hides_no_other(store, run):
    for name in ("chat_10", "chat_11"):
        store.add_turns(name, chat(*BAKING))
        listed = json.loads(run("sessions", "--exclude-session", "chat_1", "--json"))
        assert name in [session["id"] for session in listed]


def test_the_filter_by_format_is_not_mistaken_for_the_outputs(run):
    run("digest", "--format", "markdown", status=2)
    run("search", "bread", "--format", "json", status=2)
    run("search", "bread", "--format", "chatgtp", status=2)


def test_show_prints_neighbours(store, run):
    ids = [store.add_episode("s", chat(*texts)).id for texts in (BAKING, TRAVEL, DATABASE)]
    for name, count, expected in [(ids[0], 1, ids[:2]), (ids[1], 1, ids), (ids[1], 0, ids[1:2])]:
        shown = json.loads(run("show", name[:8], "--neighbours", str(count), "--json"))
        assert [episode["id"] for episode in shown] == expected


def test_edit_renames_moves_and_tags(store, transcript, run):
    run(
        "edit", ID[:6], "--title", "Logins", "--project", "graph", "--tag", "urgent", "--tag", "n=2"
    )
    (session,) = store.get_sessions(project="graph", metadata={"urgent": True, "n": 2})
    assert session.title == "Logins"
    run("edit", ID, status=2)
    run("edit", "nothing", "--title", "x", status=1)


def test_a_preferred_project_wins_only_close_calls(store):
    store.add_turns("here", chat(*DATABASE, at="2025-01-01"), project="shop")
    store.add_turns("there", chat(*DATABASE, at="2025-01-02"), project="blog")
    store.add_turns("bread", chat(*BAKING), project="blog")
    assert sessions_in(store.search("neo4j login"))[0] == "there"
    assert sessions_in(store.search("neo4j login", prefer_project="shop"))[0] == "here"
    assert sessions_in(store.search("sourdough", prefer_project="shop"))[0] == "bread"
    script = store.explain("neo4j login", prefer_project="shop")
    assert store.sql(script)[0]["id"] == store.get_episodes("here")[0].id
