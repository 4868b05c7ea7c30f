"""The server reads the stored topics, and groups anew only when they are out of date."""

import threading
from pathlib import Path

import pytest

from episodestore.features.topics import keeping
from support import BAKING, DATABASE, TRAVEL, chat, eventually


def add(store, name, turns, count, project=None):
    for day in range(1, count + 1):
        said = chat(*turns[:2], at=f"2025-01-{day:02}")
        store.add_episode(f"{name} {day}", said, {"topic": name}, project=project)


def settled(api, **parameters):
    eventually(lambda: not api.get("/api/topics").json()["regrouping"])
    found = api.get("/api/topics", params=parameters).json()["items"]
    return [(topic["label"], topic["episode_count"]) for topic in found]


@pytest.fixture
def themes(store):
    add(store, "Bread", BAKING, 16)
    add(store, "Graphs", DATABASE, 6, "work")


def test_topics_and_their_episodes_are_paged_and_filtered(themes, served, api):
    assert settled(api) == [("Bread", 16), ("Graphs", 6)]
    assert settled(api, offset=1) == settled(api, project="work") == [("Graphs", 6)]
    first = api.get("/api/topics?limit=1&since=2025-01-04").json()
    (bread,) = first["items"]
    assert (first["next"], bread["episode_count"], bread["first_at"][:10]) == (1, 13, "2025-01-04")
    address = f"/api/episodes/{bread['id']}/topic"
    found = api.get(f"{address}?offset=1&limit=2").json()
    assert [each["session_id"] for each in found["items"]] == ["Bread 15", "Bread 14"]
    assert (found["next"], found["topic"]["episode_count"]) == (3, 16)
    assert api.get(f"{address}?project=work").json()["topic"]["episode_count"] == 0
    other = served.client(served.token("bob"))
    assert (other.get(address).status_code, settled(other)) == (404, [])


def test_only_much_news_or_a_lost_topic_brings_a_new_grouping(themes, store, api):
    store.topics()
    add(store, "Rye", BAKING, 1)
    assert settled(api) == [("Bread", 16), ("Graphs", 6)]
    add(store, "Trip", TRAVEL, 4)
    assert settled(api) == [("Bread", 17), ("Graphs", 6), ("Trip", 4)]
    store.forget(user_id="default", session_id="Graphs 1")
    assert settled(api) == [("Bread", 17), ("Graphs", 5), ("Trip", 4)]


def test_requests_are_answered_while_one_grouping_runs(themes, api, monkeypatch):
    may_end, runs = threading.Event(), []
    monkeypatch.setattr(keeping, "regroup_apart", lambda *a: (runs.append(a), may_end.wait()))
    for _ in range(3):
        assert api.get("/api/topics").json() == {"items": [], "next": None, "regrouping": True}
    may_end.set()
    assert len(eventually(lambda: runs)) == 1


def test_a_grouping_that_fails_is_told_and_not_repeated_at_once(themes, api, monkeypatch):
    Path("other.db").write_text("Not a database. " * 100)
    runs, real = [], keeping.regroup_apart
    monkeypatch.setattr(
        keeping, "regroup_apart", lambda _, key: (runs.append(key), real(Path("other.db"), key))
    )
    eventually(lambda: api.get("/api/topics").status_code == 503)
    assert "other.db" in api.get("/api/topics").json()["error"]
    assert len(runs) == 1
