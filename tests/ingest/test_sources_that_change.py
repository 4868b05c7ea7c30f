"""The rule for identity, case by case: nothing is lost, doubled or revived, and doubts are told."""

import json
import os
import zipfile

import pytest

from support import BAKING, TRAVEL, chat, texts_of

NO_MODEL = {"model": "/no/such/model"}


@pytest.fixture
def store(open_store):
    return open_store(embedding=NO_MODEL)


def texts(store):
    return [row["content"] for row in store.sql("SELECT content FROM turns")]


def put(store, path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    report = store.ingest(path)
    assert report.errors == []
    return report


def notes(report):
    return " ".join(note.reason for note in report.notes)


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def whatsapp(numbers, names=("Ann", "Bob")):
    return "".join(
        f"{13 + n // 10}/03/2024, 09:{n:02} - {names[n % 2]}: message {n} on kelp\n"
        for n in numbers
    )


def transcript(*said):
    return "".join(f"{turn['role'].title()}: {turn['content']}\n" for turn in chat(*said))


def forget_all(store):
    for session in store.get_sessions():
        store.forget(user_id="default", session_id=session.id)


@pytest.mark.parametrize("name", ["a.json", "b.json"])
@pytest.mark.parametrize("zone", ["Z", ""])
@pytest.mark.parametrize("later", ["01T15:00:00", "02T09:03:17", "01T09:01:00"])
@pytest.mark.parametrize("forgets", [False, True])
def test_the_same_words_at_another_time_are_new(store, tmp_path, name, zone, later, forgets):
    said = ("I took my pill", "Logged.")
    put(store, tmp_path / "a.json", chat(*said, at=f"2025-01-01T09:00:00{zone}"))
    if forgets:
        forget_all(store)
    assert put(store, tmp_path / name, chat(*said, at=f"2025-01-{later}{zone}")).turns.added == 2


@pytest.mark.parametrize(
    ("first", "second", "added"),
    [
        ("09:00:00Z", "14:30:00+05:30", 0),
        ("09:00:00Z", "09:00:00+05:30", 4),
        ("09:00:41", "09:00:41", 0),
        ("09:00:41", "09:00", 0),
        ("09:00:41", "09:00:12", 4),
    ],
)
def test_zoned_times_are_instants_and_others_as_written(open_store, tmp_path, first, second, added):
    for zone, time in (("UTC", first), ("Asia/Kolkata", second)):
        store = open_store(embedding=NO_MODEL, store={"timezone": zone})
        report = put(store, tmp_path / f"{zone[0]}.json", chat(*BAKING, at=f"2025-01-01T{time}"))
    assert report.turns.added == added


@pytest.mark.parametrize("first", [range(30), range(20, 50)])
@pytest.mark.parametrize("name", ["_chat.txt", "WhatsApp Chat with Bob Smith.txt"])
def test_a_whatsapp_export_of_another_stretch_adds_what_is_new(store, tmp_path, first, name):
    put(store, tmp_path / "WhatsApp Chat with Bob.txt", whatsapp(first))
    put(store, tmp_path / "new" / name, whatsapp(range(10, 40), ("Annie", "Bob Smith")))
    assert (len(texts(store)), len(store.get_sessions())) == (40, 1)


def test_one_greeting_sent_to_two_people_is_in_both_chats(store, tmp_path):
    for name in ("Bob", "Cy"):
        lines = (
            f"31/12/2024, 23:59 - Ann: Happy new year\n31/12/2024, 23:59 - {name}: {name} here\n"
        )
        put(store, tmp_path / f"WhatsApp Chat with {name}.txt", lines)
    assert len(texts(store)) == 4


def test_a_renamed_slack_user_doubles_nothing(store, tmp_path):
    rows = [
        {"type": "message", "user": "U1", "text": f"message {n}", "ts": f"{1709251200 + n}.000100"}
        for n in range(10)
    ]
    for name in ("Ann", "Ann Lee"):
        with zipfile.ZipFile(tmp_path / f"{name}.zip", "w") as export:
            export.writestr("users.json", json.dumps([{"id": "U1", "real_name": name}]))
            export.writestr("channels.json", json.dumps([{"id": "C1", "name": "general"}]))
            export.writestr("general/2024-03-01.json", json.dumps(rows))
        store.ingest(tmp_path / f"{name}.zip")
    assert len(texts(store)) == 10


@pytest.mark.parametrize("name", ["chat.txt", "chat (1).txt"])
@pytest.mark.parametrize("length", [20, 2000])
def test_a_mended_typo_adds_one_turn_and_a_note(store, tmp_path, name, length):
    text = transcript(*(f"line {n} on kelp" for n in range(length)))
    middle = f" {length // 2} on "
    put(store, tmp_path / "chat.txt", text.replace(f"{middle}kelp", f"{middle}klep"))
    report = put(store, tmp_path / name, text)
    assert len(texts(store)) == length + 1
    assert "stored beside it: 1" in notes(report)


def test_a_rolling_log_keeps_words_that_it_had_before(store, tmp_path):
    put(store, tmp_path / "log.jsonl", jsonl(chat("ok", "fine", *BAKING)))
    put(store, tmp_path / "log.jsonl", jsonl(chat(*BAKING[2:], "ok", "fine")))
    assert texts_of(store, "log") == ["ok", "fine", *BAKING, "ok", "fine"]


def test_an_undated_fork_is_kept_whole_and_noted(store, tmp_path):
    put(store, tmp_path / "a.json", chat(*BAKING, *TRAVEL[:2]))
    report = put(store, tmp_path / "b.json", chat(*BAKING, *TRAVEL[2:]))
    assert texts_of(store, "b") == [*BAKING, *TRAVEL[2:]]
    assert "kept whole as another: 1" in notes(report)


@pytest.mark.parametrize("forgets", [False, True])
@pytest.mark.parametrize("length", [2, 4])
def test_a_moved_file_with_long_ids_and_no_times_is_known(store, tmp_path, forgets, length):
    turns = [turn | {"id": f"{n:032}"} for n, turn in enumerate(chat(*BAKING, *TRAVEL))]
    put(store, tmp_path / "a.json", turns[:length])
    if forgets:
        forget_all(store)
    put(store, tmp_path / "b.json", turns)
    assert texts(store) == [*BAKING, *TRAVEL][length * forgets :]


OWN = [f"only the fork says {n}" for n in range(12)]
LONG_REPLY = " ".join(TRAVEL * 2)


@pytest.mark.parametrize("shared", [BAKING, [BAKING[0], LONG_REPLY]])
@pytest.mark.parametrize("id", [None, "3f2b8c1e-7a4d-4e9b-b6c5-91d0a2e8f734"])
@pytest.mark.parametrize("parting", [[], ["ok"]])
def test_a_fork_brings_no_forgotten_turn_back(store, tmp_path, shared, id, parting):
    put(store, tmp_path / "a.json", chat(*shared, *TRAVEL, "ok", *map(str.upper, OWN)))
    forget_all(store)
    fork = {"id": id, "title": shared[0], "messages": chat(*shared, *parting, *OWN)}
    report = put(store, tmp_path / "b.json", fork)
    assert texts(store) == [*parting, *OWN]
    assert f"a forgotten conversation: {len(shared)}" in notes(report)
    assert store.get_sessions()[0].title != shared[0]


@pytest.mark.parametrize("length", [8, 1200])
def test_a_fork_leaves_out_a_turn_forgotten_from_the_middle(store, tmp_path, length):
    shared = [f"line {n} on kelp" for n in range(length)]
    put(store, tmp_path / "a.jsonl", jsonl(chat(*shared, *TRAVEL)))
    store.remove_turns("a", store.get_turns("a")[length - 3 : length - 2])
    put(store, tmp_path / "b.jsonl", jsonl(chat(*shared, *OWN)))
    assert shared[-3] not in texts(store)
    assert texts(store).count(OWN[0]) == 1


def test_a_chat_that_only_opens_like_a_forgotten_one_is_kept_and_noted(store, tmp_path):
    template = "Translate the text that I send next into French, and keep its tone."
    put(store, tmp_path / "a.json", chat(template, "Go ahead.", *BAKING))
    forget_all(store)
    report = put(store, tmp_path / "b.json", chat(template, "Go ahead.", *TRAVEL))
    assert texts(store) == [template, "Go ahead.", *TRAVEL]
    assert "opened with the same words: 1" in notes(report)


@pytest.mark.parametrize("name", ["a", "b"])
def test_replacing_brings_back_either_of_two_forgotten_forks(store, cli, tmp_path, name):
    said = {"a": [*BAKING, *map(str.upper, OWN)], "b": [*BAKING, *OWN]}
    for number, (each, words) in enumerate(said.items()):
        (tmp_path / f"{each}.json").write_text(json.dumps(chat(*words)))
        os.utime(tmp_path / f"{each}.json", (1.7e9 + 60 * number,) * 2)
        store.ingest(tmp_path / f"{each}.json")
    forget_all(store)
    cli("ingest", "--replace", "--yes", tmp_path / f"{name}.json")
    assert texts(store) == said[name]


@pytest.mark.parametrize("name", ["log.csv", "log.jsonl", "log.txt"])
@pytest.mark.parametrize("growth", [0, 3])
def test_an_edit_of_the_same_length_is_found_anywhere(store, tmp_path, name, growth):
    line = {
        "log.csv": "A,user,{}\n",
        "log.jsonl": '{{"session_id": "A", "role": "user", "content": "{}"}}\n',
        "log.txt": "User: {}\nAssistant: ok\n",
    }[name]

    def text(length):
        lines = (line.format(f"line {n} on kelp{' again' * 20}") for n in range(length))
        return "session_id,role,content\n" * (name == "log.csv") + "".join(lines)

    for length in (590, 600):
        put(store, tmp_path / name, text(length).replace(" 300 on kelp", " 300 on klep"))
    put(store, tmp_path / name, text(600 + growth))
    held = [each for each in texts(store) if each != "ok"]
    assert len(held) == len(set(held)) == 601 + growth


def test_appended_rows_go_to_the_sessions_that_they_name(store, tmp_path):
    rows = chat("one", "two", "three")
    for session in ("A", "B", "A", None, "B"):
        rows.append({"role": "user", "content": "ok", "session_id": session})
        put(store, tmp_path / "log.jsonl", jsonl(rows))
    held = {session.id: texts_of(store, session.id) for session in store.get_sessions()}
    assert held == {"log": ["one", "two", "three", "ok"], "A": ["ok"] * 2, "B": ["ok"] * 2}


@pytest.mark.parametrize("name", ["log.csv", "log.jsonl"])
def test_a_table_read_at_any_byte_ends_as_if_read_whole(store, tmp_path, name):
    said = [("A", "ok"), ("B", 'naïve,\n"so"'), ("A", "ok"), ("B", "ok"), ("A", "Bye now")] * 2
    if name == "log.csv":
        rows = (f'{id},user,"{text.replace(chr(34), chr(34) * 2)}"\r\n' for id, text in said)
        whole = "session_id,role,content\r\n" + "".join(rows)
    else:
        whole = jsonl({"session_id": id, "role": "user", "content": text} for id, text in said)
    for end in [*range(whole.index("B"), len(whole), 7), len(whole)]:
        (tmp_path / name).write_bytes(whole[:end].encode())
        store.ingest(tmp_path / name)
    for session in "AB":
        assert texts_of(store, session) == [text for id, text in said if id == session]


def test_appended_rows_keep_a_tables_order_of_dates_and_merged_cells(store, tmp_path):
    table = "conversation,date,role,text\nA,25/03/2024,user,First\n"
    put(store, tmp_path / "log.csv", table)
    put(store, tmp_path / "log.csv", table + ",02/04/2024,user,Second\n")
    rows = store.sql("SELECT session_id, substr(created_at, 1, 10) FROM turns ORDER BY position")
    assert [tuple(row.values()) for row in rows] == [("A", "2024-03-25"), ("A", "2024-04-02")]


@pytest.mark.parametrize("forgets", [False, True])
@pytest.mark.parametrize("splits", [True, False])
def test_turns_that_are_split_or_joined_are_known(store, tmp_path, forgets, splits):
    joined = [BAKING[0], " ".join(TRAVEL[:3]), BAKING[2], BAKING[3]]
    readings = [joined, [BAKING[0], *TRAVEL[:3], *BAKING[2:]]]
    first, second = ([{"role": "user", "content": text} for text in each] for each in readings)
    first, second = (first, second) if splits else (second, first)
    put(store, tmp_path / "a.json", first)
    if forgets:
        forget_all(store)
    before = texts(store)
    put(store, tmp_path / "a.json", [*second, {"role": "user", "content": "More."}])
    assert texts(store) == [*before, "More."]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("The zebrafish plan is ours.\n", "The zebrafish plan is ours.\nOne more line.\n"),
        (transcript("zebrafish plan", "I will"), transcript("zebrafish plan", "I will do it.")),
        (whatsapp(range(20)), whatsapp(range(20), ("Annie", "Bob Smith"))),
    ],
    ids=["note", "two turns", "renamed contacts"],
)
def test_forgotten_text_stays_out_when_its_file_changes(store, tmp_path, before, after):
    (path := tmp_path / "c.txt").write_text(before)
    os.utime(path, (1.7e9, 1.7e9))
    store.ingest(path)
    forget_all(store)
    put(store, path, after)
    assert set(texts(store)) <= {"One more line."}


@pytest.mark.parametrize("rules", [([], [r"ACME-\d+"]), ([r"ACME-\d+"], [])])
@pytest.mark.parametrize(
    "said", [("zebrafish account ACME-12345678", "noted"), ("ACME-12345678 is for zebrafish",)]
)
def test_forgotten_text_stays_out_when_the_rules_for_secrets_change(
    open_store, tmp_path, rules, said
):
    for patterns in rules:
        store = open_store(embedding=NO_MODEL, secrets={"patterns": patterns})
        added = put(store, tmp_path / "c.json", chat(*said)).turns.added
        forget_all(store)
    assert added == 0


@pytest.mark.parametrize("name", ["a.json", "b.json"])
@pytest.mark.parametrize("times", [(None, None), ("2025-01-01T09:01Z", "2025-06-01T09:06Z")])
def test_forgetting_one_chat_takes_nothing_from_a_later_one(store, tmp_path, name, times):
    opening = ("Run the tests", "All tests pass")
    put(store, tmp_path / "a.json", chat(*opening, "zebrafish secret", "noted", at=times[0]))
    forget_all(store)
    put(store, tmp_path / name, chat(*opening, "Now ship it", "Shipped", at=times[1]))
    assert texts(store) == [*opening, "Now ship it", "Shipped"]
