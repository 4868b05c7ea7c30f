"""Plain text, Markdown and Aider."""

from datetime import UTC

import pytest
from reading_kit import at, read

from episodestore.readers import read_text
from episodestore.readers.interface import ReadOptions


def cut(text):
    return [(m.name or m.role, m.content) for m in read_text(text, ReadOptions(UTC))]


@pytest.mark.parametrize(
    "text",
    [
        "User: Hi\nAssistant: Hello",
        "HUMAN:\r\nHi\r\n\r\nAI:\r\nHello",
        "**User:** Hi\n\n**Claude**: Hello",
        "## User\n\nHi\n\n---\n\n## 🤖 Assistant\n\nHello\n",
        "**User**\nHi\n**Cursor**\nHello",
        "You said:\nHi\nChatGPT said:\nHello",
        "[2025-03-14T09:00:00Z] User: Hi\n[2025-03-14T09:01:00Z] Assistant: Hello",
        "[00:01] User: Hi\n[00:05] Assistant: Hello",
        "**User** (2025-03-14T09:00:00.000Z):\n\nHi\n\n**Assistant** (2025-03-14 09:01):\n\nHello",
    ],
)
def test_each_kind_of_label(tmp_path, text):
    assert read(tmp_path, text).said == cut(text) == [("user", "Hi"), ("assistant", "Hello")]


@pytest.mark.parametrize(
    "reply",
    [
        "See:\n```\nUser: admin\n```\nDone",
        "```yaml\nUser: admin\n```",
        "Two ways.\nSpeed: high\nModel: T5\nSpeed: low",
    ],
)
def test_labels_inside_a_reply_do_not_cut_it(reply):
    assert cut(f"User: Hi\nAssistant: {reply}") == [("user", "Hi"), ("assistant", reply)]


def test_a_chat_that_quotes_json_lines_is_still_a_chat(tmp_path):
    assert len(read(tmp_path, "User: Why?\n" + '{"a": 1}\n' * 9 + "AI: Because").messages) == 2


def test_a_fence_left_open_does_not_swallow_later_turns():
    assert len(cut("User: Hi\n```\ncode\nAssistant: Hello")) == 2


def test_names_are_speakers_when_they_recur():
    text = "Ann: Hi\nNote: one\nBo Li: Hey\nmore\nAnn: So\nNote: two\nPrice: 5\nBo Li: Yes\nCY: Bye"
    assert [name for name, _ in cut(text)] == ["Ann", "Bo Li", "Ann", "Bo Li", "CY"]
    assert [name for name, _ in cut("Ann: Hi\nBo: Hey\nAnn: So")] == ["Ann", "Bo", "Ann"]


@pytest.mark.parametrize(
    "text", ["Buy flour.\nNote: rye\nNote: wheat", "Log in as below.\n\nUser: admin", "[draft] Hi"]
)
def test_text_with_no_speakers_is_one_document(tmp_path, text):
    reading = read(tmp_path, text)
    assert reading.said == cut(text) == [("user", text)]
    assert "no speakers were found" in reading.reasons("note")


@pytest.mark.parametrize(
    "header", ["# Bread\n\nDate: 14 March 2025\n", "---\ntitle: Bread\ndate: 2025-03-14\n---\n"]
)
def test_a_header_gives_the_title_and_date_and_loses_no_words(tmp_path, header):
    reading = read(tmp_path, f"{header}We met to bake.\nUser: Hi\nAI: Hello", "2020-01-01.md")
    assert (reading.only.title, reading.only.started_at) == ("Bread", at("2025-03-14"))
    assert reading.said[0] == ("user", "We met to bake.")
    assert not reading.reasons("note")


def test_an_ambiguous_date_in_a_header_is_not_guessed(tmp_path):
    text = "Date: 03/04/2025\nUser: Hi\nAI: Hello"
    assert "ingest.date_order" in read(tmp_path, text).reasons("note")[0]
    assert read(tmp_path, text, date_order="day-first").only.started_at == at("2025-04-03")


AIDER = (
    "the end of a reply\n\n"
    "# aider chat started at 2025-03-14 08:00:00\n\n> Aider v0.5  \n\n#### /add a.py  \n\n"
    "#### <blank>  \n\n"
    "# aider chat started at 2025-03-14 09:00:00\n\n"
    "#### /ask Why  \n#### so slow?  \n\n#### A heading\n> A quotation\nBecause.\n\n"
    "> Applied edit to a.py  \n> Tokens: 1 sent  \n"
)


def test_aider_sessions(tmp_path):
    reading = read(tmp_path, AIDER, "shop/.aider.chat.history.md")
    assert reading.said == [
        ("assistant", "the end of a reply"),
        ("user", "Why\nso slow?"),
        ("assistant", "#### A heading\n> A quotation\nBecause."),
        ("tool", "edit a.py"),
    ]
    _, session = reading.conversations
    assert (session.project, session.started_at) == ("shop", at("2025-03-14T09:00"))
    assert read(tmp_path, f"{AIDER}\n#### More  \n").conversations[1].id == session.id


@pytest.mark.parametrize(
    ("label", "name"), [("\x1b[32mAnn\x1b[0m", "Ann"), ("Zoe\u0308", "Zoe\u0308")]
)
def test_a_colour_or_a_separate_accent_does_not_hide_a_speaker(tmp_path, label, name):
    reading = read(tmp_path, f"{label}: Hi\nBob: Hello\n{label}: Bye\nBob: Bye\n")
    assert reading.said == [(name, "Hi"), ("Bob", "Hello"), (name, "Bye"), ("Bob", "Bye")]
