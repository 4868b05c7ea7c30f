"""Files as programs and people really leave them: translated, copied whole, or cut short."""

import json

import pytest
from reading_kit import at, jsonl, read, read_path, write

TWO = [("Ann Lee", "Shall we ship?"), ("bo (he/him)", "Risk: the audit.")]


def text(words):
    return {"type": "text", "text": words}


@pytest.mark.parametrize(
    ("date", "word", "ended"),
    [
        ("Oct 9, 2025", "Transcript", "Transcription ended after 00:28:51"),
        ("9 oct 2025", "Transcripción", "La transcripción finalizó después de 00:28:51"),
        ("out. 9, 2025", "Transcrição", "A transcrição foi encerrada após 00:28:51"),
        ("9. Okt. 2025", "Transkript", "Transkription nach 00:28:51 beendet"),
    ],
)
@pytest.mark.parametrize("is_markdown", [False, True])
def test_meet_in_other_languages_below_long_notes(tmp_path, date, word, ended, is_markdown):
    notes = [f"Topic {n % 3}: the team spoke of item {n}." for n in range(40)]
    if is_markdown:
        heading = [f"# **📖 {word}**", date, f"## **Review \\- {word}**", "### **00:04:25**"]
        rest = [*(f"**{name}:** {words}" for name, words in TWO), f"### **{ended}**"]
    else:
        heading = [f"📖 {word}", date, f"Review - {word}", "00:04:25"]
        rest = [*(f"{name}: {words}" for name, words in TWO), ended]
    warning = [] if word == "Transcript" else ["Este texto puede contener errores."]
    reading = read(tmp_path, "\n\n".join([*notes, *heading, *rest, *warning]))
    assert reading.said == [("user", "\n\n".join(notes)), *TWO]
    assert (reading.only.title, reading.times[1]) == ("Review", at("2025-10-09T00:04:25"))


@pytest.mark.parametrize("between", ["", "\n"])
def test_the_whole_page_of_teams_is_copied(tmp_path, between):
    page = (
        "Review\nChat\nShared\nRecap\nFriday, March 14, 2025 9:00 AM - 9:30 AM\n"
        "Open in Stream\nTranscript\n"
        "Transcript. Use arrow keys to navigate between transcript entries.\n\nSearch\n\n"
    )
    for second, (name, words) in enumerate(TWO, 3):
        spelled = f"0 minutes {second} seconds"
        page += f"{name}\n{spelled}{between}0:0{second}\n{name} {spelled}\n{words}\n\n"
    reading = read(tmp_path, page)
    assert reading.said == TWO
    assert (reading.only.title, reading.times[0]) == ("Review", at("2025-03-14T09:00:03"))


@pytest.mark.parametrize(
    "label",
    [
        "From {} to Everyone {}",
        "From {} to All Panelists:  {}",
        "{} to Cy (Direct Message) {}",
        "{} to Everyone (Mar 14, 2025, {})",
    ],
)
def test_zooms_chat_copied_from_its_window(tmp_path, label):
    turns = zip(TWO, ["11:58 AM", "12:02 PM"], strict=True)
    chat = "".join(f"{label.format(name, time)}\n{words}\n" for (name, words), time in turns)
    reading = read(tmp_path, chat, "2025-03-14.txt")
    assert reading.said == TWO
    assert reading.times == [at("2025-03-14T11:58"), at("2025-03-14T12:02")]


@pytest.mark.parametrize(
    ("top", "cue"),
    [
        ("WEBVTT\n\n", '{n} "{0}" (4711)\n00:00:0{n}.000 --> 00:00:0{n}.900\n{1}\n\n'),
        ("", "{n}\n00:00:0{n},000 --> 00:00:0{n},900\n({0})\n{1}\n\n"),
    ],
    ids=["webex", "meet"],
)
def test_captions_that_name_the_speaker_apart(tmp_path, top, cue):
    captions = top + "".join(cue.format(*turn, n=n) for n, turn in enumerate(TWO, 1))
    assert read(tmp_path, captions).said == TWO


def test_a_sound_in_brackets_is_no_speaker(tmp_path):
    cues = ["(applause)\nThanks.", "We begin.", "(laughter)\nReally."]
    captions = "".join(f"{n}\n00:00:0{n},0 --> 00:00:0{n},9\n{x}\n\n" for n, x in enumerate(cues))
    assert [name for name, _ in read(tmp_path, captions).said] == ["user"]


def test_what_whisperx_prints(tmp_path):
    printed = "Transcript: [0.031 --> 12.4]  We ship.\nTranscript: [12.9 --> 20.1]  On Monday.\n"
    assert read(tmp_path, printed).said == [("user", "We ship. On Monday.")]


def test_a_heading_in_cursors_reply_is_no_speaker_even_as_the_file_grows(tmp_path):
    reply = "Two tables.\n\n**User**\n- id\n\n**Order**\n- total " + "and more " * 8000
    exchange = f"---\n\n**User**\n\nWhich tables?\n\n---\n\n**Cursor**\n\n{reply}\n\n"
    export = f"# Tables\n_Exported on 3/14/2025 at 09:00:00 UTC from Cursor (2.0.1)_\n\n{exchange}"
    turns = [("user", "Which tables?"), ("assistant", reply.strip())]
    first = read(tmp_path, export + exchange * 2)
    assert first.said == turns * 3
    grown = read_path(write(tmp_path, export + exchange * 3), first.bookmark)
    assert grown.said == [turns[1], *turns]


def test_the_time_that_chatgpt_thought_is_not_its_speech(tmp_path):
    page = "You said:\nWhy?\nChatGPT said:\nThought for 1m 5s\nYeast.\n"
    page += "You said:\nA motto?\nChatGPT said:\nThought for the day\nRise.\n"
    assert [words for _, words in read(tmp_path, page).said[1::2]] == [
        "Yeast.",
        "Thought for the day\nRise.",
    ]


def test_the_exporter_extensions_json(tmp_path):
    export = {
        "metadata": {"title": "Bread", "dates": {"created": "3/4/2025 9:00:00"}},
        "messages": [
            {"role": "Prompt", "say": "How long?", "time": "04/03/2025, 09:00:01"},
            {"role": "Response", "say": "Two hours."},
        ],
    }
    reading = read(tmp_path, export)
    assert reading.said == [("user", "How long?"), ("assistant", "Two hours.")]
    assert (reading.only.title, reading.times[0]) == ("Bread", at("2025-03-04T09:00:01"))


@pytest.mark.parametrize("folder", ["~/code/shop", "C:\\src\\shop\\.worktrees\\2"])
def test_claude_codes_banner_names_the_project(tmp_path, folder):
    screen = f" ▐▛███▜▌   Claude Code v2.0.27\n▝▜█████▛▘  Opus\n  ▘▘ ▝▝    {folder}\n\n"
    reading = read(tmp_path, screen + "> /init is analyzing your codebase… \n\n● Done.\n")
    assert (reading.only.project, reading.said) == ("shop", [("assistant", "Done.")])


def test_answers_on_claude_codes_screen_are_the_users(tmp_path):
    screen = "> Add a queue.\n\n⏺ User answered Claude's questions:\n"
    screen += "  ⎿  · Which one? → RabbitMQ, since ops\n     know it\n     · Durable? → Yes\n"
    assert read(tmp_path, screen).said[1:] == [
        ("assistant", "Which one?"),
        ("user", "RabbitMQ, since ops know it"),
        ("assistant", "Durable?"),
        ("user", "Yes"),
    ]


def prompt_line(words, cwd="/home/ann/shop"):
    message = {"role": "user", "content": [text(words)]}
    return jsonl({"type": "user", "uuid": words, "sessionId": "s", "cwd": cwd, "message": message})


def test_a_record_is_read_after_one_that_was_cut_short(tmp_path):
    lost = prompt_line("if (x) {")
    for length in range(1, len(lost) - 2):
        if lost[length - 1] not in ":,[ ":  # there the next record reads as a part of this one
            reading = read(tmp_path, prompt_line("One") + lost[:length] + prompt_line("Two"))
            assert reading.said == [("user", "One"), ("user", "Two")]
            assert "lines left out because they are not JSON: 1" in reading.reasons("note")


@pytest.mark.parametrize(
    ("cwd", "project"),
    [("/home/zed/shop/trees/1", "shop"), ("/srv/shop/2", "shop"), ("/home/zed/code/42", "42")],
)
def test_a_numbered_checkout_belongs_to_the_folder_above(tmp_path, cwd, project):
    assert read(tmp_path, prompt_line("Hello", cwd)).only.project == project


def test_cline_keeps_what_is_typed_in_plan_mode_and_on_resuming(tmp_path):
    state = "<environment_details>\n# Current Working Directory (c:/Apps/shop) Files\n"
    state += "</environment_details>"
    resumed = "[TASK RESUMPTION] It was interrupted.\nNew instructions for task continuation:\n"
    plan = {"type": "tool_use", "id": "t", "name": "plan_mode_respond", "input": {"response": "A?"}}
    answer = "[plan_mode_respond] Result:\n<user_message>\nB.\n</user_message>"
    commit = "git commit -m 'Add B\n\nIt was missing.'"
    task = [
        ("user", [text("<task>\nPlan it.\n</task>"), text(state)]),
        ("assistant", [plan]),
        ("user", [{"type": "tool_result", "tool_use_id": "t", "content": answer}]),
        (
            "assistant",
            [text(f"<execute_command>\n<command>{commit}</command>\n</execute_command>")],
        ),
        ("user", [text(f"[execute_command for '{commit}'] Result:"), text("1 file changed")]),
        ("assistant", [text("Next I\n\n[Response interrupted by user]")]),
        ("user", [text(f"{resumed}<user_message>\n{x}\n</user_message>") for x in ("Go.", "Hm?")]),
    ]
    reading = read(tmp_path, [{"role": role, "content": blocks} for role, blocks in task])
    assert reading.said == [
        ("user", "Plan it."),
        ("assistant", "A?"),
        ("user", "B."),
        ("tool", f"execute_command {commit}"),
        ("assistant", "Next I"),
        ("user", "Go."),
        ("user", "Hm?"),
    ]
    assert reading.only.project == "shop"


def test_an_exported_copilot_chat_has_a_project(tmp_path):
    part = {"value": "Here.", "baseUri": {"path": "/home/zed/shop/", "scheme": "file"}}
    export = {"requests": [{"message": {"text": "Where?"}, "response": [part]}]}
    assert read(tmp_path, export).only.project == "shop"


def test_opencodes_export_with_its_status_line(tmp_path):
    export = {
        "info": {"id": "ses_1"},
        "messages": [{"info": {"role": "user"}, "parts": [text("Hi")]}],
    }
    saved = f"Exporting session: ses_1\n{json.dumps(export, indent=2)}"
    assert read(tmp_path, saved).said == [("user", "Hi")]


def test_geminis_canvases_and_branches(tmp_path):
    link = {"details": [{"url": "https://gemini.google.com/app/abc1"}]}
    entries = [
        {"title": "Prompted Draft a plan", "safeHtmlItem": [{"html": "<p>Here.</p>"}]} | link,
        {"title": "Created Gemini Canvas titled Plan", "subtitles": [{"name": "Ship on Monday."}]},
        {"title": "Branched Or this: Friday", "safeHtmlItem": [{"html": "<p>No.</p>"}]} | link,
    ]
    stamps = ({"header": "Gemini Apps", "time": f"2025-03-14T09:0{n}:00Z"} for n in range(3))
    reading = read(tmp_path, [x | y for x, y in zip(entries, stamps, strict=True)][::-1])
    assert [(turn.role, turn.content) for turn in reading.only.messages] == [
        ("user", "Draft a plan"),
        ("assistant", "Here."),
        ("assistant", "Plan\n\nShip on Monday."),
        ("user", "Or this: Friday"),
        ("assistant", "No."),
    ]


def test_deepseeks_newer_citation_marks(tmp_path):
    fragments = [{"type": "RESPONSE", "content": "Two hours.[!reference:3]"}]
    export = [{"mapping": {"1": {"message": {"fragments": fragments}}}}]
    assert read(tmp_path, export).said == [("assistant", "Two hours.")]


def test_messengers_notices_open_with_a_members_name(tmp_path):
    speech = ["My boss started an audio call", "You missed a call from mum, ring her"]
    notices = ["Ann named the group Trip.", "You missed a call from Ann.", "Audio call ended"]
    messages = [
        {"sender_name": "Ann Lee", "timestamp_ms": 1741942800000 + n, "content": words}
        for n, words in enumerate(speech + notices)
    ]
    thread = {"participants": [{"name": "Ann Lee"}], "messages": messages[::-1]}
    assert [words for _, words in read(tmp_path, thread).said] == speech
