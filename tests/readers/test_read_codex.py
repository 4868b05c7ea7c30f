import gzip
import sys

import pytest
from reading_kit import PNG, PNG_URL, at, jsonl, read, write
from reading_samples import (
    OTHER_SESSION,
    SESSION,
    TIME,
    codex,
    codex_event,
    codex_item,
    codex_meta,
)

from episodestore.readers.interface import PassedOver

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

EXCHANGE = [codex_event("user", "Hi"), codex_event("agent", "Hello")]
SAID = [("user", "Hi"), ("assistant", "Hello")]


def test_the_oldest_shape_has_bare_items_and_no_times(tmp_path):
    items = [
        codex_item("user", "<environment_context><cwd>/a/shop</cwd></environment_context>"),
        codex_item("user", "# AGENTS.md instructions for /a"),
        codex_item("developer", "Rules"),
        codex_item("user", "Hi"),
        codex_item("assistant", "Hello"),
        codex_item("user", "Hi"),
    ]
    header = {"id": SESSION, "timestamp": TIME, "instructions": None}
    reading = read(
        tmp_path, jsonl(header, {"record_type": "state"}, *(i["payload"] for i in items))
    )
    assert reading.said == [*SAID, ("user", "Hi")]
    assert len({message.id for message in reading.messages}) == 3
    assert (reading.only.project, reading.only.started_at) == ("shop", at("2025-03-14T09:00"))


def test_events_win_over_their_copies_in_either_order(tmp_path):
    lines = [
        codex_item("user", "Some new kind of injected text"),
        codex_item("user", "Hi"),
        *EXCHANGE,
        codex_item("assistant", "Hello"),
        codex("event_msg", type="task_complete", last_agent_message="Hello"),
        codex("compacted", replacement_history=[codex_item("user", "Hi")["payload"]]),
        codex("event_msg", type="thread_rolled_back", num_turns=1),
    ]
    assert read(tmp_path, jsonl(codex_meta(), *lines)).said == SAID


def test_the_paginated_shape(tmp_path):
    def completed(kind, part, words):
        item = {"type": kind, "content": [{"type": part, "text": words}]}
        return codex("event_msg", type="item_completed", item=item) | {"ordinal": 1}

    lines = [completed("UserMessage", "text", "Hi"), completed("AgentMessage", "Text", "Hello")]
    assert read(tmp_path, jsonl(codex_meta(history_mode="paginated"), *lines)).said == SAID


def test_an_ide_prompt_keeps_only_the_request(tmp_path):
    prompt = "# Context from my IDE setup:\n\n## Open tabs:\n- a\n\n## My request for Codex:\nHi\n"
    assert read(tmp_path, jsonl(codex_meta(), codex_event("user", prompt))).said == SAID[:1]


def test_tools_leave_a_trace_and_no_output(tmp_path):
    patch = "*** Begin Patch\n*** Update File: parser.py\n+x\n*** End Patch"
    shell = '{"command": ["bash", "-lc", "pytest -q"]}'
    lines = [
        codex("response_item", type="function_call", name="shell", arguments=shell, call_id="1"),
        codex("response_item", type="function_call_output", output="SECRET", call_id="1"),
        codex("response_item", type="custom_tool_call", name="apply_patch", input=patch),
    ]
    reading = read(tmp_path, jsonl(codex_meta(), *lines))
    assert reading.said == [("tool", "shell pytest -q"), ("tool", "apply_patch parser.py")]


def test_a_fork_keeps_its_own_id_and_its_parents_message_ids(tmp_path):
    parent = read(tmp_path, jsonl(codex_meta(), *EXCHANGE)).only
    copies = [line | {"timestamp": "2025-04-01T00:00:00Z"} for line in EXCHANGE]
    fork = read(tmp_path, jsonl(codex_meta(OTHER_SESSION), codex_meta(), *copies)).only
    stranger = read(tmp_path, jsonl(codex_meta(OTHER_SESSION), *EXCHANGE)).only
    assert (fork.id, fork.parent_id) == (OTHER_SESSION, SESSION)
    assert [m.id for m in fork.messages] == [m.id for m in parent.messages]
    assert stranger.messages[0].id != parent.messages[0].id


def test_a_threads_second_file_shares_its_id_but_no_message_ids(tmp_path):
    first = read(tmp_path, jsonl(codex_meta(), *EXCHANGE)).only
    second = read(tmp_path, jsonl(codex_meta(history_base={"end": 9}), *EXCHANGE)).only
    assert first.id == second.id
    assert not {m.id for m in first.messages} & {m.id for m in second.messages}


def test_a_subagent_is_skipped_or_read_without_what_it_inherited(tmp_path):
    meta = codex_meta(
        OTHER_SESSION, session_id=SESSION, source={"subagent": {}}, subagent_history_start_ordinal=5
    )
    lines = jsonl(meta, EXCHANGE[0] | {"ordinal": 2}, EXCHANGE[1] | {"ordinal": 5})
    assert not read(tmp_path, lines).conversations
    reading = read(tmp_path, lines, subagents=True)
    assert (reading.said, reading.only.parent_id) == (SAID[1:], SESSION)


@pytest.mark.parametrize("event_first", [True, False])
def test_a_picture_in_the_response_item_is_kept_once(tmp_path, event_first):
    twins = [EXCHANGE[0], codex_item("user", "Hi", {"type": "input_image", "image_url": PNG_URL})]
    reading = read(tmp_path, jsonl(codex_meta(), *twins[:: 1 if event_first else -1], EXCHANGE[1]))
    assert [picture.data for m in reading.messages for picture in m.pictures] == [PNG]
    assert [turn for turn in reading.said if turn[1]] == SAID


def test_the_title_comes_from_an_event_or_an_index_within_the_root(tmp_path):
    names = [{"id": SESSION, "thread_name": name} for name in ("Old", "New")]
    write(tmp_path, jsonl(*names), "session_index.jsonl")
    lines, name = jsonl(codex_meta(), *EXCHANGE), "sessions/2025/rollout-1.jsonl"
    assert read(tmp_path, lines, name).only.title == "New"
    assert read(tmp_path, lines, name, root=tmp_path / "sessions").only.title is None
    renamed = jsonl(codex("event_msg", type="thread_name_updated", thread_name="Newest"))
    assert read(tmp_path, lines + renamed, name).only.title == "Newest"


@pytest.mark.parametrize(("suffix", "compress"), [("zst", zstd.compress), ("gz", gzip.compress)])
def test_a_compressed_rollout_reads_the_same_unless_its_twin_is_there(tmp_path, suffix, compress):
    lines = jsonl(codex_meta(), *EXCHANGE)
    packed = read(tmp_path, compress(lines.encode()), f"rollout-1.jsonl.{suffix}")
    assert packed.bookmark is None
    assert packed.messages == read(tmp_path, lines, "rollout-1.jsonl").messages
    with pytest.raises(PassedOver):
        read(tmp_path, compress(lines.encode()), f"rollout-1.jsonl.{suffix}")
