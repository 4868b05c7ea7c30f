"""In agents' logs, only what the user typed is the user's, and nothing vanishes unannounced."""

import html
import json

import pytest
from reading_kit import jsonl, read, read_path, write
from reading_samples import GEMINI_HEADER, claude, codex, codex_event, codex_meta, gemini

from episodestore.features.quoting import quoted

RECALLED = quoted("user: we chose <b>Redis</b>\nassistant: Good.")
PROSE = "The dough should rest for two hours."
LOGS = {
    "claude-code": lambda words: [claude("user", "u", words)],
    "codex": lambda words: [codex_meta(), codex_event("user", words)],
    "gemini": lambda words: [GEMINI_HEADER, gemini("user", "u", words)],
}
EDITOR = 'Here is the user\'s editor context as a JSON object. FYI.\n```json\n{"a": 1}\n```'


def typed(tmp_path, agent, written):
    said = read(tmp_path, jsonl(*LOGS[agent](written))).said
    return [words for role, words in said if role == "user"]


@pytest.mark.parametrize(
    ("agent", "written"),
    [
        (
            "claude-code",
            '<teammate-message teammate_id="a" summary="1 > 0">\nDone\n</teammate-message>',
        ),
        (
            "claude-code",
            "Another Claude session sent a message:\n"
            "<teammate-message>\nHi\n</teammate-message>\nAct.",
        ),
        ("claude-code", "Stop hook feedback:\n[lint]: run the linter"),
        (
            "claude-code",
            "<task-notification>x</task-notification>\nFull transcript available at: /a",
        ),
        ("codex", '<hook_prompt hook_run_id="1">Run the linter</hook_prompt>'),
        ("gemini", EDITOR),
        ("gemini", "<hook_context>Run the linter</hook_context>"),
    ],
)
def test_other_agents_hooks_and_editors_are_not_the_user(tmp_path, agent, written):
    assert typed(tmp_path, agent, written) == []


def test_a_line_that_names_another_sender_is_not_the_users(tmp_path):
    lines = [claude("user", kind, kind, origin={"kind": kind}) for kind in ("peer", "human")]
    assert read(tmp_path, jsonl(*lines)).said == [("user", "human")]


@pytest.mark.parametrize(
    ("agent", "written"),
    [
        ("claude-code", '<teammate-message teammate_id="a">\nDone\n</teammate-message>\nFix it'),
        (
            "codex",
            "# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request:\nFix it",
        ),
        (
            "codex",
            '<in-app-browser-context source="ui">\nA page\n</in-app-browser-context>'
            "\n\n## My request:\nFix it",
        ),
        (
            "codex",
            '<send_user_message_question_reply>\n[{"question": "Now?", "answer": "Fix it"}]'
            "\n</send_user_message_question_reply>",
        ),
        ("gemini", f"<hook_context>{html.escape(RECALLED)}</hook_context>\n\nFix it"),
        ("gemini", ["Fix it", "<hook_context>Be brief</hook_context>"]),
        ("gemini", f"{EDITOR}\nFix it"),
    ],
)
def test_the_prompt_beside_injected_text_is_kept(tmp_path, agent, written):
    assert typed(tmp_path, agent, written) == ["Fix it"]


@pytest.mark.parametrize("agent", LOGS)
@pytest.mark.parametrize(
    "escaped",
    [
        RECALLED,
        RECALLED.replace("\n", "\r\n"),
        html.escape(RECALLED),
        html.escape(html.escape(RECALLED)),
        json.dumps(RECALLED)[1:-1]
        .replace("<", "\\u003c")
        .replace(">", "\\u003E")
        .replace("/", "\\/"),
    ],
)
def test_what_was_recalled_is_never_imported(tmp_path, agent, escaped):
    assert typed(tmp_path, agent, f"{escaped} Fix it") == ["Fix it"]


def test_a_command_that_the_user_ran_in_gemini_is_work(tmp_path):
    ran = "I ran the following shell command:\n```sh\nls\n```\n\n"
    ran += "This produced the following result:\n```\na.py\n```"
    reading = read(tmp_path, jsonl(*LOGS["gemini"](ran), gemini("user", "v", "Fix it")))
    assert reading.said == [("tool", "run_shell_command ls"), ("user", "Fix it")]


@pytest.mark.parametrize("glued", range(3))
@pytest.mark.parametrize("end", ["\n", ""])
def test_two_records_on_one_line_are_both_read(tmp_path, glued, end):
    lines = [json.dumps(claude("user", f"u{n}", f"Say {n}")) for n in range(4)]
    lines[glued : glued + 2] = [lines[glued] + lines[glued + 1]]
    reading = read(tmp_path, "\n".join(lines) + end)
    assert reading.said == [("user", f"Say {n}") for n in range(4)]
    assert reading.reasons("note") == []


def test_a_shared_line_gives_the_same_ids_however_the_log_grew(tmp_path):
    events = [jsonl(codex_event("user", f"Say {n}")) for n in range(4)]
    whole = jsonl(codex_meta()) + events[0] + events[1].strip() + events[2] + events[3]
    expected = read_path(write(tmp_path, whole)).messages
    for length in range(len(jsonl(codex_meta())), len(whole), 23):
        first = read_path(write(tmp_path, whole[:length]), chunk_bytes=1)
        later = read_path(write(tmp_path, whole), first.bookmark)
        assert list(dict.fromkeys(first.messages + later.messages)) == expected


def test_a_record_before_a_damaged_one_on_its_line_is_kept(tmp_path):
    first, second = (jsonl(claude("user", words, words)) for words in ("One", "Two"))
    reading = read(tmp_path, first + second.strip() + '{"type": "us\n')
    assert reading.said == [("user", "One"), ("user", "Two")]
    assert reading.reasons("note") == ["lines left out because they are not JSON: 1"]


@pytest.mark.parametrize(
    ("agent", "unknown", "known"),
    [
        ("claude-code", {"type": "memo", "text": PROSE}, {"type": "system", "content": PROSE}),
        (
            "claude-code",
            claude("assistant", "a", [{"type": "memo", "text": PROSE}]),
            claude("assistant", "b", [{"type": "thinking", "thinking": PROSE}]),
        ),
        ("codex", codex("memo", text=PROSE), codex("compacted", message=PROSE)),
        (
            "codex",
            codex("event_msg", type="memo", text=PROSE),
            codex("event_msg", type="agent_reasoning", text=PROSE),
        ),
        (
            "codex",
            codex("response_item", type="memo", text=PROSE),
            codex("response_item", type="reasoning", text=PROSE),
        ),
        ("gemini", gemini("memo", "a", PROSE), gemini("info", "b", PROSE)),
    ],
)
def test_prose_in_an_unknown_kind_of_record_gets_a_note(tmp_path, agent, unknown, known):
    (note,) = read(tmp_path, jsonl(*LOGS[agent]("Hello"), unknown, known)).reasons("note")
    assert note.endswith(f"{agent} reader: memo (1)")
