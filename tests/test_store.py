"""The Python contract: writing, reading back, and refusing bad input."""

import dataclasses
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from inspect import signature
from itertools import pairwise

import pytest

from episodestore import (
    EpisodeStoreError,
    InvalidInputError,
    NotFoundError,
    StorageError,
    UserStore,
)
from support import BAKING, DATABASE, TRAVEL, chat, sessions_in, texts_of

NOON = datetime(2024, 5, 6, 12, tzinfo=UTC)


def ranges(episodes):
    return [(episode.turns[0].position, episode.turns[-1].position) for episode in episodes]


def test_the_default_store_lies_in_the_users_data_folder(home):
    from episode_store import EpisodeStore

    with EpisodeStore() as store:
        store.add_episode("s", chat(*DATABASE), {"topic": "neo4j_setup"}, user_id="ann")
        (found,) = store.search("database connection", user_id="ann", top_k=3)
    assert found.episode.topic == "neo4j_setup"
    (file,) = home.rglob("episodes.db*")
    assert file.stat().st_mode & 0o777 == 0o600


def test_add_episode_makes_exactly_one_whatever_it_holds(store):
    texts = [*DATABASE, *BAKING, *TRAVEL] * 2
    episode = store.add_episode("s", chat(*texts), {"team": "infra"}, project="p")
    assert store.get_episodes("s") == [episode] == [store.get_episode(episode.id)]
    assert [turn.content for turn in episode.turns] == texts
    assert (episode.user_id, episode.project, episode.metadata) == (
        "default",
        "p",
        {"team": "infra"},
    )
    assert episode.topic and episode.summary and episode.token_count > 200
    with pytest.raises(dataclasses.FrozenInstanceError):
        episode.topic = "another"


def test_what_a_caller_says_of_an_episode_wins(store):
    given = {"topic": "mine", "summary": "My own words.", "sentiment": "negative"}
    episode = store.add_episode("s", chat("Thanks, that is wonderful!"), given)
    assert {name: getattr(episode, name) for name in given} == given


def test_add_turns_cuts_where_the_topic_changes(store):
    episodes = store.add_turns("s", chat(*DATABASE, *BAKING, *TRAVEL), title="T", metadata={"a": 1})
    assert ranges(episodes) == [(0, 3), (4, 7), (8, 11)]
    assert [episode.sequence_num for episode in episodes] == [0, 1, 2]
    (session,) = store.get_sessions()
    assert (session.title, session.metadata, session.ended_at) == ("T", {"a": 1}, None)


def test_turns_fed_one_at_a_time_are_cut_alike_and_ids_stay(store):
    turns = chat(*DATABASE, *BAKING, *TRAVEL)
    first_turn_of = {}
    for position, turn in enumerate(turns):
        touched = store.add_turns("slow", [turn])
        assert touched[-1].turns[-1].position == position
        for episode in store.get_episodes("slow"):
            start = episode.turns[0].position
            assert first_turn_of.setdefault(episode.id, start) == start
    at_once = store.add_turns("quick", turns)
    assert ranges(store.get_episodes("slow")) == ranges(at_once)
    assert len(first_turn_of) == len(at_once)


def test_a_long_session_is_covered_without_gaps(store):
    texts = [*DATABASE, *BAKING, *TRAVEL] * 30
    episodes = store.add_turns("s", chat(*texts))
    assert texts_of(store, "s") == texts
    assert [episode.sequence_num for episode in episodes] == list(range(90))
    assert all(a[1] + 1 == b[0] for a, b in pairwise(ranges(episodes)))
    assert store.stats().embedded_share == 1


@pytest.mark.parametrize(
    ("limits", "expected"),
    [
        ({"max_turns": 6, "max_tokens": 0}, [(0, 5), (6, 11)]),
        ({"max_turns": 0, "max_tokens": 0}, [(0, 11)]),
        ({"max_turns": 0, "max_tokens": 45}, [(n, n + 1) for n in range(0, 12, 2)]),
    ],
)
def test_cutting_by_size_alone(open_store, limits, expected):
    store = open_store(episodes={"sensitivity": 0, **limits})
    assert ranges(store.add_turns("s", chat(*DATABASE, *BAKING, *TRAVEL))) == expected


def test_a_silence_cuts_and_leaves_the_earlier_episode_untouched(store):
    (before,) = store.add_turns("s", chat(*DATABASE[:2], at=NOON))
    (after,) = store.add_turns("s", chat(*DATABASE[2:], at=NOON + timedelta(hours=3)))
    assert store.get_episodes("s") == [before, after]


def test_no_turn_joins_an_episode_that_was_added_whole(store):
    store.add_turns("s", chat(*DATABASE[:2]))
    store.add_episode("s", chat(*DATABASE[2:]))
    store.add_turns("s", chat(*DATABASE[:2]))
    assert ranges(store.get_episodes("s")) == [(0, 1), (2, 3), (4, 5)]


def test_times_in_every_form(open_store):
    store = open_store(store={"timezone": "Europe/Berlin"})
    stamps = [NOON, "2024-05-06T14:00:00", NOON.timestamp(), "2024-05-06T12:00:00Z", None]
    turns = [
        {"role": "user", "content": f"turn {n}", "timestamp": at} for n, at in enumerate(stamps)
    ]
    episode = store.add_episode("s", turns)
    assert [turn.timestamp for turn in episode.turns] == [NOON] * 5
    assert episode.created_at.utcoffset() == timedelta(0)


def test_a_turn_with_a_known_id_is_not_added_twice_but_may_grow(store):
    turn = {"role": "assistant", "content": "The answer is", "id": "m1"}
    first = store.add_episode("s", [turn, turn])
    assert store.add_episode("s", [turn]) == first
    assert store.add_turns("s", [turn]) == []
    store.add_turns("s", [turn | {"content": "The answer is xylophone."}])
    assert texts_of(store, "s") == ["The answer is xylophone."]
    assert sessions_in(store.search("xylophone", mode="keyword")) == ["s"]
    assert store.stats().embedded_share == 1


def test_messages_as_the_llm_clients_build_them(store):
    class ClientMessage:
        def model_dump(self):
            return {"role": "assistant", "content": "It is sunny.", "refusal": None}

    messages = [
        {"role": "developer", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "Weather?"}]},
        {"role": "assistant", "content": None, "tool_calls": [{"id": "c1"}]},
        {"type": "function_call", "name": "weather", "arguments": "{}"},
        {"role": "user", "content": [{"type": "tool_result", "content": "sunny"}]},
        ClientMessage(),
    ]
    turns = store.add_episode("s", messages).turns
    assert [(turn.role, turn.content) for turn in turns] == [
        ("system", "Be brief."),
        ("user", "Weather?"),
        ("assistant", "It is sunny."),
    ]


def test_odd_text_comes_back_as_it_went_in(store):
    texts = ["  spaces \r\n", "nul\0inside", "'); DROP TABLE turns; --", "😀\u2028"]
    store.add_turns("s", chat(*texts, "half an emoji \ud83d"))
    assert texts_of(store, "s") == [*texts, "half an emoji \ufffd"]


def test_secrets_never_reach_the_file(store, db_path):
    token = "ghp_" + "a1B2c3D4" * 4 + "wxyz"
    store.add_turns("s", chat(f"use {token}"), title=token, metadata={"deep": [{"key": token}]})
    store.add_episode("s", chat("fine"), {"summary": token})
    store.close()
    assert texts_of(type(store)(db_path), "s")[0].startswith("use [redacted")
    assert token[4:].lower().encode() not in db_path.read_bytes().lower()


def test_redaction_can_be_widened_or_turned_off(open_store):
    text = "postgres://ann:hunter2secret@db/main and ACME-1234"
    open_store(secrets={"patterns": [r"ACME-\d+"]}).add_turns("wide", chat(text))
    store = open_store(secrets={"redact": False})
    store.add_turns("off", chat(text))
    assert texts_of(store, "off") == [text]
    assert texts_of(store, "wide")[0].count("[redacted") == 2


def test_update_session_changes_what_is_given_and_search_follows(store):
    store.add_turns("s", chat(*BAKING), project="old", title="Quokka", metadata={"a": 1, "b": 1})
    session = store.update_session("s", project="new", title="Wombat", metadata={"b": 2})
    assert (session.project, session.title, session.metadata) == ("new", "Wombat", {"a": 1, "b": 2})
    assert sessions_in(store.search("wombat", mode="keyword", project="new")) == ["s"]
    assert store.search("quokka", mode="keyword") == store.search("bread", project="old") == []


def test_recent_episodes_sessions_and_stats(store):
    store.add_turns("new", chat(*BAKING), project="p")
    store.add_turns("old", chat(*DATABASE, *TRAVEL, at=NOON), project="q")
    recent = [(episode.session_id, episode.sequence_num) for episode in store.get_recent()]
    assert recent == [("new", 0), ("old", 1), ("old", 0)]
    assert len(store.get_recent(limit=1)) == 1
    assert [session.id for session in store.get_sessions()] == ["new", "old"]
    stats = store.stats()
    assert (stats.sessions, stats.episodes, stats.turns, stats.episodes_last_7_days) == (
        2,
        3,
        12,
        1,
    )
    assert stats.projects == {"q": 2, "p": 1}


def test_no_user_means_the_default_user_and_never_all(store, open_store):
    theirs = store.add_episode("s", chat(*BAKING), user_id="ann")
    assert store.get_recent() == store.get_sessions() == store.search("bread") == []
    with pytest.raises(NotFoundError):
        store.get_episode(theirs.id)
    assert store.users() == ["ann"]
    assert store.for_user("ann").get_recent() == [theirs]
    with pytest.raises(InvalidInputError, match="require_user"):
        open_store(store={"require_user": True}).get_recent()


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda s: s.add_turns("s", "hello"), "turns"),
        (
            lambda s: s.add_turns("s", [*chat("fine"), {"role": "bot", "content": "x"}]),
            r"turns\[1\]",
        ),
        (lambda s: s.add_turns("s", [{"role": "user"}]), "content"),
        (lambda s: s.add_turns("s", [{"role": "user", "content": 5}]), "content"),
        (lambda s: s.add_turns("s", chat("x", at="soon")), "timestamp"),
        (lambda s: s.add_turns("s", chat("x", at=1e30)), "timestamp"),
        (lambda s: s.add_turns("", chat("x")), "session_id"),
        (lambda s: s.add_turns("s", chat("x"), user_id=7), "user_id"),
        (lambda s: s.add_turns("s", chat("x"), metadata={"when": NOON}), "metadata"),
        (lambda s: s.add_episode("s", chat("x"), {"n": float("nan")}), "metadata"),
        (lambda s: s.add_episode("s", []), "turns"),
        (lambda s: s.update_session("missing", title="t"), "missing"),
        (lambda s: s.get_episodes("missing"), "missing"),
        (lambda s: s.get_recent(limit=-1), "limit"),
        (lambda s: s.search(None), "query"),
        (lambda s: s.search("x", top_k=0), "top_k"),
        (lambda s: s.search("x", projcet="p"), "did you mean 'project'"),
        (lambda s: s.search("x", since="whenever"), "since"),
        (lambda s: s.search("x", mode="fuzzy"), "mode"),
        (lambda s: s.retrieve("x", recency_weight=2), "recency_weight"),
        (lambda s: s.export(format="xml"), "format"),
        (lambda s: s.ingest(None), "path"),
        (lambda s: s.for_user(None), "user_id"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(store, call, named):
    with pytest.raises(EpisodeStoreError, match=named):
        call(store)
    assert store.sql("SELECT * FROM stored_users") == []


def test_threads_share_a_store(store):
    def add(number):
        store.add_turns("s", chat(f"note {number}"))
        return store.search(f"note {number}")

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(add, range(20)))
    assert sorted(texts_of(store, "s")) == sorted(f"note {number}" for number in range(20))


def test_a_closed_store_says_so(store):
    store.close()
    with pytest.raises(StorageError, match="closed"):
        store.get_recent()


def test_a_streamed_turn_goes_on_past_a_secret_that_came_in_halves(store):
    token = "ghp_" + "a1B2c3D4" * 4 + "wxyz"
    for content in (f"Use {token[:15]}", f"Use {token} and", f"Use {token} and restart."):
        store.add_turns("s", [{"role": "assistant", "content": content, "id": "m"}])
    assert texts_of(store, "s") == ["Use [redacted: github token] and restart."]


@pytest.mark.parametrize(
    "name", [name for name, call in vars(UserStore).items() if callable(call) and name[0] != "_"]
)
def test_a_store_passes_every_argument_on_to_the_bound_one(store, monkeypatch, name):
    bound, unbound = signature(getattr(UserStore, name)), signature(getattr(store, name))
    wanted = list(bound.parameters.values())[1:]
    assert [each for each in unbound.parameters.values() if each.name != "user_id"] == wanted
    assert unbound.return_annotation == bound.return_annotation

    monkeypatch.setattr(UserStore, name, lambda *given, **named: bound.bind(*given, **named))
    given = {each.name: object() for each in wanted}
    call = getattr(store, name)(user_id="ann", **given)
    received = dict(call.arguments)
    assert received.pop("self").user_id == "ann"
    for rest in (each.name for each in wanted if each.kind is each.VAR_KEYWORD):
        received |= received[rest]
    assert received == given
