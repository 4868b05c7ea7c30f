import pytest
from reading_kit import PNG, PNG_BASE64, at, jsonl, read
from reading_samples import OTHER_SESSION, SESSION, claude, text, tool_use

PROMPT = claude("user", "u1", "Fix the parser")
RESULT = claude("user", "r1", [{"type": "tool_result", "content": "SECRET OUTPUT"}])


def test_a_session_keeps_its_id_project_branch_and_times(tmp_path):
    moved = claude("user", "u2", "Again", cwd="/elsewhere")
    reading = read(tmp_path, jsonl({"type": "progress"}, PROMPT, moved))
    session = reading.only
    assert (session.id, session.id_is_unique, session.project) == (SESSION, True, "shop")
    assert session.metadata == {"cwd": "/home/ann/shop", "git_branch": "main"}
    assert session.title is None
    assert reading.times[0] == at("2025-03-14T09:00")


def test_a_reply_over_several_lines_is_one_turn_with_traces_and_no_results(tmp_path):
    blocks = [
        {"type": "thinking", "thinking": "hidden"},
        text("Looking."),
        text("Looking."),
        tool_use("Edit", file_path="parser.py", new_string="x" * 500),
    ]
    lines = [claude("assistant", f"a{n}", [block], "m1") for n, block in enumerate(blocks)]
    last = claude("assistant", "a9", [text("Done."), tool_use("Bash", command="pytest\nls")], "m1")
    assert read(tmp_path, jsonl(PROMPT, *lines, RESULT, last)).said == [
        ("user", "Fix the parser"),
        ("assistant", "Looking.\n\nDone."),
        ("tool", "Edit parser.py"),
        ("tool", "Bash pytest\nls"),
    ]


def test_searches_of_this_memory_leave_no_trace(tmp_path):
    search = claude("assistant", "a", [tool_use("mcp__episodestore__search", query="bread")], "m")
    assert read(tmp_path, jsonl(PROMPT, search, RESULT)).said == [("user", "Fix the parser")]


def test_a_long_command_is_cut_between_words(tmp_path):
    call = claude("assistant", "a", [tool_use("Bash", command="curl -H " + "k" * 9000)], "m")
    assert read(tmp_path, jsonl(call)).said == [("tool", "Bash curl -H…")]


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        ("<system-reminder>be\nbrief</system-reminder>\nHello", ["Hello"]),
        ("Hello<system-reminder>x</system-reminder>", ["Hello"]),
        ("<ide_opened_file>a</ide_opened_file><ide_selection>b</ide_selection>Hi", ["Hi"]),
        ("<local-command-stdout>ok</local-command-stdout>", []),
        ("<task-notification>done</task-notification>", []),
        ("[Request interrupted by user for tool use]", []),
        ("What is <system-reminder>?", ["What is <system-reminder>?"]),
        ("Is `<bash-stdout>x</bash-stdout>` ok?", ["Is `<bash-stdout>x</bash-stdout>` ok?"]),
        ("A <bash-stdout>?\n<bash-stdout>x</bash-stdout>", ["A <bash-stdout>?"]),
        ("<command-name>/clear</command-name><command-args></command-args>", []),
        ("<command-args>12</command-args><command-name>/review</command-name>", ["/review 12"]),
        ("<bash-input>ls</bash-input>", ["!ls"]),
    ],
)
def test_only_what_was_typed_is_kept(tmp_path, written, typed):
    reading = read(tmp_path, jsonl(claude("user", "u", written)))
    assert [message.content for message in reading.messages] == typed


def test_compaction_keeps_earlier_turns_and_drops_the_machinery(tmp_path):
    synthetic = claude("assistant", "s", "No response requested.", "m2")
    synthetic["message"]["model"] = "<synthetic>"
    lines = [
        {"type": "system", "subtype": "compact_boundary", "parentUuid": None},
        claude("user", "c", "A summary", isCompactSummary=True),
        claude("user", "m", "A caveat", isMeta=True),
        claude("assistant", "e", "API Error", "m1", isApiErrorMessage=True),
        synthetic,
        claude("user", "u2", "Fix the parser"),
    ]
    assert read(tmp_path, jsonl(PROMPT, *lines)).said == [("user", "Fix the parser")] * 2


@pytest.mark.parametrize("prompt", ["Also the docs", [text("Also the docs")]])
def test_a_queued_prompt_is_a_turn_once(tmp_path, prompt):
    queued = {"type": "queued_command", "commandMode": "prompt", "prompt": prompt}
    lines = [
        {"type": "queue-operation", "operation": "enqueue", "content": "Also the docs"},
        {"type": "attachment", "attachment": queued},
        {"type": "attachment", "attachment": queued | {"commandMode": "task-notification"}},
    ]
    reading = read(tmp_path, jsonl(PROMPT, *lines))
    assert reading.said[1:] == [("user", "Also the docs")]
    assert reading.messages[1].id


def test_titles_rank_custom_over_ai_over_this_files_summary(tmp_path):
    ours = {"type": "summary", "summary": "Ours", "leafUuid": "u1"}
    foreign = {"type": "summary", "summary": "Foreign", "leafUuid": "zz"}
    ai = {"type": "ai-title", "aiTitle": "Guessed"}
    custom = {"type": "custom-title", "customTitle": "Chosen"}
    assert read(tmp_path, jsonl(ours, foreign, PROMPT)).only.title == "Ours"
    assert read(tmp_path, jsonl(ai, ours, PROMPT)).only.title == "Guessed"
    assert read(tmp_path, jsonl(PROMPT, custom, ai)).only.title == "Chosen"


@pytest.mark.parametrize(
    ("name", "last"), [(f"{OTHER_SESSION}.jsonl", SESSION), ("a", OTHER_SESSION)]
)
def test_a_resumed_session_is_named_by_its_file_or_last_line(tmp_path, name, last):
    session = read(tmp_path, jsonl(PROMPT, claude("user", "u2", "On", sessionId=last)), name).only
    assert (session.id, session.parent_id) == (OTHER_SESSION, SESSION)
    assert session.may_copy_history


def test_an_sdk_fork_gives_copies_their_original_ids(tmp_path):
    origin = {"sessionId": OTHER_SESSION, "messageUuid": "old"}
    fork = read(tmp_path, jsonl(claude("user", "new", "Hi", forkedFrom=origin))).only
    assert (fork.parent_id, fork.messages[0].id) == (OTHER_SESSION, "old")


def test_a_subagents_file_is_skipped_or_linked_to_its_parent(tmp_path):
    lines = jsonl(claude("user", "s", "Search", isSidechain=True, agentId="a7"))
    skipped = read(tmp_path, lines, "agent-a7.jsonl")
    assert not skipped.conversations
    assert "ingest.subagents" in skipped.reasons("skipped")[0]
    agent = read(tmp_path, lines, "agent-a7.jsonl", subagents=True).only
    assert (agent.id, agent.parent_id) == (f"{SESSION}-agent-a7", SESSION)


def test_inline_subagents_stay_out_of_the_main_conversation(tmp_path):
    lines = jsonl(
        PROMPT,
        claude("user", "s1", "Search", isSidechain=True),
        claude("assistant", "s2", "Found", "m", isSidechain=True, parentUuid="s1"),
        claude("assistant", "a", "Fixed", "m2"),
    )
    assert read(tmp_path, lines).said == [("user", "Fix the parser"), ("assistant", "Fixed")]
    main, agent = read(tmp_path, lines, subagents=True).conversations
    assert (len(main.messages), len(agent.messages), agent.parent_id) == (2, 2, SESSION)


@pytest.mark.parametrize(
    "line",
    [
        {"type": "file-history-snapshot", "snapshot": {}},
        {"type": "some-new-kind", "sessionId": SESSION, "parentUuid": None},
    ],
)
def test_a_file_of_bookkeeping_is_empty_and_no_error(tmp_path, line):
    reading = read(tmp_path, jsonl(line))
    assert reading.reasons("skipped") == ["a conversation with no messages"]


def test_a_pasted_image_is_kept_and_a_broken_one_fails_nothing(tmp_path):
    images = [{"type": "image", "source": {"data": data}} for data in (PNG_BASE64, "é", "A")]
    (message,) = read(tmp_path, jsonl(claude("user", "u", images))).messages
    assert (message.content, [picture.data for picture in message.pictures]) == ("", [PNG])
