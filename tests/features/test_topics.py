"""Topic discovery: what it finds, what it stores, and what forgetting takes from it."""

import json
import sys
from datetime import UTC, datetime

import apsw
import numpy as np
import pytest

from episodestore import EpisodeStoreError
from episodestore.features import topics
from episodestore.features.topics import grouping
from episodestore.storage import database
from support import bytes_of, chat, stock_shell

THEMES = {
    "postgres": [
        ("My Postgres query is slow on a big table.", "Run EXPLAIN and add an index."),
        ("How do I back up a Postgres database?", "Use pg_dump, and try restoring the dump."),
        ("Postgres says too many connections.", "Put PgBouncer in front of the database."),
        ("Should this column be JSONB in Postgres?", "Only if its shape varies between rows."),
        ("The migration locked the orders table.", "Create the index concurrently next time."),
        ("How do I set up a read replica?", "Stream the Postgres WAL to a standby database."),
    ],
    "bread": [
        ("My sourdough bread is dense.", "Let the dough rise longer before baking."),
        ("Which flour is best for bread?", "Strong white flour gives the dough more gluten."),
        ("How hot should the oven be for baguettes?", "Bake the bread at 240 degrees with steam."),
        ("My starter smells of acetone.", "Feed it more flour and water before you bake."),
        ("Can I freeze pizza dough?", "Yes, after the dough's first rise."),
        ("Why does my rye loaf crack?", "The bread was underproofed when it went in the oven."),
    ],
    "marathon": [
        ("I want to train for a marathon.", "Build up your weekly long run slowly."),
        ("My knee hurts after running.", "Cut your mileage and strengthen your hips."),
        ("What pace should I run a half marathon at?", "Slightly slower than your 10k race pace."),
        ("Which shoes suit long runs?", "Cushioned trainers that fit your running stride."),
        ("How do I taper before the marathon?", "Halve your running in the last two weeks."),
        ("What should I drink during a race?", "Runners need water and salts every few miles."),
    ],
    "stray": [
        ("Who painted the ceiling of the Sistine Chapel?", "Michelangelo did, from 1508."),
        ("My landlord keeps my deposit.", "Write to the tenancy deposit scheme."),
    ],
}


def plant(store, themes=THEMES, **user):
    """An episode a session, and a day apart. Returns each theme's ids in order of time."""
    return {
        theme: tuple(
            store.add_episode(f"{theme} {day}", chat(*texts, at=f"2025-03-0{day}"), **user).id
            for day, texts in enumerate(exchanges, 1)
        )
        for theme, exchanges in themes.items()
    }


def unit_rows(vectors):
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def stored_labels(store):
    return [row["label"] for row in store.sql("SELECT label FROM topics ORDER BY id")]


def test_three_planted_themes_are_found_named_and_found_again(store):
    planted = plant(store)
    del planted["stray"]
    found = store.topics()
    assert {topic.episode_ids for topic in found} == set(planted.values())
    for word, ids in planted.items():
        (topic,) = (topic for topic in found if topic.episode_ids == ids)
        assert word in topic.label.lower()
        assert word in topic.keywords
        assert topic.first_at == datetime(2025, 3, 1, tzinfo=UTC)
        assert topic.last_at == datetime(2025, 3, 6, tzinfo=UTC)
    assert store.topics() == found
    assert stored_labels(store) == [topic.label for topic in found]


def test_one_theme_is_one_topic_and_a_callers_topic_names_it(store):
    for index, texts in enumerate(THEMES["bread"]):
        store.add_episode(f"s{index}", chat(*texts), {"topic": "Bakery plans"})
    assert [(t.label, len(t.episode_ids)) for t in store.topics()] == [("Bakery plans", 6)]


def test_unrelated_or_too_few_episodes_make_no_topic(store):
    assert store.topics() == []
    plant(store, {theme: exchanges[-1:] for theme, exchanges in THEMES.items()})
    assert store.topics() == []


def test_identical_episodes_are_one_topic(store):
    plant(store, {"same": [("👍", "🎉")] * 4})
    (topic,) = store.topics()
    assert len(topic.episode_ids) == 4
    assert topic.label


def test_topics_stay_within_a_user_and_a_stock_shell_reads_them(store, db_path):
    ann = plant(store, {"bread": THEMES["bread"]}, user_id="ann")
    plant(store, {"postgres": THEMES["postgres"]}, user_id="bob")
    (topic,) = store.topics("ann")
    assert topic.episode_ids == ann["bread"]
    assert len(store.topics("bob")) == 1
    rows = stock_shell(
        db_path,
        """SELECT t.*, e.episode_id FROM topics t JOIN topic_episodes e ON e.topic_id = t.id
           WHERE t.user_id = 'ann';""",
    )
    assert {row["episode_id"] for row in rows} == set(ann["bread"])
    assert (rows[0]["label"], rows[0]["episode_count"]) == (topic.label, 6)
    assert tuple(json.loads(rows[0]["keywords"])) == topic.keywords
    assert rows[0]["first_at"] == "2025-03-01T00:00:00.000Z"


def test_a_topic_goes_with_a_forgotten_episode_until_it_is_found_again(store):
    planted = plant(store)
    store.topics()
    store.forget(user_id="default", episode_id=planted["bread"][0])
    assert len(stored_labels(store)) == 2
    assert "bread" not in str(store.sql("SELECT * FROM topics"))
    assert len(store.sql("SELECT * FROM topic_episodes")) == 12
    assert planted["bread"][1:] in [topic.episode_ids for topic in store.topics()]


def test_a_topic_goes_when_an_episode_only_loses_a_turn(store):
    for index, texts in enumerate(THEMES["bread"]):
        turns = chat("Zanzibar bread", at="2020-01-01") + chat(*texts, at="2025-01-01")
        store.add_episode(f"s{index}", turns)
    assert "zanzibar" in store.topics()[0].keywords
    store.forget(user_id="default", before="2021-01-01")
    assert store.stats().episodes == 6
    assert stored_labels(store) == []


def test_a_topic_goes_with_replaced_words_and_stays_when_a_turn_grows(store, db_path):
    def opening(text):
        return {"role": "user", "content": text, "id": "first"}

    for index in range(3):
        store.add_episode(f"s{index}", [opening("Zanzibar bread")])
    assert "zanzibar" in store.topics()[0].keywords
    store.add_turns("s0", [opening("Zanzibar bread, with rye")])
    assert len(stored_labels(store)) == 1
    for index in range(3):
        store.replace_turn(f"s{index}", "first", "Plain bread")
    assert stored_labels(store) == []
    assert store.erase() and b"zibar" not in bytes_of(db_path)


def test_what_is_forgotten_during_clustering_is_not_stored(store, monkeypatch):
    ids = plant(store, {"bread": THEMES["bread"]})["bread"]

    def forget_meanwhile(*episodes):
        store.forget(user_id="default", episode_id=ids[0])
        return grouping.group(*episodes)

    monkeypatch.setattr(topics, "group", forget_meanwhile)
    (topic,) = store.topics()
    assert topic.episode_ids == ids[1:]
    assert "sourdough" not in str(store.sql("SELECT * FROM topics"))


def test_a_locked_file_still_gives_its_topics(store, db_path, caplog, monkeypatch):
    plant(store, {"bread": THEMES["bread"]})
    monkeypatch.setattr(topics, "LOCK_WAIT_SECONDS", 0.05)
    other = apsw.Connection(str(db_path))
    other.execute("BEGIN IMMEDIATE")
    assert len(store.topics()) == 1
    other.close()
    assert "not stored" in caplog.text
    assert stored_labels(store) == []


def test_a_read_only_file_still_gives_its_topics(store, open_store, caplog, monkeypatch):
    plant(store, {"bread": THEMES["bread"]})
    # Permissions would not stop root, so the file is opened as SQLite opens a read-only one.
    connect = database.connect
    monkeypatch.setattr(database, "connect", lambda *args, **_: connect(*args, read_only=True))
    assert len(open_store().topics()) == 1
    assert "read-only" in caplog.text


def test_episodes_beyond_the_sample_join_its_groups(monkeypatch):
    monkeypatch.setattr(grouping, "MOST_CLUSTERED", 60)
    vectors = np.random.default_rng(1).normal(size=(320, 1000)).astype(np.float32)
    for theme in range(3):
        vectors[100 * theme : 100 * (theme + 1), theme] += 40
    groups = grouping.group(range(320), unit_rows(vectors), [None] * 320)
    assert sorted(map(sorted, groups)) == [list(range(n, n + 100)) for n in (0, 100, 200)]


def test_one_group_does_not_swallow_a_repository():
    vectors = np.random.default_rng(1).normal(size=(400, 1000)).astype(np.float32)
    vectors[:30, 0] += 40
    for part in range(3):
        vectors[10 * part : 10 * (part + 1), 1 + part] += 20
    groups = grouping.group(range(400), unit_rows(vectors), ["shop"] * 30 + [None] * 370)
    assert sorted(map(sorted, groups)) == [list(range(n, n + 10)) for n in (0, 10, 20)]


def test_common_words_of_another_language_are_no_label(store):
    exchanges = [
        ("Wie lange muss der Sauerteig gehen?", "Der Sauerteig braucht die ganze Nacht."),
        ("Warum ist das Brot so fest?", "Der Sauerteig ist zu schwach, und ihr backt zu früh."),
        ("Welches Mehl ist für das Brot gut?", "Für den Sauerteig nehmt ihr am besten Roggen."),
    ]
    plant(store, {"brot": exchanges})
    (topic,) = store.topics()
    assert topic.label.startswith("Sauerteig")
    assert not {"der", "die", "das", "ihr", "ist", "für"} & set(topic.keywords)


def test_a_missing_extra_is_named(store, monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy", None)
    with pytest.raises(EpisodeStoreError, match=r"pip install .*\[topics\]"):
        store.topics()


def test_the_command_prints_a_table_or_json(store, cli):
    assert "has no episodes" in cli("topics").stderr
    ids = plant(store, {"bread": THEMES["bread"]})["bread"]
    (topic,) = cli.json("topics")
    assert topic["episode_ids"] == list(ids)
    row = cli("topics").stdout.splitlines()[1]
    assert row.startswith(topic["label"])
    assert "2025-03-01  2025-03-06" in row
