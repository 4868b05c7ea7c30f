"""A session as an application's history: messages kept whole, edits, and what each call costs."""

import json
import threading
from contextlib import contextmanager
from io import BytesIO

import pytest
from PIL import Image

from episodestore import InvalidInputError, NotFoundError, to_jsonable
from episodestore.ingest import pending
from support import BAKING, DATABASE, TRAVEL, bytes_of, chat, sessions_in, texts_of

CALL = {"name": "forecast", "arguments": '{"town":  "Zzyzx"}'}
RESULT = '{"outlook": "heavy drizzle"}'
ASKED, ANSWERED = "Will it rain in Lisbon?", "Take an umbrella."
FRAMEWORKS = {
    "chat": [
        {"role": "user", "content": ASKED},
        {"role": "assistant", "content": None, "tool_calls": [{"id": "callq7", "function": CALL}]},
        {"role": "tool", "tool_call_id": "callq7", "content": RESULT},
        {"role": "assistant", "content": ANSWERED},
    ],
    "responses": [
        {"role": "user", "content": ASKED},
        {"id": "same", "type": "reasoning", "summary": [], "encrypted_content": "gAAAAAB9x_Q-3z=="},
        {"id": "same", "type": "function_call", "call_id": "callq7", **CALL},
        {"type": "function_call_output", "call_id": "callq7", "output": RESULT},
        {"id": "same", "role": "assistant", "content": [{"type": "output_text", "text": ANSWERED}]},
    ],
    "anthropic": [
        {"role": "user", "content": ASKED},
        {
            "role": "assistant",
            "content": [
                {
                    "type": "thinking",
                    "thinking": "Zzyzx, perhaps.",
                    "signature": "EqQBCgIYAhI=",
                },
                {"type": "text", "text": "Let me look."},
                {"type": "tool_use", "id": "callq7", "name": "forecast", "input": {"z": 1, "a": 2}},
            ],
        },
        {
            "role": "user",
            "content": [
                {"type": "tool_result", "tool_use_id": "callq7", "content": RESULT},
                {"type": "text", "text": "Be brief."},
            ],
        },
        {"role": "assistant", "content": [{"type": "text", "text": ANSWERED}]},
    ],
    "langchain": [
        {"type": "human", "data": {"content": ASKED, "type": "human"}},
        {"type": "ai", "content": "", "tool_calls": [{"id": "callq7", "name": "forecast"}]},
        {"type": "tool", "content": RESULT, "tool_call_id": "callq7", "name": "forecast"},
        {"type": "ai", "content": ANSWERED},
    ],
    "pydantic-ai": [
        {"kind": "request", "parts": [{"part_kind": "user-prompt", "content": ASKED}]},
        {"kind": "response", "parts": [{"part_kind": "tool-call", "tool_call_id": "callq7"}]},
        {"kind": "request", "parts": [{"part_kind": "tool-return", "content": json.loads(RESULT)}]},
        {"kind": "response", "parts": [{"part_kind": "text", "content": ANSWERED}]},
    ],
}


def found(store, word, **options):
    return sessions_in(store.search(word, mode="keyword", **options))


def numbered(*texts):
    return [turn | {"id": f"m{index}"} for index, turn in enumerate(chat(*texts, at=1_700_000_000))]


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_messages_come_back_exactly_and_only_their_words_are_found(store, framework):
    messages = FRAMEWORKS[framework]
    added = store.add_messages("s", messages)

    assert json.dumps(store.get_messages("s")) == json.dumps(messages)
    assert added == store.get_turns("s")
    assert [(t.role, t.content) for t in (added[0], added[-1])] == [
        ("user", ASKED),
        ("assistant", ANSWERED),
    ]
    assert all(found(store, word) == ["s"] for word in ("Lisbon", "drizzle", "umbrella"))
    assert not any(found(store, word) for word in ("callq7", "forecast", "Zzyzx", "outlook"))
    assert "\n\n\n" not in store.context("rain in Lisbon")
    assert store.get_messages("s", last=2) == messages[-1:]  # not a result without its call
    assert store.get_messages("s", last=len(messages)) == messages
    assert store.get_messages("s", last=0) == []


def test_secrets_leave_messages_and_metadata_and_arguments_stay_json(store, db_path):
    login = json.dumps({"user": "ann", "password": "hunter2Xq9z"})
    call = {"type": "function_call", "call_id": "c", "arguments": login}
    store.add_messages("s", [call, {"type": "function_call_output", "output": login}])
    store.add_turns("s", [{"role": "user", "content": "Hi", "metadata": json.loads(login)}])
    store.replace_turn("s", store.get_turns("s")[-1], "Hello", metadata=json.loads(login))

    assert json.loads(store.get_messages("s")[0]["arguments"])["user"] == "ann"
    assert b"hunter2" not in bytes_of(db_path)


@pytest.mark.parametrize("way", ["json", "jsonl", "csv", "merge"])
def test_metadata_and_messages_travel_and_are_erased(
    open_store, store, cli, tmp_path, db_path, way
):
    other = open_store(tmp_path / "other.db")
    other.add_turns(
        "s", [{"role": "user", "content": "Hi", "id": "m", "metadata": {"k": "quokka"}}]
    )
    other.add_messages("s", FRAMEWORKS["responses"] + FRAMEWORKS["chat"])
    (file := tmp_path / f"export.{way}").write_text(
        other.export(format=way.replace("merge", "csv"))
    )
    for _ in range(2):
        cli("merge", tmp_path / "other.db") if way == "merge" else store.ingest(file)

    assert store.get_turns("s") == other.get_turns("s")
    (row,) = store.sql("SELECT metadata FROM turns WHERE message_id = 'm'")
    assert json.loads(row["metadata"]) == {"k": "quokka"}
    assert b"quokka" in bytes_of(db_path) and b"callq7" in bytes_of(db_path)
    store.forget(user_id="default", session_id="s")
    assert b"quokka" not in bytes_of(db_path) and b"callq7" not in bytes_of(db_path)


def test_a_replaced_turn_keeps_its_place_and_its_old_words_go(store, db_path):
    turns = numbered("My quokka has fleas.", *BAKING[1:])
    store.add_turns("s", [turns[0] | {"metadata": {"n": 1}}, *turns[1:]])
    before = store.get_turns("s")

    new = store.replace_turn("s", "m0", "My axolotl has gills.")

    assert vars(new) == vars(before[0]) | {"content": "My axolotl has gills."}
    assert store.get_turns("s") == [new, *before[1:]]
    assert (found(store, "quokka"), found(store, "axolotl")) == ([], ["s"])
    assert "axolotl" in store.get_session("s").title
    assert store.stats().embedded_share == 1
    assert store.erase()
    assert b"quokka" not in bytes_of(db_path)


@pytest.mark.parametrize("framework", ["chat", "responses", "anthropic"])
def test_replacing_a_turn_replaces_the_words_in_its_message(store, db_path, framework):
    messages = FRAMEWORKS[framework]
    store.replace_turn("s", store.add_messages("s", messages)[-1], "Stay in.")
    assert store.get_messages("s") == json.loads(json.dumps(messages).replace(ANSWERED, "Stay in."))
    store.replace_turn("s", store.get_turns("s")[-1], messages[1])
    assert store.get_messages("s")[-1] == messages[1]
    assert store.erase()
    assert b"umbrella" not in bytes_of(db_path)


@pytest.mark.parametrize("new", ["Something else.", "Midweek flights"])
@pytest.mark.parametrize("way", ["ingest", "merge"])
def test_an_older_copy_does_not_bring_replaced_words_back(store, cli, tmp_path, way, new):
    store.add_turns("s", numbered(*TRAVEL))
    (tmp_path / "old.json").write_text(store.export())
    cli("backup", tmp_path / "old.db")
    store.replace_turn("s", "m1", new)

    store.ingest(tmp_path / "old.json") if way == "ingest" else cli("merge", tmp_path / "old.db")

    assert texts_of(store, "s") == [TRAVEL[0], new, *TRAVEL[2:]]
    assert len(store.get_sessions()) == 1
    assert store.erase()
    cli("check")


def test_a_merge_takes_out_only_the_call_that_was_removed(store, cli, tmp_path):
    turns = store.add_messages("s", FRAMEWORKS["responses"])
    cli("backup", tmp_path / "old.db")
    store.remove_turns("s", [turns[1]])
    cli("merge", tmp_path / "old.db")
    assert store.get_turns("s") == [turns[0], *turns[2:]]


def test_removed_turns_go_together_or_not_at_all(store, db_path):
    store.add_turns("s", numbered(*BAKING[:3], "Ask the quokka."))
    with pytest.raises(NotFoundError, match="no turn 'm9'"):
        store.remove_turns("s", ["m3", "m9"])
    with pytest.raises(InvalidInputError, match="turn_ids"):
        store.remove_turns("s", "m3")

    gone = store.remove_turns("s", ["m3", store.get_turns("s")[2]])

    assert (gone.sessions, gone.turns, gone.erased) == (0, 2, False)
    assert texts_of(store, "s") == list(BAKING[:2]) and not found(store, "quokka")
    assert store.erase() and b"quokka" not in bytes_of(db_path)
    assert store.remove_turns("s", ["m0", "m1"]).sessions == 1
    assert store.get_sessions() == []


def test_an_episodes_metadata_is_merged_and_a_key_removed(store):
    episode = store.add_episode("s", chat(*DATABASE), {"topic": "quokka", "open": True, "n": 1})
    updated = store.update_episode(episode.id, metadata={"n": None}, remove=["topic", "absent"])
    assert updated.metadata == {"open": True, "n": None} and updated.topic != "quokka"
    assert store.update_episode(episode.id, metadata={"topic": "graphs"}).topic == "graphs"
    assert store.get_recent(metadata={"topic": "graphs"}) and not found(store, "quokka")


@pytest.mark.parametrize("order, expected", [("started", "edcba"), ("active", "bedca")])
def test_sessions_come_a_page_at_a_time(store, order, expected):
    for name, at in zip("abcdeb", (1, 2, 3, 3, 3, 9), strict=True):
        store.add_turns(name, chat("Hello.", at=1_700_000_000 + at))
    seen, after = "", None
    while page := store.get_sessions(limit=2, after=after, order=order):
        seen, after = seen + "".join(session.id for session in page), page[-1].cursor
    assert seen == expected
    store.remove_turns("b", store.get_turns("b", last=1))
    assert store.get_session("b").active_at == store.get_session("b").started_at
    with pytest.raises(InvalidInputError, match="cursor"):
        store.get_sessions(after="b")


def test_metadata_operators(store):
    values = {"a": 1, "b": 2.0, "c": "2", "d": ["x", 2], "e": "text", "f": True, "g": None}
    for name, value in values.items():
        store.add_episode(name, chat("Bread."), {"k": value})
    store.add_turns("h", chat("Bread."))
    store.add_turns("i", chat("Bread."), metadata={"k": 3})
    for wanted, expected in [
        ({"$gt": 1}, "bi"),
        ({"$gte": 1, "$lt": 3}, "ab"),
        ({"$lte": "2"}, "c"),
        ({"$ne": 2}, "acdefghi"),
        ({"$in": [1, "2", None]}, "acg"),
        ({"$in": []}, ""),
        ({"$contains": "x"}, "de"),
        ({"$contains": 2}, "d"),
        (["x", 2], "d"),
    ]:
        listed = [session.id for session in store.get_sessions(metadata={"k": wanted})]
        assert sorted(listed) == list(expected), wanted
        assert sorted(found(store, "bread", top_k=20, metadata={"k": wanted})) == list(expected)
    for bad in ({"$regex": "x"}, {"$gt": 1, "x": 1}, {"$gt": [1]}, {"$in": "ab"}):
        with pytest.raises(InvalidInputError, match=r"\$gt|\$in|operator"):
            store.search("bread", metadata={"k": bad})


def test_a_write_need_not_wait_for_its_vectors(open_store, monkeypatch):
    store, allowed, finish = open_store(), threading.Event(), pending.finish
    monkeypatch.setattr(pending, "finish", lambda *given: allowed.wait(30) and finish(*given))
    store.add_turns("s", chat(*BAKING), wait=False)
    store.add_episode("t", chat(*TRAVEL), wait=False)
    assert found(store, "Lisbon") == ["t"] and store.stats().embedded_share == 0
    allowed.set()
    store.close()
    assert open_store().stats().embedded_share == 1


def test_records_turn_into_json_with_their_images(store):
    Image.new("RGB", (8, 8)).save(png := BytesIO(), "PNG")
    store.add_turns("s", [{"role": "user", "content": "A screenshot", "images": [png.getvalue()]}])
    (result,) = json.loads(json.dumps(to_jsonable(store.search("screenshot"))))
    (turn,) = result["episode"]["turns"]
    assert turn["images"][0]["data"].startswith("iVBORw0KGgo") and turn["timestamp"].endswith("Z")


def test_a_service_can_forbid_image_paths(open_store, tmp_path):
    store = open_store(images={"read_paths": False})
    Image.new("RGB", (8, 8)).save(path := tmp_path / "own.png")
    for image in (path, str(path), {"path": str(path)}, {"data": str(path)}, "absent.png"):
        with pytest.raises(InvalidInputError, match=r"images\.read_paths"):
            store.add_turns("s", [{"role": "user", "content": "Look", "images": [image]}])
    assert store.add_episode("s", [{"role": "user", "images": [path.read_bytes()]}]).turns[0].images


def test_a_call_costs_the_same_in_a_long_history(open_store, tmp_path, monkeypatch):
    """Counts the instructions that SQLite runs."""
    monkeypatch.setattr(pending, "finish", lambda *_: None)

    def costs(size):
        store = open_store(tmp_path / f"{size}.db", episodes={"max_turns": 10})
        for number in range(size // 5):
            store.add_turns(f"other{number}", chat("Hello.", at=1_600_000_000 + number))
        store.add_turns("s", numbered(*(f"About bread, part {n}." for n in range(size))))
        middle = store.get_sessions()[size // 10].cursor
        steps, connection = [], store._core.database.connection

        @contextmanager
        def counting():
            with connection() as db:
                db.set_progress_handler(lambda: bool(steps.append(1)), 1)
                yield db

        monkeypatch.setattr(store._core.database, "connection", counting)
        for call in (
            lambda: store.get_session("s"),
            lambda: store.get_turns("s", last=10),
            lambda: store.get_messages("s", last=10),
            lambda: store.get_sessions(limit=3, after=middle),
            lambda: store.get_sessions(limit=3, after=middle, order="active"),
            lambda: store.add_messages("s", FRAMEWORKS["chat"]),
            lambda: store.replace_turn("s", "m25", "About cake."),
            lambda: store.remove_turns("s", ["m26"]),
        ):
            steps.clear()
            call()
            yield len(steps)

    small, big = list(costs(50)), list(costs(1000))
    assert all(0 < large < 1.5 * little for little, large in zip(small, big, strict=True))
