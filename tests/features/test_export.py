import io
import json
from datetime import UTC, datetime

import pandas
import pytest

from episodestore import InvalidInputError, NotFoundError
from support import BAKING, DATABASE, TRAVEL, chat, texts_of

MAY = datetime(2024, 5, 6, 12, 0, 0, 123000, tzinfo=UTC)
AWKWARD = ['=HYPERLINK("http://x")', 'two\nlines, "quoted"', "<script>x</script>\u2028"]


@pytest.fixture
def filled(store):
    store.add_turns(
        "a", chat(*DATABASE, *BAKING, at=MAY), project="p", title="T", metadata={"k": [1]}
    )
    named = [{"role": "user", "name": "Zoë", "id": "m1", "content": "  padded "}]
    others = [{"role": role, "content": "<system-reminder>x"} for role in ("system", "tool")]
    store.add_episode("b", named + others + chat(*AWKWARD, *TRAVEL), {"topic": "mine", "n": None})
    store.end_session("b")
    return store


def test_json_restores_everything_into_an_empty_file(filled, open_store, tmp_path):
    file = tmp_path / "export.json"
    file.write_text(filled.export(), encoding="utf-8")
    copy = open_store(tmp_path / "copy.db", episodes={"max_turns": 6})
    assert copy.ingest(file).errors == []
    assert copy.get_sessions() == filled.get_sessions()
    assert copy.get_recent() == filled.get_recent()
    assert copy.export() == filled.export()
    assert json.loads(copy.export())["version"] == 1


@pytest.mark.parametrize("format", ["json", "jsonl"])
def test_an_export_adds_nothing_to_the_store_that_it_came_from(filled, tmp_path, format):
    file = tmp_path / "export"
    file.write_text(filled.export("a", format), encoding="utf-8")
    report = filled.ingest(file)
    assert (report.turns.added, report.turns.unchanged) == (0, 8)


def test_another_user_may_restore_it_into_the_same_file(filled, tmp_path):
    file = tmp_path / "export.json"
    file.write_text(filled.export("a"), encoding="utf-8")
    filled.ingest(file, user_id="bob")
    assert texts_of(filled, "a", user_id="bob") == texts_of(filled, "a")
    assert filled.get_recent("bob")[0].id not in [episode.id for episode in filled.get_recent()]


def test_a_damaged_session_does_not_fail_the_rest_of_an_export(filled, open_store, tmp_path):
    exported = json.loads(filled.export())
    exported["sessions"][0]["episodes"][0]["turns"][1]["position"] = 0
    (tmp_path / "export.json").write_text(json.dumps(exported))
    report = open_store(tmp_path / "copy.db").ingest(tmp_path / "export.json")
    assert (report.conversations.added, report.conversations.failed) == (1, 1)


def test_rows_load_in_pandas(filled):
    jsonl = pandas.read_json(io.StringIO(filled.export(format="jsonl")), lines=True)
    raw = pandas.read_csv(io.StringIO(filled.export(format="csv", raw=True)))
    for frame in (jsonl, raw):
        assert list(frame.content) == texts_of(filled, "a") + texts_of(filled, "b")
        assert {"episode_id", "topic", "project", "title", "timestamp"} <= set(frame.columns)
    assert raw.timestamp[0] == "2024-05-06T12:00:00.123Z"


def test_text_stays_text_in_csv_and_markdown(filled):
    cells = list(pandas.read_csv(io.StringIO(filled.export("b", "csv"))).content)
    assert f"'{AWKWARD[0]}" in cells and AWKWARD[1] in cells
    assert f"```\n{AWKWARD[2]}\n```" in filled.export("b", "markdown")


@pytest.mark.parametrize(
    ("options", "expected"),
    [({"project": "p"}, ["a"]), ({"since": "2025-01-01"}, ["b"]), ({"until": MAY}, [])],
)
def test_choosing_sessions(filled, options, expected):
    assert [each["id"] for each in json.loads(filled.export(**options))["sessions"]] == expected


def test_a_session_needs_no_user_while_only_one_has_it(store):
    store.add_turns("s", chat("Ann's words"), user_id="ann")
    assert "Ann's words" in store.export("s")
    with pytest.raises(NotFoundError):
        store.for_user("default").export("s")
    store.add_turns("s", chat("Bob's words"), user_id="bob")
    with pytest.raises(InvalidInputError, match="several users"):
        store.export("s")
    store.add_turns("s", chat("My words"))
    assert "My words" in store.export("s")


def test_a_later_export_brings_its_new_episodes_whole(filled, open_store, tmp_path):
    file, copy = tmp_path / "export.json", open_store(tmp_path / "copy.db")
    for ticket in (1, 2):
        filled.add_episode("a", chat(f"Ticket {ticket} is done."), {"ticket": ticket})
        file.write_text(filled.export(), encoding="utf-8")
        copy.ingest(file)
    assert copy.get_episodes("a") == filled.get_episodes("a")


def test_the_markdown_export_is_not_imported_as_a_second_session(filled, tmp_path):
    (tmp_path / "a.md").write_text(filled.export("a", "markdown"), encoding="utf-8")
    assert "JSON" in filled.ingest(tmp_path / "a.md").skipped[0].reason
