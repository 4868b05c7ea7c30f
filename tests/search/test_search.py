"""Ranking, scores, filters and time, on stores small enough to score whole."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support import BAKING, DATABASE, TRAVEL, chat, sessions_in

NOW = datetime(2024, 6, 12, 12, tzinfo=UTC)  # a Wednesday


def days_ago(days):
    return NOW - timedelta(days=days)


@pytest.fixture
def three(store):
    store.add_turns("graph", chat(*DATABASE, at=days_ago(100)), project="work", metadata={"n": 1})
    store.add_turns("bread", chat(*BAKING, at=days_ago(7)), project="home")
    store.add_turns("trip", chat(*TRAVEL, at=days_ago(1)), project="home", metadata={"n": True})
    return store


@pytest.mark.parametrize(
    ("query", "session"),
    [
        ("graph database login", "graph"),
        ("cooking pastry", "bread"),
        ("holiday in Portugal", "trip"),
    ],
)
def test_finding_by_meaning_with_no_word_in_common(three, query, session):
    assert three.search(query, mode="keyword") == []
    assert sessions_in(three.search(query))[0] == session
    assert sessions_in(three.search(query, mode="vector"))[0] == session


def test_scores_are_ordered_and_bounded(three):
    results = three.retrieve("sourdough or a flight", now=NOW)
    assert [r.score for r in results] == sorted((r.score for r in results), reverse=True)
    for r in results:
        assert all(0 <= s <= 1 for s in (r.score, r.relevance, r.vector_score, r.keyword_score))
    assert {r.episode.session_id: r.recency_score for r in results}["bread"] == pytest.approx(
        0.5 ** (7 / 30)
    )
    assert all(r.score == r.relevance for r in three.search("sourdough"))


def test_relevance_means_the_same_in_a_store_of_one(store):
    store.add_episode("s", chat("Discussion about database architecture"))
    assert store.search("database architecture")[0].relevance > 0.7
    assert store.search("penguin migration in winter")[0].relevance < 0.5
    assert store.search("penguin migration in winter", min_score=0.5) == []


def test_text_past_the_models_window_is_found_and_shown(three):
    filler = "The build ran and printed nothing of note. " * 300
    deep = "the zeppelin hangar needs a new copper roof before autumn"
    three.add_turns("long", chat("What did the log say?", f"{filler}Also, {deep}. {filler}"))
    best = three.search("zeppelin hangar needs new copper roof")[0]
    assert best.episode.session_id == "long"
    assert best.relevance > 0.7
    assert deep in best.snippet and len(best.snippet) <= 400


def test_meaning_reaches_as_far_as_the_setting_allows(open_store):
    text = (
        "The build ran and printed nothing of note. " * 30 + "My puppy barks at the postman. " * 20
    )
    scores = []
    for windows in (1, 8):
        store = open_store(f"{windows}.db", embedding={"windows_per_turn": windows})
        store.add_turns("s", chat(text))
        scores.append(store.search("noisy dog")[0].vector_score)
    assert scores[1] > scores[0] + 0.2


def test_an_answer_is_found_by_the_question_before_it(store):
    store.add_episode("s", chat("Which port does the gateway use?"))
    answer = store.add_episode("s", [{"role": "assistant", "content": "It is 8443."}])
    assert answer in [result.episode for result in store.search("gateway port", mode="keyword")]


@pytest.mark.parametrize(
    ("stored", "decoy", "queries"),
    [
        ("Export NEO4J_AUTH first.", "Neo4j has auth plugins.", ["NEO4J_AUTH", "neo4j_auth"]),
        ("Call getUserById here.", "The id of a user, get it.", ["getUserById", "get_user_by_id"]),
        ("Call getUserById here.", "Call it here.", ["user", "getuserbyid"]),
        (
            "It is in src/app.py now.",
            "The app has a src folder of py files.",
            ["src/app.py", "app.py"],
        ),
        ("I write C++ daily.", "I write C and C# daily.", ["C++"]),
        ("I write C# daily.", "I write C and C++ daily.", ["c#"]),
        ("It failed with E4021.", "It failed with E4012.", ["E4021"]),
        ("Take the red car home.", "The car is red, a red one.", ['"red car"']),
        ("We met at the café in Łódź.", "We met at the bar.", ["cafe", "CAFÉ", "lodz"]),
        ("Die Straße ist lang.", "Der Weg ist lang.", ["strasse"]),
        ("我们讨论了数据库的迁移", "我们讨论了天气", ["数据库", "迁移"]),
        ("東京でラーメンを食べた", "大阪でうどんを食べた", ["ラーメン", "東京"]),
        ("서울에서 회의를 했습니다", "부산에서 점심을 먹었습니다", ["서울", "회의"]),
        ("I bought a kayak.", "I own a kayak.", ["buy"]),
        ("To be or not to be.", "Be quick, or not.", ["to be or not to be"]),
    ],
)
def test_exact_things_are_found_and_shown(store, stored, decoy, queries):
    store.add_turns("right", chat("Let me think.", stored, at=days_ago(1)))
    store.add_turns("decoy", chat("Let me think.", decoy, at=days_ago(1)))
    for query in queries:
        for mode in ("keyword", "hybrid"):
            best = store.search(query, mode=mode)[0]
            assert (best.episode.session_id, best.snippet) == ("right", stored), (query, mode)


@settings(
    max_examples=60,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.text() | st.lists(st.sampled_from([*"\"'()*:^-+{}\0 ", "NEAR", "AND", "bread"])).map("".join)
)
def test_any_text_is_a_query(three, query):
    assert all(0 <= result.score <= 1 for result in three.retrieve(query))


def test_recency_settles_near_ties_and_buries_nothing(store):
    store.add_turns("old copy", chat(*DATABASE, at=days_ago(400)))
    store.add_turns("new copy", chat(*DATABASE, at=days_ago(30)))
    store.add_turns("passing", chat("The bus driver was late again.", at=days_ago(2)))
    store.add_turns("unrelated", chat(*BAKING, at=days_ago(0)))

    def order(weight):
        return sessions_in(store.retrieve("Neo4j driver authentication", None, weight, now=NOW))

    assert order(None)[:3] == ["new copy", "old copy", "passing"]
    assert order(1) == ["passing", "new copy", "old copy"]
    tied = store.retrieve("Neo4j driver authentication", recency_weight=0, now=NOW)
    assert tied[0].score == tied[1].score


def test_the_weights_are_settings(three, open_store):
    by_words = open_store(search={"vector_weight": 0})
    assert by_words.search("cooking pastry") == []
    short_memory = open_store(search={"half_life_days": 7})
    assert short_memory.retrieve("sourdough", now=NOW)[0].recency_score == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"project": "home"}, {"bread", "trip"}),
        ({"session_id": "trip"}, {"trip"}),
        ({"exclude_session": "graph"}, {"bread", "trip"}),
        ({"since": days_ago(7)}, {"bread", "trip"}),
        ({"until": days_ago(7)}, {"graph"}),
        ({"since": "last week", "until": "last week"}, {"bread"}),
        ({"metadata": {"n": 1.0}}, {"graph"}),
        ({"metadata": {"n": True}}, {"trip"}),
        ({"metadata": {"n": None}}, set()),
        ({"speaker": "nobody"}, set()),
        ({"mentions": "lisbon"}, {"trip"}),
        ({"sentiment": "negative", "project": "home"}, set()),
    ],
)
def test_filters(three, options, expected):
    assert set(sessions_in(three.search("Neo4j", now=NOW, **options))) == expected


def test_an_episodes_metadata_comes_before_its_sessions(store):
    store.add_turns("s", chat(*BAKING), metadata={"team": "a", "site": "x"})
    own = store.add_episode(
        "s", [{"role": "user", "name": "Ann", "content": "Rye."}], {"team": "b"}
    )
    for options in ({"metadata": {"team": "b", "site": "x"}}, {"speaker": "ann"}):
        assert [result.episode for result in store.search("bread", **options)] == [own]
    assert own not in [r.episode for r in store.search("bread", metadata={"team": "a"})]


def test_an_episode_is_in_a_period_only_if_a_turn_is(store):
    store.add_episode("s", chat("early", at=days_ago(9)) + chat("late", at=days_ago(1)))
    assert store.search("early", since=days_ago(6), until=days_ago(4)) == []
    assert store.search("early", since=days_ago(2), until=NOW)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("What did we discuss last week?", ["bread"]),
        ("what did we talk about in June", ["trip", "bread"]),
        ("What did we discuss in January?", []),
        ("summarize our last chat", ["trip"]),
        ("What did we discuss in our first session?", ["graph"]),
    ],
)
def test_a_question_only_about_time_returns_that_time_and_no_other(three, question, expected):
    assert sessions_in(three.search(question, now=NOW)) == expected


def test_with_a_subject_the_time_is_a_preference_and_no_wall(three):
    three.add_turns("bread again", chat(*BAKING, at=days_ago(1)))
    assert sessions_in(three.retrieve("sourdough last week", now=NOW))[:2] == [
        "bread",
        "bread again",
    ]
    assert sessions_in(three.retrieve("Neo4j authentication yesterday", now=NOW))[0] == "graph"


@pytest.mark.parametrize(
    "question",
    [
        "what did I work on last week, by project",
        "what did we decide last week",
        "what bugs did I fix last week",
        "Walk me through last week",
        "which tickets got closed last week?",
        "any breakthroughs last week?",
    ],
)
@pytest.mark.parametrize("mode", ["hybrid", "keyword"])
def test_a_period_leads_when_the_subject_is_broad_or_matches_weakly(store, question, mode):
    old = "We decided by vote: the project will fix its bugs and close its tickets first."
    store.add_turns("old", chat(old, at=days_ago(300)))
    store.add_turns("then", chat("Billing goes to Redpanda.", at=days_ago(7)))
    store.add_turns("since", chat("I fixed the bug that we decided on.", at=days_ago(0)))
    results = store.retrieve(question, now=NOW, mode=mode)
    assert sessions_in(results)[0] == "then"
    assert results.notes[0].startswith('Understood "last week" as 2024-06-03')


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("What did we say about Go yesterday?", "go"),
        ("what did we say about work yesterday", "work"),
        ("What did Bill say yesterday?", "bill"),
    ],
)
def test_a_time_phrase_keeps_a_subject_that_is_also_an_everyday_word(store, question, expected):
    said = {
        "go": "Go builds fast.",
        "work": "Work is tiring.",
        "bill": "Bill left.",
        "soup": "Salt.",
    }
    for hour, (session, text) in enumerate(said.items()):
        store.add_turns(session, chat(text, at=days_ago(1) + timedelta(hours=hour)))
    assert sessions_in(store.search(question, now=NOW))[0] == expected


def test_near_duplicates_fold_with_a_count(three):
    for copy in range(12):
        three.add_turns(f"copy {copy}", chat(*BAKING, "Thanks!" if copy % 2 else "Great."))
    results = three.search("sourdough", top_k=2, fold_duplicates=True)
    assert [result.duplicates for result in results] == [12, 0]
    assert len(three.search("sourdough", top_k=20, mode="keyword")) >= 13


def test_different_numbers_are_different_facts(store):
    for port in (5432, 6543):
        store.add_turns(
            str(port), chat(f"From now on the main staging database listens on port {port}")
        )
    assert len(store.search("database port", fold_duplicates=True)) == 2


def test_related_episodes_come_from_other_sessions(three):
    three.add_turns(
        "rye", chat("My rye loaf came out of the oven dense.", "Proof the dough longer.")
    )
    kin = sessions_in(three.related(three.get_episodes("bread")[0].id))
    assert kin[0] == "rye" and "bread" not in kin
