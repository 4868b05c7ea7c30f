"""Files that grow, move and return add only what is new, and nothing is ever lost."""

import gzip
import json
import os
import uuid

import pytest

from support import BAKING, DATABASE, TRAVEL, chat, sessions_in, texts_of

SESSION = "11111111-2222-4333-8444-555555555555"


def claude_lines(texts, session=SESSION, project="shop"):
    lines = [
        {
            "type": turn["role"],
            "uuid": str(uuid.uuid5(uuid.NAMESPACE_OID, f"{number} {turn['content']}")),
            "sessionId": session,
            "cwd": f"/home/ann/{project}",
            "timestamp": f"2024-05-06T12:{number // 60 % 60:02}:{number % 60:02}Z",
            "message": turn,
        }
        for number, turn in enumerate(chat(*texts))
    ]
    return "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines).encode()


def chatgpt_export(**conversations):
    def tree(name, messages):
        mapping, parent = {}, None
        for (node, _), turn in zip(messages.items(), chat(*messages.values()), strict=True):
            content = {"content_type": "text", "parts": [turn["content"]]}
            message = {"id": node, "author": {"role": turn["role"]}, "content": content}
            mapping[node], parent = {"id": node, "parent": parent, "message": message}, node
        return {"id": name, "title": name, "create_time": 1.7e9, "mapping": mapping}

    return json.dumps([tree(name, messages) for name, messages in conversations.items()])


def everything(store):
    return sorted(texts_of(store, session.id) for session in store.get_sessions())


def test_a_transcript_keeps_its_project_source_and_times(store, tmp_path):
    file = tmp_path / "no-extension"
    file.write_bytes(claude_lines(DATABASE))
    report = store.ingest(file, project="ignored")
    assert (report.files.added, report.conversations.added, report.turns.added) == (1, 1, 4)
    (session,) = store.get_sessions()
    assert (session.id, session.project, session.source) == (SESSION, "shop", str(file))
    assert session.started_at.isoformat() == "2024-05-06T12:00:00+00:00"
    assert sessions_in(store.search("graph database login", mode="vector")) == [SESSION]
    assert store.ingest(file).files.unchanged == 1


@pytest.mark.parametrize("step", [37, 211])
def test_a_live_log_read_at_any_byte_ends_as_if_read_whole(store, tmp_path, step):
    texts = [*DATABASE, "naïve 日本語 😀", "yes", "again", "yes"]
    whole, file = claude_lines(texts), tmp_path / f"{SESSION}.jsonl"
    for end in [*range(step, len(whole), step), len(whole)]:
        file.write_bytes(whole[:end])
        report = store.ingest(file)
    assert report.errors == []
    assert everything(store) == [texts]


def test_an_append_reads_only_the_end_of_a_long_log(store, tmp_path):
    texts, file = [*BAKING] * 300, tmp_path / f"{SESSION}.jsonl"
    file.write_bytes(claude_lines(texts))
    store.ingest(file)
    file.write_bytes(claude_lines([*texts, "One more thing."]))
    report = store.ingest(file)
    assert report.turns.added == 1 and report.turns.unchanged <= 2
    assert texts_of(store, SESSION) == [*texts, "One more thing."]


def test_moved_compressed_and_forked_copies_add_only_what_is_new(store, tmp_path):
    fork = str(uuid.UUID(int=7))
    (tmp_path / "a.jsonl").write_bytes(claude_lines(DATABASE))
    (tmp_path / "b.jsonl.gz").write_bytes(gzip.compress(claude_lines(DATABASE)))
    (tmp_path / "c.jsonl").write_bytes(claude_lines([*DATABASE, *TRAVEL], fork))
    assert store.ingest(tmp_path).turns.added == 8
    assert (texts_of(store, SESSION), texts_of(store, fork)) == (list(DATABASE), list(TRAVEL))
    assert {session.id: session.parent_id for session in store.get_sessions()}[fork] == SESSION


def test_a_newer_export_keeps_what_it_dropped_or_edited(store, tmp_path):
    file = tmp_path / "conversations.json"
    file.write_text(chatgpt_export(a={"1": "Hi", "2": "Half", "3": "Typo"}, b={"4": "Gone"}))
    store.ingest(file)
    file.write_text(chatgpt_export(a={"1": "Hi", "2": "Half and whole", "3": "Mended", "5": "Hi"}))
    assert store.ingest(file).turns.unchanged == 1
    assert everything(store) == [["Gone"], ["Hi", "Half and whole", "Typo", "Mended", "Hi"]]


def test_a_new_conversation_under_an_old_name_replaces_nothing(store, tmp_path):
    file = tmp_path / "chat.json"
    for texts in (
        ["Hi", "Hello", *BAKING],
        ["Hi", "Hello", *TRAVEL],
        ["Hi", "Hello", *BAKING, "Ta"],
    ):
        file.write_text(json.dumps(chat(*texts)))
        store.ingest(file)
    assert texts_of(store, "chat") == ["Hi", "Hello", *BAKING, "Ta"]
    assert texts_of(store, "chat~2") == ["Hi", "Hello", *TRAVEL]


def test_the_same_words_twice_are_two_turns_and_two_in_a_file_are_two(store, tmp_path):
    file, line = tmp_path / "set.jsonl", json.dumps({"messages": chat("ok", "ok", "ok")}) + "\n"
    for copies in (2, 3):
        file.write_text(line * copies)
        store.ingest(file)
        assert everything(store) == [["ok", "ok", "ok"]] * copies
    store.ingest(file.rename(tmp_path / "moved.jsonl"))
    assert len(everything(store)) == 3


def test_a_text_file_may_grow_in_the_middle_of_a_turn(store, tmp_path):
    file, text = tmp_path / "notes.txt", "User: What is rye?\nAssistant: A grain,"
    for more in ("", " like wheat.", " like wheat.\nUser: Thanks."):
        file.write_text(text + more)
        store.ingest(file)
    assert everything(store) == [["What is rye?", "A grain, like wheat.", "Thanks."]]


def test_a_row_number_as_an_id_does_not_merge_strangers(store, tmp_path):
    for name, texts in (("a", BAKING), ("b", TRAVEL), ("c", [*BAKING[:3], "Edited."])):
        (tmp_path / f"{name}.json").write_text(json.dumps({"id": "1", "messages": chat(*texts)}))
    store.ingest(tmp_path)
    assert (texts_of(store, "1"), texts_of(store, "1~2")) == ([*BAKING, "Edited."], list(TRAVEL))


def test_nothing_in_a_file_chooses_its_owner(store, tmp_path):
    file = tmp_path / "a.json"
    file.write_text(json.dumps({"id": "s", "user_id": "eve", "messages": chat(*BAKING)}))
    for user in ("ann", "bob"):
        assert store.ingest(file, user_id=user, project="p").turns.added == 4
    assert store.users() == ["ann", "bob"]
    assert store.get_sessions("bob")[0].project == "p"


def test_an_unreadable_file_stops_nothing_and_is_tried_again(store, tmp_path):
    bad = tmp_path / "a.json"
    bad.write_text('{"settings": {"theme": "dark"}}')
    (tmp_path / "b.txt").write_text("Just a note about kayaks.")
    (tmp_path / "c.json.crdownload").write_text("[")
    os.mkfifo(tmp_path / "d.json")
    report = store.ingest(tmp_path)
    assert [error.path for error in report.errors] == [str(bad)]
    assert any("speakers" in note.reason for note in report.notes)
    states = store.sql("SELECT status, error IS NOT NULL AS why FROM files ORDER BY path")
    assert [tuple(row.values()) for row in states] == [
        ("failed", 1),
        ("done", 0),
        ("skipped", 1),
        ("skipped", 1),
    ]
    assert store.search("theme dark", mode="keyword") == []
    assert store.ingest(tmp_path).errors == report.errors
    bad.write_text(json.dumps(chat(*BAKING)))
    assert store.ingest(tmp_path).turns.added == 4
    assert "no such file" in store.ingest(tmp_path / "missing").errors[0].reason


def test_an_undated_file_takes_its_modification_time(store, tmp_path):
    file = tmp_path / "a.json"
    file.write_text(json.dumps(chat(*BAKING)))
    os.utime(file, (1.6e9, 1.6e9))
    assert "modification time" in store.ingest(file).notes[0].reason
    assert store.get_recent()[0].created_at.timestamp() == 1.6e9


def test_settings_exclude_paths_and_projects_until_they_change(open_store, tmp_path):
    (tmp_path / "scratch").mkdir()
    (tmp_path / "scratch" / "a.json").write_text(json.dumps(chat(*BAKING)))
    (tmp_path / "b.jsonl").write_bytes(claude_lines(DATABASE, project="client-x"))
    picky = open_store(ingest={"exclude_paths": ["scratch"], "exclude_projects": ["client-*"]})
    report = picky.ingest(tmp_path)
    assert (report.turns.added, report.turns.skipped, len(report.skipped)) == (0, 4, 2)
    assert open_store().ingest(tmp_path).turns.added == 8


def test_the_stores_own_file_is_never_read(store, db_path):
    store.add_turns("s", chat(*BAKING))
    report = store.ingest(db_path.parent)
    assert (report.files.skipped, report.errors) == (3, [])


def test_a_dry_run_reports_and_writes_nothing(cli, store, tmp_path):
    file = tmp_path / "a.json"
    file.write_text(json.dumps(chat(*BAKING[:2])))
    store.ingest(file)
    file.write_text(json.dumps(chat(*BAKING)))
    turns = cli.json("ingest", file, "--dry-run")["turns"]
    assert (turns["added"], turns["unchanged"]) == (2, 2)
    assert everything(store) == [list(BAKING[:2])]


def test_replace_asks_and_then_reads_afresh(cli, store, tmp_path):
    file = tmp_path / "standup.txt"
    file.write_text("Anm: Hello.\nBob: Hi.\nAnm: Bye.\nBob: Later.\n")
    store.ingest(file)
    store.add_turns("other", chat(*BAKING))
    file.write_text(file.read_text().replace("Anm", "Ann"))
    assert "standup" in cli("ingest", "--replace", file, input="n\n", status=1).stderr
    assert store.search("Anm", mode="keyword")
    cli("ingest", "--replace", file, input="y\n")
    assert store.search("Anm", mode="keyword") == []
    assert sorted(session.id for session in store.get_sessions()) == ["other", "standup"]
    file.write_bytes(b'{"broken": ')
    cli("ingest", "--replace", "--yes", file, status=1)
    assert len(texts_of(store, "standup")) == 4


def dated_rows(texts, at, **fields):
    return "".join(json.dumps(turn | fields) + "\n" for turn in chat(*texts, at=at))


def test_the_same_words_on_another_day_are_new(store, tmp_path):
    for day in (1, 2):
        at = f"2024-03-0{day}T09:00:00Z"
        rows = dated_rows([f"Deploy on day {day}?", "Done."], at, session_id=SESSION)
        (tmp_path / f"log-{day}.jsonl").write_text(rows)
        (tmp_path / f"standup-{day}.json").write_text(json.dumps(chat("Any news?", "No.", at=at)))
    assert store.ingest(tmp_path).turns.added == 8
    assert texts_of(store, SESSION) == ["Deploy on day 1?", "Done.", "Deploy on day 2?", "Done."]


def test_a_copy_read_in_another_zone_or_saved_later_adds_nothing(open_store, tmp_path):
    cue = "WEBVTT\n\n00:01.000 --> 00:02.000\n<v Ann>Hello there.\n"
    for number, zone in enumerate(["UTC", "Asia/Kolkata"]):
        (tmp_path / f"{number}.json").write_text(json.dumps(chat(*BAKING, at="2024-03-01T09:00")))
        (tmp_path / f"{number}.vtt").write_text(cue)
        os.utime(tmp_path / f"{number}.vtt", (1e9 + number * 1e6,) * 2)
        added = open_store(store={"timezone": zone}).ingest(tmp_path).turns.added
    assert added == 0


def test_a_new_rule_for_secrets_doubles_nothing(open_store, tmp_path):
    file, texts = tmp_path / "a.json", ["Use ACME-1234 here.", "It is ACME-5678", "Fine."]
    file.write_text(json.dumps(chat(*texts)))
    open_store().ingest(file)
    file.write_text(json.dumps(chat(*texts, "More.")))
    open_store(secrets={"patterns": [r"ACME-\d+"]}).ingest(file)
    file.write_text(json.dumps(chat(*texts, "More.", "Yet more.")))
    (store := open_store()).ingest(file)
    (stored,) = everything(store)
    assert stored[2:] == ["Fine.", "More.", "Yet more."] and "ACME" not in "".join(stored)


def test_an_edit_to_a_file_brings_no_forgotten_turn_back(store, tmp_path):
    file = tmp_path / "a.json"
    file.write_text(json.dumps(chat(*BAKING)))
    os.utime(file, (1e9, 1e9))
    store.ingest(file)
    store.forget(user_id="default", session_id="a")
    file.write_text(json.dumps(chat(BAKING[0], "Edited.", *BAKING[2:])))
    store.ingest(file)
    assert everything(store) == [["Edited."]]


def test_what_another_file_brought_can_be_read_again_after_a_replace(cli, store, tmp_path):
    for name, texts in (("old", BAKING), ("new", [*BAKING, "More."])):
        (tmp_path / f"{name}.json").write_text(json.dumps(chat(*texts)))
        store.ingest(tmp_path / f"{name}.json")
    cli("ingest", "--replace", "--yes", tmp_path / "old.json", tmp_path / "missing", status=1)
    assert store.stats().turns == 5
    cli("ingest", "--replace", "--yes", tmp_path / "old.json")
    assert store.ingest(tmp_path / "new.json").turns.added == 1


def test_another_users_inbox_is_not_imported_as_ones_own(store, home):
    file = home / "episodestore-inbox" / "users" / "ann" / "a.json"
    file.parent.mkdir(parents=True)
    file.write_text(json.dumps(chat(*BAKING)))
    assert store.ingest(home).files.skipped == 1
    assert store.ingest(home, user_id="ann").files.added == 1
    assert store.ingest("~nobody-here/a.json").files.failed == 1
