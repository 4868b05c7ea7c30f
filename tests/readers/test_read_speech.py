"""Each layout of a meeting or a recording, with the right speaker on every word."""

import pytest
from reading_kit import as_bytes, at, docx, read
from reading_samples import ANSWERED, ASKED
from reading_samples import LAYOUTS as OTHER_LAYOUTS

DISPLAY_NAMES = [
    "Cy | Acme",
    "Dana fields",
    "mary ann de la cruz",
    "Bo Chen (he/him) Ocean Lab / example.org / Coastal Data Group",
    "Eve (pronouns: she/her)",
    "Fay – Acme [host]",
    "+1 555 010 0199",
    "Meeting Room 2",
    "अनिल शर्मा",
    "🌻 Gus",
    "[EU] Hal",
]


def vtt(*cues):
    timed = (f"{n}\n00:00:{n:02}.000 --> 00:00:{n:02}.900\n{cue}\n\n" for n, cue in enumerate(cues))
    return "WEBVTT\n\n" + "".join(timed)


def each(pattern):
    return lambda turns: "".join(pattern.format(*turn, n=n) for n, turn in enumerate(turns))


LAYOUTS = {
    "zoom captions": lambda turns: vtt(*(f"{name}: {words}" for name, words in turns)),
    "zoom saved captions": each("[{0}] 09:00:0{n}\n{1}\n\n"),
    "zoom recorded chat": each("00:00:0{n}\t{0}:\t{1}\n"),
    "zoom old chat": each("09:00:0{n}\t From {0} : {1}\n"),
    "zoom private chat": each("09:00:0{n}\t From  {0}  to  Zed(Privately) : {1}\n"),
    "zoom chat in blocks": each("09:00:0{n} From  {0}  to  Everyone:\n\t{1}\n"),
    "zoom new chat": each("2025-03-14 09:00:0{n} From {0} to Zed (direct message):\n\t{1}\n\n"),
    "zoom german chat": each("09:00:0{n} Von {0} an Alle:\n\t{1}\n"),
    "zoom japanese chat": each("09:00:0{n} 開始 {0} に 全員:\n\t{1}\n"),
    "zoom chinese chat": each("09:00:0{n} 從 {0} 對 所有人:\n\t{1}\n"),
    "teams panel": each("{0}\n0 minutes {n} seconds0:0{n}\n{0} 0 minutes {n} seconds\n{1}\n\n"),
    "teams in spanish": each("{0}\n1 minuto {n} segundos1:0{n}\n{0} 1 minuto {n} segundos\n{1}\n"),
    "name above time": each("{0}\n0:0{n}\n{1}\n\n"),
    "teams old document": each("0:0:{n}.0 --> 0:0:{n}.5\n{0}\n{1}\n\n"),
    "otter": each("{0}  0:0{n}\n{1}\n\n"),
    "otter document": each("{0} 00:0{n}\n{1}\n\n"),
    "time first": each("[00:00:0{n}] {0}: {1}\n"),
    "meet": lambda turns: "00:00:00\n" + each("{0}: {1}\n")(turns),
    "meet markdown": lambda turns: "### 00:00:00\n\n" + each("**{0}:** {1}  \n")(turns),
    "text": each("{0}: {1}\n"),
    "paragraphs": each("{0}: {1}\n\n"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_where_the_layout_marks_the_speaker_any_name_heard_once_is_one(tmp_path, layout):
    for name in DISPLAY_NAMES:
        if name == "Meeting Room 2" and layout in ("text", "paragraphs"):
            continue  # there it could be a field, as "Meeting notes:" is
        turns = [("Ann Lee", "Hi."), ("Bo", "So: no."), (name, "Wait."), ("Ann Lee", "Fine.")]
        assert read(tmp_path, LAYOUTS[layout](turns)).said == turns


@pytest.mark.parametrize("layout", ["zoom new chat", "zoom saved captions"])
def test_a_dash_or_a_colon_in_the_first_names_does_not_hide_the_layout(tmp_path, layout):
    turns = [("Ann - Acme", "So: yes."), ("Bo (team: ops)", "No."), ("Cy", "Wait.")]
    turns += [("Team: Ops", "Here.")] if "captions" in layout else []
    assert read(tmp_path, LAYOUTS[layout](turns)).said == turns


@pytest.mark.parametrize("layout", ["otter", "otter document", "meet markdown", "teams panel"])
@pytest.mark.parametrize("place", [0, 2])
def test_a_name_that_is_set_off_may_have_a_colon(tmp_path, layout, place):
    turns = [("Ann", "Hi."), ("Bo", "Cy: no."), ("Ann", "Fine.")]
    turns.insert(place, ("Team: Ops", "So: wait."))
    assert read(tmp_path, LAYOUTS[layout](turns)).said == turns


@pytest.mark.parametrize("gap", [" ", "  ", "\t"])
@pytest.mark.parametrize("end", ["\n", "\n\n"])
def test_a_dialogue_about_times_is_no_meeting(tmp_path, gap, end):
    turns = [("Ann", f"Monday{gap}10:30"), ("Bo", f"Friday{gap}11:00"), ("Ann", "Fine.")]
    assert read(tmp_path, each("{0}: {1}" + end)(turns)).said == turns


@pytest.mark.parametrize("layout", ["zoom captions", "meet"])
def test_the_whole_file_shows_whether_a_colon_is_in_a_name(tmp_path, layout):
    turns = [("Team: Ops", "Hi."), ("Ann", "Cy: go."), ("Team: Dev", "So: no."), ("Bo", "Note: a")]
    turns += [("Ann", "Cy: stop."), ("Team: Ops", "Ok."), ("Bo", "Note: b"), ("Ann", "Bye.")]
    turns += [("Di", "Cy: thanks.")]
    assert read(tmp_path, LAYOUTS[layout](turns)).said == turns


@pytest.mark.parametrize("layout", ["zoom captions", "meet", "meet markdown", "otter"])
@pytest.mark.parametrize("name", ["Note", "Action", "Project 2"])
@pytest.mark.parametrize("place", [0, 1])
def test_where_all_are_named_a_speaker_may_have_a_fields_name(tmp_path, layout, name, place):
    turns = [("Ann", "Hi."), ("Bo", "No.")]
    turns.insert(place, (name, "Wait."))
    assert read(tmp_path, LAYOUTS[layout](turns)).said == turns


@pytest.mark.parametrize(
    ("cues", "names"),
    [
        (["Step 1: Mix.", "Step 2: Bake."], ["user"]),
        (
            ["Ann: Mix.", "Then bake.", "Note: it is hot.", "Bo: Ok.", "Ann: So."],
            ["Ann", "Bo", "Ann"],
        ),
        (["Ann: Mix.\nTODO: bake.", "Bo: Ok."], ["Ann", "Bo"]),
        (["Two more things: mix and bake."], ["user"]),
    ],
)
def test_elsewhere_a_field_or_a_phrase_is_speech(tmp_path, cues, names):
    assert [name for name, _ in read(tmp_path, vtt(*cues)).said] == names


@pytest.mark.parametrize("layout", ["zoom captions", "meet", "meet markdown", "otter"])
def test_a_single_cue_has_its_speaker(tmp_path, layout):
    for name in ("ann", "ann lee", "Dana fields", "mary ann de la cruz", "Cy | Acme", "🌻 Gus"):
        reading = read(tmp_path, LAYOUTS[layout]([(name, "Hi.")]))
        assert reading.said == [(name, "Hi.")]
        assert "no speakers were found" not in reading.reasons("note")


def test_whispers_console_copied_from_a_web_page(tmp_path):
    text = "[00:00.000 --> 00:02.400] We ship.\n[00:02.400\u00a0-->\u00a000:05.000]\u00a0Good.\n"
    assert [message.content for message in read(tmp_path, text).messages] == ["We ship. Good."]


def test_a_colon_in_speech_makes_no_speaker(tmp_path):
    cues = [
        "Ann: One,\nprice: ten.",
        "The thing is this: we wait.",
        "Bo: No.",
        "Ann: So.",
        "Bo: Ok.",
    ]
    reading = read(tmp_path, vtt(*cues))
    assert reading.said[0] == ("Ann", "One, price: ten. The thing is this: we wait.")
    assert "cues with no name, given to the speaker before them: 1" in reading.reasons("note")


def test_another_layout_inside_a_speech_is_a_quotation(tmp_path):
    text = "Ann  0:03\nI saw:\n[00:01] Cy: Hi\nLunch (12:30)\n\nBo  0:09\nOk.\n\nAnn  0:12\nYes.\n"
    assert [name for name, _ in read(tmp_path, text).said] == ["Ann", "Bo", "Ann"]


def test_zoom_chat_drops_reactions_and_runs_past_midnight(tmp_path):
    chat = (
        "23:59:00 From Ann To Everyone:\n\tWe move to May.\n\tNote: no sooner\n"
        '23:59:10 From Bo To Everyone:\n\tReacted to "We move to May.\nNote..." with 👍\n'
        '23:59:20 From Bo To Everyone:\n\tRemoved a 👍 reaction from "We move..."\n'
        '00:01:00 From Bo To Everyone:\n\tReplying to "We move..."\n\t\n\tWhy?\n'
    )
    reading = read(tmp_path, chat, "2025-03-14 23.30.00 Review/meeting_saved_chat.txt")
    assert reading.said == [("Ann", "We move to May.\nNote: no sooner"), ("Bo", "Why?")]
    assert reading.times == [at("2025-03-14T23:59"), at("2025-03-15T00:01")]
    assert reading.only.has_relative_times


def test_only_a_chat_with_dates_has_times_of_its_own(tmp_path):
    reading = read(tmp_path, LAYOUTS["zoom new chat"]([("Ann", "Hi"), ("Bo", "Hey")]))
    assert (reading.times[1], reading.only.has_relative_times) == (at("2025-03-14T09:00:01"), False)


def test_the_teams_panel_without_its_initials_and_captions(tmp_path):
    text = (
        "AI-generated content may be incorrect\n\nAnn Lee\nstarted transcription\n\n"
        "Ann Lee\n0 minutes 3 seconds0:03\nAnn Lee 0 minutes 3 seconds\nShip it?\n"
        "Ann Lee 0 minutes 9 seconds\nIt takes 5 minutes\nBC\n\n"
        "Chen, Bo\n1 hour 5 seconds1:00:05\nChen, Bo 1 hour 5 seconds\nOK\n\n"
        "Ann Lee\n1 hour 1 minute1:01:00\nAnn Lee 1 hour 1 minute\nGood.\n"
    )
    reading = read(tmp_path, text, "2025-03-14.txt")
    assert reading.said == [
        ("Ann Lee", "Ship it?\nIt takes 5 minutes"),
        ("Chen, Bo", "OK"),
        ("Ann Lee", "Good."),
    ]
    assert reading.times[1] == at("2025-03-14T01:00:05")


@pytest.mark.parametrize(
    "text",
    [
        "Mar 14, 2025\nReview - Transcript\n00:00:00\n\xa0\nAnn: Ship it!\n \n00:02:35\n"
        "Bo - Acme: No.\nTranscription ended after 00:28:51\n",
        "Mar 14, 2025\n\n## Review \\- Transcript\n\n### 00:00:00 {#00:00:00}\n\n"
        "**Ann:** Ship it\\!  \n\n### 00:02:35 {#00:02:35}\n\n**Bo \\- Acme:** No.  \n\n"
        "### Transcription ended after 00:03:10\n\n"
        "*This editable transcript was computer generated and might contain errors.*\n",
    ],
)
def test_google_meet_as_text_and_markdown(tmp_path, text):
    reading = read(tmp_path, text)
    assert (reading.said, reading.only.title) == (
        [("Ann", "Ship it!"), ("Bo - Acme", "No.")],
        "Review",
    )
    assert reading.times == [at("2025-03-14T00:00"), at("2025-03-14T00:02:35")]


def test_otter_with_a_header_and_with_names_left_out(tmp_path):
    document = docx(
        *("Apples", "Fri, Mar 14, 2025 9:00AM • 45:03", "SUMMARY KEYWORDS", "apples, kind"),
        *("SPEAKERS", "Ann", "Ann 00:01", "One kind.", "", "00:24", "That changed."),
    )
    reading = read(tmp_path, document)
    assert reading.said == [("Ann", "One kind."), ("user", "That changed.")]
    assert (reading.only.title, reading.times[1]) == ("Apples", at("2025-03-14T09:00:24"))
    nameless = "0:01\nOne kind.\n\n0:24\nThat changed.\n\nTranscribed by https://otter.ai\n"
    assert read(tmp_path, nameless).said == [("user", "One kind."), ("user", "That changed.")]


def test_a_timetable_keeps_its_times(tmp_path):
    text = "9:00\nBreakfast\n\n10:30\nTalks"
    assert read(tmp_path, text).said == [("user", text)]


ONE, TWO = "We ship on Monday.", 'The "audit" ends.'
RECORDINGS = {
    "json": {"text": "…", "segments": [{"start": 2.4, "text": ONE}, {"start": 5, "text": TWO}]},
    "cpp": {"transcription": [{"offsets": {"from": 2400}, "text": ONE}, {"text": TWO}]},
    "chunks": {"chunks": [{"timestamp": [2.4, 5], "text": ONE}, {"timestamp": [], "text": TWO}]},
    "tsv": f"start\tend\ttext\n2400\t5000\t{ONE}\n65000\t68000\t{TWO}\n",
    "csv": f"start,end,text\n2.4,5,{ONE}\n2025,2027,{TWO}\n",
    "console": (
        "Detecting language using up to the first 30 seconds.\nDetected language: English\n"
        f"[00:02.400 --> 00:05.000]  {ONE}\n[00:05.000 --> 00:09.000]  {TWO}\n"
        "whisper_print_timings:     load time = 9 ms\n"
    ),
    "seconds": f"[2.40s -> 5.00s] {ONE}\n[5.00s -> 9.00s] {TWO}\n",
    "sbv": f"0:00:02.400,0:00:05.000\n{ONE}\n\n0:00:05.000,0:00:09.000\n{TWO}\n",
}


@pytest.mark.parametrize("kind", RECORDINGS)
def test_a_recording_has_offsets_and_its_files_name_for_a_title(tmp_path, kind):
    reading = read(tmp_path, RECORDINGS[kind], "2025-03-14 call.txt")
    assert " ".join(words for _, words in reading.said) == f"{ONE} {TWO}"
    assert reading.times[0] == at("2025-03-14T00:00:02.400")
    assert reading.times[-1] < at("2025-03-14T01:00")
    assert reading.only.has_relative_times
    assert (reading.only.id, reading.only.fallback_title) == (None, "2025-03-14 call")


@pytest.mark.parametrize(
    "content",
    [
        vtt("[SPEAKER_00]: Hi", "[SPEAKER_01]: No"),
        "[SPEAKER_00]: Hi\n[SPEAKER_01]: No\n",
        "start\tend\tspeaker\ttext\n0\t900\tSPEAKER_00\tHi\n900\t1800\tSPEAKER_01\tNo\n",
        {
            "segments": [
                {"start": 0, "text": " Hi", "speaker": "SPEAKER_00"},
                {"start": 1, "text": " No", "speaker": "SPEAKER_01"},
            ]
        },
    ],
)
def test_whisperx_speakers(tmp_path, content):
    assert read(tmp_path, content).said == [("SPEAKER_00", "Hi"), ("SPEAKER_01", "No")]


def test_webvtt_by_its_parsing_rules(tmp_path):
    text = (
        "WEBVTT\n\n\t00:01.000 --> 00:02.000\n<v Ann>One\n\n00:02.000 --> 00:03.000\n\n"
        "NOTE not speech\n\nan id\n00:05.000-->00:06.000\n<v Bo>Two\n"
        "00:07.000 --> 00:08.000 align:\n \n<v Ann>Three\n\nnine --> ten\nLost\n"
    )
    reading = read(tmp_path, text)
    assert reading.said == [("Ann", "One"), ("Bo", "Two"), ("Ann", "Three")]
    assert "lines left out because they are in no cue: 2" in reading.reasons("note")


@pytest.mark.parametrize("starts", [("2.4", "65"), ("2400", "65000"), ("0:02.4", "1:05")])
def test_offsets_in_any_table_are_never_years(tmp_path, starts):
    table = "speaker,start,text\nAnn,{},Hi\nBo,{},Hey\n".format(*starts)
    reading = read(tmp_path, table, "2025-03-14.csv")
    assert reading.times == [at("2025-03-14T00:00:02.400"), at("2025-03-14T00:01:05")]
    assert reading.only.has_relative_times


@pytest.mark.parametrize("layout", OTHER_LAYOUTS)
def test_each_layout_however_it_was_saved(tmp_path, layout):
    text = as_bytes(OTHER_LAYOUTS[layout]).decode()
    clean = read(tmp_path, text)
    assert [words for _, words in clean.said] == [ASKED, ANSWERED]
    for saved in (text.replace("\n", "\r\n").encode("utf-16"), f"\ufeff\n\n{text}\n\n"):
        assert read(tmp_path, saved).messages == clean.messages


@pytest.mark.parametrize("layout", ["zoom captions", "zoom old chat"])
def test_a_colour_is_no_part_of_a_name(tmp_path, layout):
    text = LAYOUTS[layout]([("\x1b[32mAnn\x1b[0m", "Hi"), ("Bo", "Hey")])
    assert read(tmp_path, text).said == [("Ann", "Hi"), ("Bo", "Hey")]


def test_a_meeting_copied_with_its_code_fence(tmp_path):
    reading = read(tmp_path, "```text\nAnn  0:03\nHi\n\nBo  0:09\nHey\n```\n")
    assert (reading.said, reading.only.title) == ([("Ann", "Hi"), ("Bo", "Hey")], None)


@pytest.mark.parametrize(
    "content",
    [
        "start\tend\ttext\nn/a\t5000\tHi\n65000\t68000\tHey\n",
        {"segments": [{"start": None, "text": "Hi", "speaker": "A"}, {"start": 65, "text": "Hey"}]},
    ],
)
def test_one_segment_with_no_start_does_not_spoil_the_others(tmp_path, content):
    reading = read(tmp_path, content, "2025-03-14.txt")
    assert reading.times == [at("2025-03-14T00:00"), at("2025-03-14T00:01:05")]
