"""What a migration leaves for later is done in steps, and the store is right all the while."""

import pytest

from episodestore.features.maintenance import checking
from episodestore.ingest import pending
from episodestore.ingest.pending import chores
from episodestore.storage import keyword_index
from support import BAKING, DATABASE, TRAVEL, chat, sessions_in, stock_shell

EPISODES = 6


@pytest.fixture(autouse=True)
def one_episode_a_step(monkeypatch):
    monkeypatch.setattr(chores, "STEP_SECONDS", 0)


@pytest.fixture
def filled(store):
    for user in ("default", "ann"):
        store.add_episode("a", chat(*DATABASE, "My code word is xylograph."), user_id=user)
        store.add_episode("a", chat(*TRAVEL), user_id=user)
        store.add_turns("b", chat(*BAKING), user_id=user)
    return store


@pytest.fixture
def reworded(filled, db_path, monkeypatch):
    """As after a migration that changes both an episode's document and the reshaping of it."""
    number = max(keyword_index.RECIPES)
    old = keyword_index.RECIPES[number]

    def document_of(*episode):
        document = old.document(*episode)
        return document._replace(said=document.replied, replied=f"{document.said} novelty")

    def indexable(text):
        return old.indexable(text).replace("xylograph", "woodcut")

    monkeypatch.setitem(
        keyword_index.RECIPES, number + 1, keyword_index.Recipe(document_of, indexable)
    )
    stock_shell(db_path, "INSERT INTO chores (name) VALUES ('index_words')")
    return filled


def matches(store, word):
    return len(store.sql("SELECT rowid FROM episodes_fts WHERE episodes_fts MATCH ?", [word]))


def faults(store):
    return [finding.text for finding in checking.check(store._core.settings) if finding.remedy]


def tokens(db_path):
    words = "CREATE VIRTUAL TABLE temp.words USING fts5vocab(main, episodes_fts, instance)"
    return stock_shell(db_path, f"{words}; SELECT * FROM words ORDER BY 1, 2, 3, 4")


def assert_ends_as_a_fresh_index(store, db_path):
    list(pending.in_steps(store._core))
    reached = tokens(db_path)
    with store._core.database.writing() as db:
        keyword_index.rebuild(db)
    assert reached == tokens(db_path)


def test_a_new_file_has_no_chores(store):
    assert store.sql("SELECT * FROM chores") == []


def test_words_are_indexed_again_step_by_step_while_search_works(reworded, db_path):
    for done in range(EPISODES):
        assert matches(reworded, "novelty") == done
        assert sessions_in(reworded.search("sourdough", mode="keyword")) == ["b"]
        next(pending.in_steps(reworded._core))
        if done == 2:
            assert faults(reworded) == []
    assert_ends_as_a_fresh_index(reworded, db_path)
    assert (matches(reworded, "novelty"), matches(reworded, "xylograph")) == (EPISODES, 0)
    assert reworded.sql("SELECT * FROM chores") == []


def test_a_write_indexes_its_own_episodes_again_and_takes_one_step(reworded, db_path):
    reworded.add_turns("b", chat("And how long does the sourdough keep?"))
    assert matches(reworded, "novelty") == 2
    assert_ends_as_a_fresh_index(reworded, db_path)


@pytest.mark.parametrize("steps", [0, 3, 5])
def test_forgetting_is_whole_at_any_stage(reworded, db_path, steps):
    for _ in range(steps):
        next(pending.in_steps(reworded._core))
    for user in ("default", "ann"):
        reworded.forget(user_id=user, episode_id=reworded.get_episodes("a", user_id=user)[0].id)
    assert matches(reworded, "xylograph OR woodcut OR neo4j") == 0
    assert b"xylograph" not in db_path.read_bytes()
    assert_ends_as_a_fresh_index(reworded, db_path)


def test_an_edit_by_hand_does_not_corrupt_the_index(reworded, db_path):
    stock_shell(db_path, "UPDATE stored_turns SET content = 'Gone.' WHERE content GLOB '*xylo*'")
    assert_ends_as_a_fresh_index(reworded, db_path)


def test_episodes_are_described_again_after_new_text_is_embedded(filled, db_path):
    described = "SELECT id, topic, summary FROM episodes WHERE session_id <> 'c' ORDER BY id"
    before = filled.sql(described)
    filled.add_turns("c", chat("Is it raining?"))
    stock_shell(
        db_path,
        """UPDATE stored_episodes SET topic = 'stale', summary = 'stale';
           UPDATE stored_episodes SET pending = 1 WHERE NOT closed;
           INSERT INTO chores (name) VALUES ('describe')""",
    )
    steps = pending.in_steps(filled._core)
    next(steps)
    assert filled.sql("SELECT DISTINCT topic, pending FROM stored_episodes") == [
        {"topic": "stale", "pending": 0}
    ]
    assert len(list(steps)) > EPISODES
    assert filled.sql(described) == before


def test_chores_need_no_model(open_store, db_path, tmp_path):
    store = open_store(embedding={"model": str(tmp_path / "missing")})
    store.add_turns("s", chat(*BAKING))
    stale = "UPDATE stored_episodes SET topic = ''; INSERT INTO chores (name) VALUES ('describe')"
    stock_shell(db_path, stale)
    list(pending.in_steps(store._core))
    assert "sourdough" in store.get_recent()[0].topic.lower()
