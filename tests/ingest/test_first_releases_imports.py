"""What the first release imported or forgot is known again, though it left no marks."""

import json
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

from episodestore.cli import main
from episodestore.ingest.editing import refresh_description
from episodestore.storage import erasing
from support import BAKING, TRAVEL, Cli, chat

IMPORT_FOR_TWO_AND_FORGET_ONE = """
import sys, episodestore
config = {"embedding": {"model": "/no/such/model"}, "store": {"timezone": "UTC"}}
for file in sys.argv[1:]:
    with episodestore.EpisodeStore(file + ".db", config=config) as store:
        for user in ("keeps", "forgets"):
            assert not store.ingest(file, user_id=user).errors
        for session in store.get_sessions("forgets"):
            store.forget(user_id="forgets", session_id=session.id)
"""
NEW = "Something new."


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def whatsapp(texts, names=("Ann", "Bob"), start=0):
    lines = [f"13/03/2024, 09:{n:02} - {names[n % 2]}: {text}\n" for n, text in enumerate(texts)]
    return "".join(lines[start:])


def table(texts, start=0):
    rows = [f'abc,user,"{text}",2025-03-14 09:{n:02}\n' for n, text in enumerate(texts)]
    return "session_id,role,content,timestamp\n" + "".join(rows[start:])


def dialogue(texts, names=("Ann", "Bob")):
    return "".join(f"{names[n % 2]}: {text}\n" for n, text in enumerate(texts))


SAID, MORE = (*BAKING, *TRAVEL), (*BAKING, *TRAVEL, NEW)
RENAMED = ("Annie", "Bob Smith")
WITH_COLON = ("Ann", "Work: Bob")
SECRET = ("Use ACME-12345678 for the zebrafish.", "Noted.")
IN_ZONE = {"store": {"timezone": "Asia/Kolkata"}}
# The file as the first release read it; its later name and text; and the later settings.
CASES = {
    "grown log": ("a.jsonl", jsonl(chat(*SAID)), "a.jsonl", jsonl(chat(*MORE)), {}),
    "moved log": ("a.jsonl", jsonl(chat(*SAID)), "b.jsonl", jsonl(chat(*MORE)), {}),
    "rolled log": ("a.jsonl", jsonl(chat(*SAID)), "a.jsonl", jsonl(chat(*MORE)[4:]), {}),
    "rolled table": ("a.csv", table(SAID), "a.csv", table(MORE, start=4), {}),
    "other zone": ("a.csv", table(SAID), "a.csv", table(MORE), IN_ZONE),
    "later export": ("a.txt", whatsapp(SAID), "b.txt", whatsapp(MORE, start=3), {}),
    "one renamed": ("a.txt", whatsapp(SAID), "b.txt", whatsapp(MORE, ("Ann", "Rob")), {}),
    "all renamed": ("a.txt", whatsapp(SAID), "a.txt", whatsapp(MORE, RENAMED), {}),
    "colon": ("a.txt", whatsapp(SAID, WITH_COLON), "b.txt", whatsapp(MORE, WITH_COLON), {}),
    "other speakers": ("a.txt", dialogue(SAID), "a.txt", dialogue(MORE, RENAMED), {}),
    "split turn": (
        "a.json",
        json.dumps(chat(BAKING[0], " ".join(TRAVEL[:3]), BAKING[2])),
        "a.json",
        json.dumps(chat(BAKING[0], *TRAVEL[:3], BAKING[2], NEW)),
        {},
    ),
    "new secret": (
        "a.json",
        json.dumps(chat(*SECRET)),
        "a.json",
        json.dumps(chat(*SECRET, NEW)),
        {"secrets": {"patterns": [r"ACME-\d+"]}},
    ),
}


CUES = [f"[00:0{n}.000 --> 00:0{n}.900]  {text}\n\n" for n, text in enumerate(SAID)]
# The first release did not know the word for noon, and joined each such line to the one before.
AT_NOON = [
    f"2025/3/{14 + n // 2} {('上午9', '中午12')[n % 2]}:05 - {'AB'[n % 2]}: {text}\n"
    for n, text in enumerate(SAID)
]
NOTE = "The zebrafish plan is ours.\n"
RECUT = {
    "sbv": (
        "a.sbv",
        "0:00:00.500,0:00:02.400\nWe ship on Monday.\n\n0:00:02.400,0:00:05.000\nGood.\n",
    ),
    "console": (
        "a.txt",
        "[00:00.000 --> 00:02.400]  We ship on Monday.\n[00:02.400 --> 00:05.000]  Good.\n",
    ),
}


def captions(*more):
    """The first release stopped at the second cue, whose timing has no spaces."""
    texts = ("Zebrafish one.", "Zebrafish two.", "Zebrafish three.", *more)
    cues = [
        f"00:0{n}.000-->00:0{n}.900\n<v {'AB'[n % 2]}>{text}\n\n" for n, text in enumerate(texts)
    ]
    return "WEBVTT\n\n" + "".join(cues).replace("-->", " --> ", 1)


def slack(*posts):
    def record(second, text, is_block):
        block = {"blocks": [{"type": "section", "text": {"type": "mrkdwn", "text": text}}]}
        post = {"type": "message", "user": "U1", "ts": f"{second}.000100", "text": text}
        return post | block | {"text": ""} if is_block else post

    return json.dumps([record(*post) for post in posts])


def research(*ids):
    """Conversations that end in a Deep Research report."""
    report = {"report_message": {"content": {"parts": ["Zebrafish report."]}}}
    widget = {"author": {"role": "tool"}, "metadata": {"chatgpt_sdk": {"widget_state": report}}}

    def conversation(id):
        asked = {"author": {"role": "user"}, "content": {"parts": [NEW if id == "new" else "Go."]}}
        nodes = {f"{id}-q": {"parent": None, "message": asked}}
        nodes |= {} if id == "new" else {f"{id}-w": {"parent": f"{id}-q", "message": widget}}
        return {"id": id, "mapping": nodes, "current_node": [*nodes][-1], "create_time": 1.7e9}

    return json.dumps([conversation(id) for id in ids])


MARKED = ("Are you coming?", "\u200eZebrafish first.", "Good.", "\u200eZebrafish last.")
POSTS = (
    (1700000000, "Zebrafish first.", True),
    (1700000001, "Lunch?", False),
    (1700000002, "Zebrafish last.", True),
)
# The first release passed over the messages about zebrafish. The file then, and later.
OVERLOOKED = {
    "cues": ("a.vtt", captions(), "a.vtt", captions(NEW)),
    "marked text": ("a.txt", whatsapp(MARKED), "b.txt", whatsapp((*MARKED, NEW))),
    "blocks": ("a.json", slack(*POSTS), "b.json", slack(*POSTS, (4000000000, NEW, True))),
    "report": ("a.json", research("old"), "b.json", research("new", "old")),
}
FILES = (
    RECUT
    | {(case, how): found[:2] for case, found in OVERLOOKED.items() for how in ("touched", "grown")}
    | {(case, "merged"): OVERLOOKED[case][:2] for case in ("marked text", "blocks", "report")}
    | {("cues", "copied"): ("a.vtt", captions()), ("sbv", "copied"): RECUT["sbv"]}
    | {(case, "two stores"): found[:2] for case, found in (RECUT | OVERLOOKED).items()}
    | {"untitled": ("a.txt", whatsapp(MARKED))}
    | {"in part": ("a.txt", "".join(AT_NOON))}
    | {"amid": ("a.txt", whatsapp(MARKED[:3]))}
    | {"reused": RECUT["console"]}
    | {case: found[:2] for case, found in CASES.items()}
    | {
        "forgotten later": ("a.vtt", captions()),
        "note": ("a.txt", NOTE),
        "morning": ("a.json", json.dumps(chat(*BAKING, at="2025-01-01T09:00Z"))),
    }
)


@pytest.fixture(scope="module")
def imported(first_release_code, tmp_path_factory):
    """For each case a file, and beside it the store that the first release made of it."""
    files = {case: tmp_path_factory.mktemp("case") / name for case, (name, _) in FILES.items()}
    for case, (_, text) in FILES.items():
        files[case].write_text(text)
    home = tmp_path_factory.mktemp("home")
    env = {"PYTHONPATH": str(first_release_code), "HOME": str(home)}
    line = [sys.executable, "-c", IMPORT_FOR_TWO_AND_FORGET_ONE, *files.values()]
    subprocess.run(line, env=env, cwd=home, check=True)
    return files


@pytest.fixture
def upgrade(imported, open_store):
    def open_case(case, **settings):
        store = open_store(f"{imported[case]}.db", embedding={"model": "/no/such"}, **settings)
        return store, imported[case].parent

    return open_case


def texts(store, user):
    rows = store.sql("SELECT content FROM turns WHERE user_id = ? ORDER BY position", [user])
    return [row["content"] for row in rows]


@pytest.mark.parametrize("case", CASES)
def test_only_what_is_new_is_added(upgrade, case):
    *_, later_name, later_text, settings = CASES[case]
    store, folder = upgrade(case, **settings)
    kept = len(texts(store, "keeps"))
    (folder / later_name).write_text(later_text)
    for user in ("keeps", "forgets"):
        store.ingest(folder / later_name, user_id=user)
    assert texts(store, "keeps")[kept:] == texts(store, "forgets") == [NEW]


@pytest.mark.parametrize("how", ["touched", "grown"])
@pytest.mark.parametrize("case", OVERLOOKED)
def test_what_was_passed_over_in_a_forgotten_session_stays_out(upgrade, case, how):
    name, text, later_name, later_text = OVERLOOKED[case]
    store, folder = upgrade((case, how))
    if how == "touched":
        Cli(f"{folder / name}.db")("reread", "--user", "forgets", "--yes")
        (folder / name).write_text(text)
        assert "forgotten" in str(store.ingest(folder / name, user_id="forgets").notes)
        assert texts(store, "forgets") == []
    for _ in range(2):
        (folder / later_name).write_text(later_text)
        store.ingest(folder / later_name, user_id="forgets")
        assert texts(store, "forgets") == [NEW]


@pytest.mark.parametrize("case", ["marked text", "blocks", "report"])
def test_it_stays_out_of_a_store_that_took_the_forgetting_in(imported, store, cli, case):
    *_, later_name, later_text = OVERLOOKED[case]
    file = imported[case, "merged"]
    cli("merge", f"{file}.db")
    file.with_name(later_name).write_text(later_text)
    store.ingest(file.with_name(later_name), user_id="forgets")
    assert texts(store, "forgets") == [NEW]


def test_a_merge_deletes_what_was_passed_over_between_forgotten_turns(imported, store, cli):
    later = imported["amid"].with_name("b.txt")
    later.write_text(whatsapp((*MARKED[:3], NEW)))
    for user in ("keeps", "forgets"):
        store.ingest(later, user_id=user)
    cli("merge", f"{imported['amid']}.db", "--yes")
    assert texts(store, "forgets") == [NEW]
    assert "Zebrafish first." in "".join(texts(store, "keeps"))


def merge(other, into, *words):
    return CliRunner().invoke(main, ["merge", str(other), "--db", str(into), *words]).exit_code


@pytest.mark.parametrize("order", ["merge, read", "read, merge", "merge the reader"])
@pytest.mark.parametrize("case", RECUT | OVERLOOKED)
def test_a_merge_knows_a_forgotten_file_however_it_is_cut(
    imported, open_store, tmp_path, case, order
):
    file = imported[case, "two stores"]
    old, new = shutil.copy(f"{file}.db", tmp_path / "old.db"), tmp_path / "new.db"
    store = open_store(new, embedding={"model": "/no/such"})
    if order == "merge, read":
        assert merge(old, new) == 0
        assert store.sql("SELECT * FROM files") == []
    copy = shutil.copy(file, tmp_path)
    for user in ("forgets", "stranger"):
        store.ingest(copy, user_id=user)
    whole = texts(store, "stranger")
    if order == "read, merge":
        assert (merge(old, new), texts(store, "forgets")) == (1, whole)
        assert merge(old, new, "--yes") == 0
    elif order == "merge the reader":
        assert merge(new, old) == 0
        store = open_store(old, embedding={"model": "/no/such"})
    assert (texts(store, "forgets"), texts(store, "stranger")) == ([], whole)


def test_what_is_left_of_a_partly_forgotten_file_takes_the_place_of_its_new_cut(
    upgrade, store, db_path, tmp_path
):
    old, folder = upgrade("in part")
    (session,) = old.sql("SELECT key FROM stored_sessions WHERE id = 'a'")
    with old._core.database.writing() as db:
        erasing.forget_turns(db, session["key"], {0}, refresh_description)
    store.ingest(shutil.copy(folder / "a.txt", tmp_path), user_id="keeps")
    for words in (["--yes"], []):
        assert merge(folder / "a.txt.db", db_path, *words) == 0
        assert texts(store, "keeps") == texts(old, "keeps") != []


def test_a_file_is_also_known_if_its_session_is_forgotten_after_the_merge(imported, store, db_path):
    file = imported["sbv", "two stores"]
    assert merge(f"{file}.db", db_path) == 0
    store.forget(user_id="keeps", session_id="a")
    assert "--replace" in str(store.ingest(file, user_id="keeps").skipped)
    assert texts(store, "keeps") == []


@pytest.mark.parametrize("name", ["b.txt", "WhatsApp Chat with Bob.txt"])
@pytest.mark.parametrize("order", [list, reversed])
def test_a_chat_that_two_stores_name_and_read_differently_is_merged_into_one(
    imported, open_store, tmp_path, name, order
):
    file = imported["untitled"]
    paths = [shutil.copy(f"{file}.db", tmp_path / "old.db"), tmp_path / "new.db"]
    stores = [open_store(path, embedding={"model": "/no/such"}) for path in paths]
    stores[1].ingest(shutil.copy(file, tmp_path / name), user_id="keeps")
    whole = sorted(texts(stores[1], "keeps"))
    _, target = order(stores)
    for _ in range(2):
        assert merge(*order(paths)) == 0
        assert (sorted(texts(target, "keeps")), len(target.get_sessions("keeps"))) == (whole, 1)


GROWS_ELSEWHERE_AND_ANOTHER_IS_FORGOTTEN = """
import episodestore
config = {"embedding": {"model": "/no/such/model"}, "store": {"timezone": "UTC"}}
with episodestore.EpisodeStore("old.db", config=config) as store:
    for name in ("a.txt", "longer.txt", "note.txt"):
        store.ingest(name)
    store.forget(user_id="default", session_id="note")
"""


def test_a_file_whose_session_went_on_elsewhere_is_not_taken_for_forgotten(
    first_release_code, store, db_path, tmp_path
):
    for name, text in (("a", "".join(CUES[:6])), ("longer", "".join(CUES)), ("note", NOTE)):
        (tmp_path / f"{name}.txt").write_text(text)
    line = [sys.executable, "-c", GROWS_ELSEWHERE_AND_ANOTHER_IS_FORGOTTEN]
    env = {"PYTHONPATH": str(first_release_code), "HOME": str(tmp_path)}
    subprocess.run(line, env=env, cwd=tmp_path, check=True)
    store.ingest(tmp_path / "a.txt")
    before = texts(store, "default")
    assert merge(tmp_path / "old.db", db_path) == 0
    assert set(texts(store, "default")) >= set(before) != set()


@pytest.mark.parametrize("case", ["cues", "sbv"])
def test_a_copy_in_another_folder_brings_nothing_back_unasked(imported, upgrade, tmp_path, case):
    store, _ = upgrade((case, "copied"))
    file = imported[case, "copied"]
    copy = shutil.copy(file, tmp_path)
    store.ingest(copy, user_id="forgets")
    assert texts(store, "forgets") == []
    Cli(f"{file}.db")("ingest", copy, "--replace", "--yes", "--user", "forgets")
    assert texts(store, "forgets")


def test_it_also_stays_out_if_the_session_is_forgotten_after_the_upgrade(upgrade):
    store, folder = upgrade("forgotten later")
    store.forget(user_id="keeps", session_id="a")
    (folder / "a.vtt").write_text(captions(NEW))
    store.ingest(folder / "a.vtt", user_id="keeps")
    assert texts(store, "keeps") == [NEW]


def test_a_forgotten_note_may_grow(upgrade):
    store, folder = upgrade("note")
    (folder / "a.txt").write_text(NOTE + "One more line.\n")
    assert not store.ingest(folder / "a.txt", user_id="forgets").errors
    assert "zebrafish" not in "".join(texts(store, "forgets"))


def test_the_same_words_at_another_time_are_new(upgrade):
    store, folder = upgrade("morning")
    (folder / "b.json").write_text(json.dumps(chat(*BAKING, at="2025-01-01T15:00Z")))
    for user in ("keeps", "forgets"):
        assert store.ingest(folder / "b.json", user_id=user).turns.added == 4


@pytest.mark.parametrize("case", RECUT)
def test_a_file_that_is_now_cut_differently_waits(upgrade, case):
    store, folder = upgrade(case)
    file, before = folder / RECUT[case][0], texts(store, "keeps")
    for more in ("", "\n"):
        file.write_text(RECUT[case][1] + more)
        assert "reread" in str(store.ingest(file, user_id="keeps").skipped)
        assert "--replace" in str(store.ingest(file, user_id="forgets").skipped)
    assert (texts(store, "keeps"), texts(store, "forgets")) == (before, [])


def test_another_conversation_under_an_old_name_does_not_wait(upgrade):
    store, folder = upgrade("reused")
    (folder / "a.txt").write_text(dialogue(BAKING))
    assert store.ingest(folder / "a.txt", user_id="keeps").turns.added == len(BAKING)


def test_a_slack_channel_is_known_by_its_garbled_name(open_store, tmp_path):
    store = open_store(embedding={"model": "/no/such"})
    day = [{"type": "message", "ts": "1700000000.000100", "user": "U1", "text": "Lunch?"}]
    for name in ("café".encode().decode("cp437"), "café"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "2023-11-14.json").write_text(json.dumps(day))
        store.ingest(tmp_path / name, user_id="ann")
    assert texts(store, "ann") == ["Lunch?"]
