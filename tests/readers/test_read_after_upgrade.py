"""Logs that the first release imported double nothing when they grow or are read again."""

import json

import pytest
from reading_kit import jsonl, write
from reading_samples import (
    GEMINI_HEADER,
    OTHER_SESSION,
    SESSION,
    claude,
    codex,
    codex_event,
    codex_meta,
    gemini,
)

IMPORT = """
import sys
from episodestore import EpisodeStore

with EpisodeStore(sys.argv[1], config={"embedding": {"model": sys.argv[3]}}) as store:
    assert not store.ingest(sys.argv[2]).errors
    for session in store.get_sessions() if sys.argv[4:] else ():
        store.forget(user_id=session.user_id, session_id=session.id)
"""
COMMANDS = ["git commit -m 'Retry\n\nIt sheds load.'", "make " + "target " * 50 + "last", "make"]
ERROR = "error: no rule for refunds"
REFUSAL = "The user doesn't want to proceed with this tool use; the user said:\nArchive it."
LATER = "One more thing"


def claude_log():
    wrapped = '<teammate-message teammate_id="a">\nDone\n</teammate-message>\nFix it'
    lines = [claude("user", "the-prompts-own-uuid", wrapped, cwd="/home/ann/shop/.worktrees/2")]
    for number, output in enumerate([ERROR, ERROR, REFUSAL]):
        id = f"toolu_0123456789abcdef{number}"
        call = {
            "type": "tool_use",
            "id": id,
            "name": "Bash",
            "input": {"command": COMMANDS[number]},
        }
        result = {"type": "tool_result", "tool_use_id": id, "content": output, "is_error": True}
        lines += [claude("assistant", f"a{id}", [call], id), claude("user", f"r{id}", [result])]
    return [*lines, claude("assistant", "the-replys-own-uuid", "Done", "m")]


def codex_log():
    lines = [
        codex_meta("22222222-2222-4333-8444-555555555555"),
        codex_event("user", "# Context from my IDE setup:\n\n- a.py\n\n## My request:\nFix it"),
        codex_event("user", "<hook_prompt>Lint first</hook_prompt>"),
        codex("event_msg", type="item_completed", item={"type": "Plan", "text": "Retry first"}),
    ]
    for number, command in enumerate(COMMANDS):
        item = {
            "call_id": f"call_{number}",
            "name": "shell",
            "arguments": json.dumps({"cmd": command}),
        }
        output = {"call_id": f"call_{number}", "output": f"Exit code: 1\nOutput:\n{ERROR}"}
        lines.append(codex("response_item", type="function_call", **item))
        lines.append(codex("response_item", type="function_call_output", **output))
    return [*lines, codex_event("agent", "Done")]


def gemini_log():
    failed = {"name": "run_shell_command", "status": "error", "resultDisplay": ERROR}
    calls = [failed | {"args": {"command": command}} for command in COMMANDS]
    return [
        GEMINI_HEADER | {"sessionId": "33333333-2222-4333-8444-555555555555"},
        gemini("user", "s", "I ran the following shell command:\n```sh\nls\n```"),
        gemini("user", "u", "Fix it\n\n<hook_context>Be brief</hook_context>"),
        gemini("gemini", "a", "Done", toolCalls=calls),
    ]


def message_list(prompt):
    rows = [{"role": "user", "content": prompt}]
    for command in COMMANDS:
        call = {
            "id": "c",
            "function": {"name": "run", "arguments": {"command": f"{command} {prompt}"}},
        }
        rows += [{"role": "assistant", "tool_calls": [call]}]
        rows += [{"role": "tool", "tool_call_id": "c", "content": f"Error: {ERROR}"}]
    return [*rows, {"role": "assistant", "content": "Done"}]


def write_logs(folder, *, grown=False):
    def ending(line):
        return [line] if grown else []

    more = ending({"role": "user", "content": LATER})
    aider = "# aider chat started at 2025-03-14 09:00:00\n\n#### Fix it  \n"
    aider += "> Applied edit to a.py  \n> Commit e8cb43f Retry  \n\nDone\n"
    files = {
        f"{SESSION}.jsonl": jsonl(*claude_log(), *ending(claude("user", "later", LATER))),
        "codex.jsonl": jsonl(*codex_log(), *ending(codex_event("user", LATER))),
        "gemini.jsonl": jsonl(*gemini_log(), *ending(gemini("user", "later", LATER))),
        "turns.jsonl": jsonl(*message_list("first"), *more),
        "training.json": [{"messages": message_list(name) + more} for name in ("second", "third")],
        ".aider.chat.history.md": aider + "".join(ending(f"\n#### {LATER}  \n")),
    }
    for name, content in files.items():
        write(folder, content, name)


@pytest.fixture
def upgraded(first_release, open_store, db_path, tmp_path):
    def upgrade(*flags):
        write_logs(tmp_path / "logs")
        old = first_release("-c", IMPORT, db_path, tmp_path / "logs", tmp_path / "none", *flags)
        assert old.wait() == 0, old.stderr.read()
        return open_store(embedding={"model": str(tmp_path / "none")})

    return upgrade


def turns_in(store):
    rows = store.sql("SELECT session_id, position, content FROM turns")
    return {(row["session_id"], row["position"]): row["content"] for row in rows}


def added(before, store):
    return sorted(text for place, text in turns_in(store).items() if place not in before)


def test_logs_that_grow_add_only_what_is_new(upgraded, tmp_path):
    store = upgraded()
    before = turns_in(store)
    write_logs(tmp_path / "logs", grown=True)
    assert not store.ingest(tmp_path / "logs").errors
    assert added(before, store) == [LATER] * 7


def test_logs_that_are_read_again_get_their_fuller_calls(upgraded, tmp_path):
    store = upgraded()
    before = turns_in(store)
    assert not any(ERROR in text or "sheds load" in text for text in before.values())
    for copy in ("copy", "another"):
        write_logs(tmp_path / copy)
        assert not store.ingest(tmp_path / copy).errors
        assert added(before, store) == ["Archive it.", "Plan\nRetry first"]
    everything = "\n".join(turns_in(store).values())
    assert everything.count("It sheds load.") == everything.count("target last") == 6
    assert everything.count(ERROR) == 17
    assert "Commit e8cb43f" in everything
    assert {each.id: each.project for each in store.get_sessions()}[SESSION] == "shop"


def test_a_fork_of_an_old_import_repeats_none_of_it(upgraded, tmp_path):
    store = upgraded()
    before = turns_in(store)
    fork = jsonl(*claude_log(), claude("user", "later", LATER))
    store.ingest(write(tmp_path, fork, f"{OTHER_SESSION}.jsonl"))
    assert added(before, store) == ["Archive it.", LATER]


def test_what_was_forgotten_does_not_return_in_a_fuller_form(upgraded, tmp_path):
    store = upgraded("forget")
    write_logs(tmp_path / "copy")
    assert not store.ingest(tmp_path / "copy").errors
    assert turns_in(store) == {}


def test_a_worktree_that_was_excluded_by_its_name_stays_excluded(open_store, tmp_path):
    store = open_store(ingest={"exclude_projects": ["2"]})
    assert store.ingest(write(tmp_path, jsonl(*claude_log()))).skipped
    assert turns_in(store) == {}
