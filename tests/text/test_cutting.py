"""Episodes end where a reader would end them, and an end once given never moves."""

import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import cycle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from episodestore.config.settings import EmbeddingSettings, EpisodeSettings
from episodestore.embedding.local import shared_embedder
from episodestore.embedding.spec import ModelSpec
from episodestore.text.cutting import CutTurn, first_cut, first_limit_cut

Cutter = Callable[[Sequence[CutTurn], EpisodeSettings], int | None]

DEFAULTS = EpisodeSettings()
NO_LIMITS = EpisodeSettings(sensitivity=0, silence_minutes=0, max_turns=0, max_tokens=0)
HOUR = 3_600_000

RATE_LIMIT = "Limit the login endpoint to five attempts a minute"
POSTGRES = [
    "How do I add an index to a Postgres table?",
    "Use CREATE INDEX, naming the table and the column.",
    "Will building the index lock the table?",
    "It blocks writes, unless you use CREATE INDEX CONCURRENTLY.",
]
BREAD = [
    "My sourdough loaf comes out dense.",
    "The starter may be weak. Feed it twice a day before you bake.",
    "How long should the dough rise?",
    "Let the dough rise for five hours, until it has grown by half.",
]
LISBON = [
    "What should I see in Lisbon?",
    "Walk through Alfama and take the tram to Belém.",
    "Is Sintra worth a day trip from Lisbon?",
    "Yes, the train from Lisbon to Sintra takes forty minutes.",
]


def said(role: str, content: str, name: str | None = None) -> CutTurn:
    embedding = EmbeddingSettings()
    embedder = shared_embedder(ModelSpec.of(embedding), embedding.cache_dir)
    vector = embedder.embed_window(f"{name}: {content}" if name else content)
    return CutTurn(role, name, content, 0, len(content) // 4, vector)


def chat(*texts: str) -> list[CutTurn]:
    return [said(role, text) for role, text in zip(cycle(["user", "assistant"]), texts)]


def blank(roles: str, tokens: int = 10) -> list[CutTurn]:
    """Turns without words or vectors, one for each role's initial."""
    named = {role[0]: role for role in ("user", "assistant", "system", "tool")}
    return [CutTurn(named[initial], None, "", 0, tokens) for initial in roles]


def task(request: str) -> list[CutTurn]:
    return [CutTurn("user", None, request, 0, 10), *blank("attt" * 5 + "a")]


def later(turns: Sequence[CutTurn], hours: int) -> list[CutTurn]:
    return [replace(turn, at_ms=hours * HOUR) for turn in turns]


def sizes(
    turns: Sequence[CutTurn], settings: EpisodeSettings = DEFAULTS, cutter: Cutter = first_cut
) -> list[int]:
    found = []
    while cut := cutter(turns, settings):
        found.append(cut)
        turns = turns[cut:]
    return [*found, len(turns)]


def test_each_topic_gets_an_episode() -> None:
    assert sizes(chat(*POSTGRES, *BREAD, *LISBON)) == [4, 4, 4]


def test_one_exchange_on_a_new_subject_is_enough() -> None:
    assert sizes(chat(*POSTGRES[:2], *BREAD[:2], *LISBON[:2])) == [2, 2, 2]


def test_follow_ups_stay_with_their_topic() -> None:
    turns = chat(
        *POSTGRES,
        "How do I see whether a query uses the index?",
        "Run EXPLAIN on the query and look for an index scan.",
        "Why?",
        "The planner may think a sequential scan is cheaper.",
        "Thanks!",
        "You're welcome.",
    )
    assert sizes(turns) == [10]


def test_a_meeting_is_cut_between_its_items() -> None:
    lines = [
        ("Ana", "The marketing budget is ten percent over this quarter."),
        ("Raj", "Most of the overspend went on the trade fair."),
        ("Mei", "Can we take it from next quarter's budget?"),
        ("Ana", "Yes, finance has agreed to that."),
        ("Raj", "Moving on, the login service went down twice on Monday."),
        ("Mei", "An expired certificate caused both outages."),
        ("Ana", "Who renews the certificates?"),
        ("Raj", "Nobody did, so I have automated the renewal."),
    ]
    assert sizes([said("user", text, name) for name, text in lines]) == [4, 4]


def test_a_question_between_people_stays_with_its_answer() -> None:
    turns = [
        CutTurn("user", name, text, 0, 5)
        for name, text in [("Ana", "Hi."), ("Raj", "Hi."), ("Ana", "Lunch?"), ("Raj", "Noon.")]
    ]
    assert first_cut(turns, replace(DEFAULTS, max_turns=3)) == 2


def test_tool_turns_do_not_steer() -> None:
    question, *rest = chat(*POSTGRES)
    traces = [said("tool", text) for text in BREAD]
    assert sizes([question, *traces, *rest, *chat(*LISBON)]) == [8, 4]


def test_higher_sensitivity_cuts_more() -> None:
    turns = chat(*POSTGRES, *BREAD, *LISBON)
    off, usual, most = (len(sizes(turns, replace(DEFAULTS, sensitivity=s))) for s in (0, 0.5, 1))
    assert 1 == off < usual < most


@pytest.mark.parametrize("cutter", [first_cut, first_limit_cut])
class TestLimits:
    def test_a_silence_cuts_even_a_short_episode(self, cutter: Cutter) -> None:
        assert sizes(blank("u") + later(blank("ua"), 1), DEFAULTS, cutter) == [1, 2]

    def test_a_slow_answer_is_no_silence(self, cutter: Cutter) -> None:
        assert sizes(blank("uau") + later(blank("a"), 5), DEFAULTS, cutter) == [4]

    def test_zero_turns_everything_off(self, cutter: Cutter) -> None:
        assert cutter(blank("ua" * 50, 500) + later(blank("ua"), 9), NO_LIMITS) is None

    def test_by_turns_alone_is_exact(self, cutter: Cutter) -> None:
        assert sizes(blank("ua" * 5), replace(NO_LIMITS, max_turns=3), cutter) == [3, 3, 3, 1]

    def test_by_tokens_alone_keeps_exchanges_whole(self, cutter: Cutter) -> None:
        assert sizes(blank("ua" * 5), replace(NO_LIMITS, max_tokens=50), cutter) == [4, 4, 2]

    def test_the_minimums_beat_max_tokens(self, cutter: Cutter) -> None:
        turns = blank("ua" * 4, 2000)
        assert sizes(turns, replace(DEFAULTS, min_turns=4), cutter) == [4, 4]
        assert sizes(turns, replace(DEFAULTS, min_tokens=11_000), cutter) == [6, 2]

    def test_a_huge_question_keeps_its_answer(self, cutter: Cutter) -> None:
        assert sizes(blank("suaua", 2000), DEFAULTS, cutter) == [3, 2]

    def test_long_agent_work_is_cut_between_steps(self, cutter: Cutter) -> None:
        assert sizes(blank("u" + "attt" * 60), DEFAULTS, cutter) == [197, 44]

    def test_a_limit_that_is_set_holds_for_a_task_too(self, cutter: Cutter) -> None:
        work = blank("u" + "attt" * 5, 60)
        assert sizes(work, DEFAULTS, cutter) == [21]
        assert sizes(work, replace(DEFAULTS, max_turns=16), cutter) == [13, 8]
        assert sizes(work, replace(DEFAULTS, max_tokens=1000), cutter) == [13, 8]

    def test_a_chat_has_tighter_limits_than_a_task(self, cutter: Cutter) -> None:
        assert sizes(blank("ua" * 10), DEFAULTS, cutter) == [16, 4]

    @pytest.mark.parametrize(
        "follow_up",
        [
            "yes",
            "go on",
            "commit this, push, open a draft PR",
            "run the tests",
            "no, keep the old header and use a sliding window instead",
            "can you add an explicit test for this?",
            "!git status",
            "继续",
        ],
    )
    def test_a_follow_up_stays_with_its_task(self, cutter: Cutter, follow_up: str) -> None:
        turns = task(RATE_LIMIT) + task(follow_up) + task("Upgrade the Docker image to Debian 13")
        assert sizes(turns, DEFAULTS, cutter) == [44, 22]

    def test_a_pause_ends_a_task_only_before_a_request(self, cutter: Cutter) -> None:
        resumed = task(RATE_LIMIT) + later(task("commit this"), 2)
        assert sizes(resumed, DEFAULTS, cutter) == [44]
        assert sizes(resumed, replace(DEFAULTS, silence_minutes=60), cutter) == [22, 22]
        assert sizes(task(RATE_LIMIT) + later(task(RATE_LIMIT), 2), DEFAULTS, cutter) == [22, 22]

    def test_no_sensitivity_means_no_cut_at_a_new_task(self, cutter: Cutter) -> None:
        turns = task(RATE_LIMIT) + task("Upgrade the Docker image to Debian 13")
        assert sizes(turns, replace(DEFAULTS, sensitivity=0), cutter) == [44]


def test_cost_does_not_grow_with_the_turns_that_follow() -> None:
    # Reading one of these would raise.
    unreadable: list[CutTurn] = [None] * 1000  # type: ignore[list-item]
    turns = chat(*POSTGRES, *BREAD) + blank("ua" * 20) + unreadable
    assert first_cut(turns, replace(NO_LIMITS, sensitivity=0.5)) == 4


@st.composite
def conversations(draw: st.DrawFn) -> list[CutTurn]:
    fields = st.tuples(
        st.sampled_from(["user", "user", "assistant", "assistant", "tool", "system"]),
        st.sampled_from([None, "Ana", "Raj"]),
        st.sampled_from(["", "Why?", "Yes.", "Hello, I need a plumber.", "Thanks, bye."]),
        st.sampled_from([0] * 20 + [2 * HOUR]),
        st.sampled_from([0, 5, 5, 40, 600]),
        st.sampled_from([None, *np.eye(3, dtype=np.float32)]),
    )
    turns, now = [], 0
    for role, name, content, gap, tokens, vector in draw(st.lists(fields, min_size=8, max_size=50)):
        now += gap
        turns.append(CutTurn(role, name, content, now, tokens, vector))
    return turns


any_settings = st.builds(
    EpisodeSettings,
    sensitivity=st.sampled_from([0, 0.1, 0.5, 1]),
    silence_minutes=st.sampled_from([None, 0, 60]),
    min_turns=st.integers(1, 6),
    max_turns=st.sampled_from([None, 0, 1, 5, 16]),
    min_tokens=st.sampled_from([0, 100]),
    max_tokens=st.sampled_from([None, 0, 50, 1000]),
)


@hypothesis_settings(max_examples=80, deadline=None)
@given(conversations(), any_settings, st.sampled_from([first_cut, first_limit_cut]))
def test_more_turns_never_move_a_cut(
    turns: list[CutTurn], settings: EpisodeSettings, cutter: Cutter
) -> None:
    settled = None
    for count in range(len(turns) + 1):
        cut = cutter(turns[:count], settings)
        assert settled in (None, cut)
        if cut is None:
            assert count <= (settings.max_turns or count)
        else:
            assert 0 < cut < count
        settled = cut


def test_cutting_by_limits_and_describing_never_load_numpy() -> None:
    script = """
import sys
from episodestore.text.cutting import CutTurn, first_limit_cut
from episodestore.text.describing import describe
from episodestore.config.settings import EpisodeSettings
turns = [CutTurn("user", None, "Tea is ready.", 0, 4)] * 20
cut = first_limit_cut(turns, EpisodeSettings(max_turns=9))
print(cut, describe(turns).topic.split()[0], "numpy" in sys.modules)
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert run.stdout.split() == ["9", "Tea", "False"]
