"""WhatsApp in any locale, joined end to end, and with messages pasted into others."""

import pytest
from babel import Locale
from babel.dates import format_datetime
from reading_kit import at, read

LANGUAGES = "zh_Hant zh ja hi ar tr vi el es fi hu cs ms ta he"


@pytest.mark.parametrize(
    "header",
    [
        "١٤\u200f/٣\u200f/٢٠٢٥، ٧:٣٠ م - ",
        "\u200e[\u200e14/3/2025, \u200e7:30:00 PM] ",
        "۱۴۰۳/۱۲/۲۴،\u200f ۱۹:۳۰ - ",
        "१४/३/२५, शाम ७:३० - ",
        "14/3/25, 7:30 अ - ",
        "14/3/25, अ 7:30 - ",
        "3/14/25, 7:30p - ",
        "2025/3/14 晚上7:30 - ",
        "2025년 3월 14일 오후 7:30 - ",
        "[25. 3. 14. 오후 7:30:00] ",
        "14.03.25, 7:30 abends - ",
        "14.03.25, 7:30 nachm. - ",
        "14.3.2025 klo 19.30 - ",
        "14/03/2025 às 19:30 - ",
        "14.03.25 г., 19:30 ч. - ",
        "2025-03-14, 19 h 30 - ",
        "19:30, 14/03/2025 - ",
        "[7:30 PM, 3/14/2025] ",
        "14/3/68 19:30 น. - ",
        "[3/14/2568 BE, 19:30:00] ",
        "[3/14/R7, 19:30:00] ",
        "\x1b[32m14/03/2025, 19:30 — ",
        "14/03/2025 19:30:00: ",
        "3/14/25, 7:30:00 PM: ",
    ],
)
def test_a_header_is_known_by_its_shape(tmp_path, header):
    reading = read(tmp_path, f"{header}Ann: Hi ٣\n{header}Bo: Hey\n")
    assert reading.said == [("Ann", "Hi ٣"), ("Bo", "Hey")]
    assert reading.times == [at("2025-03-14T19:30")] * 2


@pytest.mark.parametrize("language", LANGUAGES.split())
@pytest.mark.parametrize("clock", ["h:mm a", "B h:mm"])
def test_every_hour_of_a_twelve_hour_clock(tmp_path, language, clock):
    times = [at(f"2025-03-14T{hour:02}:30") for hour in range(24)]
    locale = Locale.parse(language)
    stamps = (format_datetime(time, f"d/M/y, {clock}", locale=locale) for time in times)
    assert read(tmp_path, "".join(f"{stamp} - Ann: Hi\n" for stamp in stamps)).times == times


@pytest.mark.parametrize("halves", [("पू", "अ"), ("a", "p"), ("ق", "ب"), ("ب", "ك")])
def test_one_letter_means_what_it_does_in_the_files_language(tmp_path, halves):
    stamps = (f"14/3/25, {hour % 12 or 12}:30 {halves[hour // 12]}" for hour in range(24))
    reading = read(tmp_path, "".join(f"{stamp} - Ann: Hi\n" for stamp in stamps))
    assert [time.hour for time in reading.times] == list(range(24))


@pytest.mark.parametrize("clock", ["o {}:30", "v {}:30", "a {}:30", "{}:30 h"])
def test_a_letter_that_joins_or_is_in_doubt_moves_no_hour(tmp_path, clock):
    text = "".join(f"14/3/25 {clock.format(hour)} - Ann: Hi\n" for hour in (1, 9, 12))
    assert [time.hour for time in read(tmp_path, text).times] == [1, 9, 12]


def android(*lines, day=14):
    return "".join(f"3/{day}/25, 9:{n:02} AM - {line}\n" for n, line in enumerate(lines))


def ios(*lines, day=14):
    return "".join(f"[{day}.03.25, 09:{n:02}:00] {line}\n" for n, line in enumerate(lines))


def test_placeholders_go_and_a_persons_brackets_stay(tmp_path):
    gone = ["<メディアなし>", "<Без медиафайлов>", "<Medya dahil edilmedi>", "Bu mesaj silindi"]
    kept = ["<sigh>", "<3 you>", "<div>", "Use <edit>"]
    lines = [f"Ann: {words}" for words in gone + kept]
    lines += ['Bo "B" Li: \u200eYes', "Ann: Oui <Ce message a été modifié>"]
    reading = read(tmp_path, android(*lines))
    assert reading.said == [*(("Ann", x) for x in kept), ('Bo "B" Li', "Yes"), ("Ann", "Oui")]


def test_ios_marks_what_it_adds(tmp_path):
    text = (
        ios("Ann: Ja \u200e<Viestiä on muokattu>") + "\u200e" + ios("Bo: Look \u200ekuva puuttuu")
    )
    assert read(tmp_path, text).said == [("Ann", "Ja"), ("Bo", "Look")]


PASTED = "[1/20/25, 3:54:36 PM] Cy: I quit\n[1/20/25, 3:55:02 PM] Di: Really?"


@pytest.mark.parametrize("export", [android, ios])
@pytest.mark.parametrize(
    "words",
    [
        f"Look:\n{PASTED}",
        PASTED,
        f"See this\n{PASTED}",
        "See this\n[13.01.25, 10:00:00] Cy: I quit",
        "Plan:\n20/03/2025 at 10:00 - Dinner: at Joe's",
    ],
)
def test_pasted_messages_stay_in_the_message(tmp_path, export, words):
    said = [("Bo", "Hi"), ("Ann", words), ("Bo", "Wow")]
    assert read(tmp_path, export(*(f"{name}: {text}" for name, text in said))).said == said


def test_a_line_with_a_date_of_its_own_is_no_notice(tmp_path):
    plan = "My week\n20/03/2025, 10:00 - dentist\n02/03/2025, 09:00 - paid the rent"
    text = (
        f"14/03/2025, 09:00 - Ann: {plan}\n"
        "14/03/2025, 09:05 - Cy joined using this group's invite link\n"
        "14/03/2025, 09:10 - Bo: Good luck\n"
    )
    assert read(tmp_path, text).said == [("Ann", plan), ("Bo", "Good luck")]


def test_a_last_message_may_quote_too(tmp_path):
    assert len(read(tmp_path, android("Bo: Hi", f"Ann: Look\n{PASTED}")).messages) == 2


@pytest.mark.parametrize("day", [13, 15])
def test_exports_joined_end_to_end_keep_their_own_order_of_dates(tmp_path, day):
    text = android("Ann: A", "Bo: B") + ios("Ann: C", "Bo: D", day=day) + android("Bo: E", day=16)
    if day < 14:
        text = text.rpartition("3/16")[0]
    reading = read(tmp_path, text)
    assert [words for _, words in reading.said][:4] == ["A", "B", "C", "D"]
    assert reading.times[2] == at(f"2025-03-{day}T09:00")


def test_joined_exports_that_overlap_tell_each_message_once(tmp_path):
    lines = ["Ann: Yes", "Bo: No", "Ann: Yes", "Bo: Fine"]
    joined = read(tmp_path, android(*lines[:3]) + android(*lines))
    assert joined.messages == read(tmp_path, android(*lines)).messages


def test_a_dash_that_an_editor_curled_begins_no_other_export(tmp_path):
    text = android(f"Ann: Look:\n{PASTED}", "Bo: Wow").replace(" - ", " – ", 1)
    assert [name for name, _ in read(tmp_path, text).said] == ["Ann", "Bo"]


def lines_of(*said):
    return "".join(f"14/03/2025, 09:{n:02} - {line}\n" for n, line in enumerate(said))


def test_the_whole_file_shows_whether_a_colon_is_in_a_name(tmp_path):
    turns = [("Work: Anna", "Hi."), ("Work: Anna", "Plan: go\non"), ("Work: Tom", "Ok.")]
    turns += [("Bo", "Note: a"), ("Bo", "Note: b"), ("Cy", "Bo: go."), ("Cy", "Bo: stop.")]
    turns += [("Di", "Recipe: a"), ("Di", "Recipe: b"), ("Di", "Done."), ("Ed", "Once: only")]
    said = [*map(": ".join, turns), "Work: Anna: <Media omitted>"]
    assert [(m.name, m.content) for m in read(tmp_path, lines_of(*said)).messages] == turns


def test_nothing_is_doubled_when_a_later_export_shows_otherwise(tmp_path, store):
    said = ["Bo: Hi.", "Work: Anna: One.", "Work: Anna: Two.", "Work: Three."]
    for count in (2, 3, 4):
        (path := tmp_path / f"{count}.txt").write_text(lines_of(*said[:count]))
        store.ingest(path)
    rows = store.sql("SELECT name || ': ' || content AS line FROM turns ORDER BY position")
    assert [row["line"] for row in rows] == said
