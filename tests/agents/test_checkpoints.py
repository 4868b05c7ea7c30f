"""Checkpoint records, and the end of a session."""

import pytest
from test_hook import Agent

from episodestore import InvalidInputError
from support import BAKING, DATABASE, TRAVEL, chat, texts_of


def test_a_record_is_an_episode_that_search_finds(store):
    store.add_turns("s", chat(*DATABASE), project="shop", metadata={"git_branch": "main"})
    record = store.checkpoint("s", checkpoint_type="release", quality_score=0, note="Zeppelin done")
    assert store.search("zeppelin")[0].episode == record
    assert record.metadata == {
        "topic": "Checkpoint (release)",
        "checkpoint_type": "release",
        "project": "shop",
        "git_branch": "main",
        "quality_score": 0,
        "earlier_quality_scores": [],
    }
    assert "Quality score: 0\nNote: Zeppelin done" in record.turns[0].content


def test_earlier_scores_are_the_same_users_and_projects(store):
    for user, session, project, score in [
        ("ann", "a", "shop", 70),
        ("ann", "b", "blog", 10),
        ("bob", "c", "shop", 20),
        ("ann", "d", "shop", None),
        ("ann", "e", "shop", 85.5),
    ]:
        store.add_turns(session, chat("Hello"), user_id=user, project=project)
        store.checkpoint(session, user_id=user, quality_score=score)
    assert store.checkpoint("a", user_id="ann").metadata["earlier_quality_scores"] == [70, 85.5]


def test_records_keep_their_places_in_a_transcript_that_grows(store, cli, tmp_path):
    agent = Agent(cli, tmp_path)
    expected = []
    for texts in (DATABASE, BAKING, TRAVEL):
        expected += [store.checkpoint(agent.id).turns[0].content, *texts]
        store.ingest(agent.say(*texts).path)
    moved = tmp_path / "moved"
    moved.mkdir()
    store.ingest(agent.path.rename(moved / agent.path.name))
    assert texts_of(store, agent.id) == expected
    assert store.stats().sessions == 1


def test_a_record_loses_its_secrets_and_reopens_no_session(store):
    store.add_turns("s", chat(*DATABASE))
    ended_at = store.end_session("s").ended_at
    key = "ghp_" + "a1B2c3D4e5F6" * 3
    assert key not in store.checkpoint("s", note=f"The token is {key}").turns[0].content
    assert ended_at and store.get_sessions()[0].ended_at == ended_at


@pytest.mark.parametrize(
    "wrong",
    [
        {"checkpoint_type": " "},
        {"quality_score": float("nan")},
        {"quality_score": "7"},
        {"note": 7},
    ],
)
def test_a_wrong_argument_is_named_and_stores_nothing(store, wrong):
    with pytest.raises(InvalidInputError, match=next(iter(wrong))):
        store.checkpoint("s", **wrong)
    assert store.get_sessions() == []


@pytest.mark.parametrize("forgotten", [False, True])
def test_records_do_not_split_a_transcript_that_has_no_ids(store, tmp_path, forgotten):
    path, lines, expected = tmp_path / "chat.txt", [], []
    for texts in (DATABASE, BAKING, TRAVEL):
        lines += [f"{turn['role']}: {turn['content']}" for turn in chat(*texts)]
        path.write_text("\n".join(lines))
        store.ingest(path)
        record = store.checkpoint("chat")
        expected += texts if forgotten else [*texts, record.turns[0].content]
        if forgotten:
            store.forget(user_id="default", episode_id=record.id)
    path.write_text("\n".join(lines) + " Enjoy!")
    store.ingest(path)
    expected[expected.index(TRAVEL[3])] += " Enjoy!"
    assert texts_of(store, "chat") == expected
    assert store.stats().sessions == 1
