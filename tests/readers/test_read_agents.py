"""Cursor, Copilot, OpenCode, Pi and Cline: the traps of each one's files."""

import json
import random

import pytest
from reading_kit import PNG, PNG_BASE64, at, jsonl, read, read_path, write
from reading_samples import (
    COPILOT_START,
    OPENCODE_INFO,
    OTHER_SESSION,
    PI_HEADER,
    SESSION,
    START_MS,
    copilot,
    cursor,
    opencode,
    pi,
    request,
    text,
    tool_use,
    turn,
)
from test_read_mangled import ROUNDS, check, retyped

from episodestore.readers.interface import Resumed

NEWS = "Here is something that is new."
TRANSCRIPTS = "Users-ann-work-my-shop/agent-transcripts"

CURSOR = [
    cursor("user", text("<user_info>\nOS: darwin\n</user_info>")),
    cursor(
        "user",
        text(
            "<timestamp>Friday, Mar 14, 2025, 12:00 PM (UTC+3)</timestamp>\n"
            "<attached_files>\nimport os\n</attached_files>\n<user_query>\nFix <b>.\n</user_query>"
        ),
    ),
    cursor("assistant", text("Looking.\n\n[REDACTED]"), tool_use("Shell", command="pytest -x")),
    cursor("assistant", text("[REDACTED]"), tool_use("Read", path="/Users/ann/work/my.shop/a.py")),
    cursor("assistant", {"type": "memo", "text": NEWS}),
    {"type": "turn_ended", "status": "error", "error": "The user stopped this request."},
]
COPILOT_CLI = [
    COPILOT_START,
    copilot("user.message", "1", content="Fix it.", transformedContent="<now/>Fix it."),
    copilot("user.message", "2", content="How to use this skill.", source="skill-pdf"),
    copilot(
        "assistant.message",
        "3",
        content="",
        toolRequests=[
            {"toolCallId": "a", "name": "bash", "arguments": {"command": "make"}},
            {"toolCallId": "b", "name": "ask_user", "arguments": {"question": "Which port?"}},
        ],
    ),
    copilot("tool.execution_start", "4", toolCallId="a", toolName="bash", arguments={}),
    copilot("assistant.message", "5", content="A subagent's words.", parentToolCallId="t"),
    copilot(
        "tool.execution_complete",
        "6",
        toolCallId="a",
        success=True,
        result={"content": "no rule\n<exited with exit code 2>"},
    ),
    copilot(
        "tool.execution_complete", "7", toolCallId="b", result={"content": "User selected: 80"}
    ),
    copilot("session.title_changed", "8", title="The build"),
    copilot("user.memo", "9", content=NEWS),
]
PI = [
    PI_HEADER | {"parentSession": f"/s/2025-03-13_{OTHER_SESSION}.jsonl"},
    pi(
        "1", "user", text("Fix it."), {"type": "image", "mimeType": "image/png", "data": PNG_BASE64}
    ),
    pi(
        "2",
        "assistant",
        {"type": "thinking", "thinking": "Let me think about that."},
        {"type": "toolCall", "id": "c", "name": "bash", "arguments": {"command": "make"}},
    ),
    pi("3", "toolResult", text("no rule"), toolCallId="c", isError=True),
    {"type": "compaction", "id": "4", "summary": "They asked for a fix."},
    pi("5", "bashExecution", command="ls", output="a.py", exitCode=0),
    {"type": "session_info", "id": "6", "name": "The build"},
    {"type": "memo", "id": "7", "text": NEWS},
]


def opencode_call(tool, arguments, status="completed", **state):
    return {"type": "tool", "tool": tool, "state": {"status": status, "input": arguments} | state}


OPENCODE = {
    "info": OPENCODE_INFO,
    "messages": [
        opencode("user", 0, text("Fix it."), text("Called the Read tool.") | {"synthetic": True}),
        opencode(
            "assistant",
            1,
            {"type": "reasoning", "text": "Let me think about that."},
            opencode_call("bash", {"command": "make"}, output="no rule", metadata={"exit": 2}),
            opencode_call(
                "question",
                {"questions": [{"question": "Which port?"}]},
                metadata={"answers": [["80"]]},
            ),
            opencode_call(
                "edit",
                {"filePath": "a.py"},
                "error",
                error="The user rejected this call with the following feedback: Not that file.",
            ),
            opencode_call("bash", {}, "pending"),
            {"type": "memo", "text": NEWS},
        ),
        opencode("assistant", 2, text("What was done so far."), summary=True),
    ],
}
TERMINAL = {
    "kind": "toolInvocationSerialized",
    "toolId": "run_in_terminal",
    "toolSpecificData": {
        "commandLine": {"original": "make"},
        "terminalCommandState": {"exitCode": 2},
        "terminalCommandOutput": {"text": "no rule"},
    },
}
REPLY = ["requests", 0, "response"]
COPILOT_CHAT = [
    {"kind": 0, "v": {"sessionId": SESSION, "customTitle": "Old", "requests": []}},
    {"kind": 2, "k": ["requests"], "v": [request("r", "Fix it.", {"value": "Half a"})]},
    {"kind": 2, "k": REPLY, "i": 0, "v": [{"kind": "thinking", "value": "Hm"}, {"value": "See "}]},
    {
        "kind": 2,
        "k": REPLY,
        "v": [{"kind": "inlineReference", "inlineReference": {"path": "/s/a.py"}}],
    },
    {"kind": 2, "k": REPLY, "v": [{"value": "."}, TERMINAL, {"value": "\n```\n"}]},
    {
        "kind": 2,
        "k": REPLY,
        "v": [{"kind": "textEditGroup"}, {"value": "\n```\n"}, {"value": "Done."}],
    },
    {"kind": 2, "k": REPLY, "v": [{"kind": "memo", "value": NEWS}]},
    {"kind": 3, "k": ["customTitle"]},
    {"kind": 1, "k": ["computedTitle"], "v": "The build"},
]
STATE = text("<environment_details>\n# Open Tabs\na.py\n</environment_details>")
CLINE = [
    turn("user", text("<task>\nFix it.\n</task>"), STATE),
    turn(
        "assistant",
        text("<thinking>Hm</thinking>\nLooking.\n<read_file>\n<path>a</path>\n</read_file>"),
    ),
    turn("user", text("[read_file for 'a'] Result:"), text("x\n<answer>42</answer>"), STATE),
    turn("assistant", text("<execute_command>\n<command>make</command>\n</execute_command>")),
    turn(
        "user",
        text("[execute_command for 'make'] Result:"),
        text("Command failed with exit code 2."),
    ),
    turn("user", text("[ERROR] You did not use a tool in your previous response!"), STATE),
    turn("assistant", tool_use("ask_followup_question", question="Which port?")),
    turn(
        "user",
        {
            "type": "tool_result",
            "tool_use_id": "toolu_ask_followup_question",
            "content": "<answer>\n80\n</answer>",
        },
        STATE,
    ),
    turn(
        "assistant", text("<attempt_completion>\n<result>\nDone.\n</result>\n</attempt_completion>")
    ),
    turn(
        "user",
        text("[attempt_completion] Result:"),
        text(
            "The user has provided feedback on the results.\n<feedback>\nAdd a test.\n</feedback>"
        ),
    ),
    turn("assistant", {"type": "memo", "text": NEWS}),
]
FILES = {
    "cursor": CURSOR,
    "copilot-cli": COPILOT_CLI,
    "pi": PI,
    "opencode": [OPENCODE],
    "copilot-chat": COPILOT_CHAT,
    "cline": CLINE,
}


def test_cursor_keeps_the_query_and_its_time(tmp_path):
    reading = read(tmp_path, jsonl(*CURSOR), f"{TRANSCRIPTS}/{SESSION}/{SESSION}.jsonl")
    assert reading.said == [
        ("user", "Fix <b>."),
        ("assistant", "Looking."),
        ("tool", "Shell pytest -x"),
        ("tool", "Read /Users/ann/work/my.shop/a.py"),
    ]
    assert set(reading.times) == {at("2025-03-14T09:00")}
    assert (reading.only.id, reading.only.project) == (SESSION, "my.shop")


def test_cursor_keeps_repeated_words_and_guesses_a_project(tmp_path):
    exchange = [cursor("user", text("Go on.")), cursor("assistant", text("Done."))]
    reading = read(
        tmp_path, jsonl(*exchange * 3), "home-ann-code-my-shop/agent-transcripts/a.jsonl"
    )
    assert len(reading.messages) == 6
    assert reading.only.project == "my-shop"


def test_cursors_subagents_are_read_only_when_asked_for(tmp_path):
    name = f"{TRANSCRIPTS}/{SESSION}/subagents/{OTHER_SESSION}.jsonl"
    assert read(tmp_path, jsonl(*CURSOR), name).messages == []
    assert read(tmp_path, jsonl(*CURSOR), name, subagents=True).only.parent_id == SESSION


def test_copilot_cli_keeps_only_the_users_and_the_agents_own_words(tmp_path):
    reading = read(tmp_path, jsonl(*COPILOT_CLI))
    assert reading.said == [
        ("user", "Fix it."),
        ("tool", "bash make\nFailed: no rule\n<exited with exit code 2>"),
        ("tool", "ask_user"),
        ("assistant", "Which port?"),
        ("user", "80"),
    ]
    chat = reading.only
    assert (chat.id, chat.project, chat.title) == (SESSION, "shop", "The build")


def test_pi_keeps_commands_and_images_and_names_the_session_it_was_forked_from(tmp_path):
    reading = read(tmp_path, jsonl(*PI))
    assert reading.said == [
        ("user", "Fix it."),
        ("tool", "bash make\nFailed: no rule"),
        ("tool", "bash ls"),
    ]
    assert reading.messages[0].pictures[0].data == PNG
    assert (reading.only.title, reading.only.parent_id) == ("The build", OTHER_SESSION)


@pytest.mark.parametrize("records", [PI, COPILOT_CLI])
def test_a_log_that_is_read_as_it_grows_ends_up_the_same(tmp_path, records):
    bookmark, turns = None, {}
    for count in range(1, len(records) + 1):
        reading = read_path(write(tmp_path, jsonl(*records[:count])), bookmark)
        bookmark = reading.bookmark or bookmark
        turns |= {message.id: message for message in reading.messages}
    assert Resumed() in reading.findings
    assert list(turns.values()) == read(tmp_path, jsonl(*records)).messages


@pytest.mark.parametrize("records", [CURSOR, PI, COPILOT_CLI])
def test_a_log_that_was_made_into_an_array_is_the_same(tmp_path, records):
    assert read(tmp_path, records).messages == read(tmp_path, jsonl(*records)).messages


def test_opencode_keeps_answers_and_refusals_but_no_summary(tmp_path):
    reading = read(tmp_path, OPENCODE)
    assert reading.said == [
        ("user", "Fix it."),
        ("tool", "bash make\nFailed: no rule"),
        ("tool", "question"),
        ("assistant", "Which port?"),
        ("user", "80"),
        ("tool", "edit a.py"),
        ("user", "Not that file."),
    ]
    assert (reading.only.id, reading.only.project) == ("ses_1", "shop")


def test_copilot_chats_changes_are_replayed(tmp_path):
    write(tmp_path, {"folder": "file:///home/ann/my%20shop"}, "1a/workspace.json")
    reading = read(tmp_path, jsonl(*COPILOT_CHAT), "1a/chatSessions/a.jsonl")
    assert reading.said == [
        ("user", "Fix it."),
        ("assistant", "See a.py."),
        ("tool", "run_in_terminal make\nFailed: no rule"),
        ("assistant", "Done."),
    ]
    assert (reading.only.title, reading.only.project) == ("The build", "my shop")


@pytest.mark.parametrize(
    ("side_file", "facts"),
    [
        (f"tasks/{START_MS}/history_item.json", {"workspace": "/a/shop"}),
        ("state/taskHistory.json", [{"id": str(START_MS), "cwdOnTaskInitialization": "/a/shop"}]),
    ],
)
def test_cline_tells_the_users_words_from_what_is_sent_in_their_name(tmp_path, side_file, facts):
    write(tmp_path, facts, side_file)
    reading = read(tmp_path, CLINE, f"tasks/{START_MS}/api_conversation_history.json")
    assert reading.said == [
        ("user", "Fix it."),
        ("assistant", "Looking."),
        ("tool", "read_file a"),
        ("tool", "execute_command make\nFailed: Command failed with exit code 2."),
        ("tool", "ask_followup_question"),
        ("assistant", "Which port?"),
        ("user", "80"),
        ("assistant", "Done."),
        ("user", "Add a test."),
    ]
    chat = reading.only
    assert (chat.id, chat.project) == (str(START_MS), "shop")
    assert chat.started_at == at("2025-03-14T09:00")


def test_clines_newer_sessions(tmp_path):
    outcome = [{"query": "make", "result": "", "error": "no rule", "success": False}]
    messages = [
        turn("user", text('<user_input mode="act">Fix it.</user_input>'), ts=START_MS),
        turn("assistant", tool_use("run_commands", commands=["make", "ls"])),
        turn(
            "user", {"type": "tool_result", "tool_use_id": "toolu_run_commands", "content": outcome}
        ),
    ]
    write(tmp_path, {"cwd": "/a/shop", "metadata": {"title": "The build"}}, "s.json")
    session = {"agent": "lead", "sessionId": "s", "messages": messages}
    reading = read(tmp_path, session, "s.messages.json")
    assert reading.said == [("user", "Fix it."), ("tool", "run_commands make\nls\nFailed: no rule")]
    assert (reading.only.title, reading.only.project) == ("The build", "shop")


@pytest.mark.parametrize("format", FILES)
def test_an_unknown_kind_of_record_is_noted_and_known_ones_are_not(tmp_path, format):
    notes = read(tmp_path, jsonl(*FILES[format])).reasons("note")
    (note,) = [note for note in notes if "unknown" in note]
    assert note.partition(f"the {format} reader: ")[2] in ("memo (1)", "user.memo (1)")


@pytest.mark.parametrize("format", FILES)
def test_fields_of_the_wrong_type_in_every_kind_of_record(tmp_path, format):
    chance = random.Random(format)
    for _ in range(ROUNDS):
        records = list(FILES[format])
        number = chance.randrange(len(records))
        records[number] = retyped(records[number], chance)
        check(tmp_path, "".join(f"{json.dumps(record)}\n" for record in records))
