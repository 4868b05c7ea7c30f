"""No call made for one user returns, counts, changes or deletes another's data."""

import csv
import io
import json
import re
import tempfile
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from episodestore import EpisodeStore, NotFoundError, UserStore
from support import BAKING, chat, eventually, sessions_in

USERS = ("ann", "Ann", "ann ", "an_", "a%", "ann'--", 'ann" OR "', "*", "default")
SESSIONS = ("s", "S", "s ", "%")
MARK = re.compile(r"by(\d)x")

users = st.sampled_from(USERS)
sessions = st.sampled_from(SESSIONS)
picks = st.integers(0, 99)


@dataclass
class Expected:
    """The model of one session."""

    turns: list[tuple[int, str]] = field(default_factory=list)  # the time and the text
    title: object = ...  # the store's choice


def mark(user):
    """Every text that a user writes carries it."""
    return f"by{USERS.index(user)}x"


def assert_own(user, value):
    assert set(MARK.findall(repr(value).lower())) <= {str(USERS.index(user))}


class Tenants(RuleBasedStateMachine):
    """Each rule is named after the call that it makes."""

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.store = EpisodeStore(Path(self.folder.name, "episodes.db"))
        self.model = {user: {} for user in USERS}
        self.owners = {}  # of every episode id that was ever seen
        self.clock = count(1_700_000_000)

    def teardown(self):
        self.store.close()
        self.folder.cleanup()

    def say(self, user, session):
        said = [(at := next(self.clock), f"Sourdough bread {at} {mark(user)}") for _ in range(2)]
        self.model[user].setdefault(session, Expected()).turns += said
        return [{"role": "user", "content": text, "timestamp": at} for at, text in said]

    def on_session(self, name, user, session, **keywords):
        """Makes the call, which must fail if only other users have such a session."""
        call = getattr(self.store.for_user(user), name)
        if session not in self.model[user]:
            with pytest.raises(NotFoundError):
                call(session_id=session, **keywords)
            return None
        assert_own(user, result := call(session_id=session, **keywords))
        return result

    def on_episode(self, name, user, pick):
        """Makes the call with an id of somebody else's, and then with one of the user's own."""
        call = getattr(self.store.for_user(user), name)
        others = [each for each, owner in self.owners.items() if owner != user]
        with pytest.raises(NotFoundError):
            call(episode_id=others[pick % len(others)])
        if own := self.store.get_recent(user, 100):
            assert_own(user, call(episode_id=(episode := own[pick % len(own)]).id))
            return episode
        return None

    def drop(self, user, goes):
        for name, session in list(self.model[user].items()):
            session.turns = [(at, text) for at, text in session.turns if not goes(name, at, text)]
            if not session.turns:
                del self.model[user][name]

    @initialize()
    def start(self):
        for user in USERS:
            self.add_episode(user, SESSIONS[0])

    @rule(user=users, session=sessions)
    def add_episode(self, user, session):
        bound, turns = self.store.for_user(user), self.say(user, session)
        assert_own(user, bound.add_episode(session, turns, {"by": mark(user)}, project="p"))

    @rule(user=users, session=sessions)
    def add_turns(self, user, session):
        assert_own(user, self.store.for_user(user).add_turns(session, self.say(user, session)))

    @rule(user=users, session=sessions)
    def add_messages(self, user, session):
        said = [{"role": "user", "content": f"Sourdough bread {next(self.clock)} {mark(user)}"}]
        assert_own(user, (added := self.store.for_user(user).add_messages(session, said)))
        held = self.model[user].setdefault(session, Expected())
        held.turns += [(turn.timestamp.timestamp(), turn.content) for turn in added]

    @rule(user=users, session=sessions)
    def get_turns(self, user, session):
        found = self.on_session("get_turns", user, session, last=1)
        return found and found[0]

    @rule(user=users, session=sessions)
    def get_messages(self, user, session):
        self.on_session("get_messages", user, session)

    @rule(user=users, session=sessions)
    def get_session(self, user, session):
        self.on_session("get_session", user, session)

    @rule(user=users, session=sessions)
    def replace_turn(self, user, session):
        turn, text = self.get_turns(user, session), f"Rye bread {next(self.clock)} {mark(user)}"
        if self.on_session("replace_turn", user, session, turn_id=turn or "none", content=text):
            held = self.model[user][session].turns
            held[-1] = (held[-1][0], text)

    @rule(user=users, session=sessions)
    def remove_turns(self, user, session):
        turn = self.get_turns(user, session)
        if self.on_session("remove_turns", user, session, turn_ids=[turn or "none"]):
            self.model[user][session].turns.pop()
            self.drop(user, lambda *_: False)

    @rule(user=users, pick=picks)
    def update_episode(self, user, pick):
        self.on_episode("update_episode", user, pick)

    @rule(user=users, other=users)
    def ingest(self, user, other):
        name = f"file{next(self.clock)}"
        path = Path(self.folder.name, f"{name}.json")
        path.write_text(
            json.dumps({"id": name, "user_id": other, "messages": self.say(user, name)})
        )
        assert self.store.for_user(user).ingest(path).turns.added == 2
        self.model[user][name].title = ...  # the reader's choice

    @rule(user=users, session=sessions)
    def update_session(self, user, session):
        title = f"{mark(user)} {next(self.clock)}"
        if self.on_session("update_session", user, session, title=title, project=mark(user)):
            self.model[user][session].title = title

    @rule(user=users, session=sessions)
    def end_session(self, user, session):
        self.on_session("end_session", user, session)

    @rule(user=users, session=sessions)
    def checkpoint(self, user, session):
        with suppress(NotFoundError):
            episode = self.store.for_user(user).checkpoint(session, note=mark(user))
            assert_own(user, episode)
            said = [(turn.timestamp.timestamp(), turn.content) for turn in episode.turns]
            self.model[user].setdefault(session, Expected()).turns += said

    @rule(user=users, session=sessions, pick=picks, kind=st.integers(0, 3))
    def forget(self, user, session, pick, kind):
        if kind == 0 and self.on_session("forget", user, session):
            self.drop(user, lambda name, *_: name == session)
        elif kind == 1 and (episode := self.on_episode("forget", user, pick)):
            said = {(turn.timestamp.timestamp(), turn.content) for turn in episode.turns}
            self.drop(user, lambda name, *turn: name == episode.session_id and turn in said)
        elif kind == 2:
            self.store.for_user(user).forget(before=(before := next(self.clock) - pick))
            self.drop(user, lambda _, at, __: at < before)
        elif kind == 3:
            self.store.for_user(user).forget(everything=True)
            self.model[user].clear()

    @rule(user=users, other=users, mode=st.sampled_from(["hybrid", "vector", "keyword"]))
    def search(self, user, other, mode):
        found = self.store.for_user(user).search(f"bread {mark(other)}", mode=mode)
        assert_own(user, found)
        assert found or "bread" not in str(self.model[user])

    @rule(user=users, other=users, session=sessions, choice=st.integers(0, 4))
    def retrieve(self, user, other, session, choice):
        options = [
            {"session_id": session},
            {"exclude_session": session, "recency_weight": 1},
            {"project": mark(other)},
            {"metadata": {"by": mark(other)}},
            {"fold_duplicates": True},
        ]
        for query in ("bread", "last session", "bread in November 2023"):
            assert_own(user, self.store.for_user(user).retrieve(query, **options[choice]))

    @rule(user=users)
    def context(self, user):
        assert_own(user, self.store.for_user(user).context("sourdough bread"))

    @rule(user=users)
    def digest(self, user):
        found = self.store.for_user(user).digest()
        assert_own(user, (found, found.markdown))
        assert bool(found.projects) == bool(self.texts(user))

    @rule(user=users)
    def explain(self, user):
        bound = self.store.for_user(user)
        ids = [row["id"] for row in self.store.sql(bound.explain("sourdough braed", 0))]
        assert ids == [result.episode.id for result in bound.search("sourdough braed")]

    @rule(user=users, pick=picks)
    def related(self, user, pick):
        self.on_episode("related", user, pick)

    @rule(user=users, pick=picks)
    def get_episode(self, user, pick):
        self.on_episode("get_episode", user, pick)

    @rule(user=users, session=sessions)
    def get_episodes(self, user, session):
        self.on_session("get_episodes", user, session)

    @rule(user=users, session=sessions, format=st.sampled_from(["json", "jsonl", "markdown"]))
    def export(self, user, session, format):
        self.on_session("export", user, session, format=format)
        rows = csv.DictReader(io.StringIO(self.store.for_user(user).export(format="csv")))
        assert sorted(row["content"] for row in rows) == self.texts(user)

    @rule(user=users)
    def topics(self, user):
        assert_own(user, topics := self.store.for_user(user).topics())
        assert all(self.owners[each] == user for topic in topics for each in topic.episode_ids)

    @rule(user=users)
    def changes(self, user):
        for change in self.store.for_user(user).changes():
            assert change.user_id == self.owners[change.episode_id] == user

    def texts(self, user):
        return sorted(text for session in self.model[user].values() for _, text in session.turns)

    @invariant()
    def get_recent(self):
        for user in USERS:
            episodes = self.store.for_user(user).get_recent(1000)
            assert sorted(turn.content for e in episodes for turn in e.turns) == self.texts(user)
            assert all(self.owners.setdefault(e.id, user) == user == e.user_id for e in episodes)

    @invariant()
    def get_sessions(self):
        for user, expected in self.model.items():
            assert_own(user, found := self.store.for_user(user).get_sessions())
            assert sorted(session.id for session in found) == sorted(expected)
            assert all(expected[session.id].title in (..., session.title) for session in found)

    @invariant()
    def stats(self):
        for user, expected in self.model.items():
            assert_own(user, counts := self.store.for_user(user).stats())
            assert (counts.sessions, counts.turns) == (len(expected), len(self.texts(user)))


def test_every_call_of_a_bound_store_keeps_to_its_user(each_way_of_finding):
    calls = {name for name, value in vars(UserStore).items() if callable(value) and name[0] != "_"}
    assert calls <= vars(Tenants).keys()
    run_state_machine_as_test(
        Tenants,
        settings=settings(
            max_examples=4,
            stateful_step_count=40,
            deadline=None,
            derandomize=True,
            database=None,
            suppress_health_check=list(HealthCheck),
        ),
    )


def test_a_small_user_is_not_crowded_out_by_a_big_one(open_store, each_way_of_finding):
    store = open_store(episodes={"max_turns": 2})
    store.add_episode("small", chat("We had some bread with the soup."), user_id="small")
    store.add_turns("big", chat(*["sourdough bread"] * 500), user_id="big")
    for mode in ("hybrid", "vector", "keyword"):
        assert sessions_in(store.search("sourdough bread", "small", mode=mode)) == ["small"]


def test_links_pull_in_nothing_from_outside_or_from_another_user(store, cli, tmp_path):
    inbox, outside = tmp_path / "inbox", tmp_path / "outside"
    ann, bob = inbox / "users" / "ann", inbox / "users" / "bob"
    for folder in (ann, bob, outside):
        folder.mkdir(parents=True)
    (outside / "private.json").write_text(json.dumps(chat("From outside.", "Yes.")))
    (bob / "own.json").write_text(json.dumps(chat(*BAKING)))
    for folder in (ann, inbox):
        (folder / "out.json").symlink_to(outside / "private.json")
        (folder / "bobs.json").symlink_to(bob / "own.json")
        (folder / "folder").symlink_to(outside)
    (inbox / "users" / "eve").symlink_to(bob)
    with zipfile.ZipFile(ann / "links.zip", "w") as archive:
        link = zipfile.ZipInfo("link.json")
        link.external_attr = 0o120777 << 16
        archive.writestr(link, str(bob / "own.json"))
        archive.writestr("../../bob/planted.json", json.dumps(chat("Planted.", "Yes.")))

    cli.start("watch", inbox)
    eventually(lambda: len(store.sql("SELECT 1 FROM files WHERE status != 'pending'")) >= 6)

    rows = store.sql("SELECT user_id, content FROM turns")
    assert [row["content"] for row in rows if row["user_id"] == "bob"] == list(BAKING)
    assert {row["content"] for row in rows if row["user_id"] != "bob"} <= {"Planted.", "Yes."}
