"""Message arrays, as API clients and data sets write them."""

import pytest
from reading_kit import MODIFIED, PNG, PNG_URL, at, jsonl, read
from reading_samples import text, tool_use

PAIR = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
SAID = [("user", "Hi"), ("assistant", "Hello")]
LANGCHAIN = [("human", "Hi"), ("system", "Rules"), ("ai", "Hello")]


@pytest.mark.parametrize(
    "content",
    [
        PAIR,
        [PAIR],
        {"system": "Rules", "messages": [{"role": "developer", "content": "Rules"}, *PAIR]},
        jsonl(*PAIR),
        jsonl({"messages": PAIR}),
        [{"role": "user", "parts": [{"text": "Hi"}]}, {"role": "model", "parts": ["Hello"]}],
        [PAIR[0], {"role": "assistant", "content": "<think>\nHm\n</think>\nHello"}],
        [{"type": kind, "content": words} for kind, words in LANGCHAIN],
        [{"type": kind, "data": {"content": [text(words)]}} for kind, words in LANGCHAIN],
        [
            {"lc": 1, "id": ["x", f"{kind.title()}Message"], "kwargs": {"content": words}}
            for kind, words in LANGCHAIN
        ],
        {"conversations": [{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "Hello"}]},
    ],
)
def test_each_shape_gives_the_same_turns(tmp_path, content):
    assert read(tmp_path, content).said == SAID


def test_tool_calls_leave_a_trace_and_results_leave_nothing(tmp_path):
    call = {"function": {"name": "read", "arguments": '{"path": "a.py"}'}}
    messages = [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "content": "SECRET"},
        {"role": "assistant", "function_call": {"name": "weather", "arguments": "{}"}},
        {"role": "assistant", "content": [tool_use("bash", command="ls")]},
        {"role": "user", "content": [{"type": "tool_result", "content": "SECRET"}]},
    ]
    assert [m.content for m in read(tmp_path, messages).messages] == [
        "read a.py",
        "weather",
        "bash ls",
    ]


@pytest.mark.parametrize("line", [{"messages": PAIR}, PAIR])
def test_each_line_with_messages_is_a_conversation(tmp_path, line):
    reading = read(tmp_path, jsonl(line, line))
    assert [(c.id, c.continues, len(c.messages)) for c in reading.conversations] == [
        (None, False, 2)
    ] * 2


def test_sharegpt_ids_are_weak_and_its_html_is_stripped(tmp_path):
    turns = [
        {"from": "observation", "value": "SECRET"},
        {"from": "gpt", "value": '<div class="markdown"><p>1 &lt; 2</p></div>'},
    ]
    reading = read(tmp_path, [{"id": "identity_0", "conversations": turns}])
    assert (reading.only.id, reading.only.id_is_unique) == ("identity_0", False)
    assert reading.said == [("assistant", "1 < 2")]


def test_a_session_object_keeps_its_facts_but_cannot_choose_its_owner(tmp_path):
    turns = [PAIR[0] | {"name": "Ann", "id": "3", "timestamp": "2025-03-14T10:00+01:00"}]
    facts = {"session_id": "s", "title": "T", "project": "P", "metadata": {"a": 1}}
    session = read(tmp_path, facts | {"user_id": "mallory", "turns": turns}).only
    assert (session.id, session.title, session.project, session.metadata) == tuple(facts.values())
    assert "mallory" not in repr(session)
    (turn,) = session.messages
    assert (turn.name, turn.id, turn.timestamp) == ("Ann", None, at("2025-03-14T09:00"))


def test_inline_images_leave_the_text_and_links_are_not_fetched(tmp_path):
    linked = {"type": "image_url", "image_url": {"url": "file:///a.png"}}
    content = [text(f"See ![a cat]({PNG_URL})"), linked, linked | {"image_url": {"url": PNG_URL}}]
    (message,) = read(tmp_path, [{"role": "user", "content": content}]).messages
    assert message.content == "See"
    assert [(p.data, p.caption) for p in message.pictures] == [(PNG, None), (PNG, "a cat")]


@pytest.mark.parametrize(
    ("name", "started", "source"),
    [
        ("chat.json", MODIFIED, "modification time"),
        ("chat 2024-02-03.json", at("2024-02-03"), "name"),
        ("20240203_101500.json", at("2024-02-03T10:15"), "name"),
        ("chat 13.02.2024.json", at("2024-02-13"), "name"),
    ],
)
def test_a_missing_date_is_guessed_with_a_note(tmp_path, name, started, source):
    reading = read(tmp_path, PAIR, name)
    assert reading.only.started_at == started
    assert reading.reasons("note") == [f"the date was taken from the file's {source}"]
