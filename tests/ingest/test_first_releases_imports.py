"""What the first release imported or forgot is known again, though it left no marks."""

import json
import subprocess
import sys

import pytest

from support import BAKING, TRAVEL, chat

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
FILES = (
    RECUT
    | {"reused": RECUT["console"]}
    | {case: found[:2] for case, found in CASES.items()}
    | {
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
