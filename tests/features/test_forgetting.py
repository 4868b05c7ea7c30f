"""What is forgotten leaves every query, every byte of the file, and every later import."""

import gzip
import json
import random
import subprocess
import uuid
import zipfile
from datetime import UTC, datetime, timedelta

import pytest

from benchmarks.soak_load import faults_of
from episodestore import EpisodeStoreError, Forgotten, InvalidInputError, NotFoundError
from episodestore.features import forgetting
from episodestore.ingest import importing
from support import BAKING, DATABASE, TRAVEL, bytes_of, chat, sessions_in, texts_of

# The index keeps only the end of a word that starts like its neighbour, so we look for the end.
WORD, TRACE = "zqxwombatk", b"wombatk"
SECRET = (f"My {WORD} passphrase is under the mat.", f"I will remember the {WORD} passphrase.")
LATER = ("Which bus goes to the harbour?", "Take the number nine.")
ANN = {"user_id": "ann"}


def all_texts(store):
    return [row["content"] for row in store.sql("SELECT content FROM turns ORDER BY created_at")]


def dated(*texts):
    return [turn | {"timestamp": 1_700_000_000 + n} for n, turn in enumerate(chat(*texts))]


def claude_log(session, *texts):
    lines = [
        {
            "type": turn["role"],
            "uuid": str(uuid.UUID(int=n + 1)),
            "sessionId": str(uuid.UUID(int=session)),
            "timestamp": datetime.fromtimestamp(turn["timestamp"], UTC).isoformat(),
            "cwd": "/home/ann/shop",
            "message": {"role": turn["role"], "content": turn["content"]},
        }
        for n, turn in enumerate(dated(*texts))
    ]
    return "".join(f"{json.dumps(line)}\n" for line in lines)


SOURCES = {
    "log.jsonl": lambda *texts: claude_log(1, *texts),
    "dated.json": lambda *texts: json.dumps(dated(*texts)),
    "undated.json": lambda *texts: json.dumps(chat(*texts)),
    "named.json": lambda *texts: json.dumps({"id": "7", "messages": chat(*texts)}),
    "plain.txt": lambda *texts: "".join(f"{t['role']}: {t['content']}\n" for t in chat(*texts)),
}


@pytest.mark.parametrize("what", ["episode_id", "session_id", "before", "everything"])
def test_forgotten_words_are_in_no_byte_of_the_file(store, db_path, what):
    store.add_turns("other", chat(*TRAVEL), user_id="bob")
    store.add_turns("kept", chat(*DATABASE), **ANN)
    episode = store.add_episode("s", chat(*SECRET, at="2020-01-01"), {"topic": WORD}, **ANN)
    store.add_episode("s", chat(*BAKING), **ANN)  # it is indexed with the turn before it
    assert TRACE in bytes_of(db_path)
    choice = {"episode_id": episode.id, "session_id": "s", "before": "2021-01-01"}.get(what, True)

    gone = store.forget(**{what: choice}, **ANN)

    expected = {"session_id": (1, 2, 6), "everything": (2, 3, 10)}.get(what, (0, 1, 2))
    assert gone == Forgotten(*expected, erased=True)
    assert TRACE not in bytes_of(db_path)
    assert store.search(WORD, mode="keyword", **ANN) == []
    assert texts_of(store, "other", user_id="bob") == list(TRAVEL)
    assert faults_of(db_path) == []


def test_no_copy_survives_in_the_keyword_index(open_store, db_path):
    """FTS5 marks a deletion by writing the word again, and one `optimize` may keep the mark."""
    store = open_store(embedding={"model": "/no/such/model"})
    chance = random.Random(1)

    def add(name, count):
        texts = [
            " ".join(f"{chance.randrange(9999)}x{name}mark" for _ in range(20))
            for _ in range(count)
        ]
        store.add_turns(name, chat(*texts), **ANN)

    add("lasting", 400)
    for number, count in enumerate([1000, 5, 400, 50, 1000, 1]):
        add(f"n{number}", count)
        assert f"xn{number}mark".encode() in bytes_of(db_path)
        assert store.forget(session_id=f"n{number}", **ANN).erased
        assert f"xn{number}mark".encode() not in bytes_of(db_path)
    assert faults_of(db_path) == []


def test_part_of_an_episode_takes_its_vectors_and_descriptions_along(store, db_path, cli):
    turns = chat(*SECRET, at="2020-01-01") + chat(*BAKING, at="2020-01-02")
    said = {"topic": WORD, "summary": f"About {WORD}", "ticket": 7}
    episode = store.add_episode("s", turns, said, **ANN)
    vectors = store.sql("SELECT vector FROM turn_vectors WHERE position < 2")

    assert store.forget(before="2020-01-02", **ANN) == Forgotten(0, 0, 2, erased=True)

    left = store.get_episode(episode.id, **ANN)
    assert [turn.position for turn in left.turns] == [2, 3, 4, 5]
    assert left.metadata == {"ticket": 7}
    assert store.get_sessions("ann")[0].started_at == datetime(2020, 1, 2, tzinfo=UTC)
    held = bytes_of(db_path)
    assert TRACE not in held
    assert len(vectors) == 2 and not any(row["vector"].lower() in held for row in vectors)
    assert sessions_in(store.search("how to make a loaf", mode="vector", **ANN)) == ["s"]
    assert faults_of(db_path) == []


def test_a_forgotten_user_leaves_no_name_title_path_topic_or_checkpoint(store, db_path, tmp_path):
    user = store.for_user(f"{WORD}-user")
    (tmp_path / f"{WORD}.json").write_text(json.dumps(chat(*SECRET)))
    user.ingest(tmp_path, project=WORD)
    for number in range(4):
        user.add_turns(f"{WORD}{number}", chat(*SECRET), title=WORD, metadata={WORD: WORD})
    user.checkpoint(f"{WORD}0", note=WORD)
    user.topics()

    user.forget(everything=True)

    assert store.users() == [] and store.sql("SELECT * FROM files") == []
    assert TRACE not in bytes_of(db_path)
    user.add_turns("again", chat(*LATER))
    assert store.users() == [user.user_id]


def test_a_big_user_goes_in_several_transactions(store, monkeypatch):
    monkeypatch.setattr(forgetting, "BATCH_TURNS", 3)
    for number in range(5):
        store.add_episode(f"s{number}", chat(*LATER), **ANN)
    assert store.forget(everything=True, **ANN) == Forgotten(5, 5, 10, erased=True)
    assert all_texts(store) == []


def test_before_is_exact_for_a_time_and_the_start_of_a_phrase(store):
    noon = datetime(2020, 3, 5, 12, tzinfo=UTC)
    moments = [noon - timedelta(days=9), noon - timedelta(milliseconds=1), noon]
    store.add_turns("s", [chat(f"turn {n}", at=at)[0] for n, at in enumerate(moments)], **ANN)
    assert store.forget(before="March 2020", **ANN).turns == 1
    assert store.forget(before="2020-03-05", **ANN).turns == 0
    assert store.forget(before=noon.isoformat(), **ANN).turns == 1
    assert all_texts(store) == ["turn 2"]


@pytest.mark.parametrize(
    "choice",
    [{}, {"session_id": "s", "everything": True}, {"everything": "no"}, {"before": "soonish"}],
)
def test_an_unclear_request_forgets_nothing(store, choice):
    store.add_turns("s", chat(*LATER), **ANN)
    with pytest.raises(EpisodeStoreError, match=r"exactly one|everything|before"):
        store.forget(**choice, **ANN)
    with pytest.raises(NotFoundError):
        store.forget(session_id="s", user_id="bob")
    assert all_texts(store) == list(LATER)


@pytest.mark.parametrize("name", SOURCES)
def test_no_copy_of_a_source_brings_it_back_but_later_turns_arrive(store, db_path, tmp_path, name):
    write, source = SOURCES[name], tmp_path / name
    source.write_text(write(*DATABASE[:2], *SECRET))
    store.ingest(source, **ANN)
    for format in ("json", "jsonl", "csv"):
        (tmp_path / f"export.{format}").write_text(store.export(format=format, **ANN))
    store.forget(session_id=store.get_sessions("ann")[0].id, **ANN)

    (tmp_path / f"moved-{name}").write_text(source.read_text())
    (tmp_path / f"{name}.gz").write_bytes(gzip.compress(source.read_bytes()))
    (tmp_path / f"older-{name}").write_text(write(*DATABASE[:2], SECRET[0], SECRET[1][:-9]))
    assert store.ingest(tmp_path, **ANN).errors == []
    assert store.get_sessions("ann") == []

    grown = (*DATABASE[:2], SECRET[0], f"{SECRET[1]} Truly.")
    for later in (LATER[:1], LATER):
        source.write_text(write(*grown, *later))
        store.ingest(source, **ANN)
        assert all_texts(store) == list(later)
    assert len(store.get_sessions("ann")) == 1
    assert TRACE not in bytes_of(db_path)
    assert faults_of(db_path) == []


def test_a_fork_brings_only_its_own_turns(store, db_path, tmp_path):
    (tmp_path / "first.jsonl").write_text(claude_log(1, *SECRET))
    store.ingest(tmp_path, **ANN)
    store.forget(everything=True, **ANN)

    (tmp_path / "fork.jsonl").write_text(claude_log(2, *SECRET, *LATER))
    branch = {"id": "b", "title": WORD, "messages": dated(*SECRET, *TRAVEL[:2])}
    (tmp_path / "branch.json").write_text(json.dumps(branch))
    store.ingest(tmp_path, **ANN)

    assert sorted(all_texts(store)) == sorted([*LATER, *TRAVEL[:2]])
    assert TRACE not in bytes_of(db_path)


def test_the_same_words_may_be_said_again_and_by_another_user(store, tmp_path):
    source = tmp_path / "talk.json"
    source.write_text(json.dumps({"id": "1", "messages": dated(*SECRET)}))
    store.ingest(source, **ANN)
    store.forget(everything=True, **ANN)
    assert store.ingest(source, user_id="bob").turns.added == 2
    source.write_text(json.dumps({"id": "2", "messages": chat(*SECRET, at="2025-01-01")}))
    assert store.ingest(source, **ANN).turns.added == 2


def test_a_title_goes_with_the_only_turns_that_had_its_words(store, db_path, tmp_path):
    source = tmp_path / "talk.json"
    talk = {"id": "1", "title": f"The {WORD}", "messages": dated(*SECRET, *LATER)}
    source.write_text(json.dumps(talk))
    store.ingest(source, **ANN)
    store.add_turns("own", dated("A passphrase?", "Yes.", *LATER), title="Passphrase", **ANN)

    store.forget(before=1_700_000_002, **ANN)
    source.write_text(json.dumps(talk, indent=1))
    store.ingest(source, **ANN)

    assert {s.id: s.title for s in store.get_sessions("ann")} == {"1": None, "own": "Passphrase"}
    assert TRACE not in bytes_of(db_path)


@pytest.mark.parametrize("order", [(1,), (2, 1)])
def test_forks_lose_the_title_that_forgotten_turns_gave_them(store, db_path, tmp_path, order):
    talks = [SECRET, (*SECRET, *LATER), (*SECRET, *LATER, *TRAVEL)]
    for number, texts in enumerate(talks, 1):
        (tmp_path / f"{number}.jsonl").write_text(claude_log(number, *texts))
        store.ingest(tmp_path, **ANN)

    for number in order:
        store.forget(session_id=str(uuid.UUID(int=number)), **ANN)

    assert TRACE not in bytes_of(db_path)
    (tmp_path / "moved.jsonl").write_text(claude_log(3, *talks[2], *BAKING))
    (tmp_path / "new-fork.jsonl").write_text(claude_log(4, *talks[2], *DATABASE))
    store.ingest(tmp_path, **ANN)
    assert TRACE not in bytes_of(db_path) and faults_of(db_path) == []


@pytest.mark.parametrize("what", [{"session_id": "slack-C1"}, {"before": 1_709_251_250}])
def test_a_thread_loses_the_title_that_its_channel_gave_it(store, db_path, tmp_path, what):
    said = [(SECRET[0], 200, 200), ("Thanks", 300, 200), (LATER[0], 400, 400), ("Nine", 500, 400)]
    said.append((SECRET[1], 100, 100))  # its thread begins only after it is forgotten
    messages = [
        {"type": "message", "user": "U1", "text": text}
        | {"ts": f"1709251{at}.000100", "thread_ts": f"1709251{root}.000100"}
        for text, at, root in said
    ]

    def ingest(name):
        with zipfile.ZipFile(tmp_path / name, "w") as export:
            export.writestr("users.json", json.dumps([{"id": "U1", "real_name": "Ann"}]))
            export.writestr("channels.json", json.dumps([{"id": "C1", "name": "general"}]))
            export.writestr("general/2024-03-01.json", json.dumps(messages))
        store.ingest(tmp_path / name, **ANN)

    ingest("a.zip")
    store.forget(**what, **ANN)
    assert TRACE not in bytes_of(db_path)
    assert (LATER[0] in [s.title for s in store.get_sessions("ann")]) == ("before" in what)
    messages.append(messages[1] | {"text": "A late reply", "ts": "1709251900.000100"})
    messages.append(messages[1] | {"ts": "1709251950.000100", "thread_ts": "1709251100.000100"})
    ingest("b.zip")
    assert TRACE not in bytes_of(db_path)


def test_a_project_goes_and_no_other(store, db_path):
    for name, project in [("a", "shop"), ("b", "shop"), ("c", "shops"), ("d", None)]:
        store.add_turns(name, chat(*SECRET if project == "shop" else LATER), project=project, **ANN)
    store.add_turns("a", chat(*LATER), project="shop", user_id="bob")
    assert store.forget(project="shop", **ANN) == Forgotten(2, 2, 4, erased=True)
    assert sorted(s.id for s in store.get_sessions("ann")) == ["c", "d"]
    assert TRACE not in bytes_of(db_path) and store.stats("bob").turns == 2
    with pytest.raises(InvalidInputError, match="project"):
        store.forget(project="", **ANN)


def test_the_start_of_a_random_id_is_enough_and_names_one_thing_for_good(store):
    ids = ["3f2a9c10-0000-4000-8000-00000000000a", "3f2a77d1-0000-4000-8000-00000000000b"]
    episodes = [store.add_episode(each, chat(*LATER), **ANN) for each in ids]
    store.add_turns("3f2a9c-of-bob", chat(*LATER), user_id="bob")
    with pytest.raises(NotFoundError, match="several ids"):
        store.forget(session_id="3f2a", **ANN)
    assert store.forget(session_id="3f2a9c", **ANN).sessions == 1

    store.add_turns(f"{ids[0]}0", chat(*LATER), **ANN)
    for gone in (ids[0], "3f2a9c"):
        with pytest.raises(NotFoundError):
            store.forget(session_id=gone, **ANN)
    assert store.forget(episode_id=episodes[1].id[:8], **ANN).turns == 2
    assert [s.id for s in store.get_sessions("ann")] == [f"{ids[0]}0"]


def test_a_programs_number_is_not_taken_for_the_start_of_a_random_id(store):
    store.add_turns("10427731-0000-4000-8000-00000000000a", chat(*LATER), **ANN)
    with pytest.raises(NotFoundError, match="give its whole id"):
        store.forget(session_id="1042", **ANN)
    assert store.forget(session_id="10427731", **ANN).sessions == 1


def test_a_name_is_shortened_only_before_a_person_and_never_once_it_is_gone(store, cli):
    for name in ("sess_1", "sess_10", "holiday-plans"):
        store.add_turns(name, chat(*LATER))
    store.forget(user_id="default", session_id="sess_1")
    assert (
        "no session 'sess_1'" in cli("forget", "--session", "sess_1", input="y\n", status=1).stderr
    )
    with pytest.raises(NotFoundError, match="'holiday-plans', give its whole id"):
        store.forget(user_id="default", session_id="holiday")
    assert LATER[0] in cli("show", "holiday").stdout
    assert "all of holiday-plans" in cli("forget", "--session", "holiday", input="y\n").stderr
    assert [session.id for session in store.get_sessions()] == ["sess_10"]


def test_a_dry_run_works_on_a_copy_that_has_no_name(store, tmp_path, monkeypatch):
    """So there is nothing to remove, however the run is killed."""
    store.add_turns("s", chat(*SECRET))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", None)
    with importing.rehearsal(store._core.settings) as copy:
        with copy.database.reading() as db:
            assert db.filename == "" and db.execute("SELECT count(*) FROM turns").get == 2
        assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", ["talk.json", "export.json"])
def test_replace_brings_it_back(store, cli, tmp_path, name):
    (tmp_path / "talk.json").write_text(json.dumps(dated(*SECRET)))
    store.ingest(tmp_path)
    (tmp_path / "export.json").write_text(store.export())
    store.forget(user_id="default", everything=True)
    if name == "talk.json":  # the copy's own marks must not stand in the way
        store.ingest(tmp_path)
    cli("ingest", tmp_path / name, "--replace", "--yes")
    assert all_texts(store) == list(SECRET)


def test_replace_erases_a_secret_that_is_now_redacted(store, cli, db_path, tmp_path, monkeypatch):
    (tmp_path / "talk.json").write_text(json.dumps(dated(*SECRET)))
    for name, texts in enumerate((BAKING, DATABASE, TRAVEL)):
        store.add_turns(str(name), chat(*texts * 20))
    store.ingest(tmp_path)
    monkeypatch.setenv("EPISODES_SECRETS_PATTERNS", WORD)
    cli("ingest", tmp_path, "--replace", "--yes")
    assert "My [redacted: custom pattern] passphrase is under the mat." in all_texts(store)
    assert TRACE not in bytes_of(db_path) and faults_of(db_path) == []


def test_a_reader_that_holds_the_wal_is_reported_and_the_next_call_finishes(
    open_store, db_path, caplog
):
    store = open_store(store={"lock_timeout_seconds": 0.1})
    store.add_turns("s", chat(*SECRET), **ANN)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["sqlite3", db_path], **pipes) as shell:
        print("BEGIN; SELECT count(*) FROM turns;", file=shell.stdin, flush=True)
        assert shell.stdout.readline() == "2\n"
        assert not store.forget(session_id="s", **ANN).erased
    assert "not yet from the disk" in caplog.text
    assert all_texts(store) == []
    assert "erasure is unfinished" in faults_of(db_path)[0]

    assert store.forget(before=0, **ANN) == Forgotten(0, 0, 0, erased=True)
    assert TRACE not in bytes_of(db_path)
    assert faults_of(db_path) == []


def test_the_command_shows_what_would_go_and_asks(store, cli):
    store.add_turns("s", chat(*SECRET), title="Keys")
    store.add_turns("t", chat(*LATER))
    cli("forget", status=2)
    assert "all of s Keys (2 turns)" in cli("forget", "--session", "s", status=1).stderr
    assert len(all_texts(store)) == 4
    assert "Forgot 2 turns" in cli("forget", "--session", "s", input="y\n").stdout
    gone = cli.json("forget", "--everything", "--yes")
    assert gone == {"sessions": 1, "episodes": 1, "turns": 2, "erased": True}
