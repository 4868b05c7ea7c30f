"""Live JSONL files, read from where they were left."""

import json

import pytest
from reading_kit import PNG_URL, jsonl, read, read_path, write
from reading_samples import (
    GEMINI_HEADER,
    PAIR,
    SESSION,
    claude,
    codex,
    codex_event,
    codex_item,
    codex_meta,
    gemini,
    text,
    tool_use,
)

from episodestore.basics.conversations import Conversation
from episodestore.readers import lines
from episodestore.readers.interface import Bookmark, Resumed

NAME = f"{SESSION}.jsonl"
PICTURE = {"type": "input_image", "image_url": PNG_URL}
LOGS = {
    "claude-code": jsonl(
        claude("user", "u1", "Héllo 😀"),
        claude("assistant", "a1", [text("One")], "m1"),
        claude("assistant", "a2", [tool_use("Bash", command="ls")], "m1"),
        claude("user", "r1", [{"type": "tool_result"}]),
        claude("assistant", "a3", [text("Two")], "m1"),
        claude("user", "u2", "Héllo 😀"),
    ),
    "codex": jsonl(
        codex_meta(),
        codex_item("user", "Injected"),
        *(codex_item("user", "Yés"), codex_event("user", "Yés")),
        *(codex_event("agent", "Ok"), codex_item("assistant", "Ok")),
        *(codex_event("user", "Yés"), codex_item("user", "Yés", PICTURE)),
    ),
    "codex without events": jsonl(
        codex("session_meta", id=SESSION),
        *(codex_item("user", "Yés"), codex_item("assistant", "Ok"), codex_item("user", "Yés")),
    ),
    "gemini": jsonl(
        GEMINI_HEADER,
        *(
            gemini("user", "u", "Hé"),
            gemini("gemini", "a", "One"),
            gemini("gemini", "a", "One two"),
        ),
        gemini("user", "v", "More"),
        {"$set": {"messages": [gemini("user", "w", "Hé"), gemini("user", "x", "New")]}},
    ),
    "turns": jsonl(*(turn | {"id": f"{n:032}"} for n, turn in enumerate([*PAIR, *PAIR]))),
}


def stored(*readings):
    """What a store keeps: by id, the same text is skipped and a longer one extends it."""
    turns = []
    for message in (message for reading in readings for message in reading.messages):
        known = [n for n, turn in enumerate(turns) if turn.id == message.id]
        if known and message.content.startswith(turns[known[-1]].content):
            turns[known[-1]] = message
        else:
            turns.append(message)
    return turns


def splits_of(data):
    """Every byte near a line's end or inside a character. Of the alike rest, one in 29."""
    for split in range(data.index(b"\n"), len(data) + 1):
        near = data[split - 3 : split + 3]
        if b"\n" in near or not near.isascii() or split % 29 == 0:
            yield split


@pytest.mark.parametrize("format", LOGS)
def test_a_file_split_at_any_byte_gives_what_the_whole_gives(tmp_path, format):
    data = LOGS[format].encode()
    whole = read(tmp_path, data, NAME)
    for split in splits_of(data):
        first = read(tmp_path, data[:split], NAME)
        second = read_path(write(tmp_path, data, NAME), first.bookmark)
        assert stored(first, second) == stored(whole), split
        assert not first.reasons("failed")
        if first.bookmark:
            assert second.findings[0] == Resumed()
            assert all(part.continues for part in second.findings if isinstance(part, Conversation))


@pytest.mark.parametrize("format", LOGS)
def test_a_bookmark_holds_none_of_the_words(tmp_path, format):
    reading = read(tmp_path, LOGS[format])
    state = json.dumps(reading.bookmark.state, ensure_ascii=False)
    assert [m.content for m in reading.messages if m.content and m.content in state] == []


def prompts(count, start=0):
    return jsonl(*(claude("user", f"u{n}", f"Prompt {n}") for n in range(start, start + count)))


def test_a_long_file_comes_in_chunks_each_with_a_bookmark(tmp_path):
    findings = read(tmp_path, prompts(1200), NAME).findings
    assert [type(finding) for finding in findings] == [Conversation, Bookmark] * 3
    assert [(len(c.messages), c.continues) for c in findings[::2]] == [
        (500, False),
        (500, True),
        (200, True),
    ]
    assert len(read_path(tmp_path / NAME, findings[1]).messages) == 700


def test_an_append_parses_only_the_new_lines(tmp_path, monkeypatch):
    bookmark = read(tmp_path, prompts(2000)).bookmark
    path, parsed = write(tmp_path, prompts(2001)), []
    monkeypatch.setattr(
        lines, "values_on", lambda line: parsed.append(line) or ([json.loads(line)], True)
    )
    monkeypatch.setattr("episodestore.readers.source.inspect_json", None)
    assert read_path(path, bookmark).said == [("user", "Prompt 2000")]
    assert len(parsed) == 1


def test_a_reply_that_may_grow_comes_after_the_last_bookmark(tmp_path):
    *_, bookmark, tail = read(
        tmp_path, prompts(1) + jsonl(claude("assistant", "a", "So", "m"))
    ).findings
    assert isinstance(bookmark, Bookmark)
    assert (tail.continues, tail.messages[0].content) == (True, "So")


def test_a_later_title_of_a_lower_rank_does_not_replace_a_chosen_one(tmp_path):
    before = prompts(1) + jsonl({"type": "custom-title", "customTitle": "Chosen"})
    bookmark = read(tmp_path, before).bookmark
    later = jsonl({"type": "ai-title", "aiTitle": "Guessed"})
    assert not read_path(write(tmp_path, before + later), bookmark).conversations
    later = jsonl({"type": "custom-title", "customTitle": "Renamed"})
    assert read_path(write(tmp_path, before + later), bookmark).only.title == "Renamed"


@pytest.mark.parametrize(
    "now", [prompts(30), prompts(60, start=1), prompts(49) + prompts(9, start=70)], ids="abc"
)
def test_a_shortened_or_rewritten_file_is_read_from_its_start(tmp_path, now):
    bookmark = read(tmp_path, prompts(50)).bookmark
    reading = read_path(write(tmp_path, now), bookmark)
    assert Resumed() not in reading.findings
    assert len(reading.messages) == now.count("\n")


@pytest.mark.parametrize("state", [{}, {"offset": "x"}, {"offset": 10**30}, {"offset": 5}])
def test_a_strange_bookmark_is_set_aside(tmp_path, state):
    assert len(read_path(write(tmp_path, prompts(2)), Bookmark(state)).messages) == 2


def test_damaged_lines_are_left_out_and_counted(tmp_path):
    reading = read(tmp_path, 'st"}\n' + prompts(2) + "{oops\n" + prompts(1, start=2) + '{"half')
    assert len(reading.messages) == 3
    assert reading.reasons("note") == ["lines left out because they are not JSON: 2"]


def test_a_file_of_whole_conversations_resumes_with_a_new_one(tmp_path):
    line = jsonl({"messages": PAIR})
    bookmark = read(tmp_path, line + line[:9]).bookmark
    reading = read_path(write(tmp_path, line * 2), bookmark)
    assert (reading.findings[0], reading.only.continues) == (Resumed(), False)
