"""Subtitles, and meetings as text and Word documents."""

from zoneinfo import ZoneInfo

import pytest
from reading_kit import at, docx, read

SAID = [("Ann Lee", "Hi"), ("Claude", "Hello")]


def test_teams_vtt(tmp_path):
    vtt = (
        "WEBVTT\n\nNOTE a remark\n\nSTYLE\n::cue {}\n\n"
        "3f2a/12-0\n00:00:01.000 --> 00:00:02.000 align:start\n<v Lee, Ann>So a --> b,\n"
        "<i>then</i></v>\n\n3f2a/12-1\n00:02.000 --> 00:03.000\n<v Lee, Ann>&lt;c&gt;\n\n"
        "NOTE another\n\n01:00:00.000 --> 01:00:01.000\n<v.loud Bo>Yes\n"
    )
    reading = read(tmp_path, vtt, "2025-03-14.vtt")
    assert reading.said == [("Lee, Ann", "So a --> b, then <c>"), ("Bo", "Yes")]
    assert reading.times == [at("2025-03-14T00:00:01"), at("2025-03-14T01:00")]


def test_zoom_has_names_in_the_text_and_utc_in_the_file_name(tmp_path):
    vtt = (
        "WEBVTT\n\n1\n00:00:01.000 --> 00:00:02.000\nAnn Lee: Hi\n\n"
        "2\n00:00:03.000 --> 00:00:04.000\nClaude: Hello\n"
    )
    reading = read(tmp_path, vtt, "GMT20250314-090000_Recording.vtt", zone=ZoneInfo("Asia/Tokyo"))
    assert (reading.said, reading.times[0]) == (SAID, at("2025-03-14T09:00:01"))


def test_srt_with_no_speakers_is_cut_into_passages(tmp_path):
    cues = [f"{n}\n00:00:{n:02},000 --> 00:00:{n:02},900\n{'word ' * 9}end.\n\n" for n in range(30)]
    reading = read(tmp_path, "".join(cues))
    assert len(reading.messages) == 4
    assert sum(len(message.content.split()) for message in reading.messages) == 300
    assert "no speakers were found" in reading.reasons("note")


@pytest.mark.parametrize(
    "text",
    [
        "Ann Lee  0:03\nHi\n\nClaude  1:02\nHello\n\nTranscribed by https://otter.ai\n",
        "[00:00:03] Ann Lee: Hi\n[00:01:02] Claude: Hello\n",
        "00:00:03 Ann Lee: Hi\n00:01:02 Claude:\nHello\n",
        "Ann Lee (00:03): Hi\n**Claude** (01:02)\nHello\n",
        "[Ann Lee] 00:00:03\nHi\n\n[Claude] 00:01:02\nHello\n",
        docx("0:0:3.0 --> 0:0:5.5\nAnn Lee\nHi", "0:1:2.0 --> 0:1:4.0\nClaude\nHello"),
    ],
)
def test_each_way_of_giving_a_speaker_and_a_time(tmp_path, text):
    reading = read(tmp_path, text, "2025-03-14 standup")
    assert reading.said == SAID
    assert reading.times == [at("2025-03-14T00:00:03"), at("2025-03-14T00:01:02")]


def test_a_teams_document(tmp_path):
    document = docx(
        "Weekly sync",
        "March 14, 2025, 3:00PM",
        "45m 3s",
        "Ann Lee started transcription",
        "\nAnn Lee   0:03\nHi",
        "\nClaude   1:02:00\nHello",
        "Ann Lee stopped transcription",
    )
    reading = read(tmp_path, document, "sync.docx")
    assert (reading.said, reading.only.title) == (SAID, "Weekly sync")
    assert reading.times == [at("2025-03-14T15:00:03"), at("2025-03-14T16:02")]


def test_a_google_meet_document(tmp_path):
    document = docx(
        "Weekly sync (2025-03-14 10:00 GMT+1) - Transcript",
        *("Attendees", "Ann Lee, Claude", "Transcript"),
        "This editable transcript was computer generated and might contain errors.",
        *("Ann Lee: Hi", "00:05:00", "Claude: Hello", "Meeting ended after 00:06:00 👋"),
    )
    reading = read(tmp_path, document, "sync.docx")
    assert (reading.said, reading.only.title) == (SAID, "Weekly sync (2025-03-14 10:00 GMT+1)")
    assert reading.times == [at("2025-03-14T09:00"), at("2025-03-14T09:05")]


def test_a_chat_that_quotes_a_meeting_is_still_a_chat(tmp_path):
    text = "User: Sum this up\n[00:01] Ann: Hi\n[00:02] Bo: Hey\nAssistant: A greeting."
    assert [role for role, _ in read(tmp_path, text).said] == ["user", "assistant"]
