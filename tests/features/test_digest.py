"""The review of what was worked on, a file's history, and a project's brief."""

import json
import subprocess
import sys

import pytest

from episodestore import InvalidInputError
from episodestore.basics.reach import Reach
from episodestore.features.digest import brief
from episodestore.storage import lookup

pytestmark = pytest.mark.usefixtures("no_model")


@pytest.fixture
def no_model(monkeypatch, tmp_path):
    monkeypatch.setenv("EPISODES_EMBEDDING_MODEL", str(tmp_path))  # an empty folder


def work(store, session, day, request, *steps, report=None, project="shop"):
    said = [("user", request), *(("tool", step) for step in steps), ("assistant", report)]
    at = f"2025-03-{day:02}T10:00:00Z"
    turns = [{"role": role, "content": text, "timestamp": at} for role, text in said if text]
    return store.add_episode(session, turns, project=project)


@pytest.fixture
def week(store):
    rounding = "Totals are now rounded half up, in one place."
    work(store, "a", 3, "Fix the rounding of cart totals", "Edit /r/src/cart.py", report=rounding)
    work(
        store,
        "a",
        4,
        "Add discount codes to the cart",
        "apply_patch src/codes.py src/cart.py",
        report="Discount codes are checked at checkout. Expiry still needs a test.",
    )
    work(
        store,
        "b",
        5,
        "Move the posts to Markdown",
        "Write /b/my_cart.py",
        "Bash make site",
        project="blog",
    )
    work(
        store,
        "c",
        6,
        "Explain how the cart is stored",
        "Read /r/src/cart.py",
        "Edit /r/src/cart.py\nFailed: no match",
        report="The cart lives in a signed cookie.",
    )
    store.checkpoint("a", note="Ship the codes on Friday", quality_score=80)
    return store


def tasks_in(digest):
    return [task for project in digest.projects for task in project.tasks]


def test_tasks_are_grouped_by_project_with_outcomes_and_what_is_open(week):
    shop, blog = week.digest().projects
    assert (shop.project, [task.at.day for task in shop.tasks]) == ("shop", [3, 4, 6])
    assert shop.tasks[0].outcome == "Totals are now rounded half up, in one place."
    assert [task.left_open for task in shop.tasks] == ["", "Expiry still needs a test.", ""]
    assert [task.files for task in shop.tasks[1:]] == [("src/codes.py", "src/cart.py"), ()]
    assert blog.tasks[0].left_open == "Stopped at: Bash make site"


def test_a_period_a_project_and_a_limit_narrow_it(week):
    chosen = week.digest(since="2025-03-04", until="2025-03-06", project="shop")
    assert ([task.at.day for task in tasks_in(chosen)], chosen.has_earlier) == ([4], False)
    latest = week.digest(limit=1)
    assert ([task.at.day for task in tasks_in(latest)], latest.has_earlier) == ([6], True)
    assert week.digest(project="none").markdown == ""


@pytest.mark.parametrize("name", ["cart.py", "./src/cart.py", "src\\cart.py", "/r/src/cart.py"])
def test_a_files_history_holds_only_changes_that_went_through(week, name):
    history = week.digest(file=name)
    assert [task.at.day for task in tasks_in(history)] == [3, 4]
    assert "Asked: Fix the rounding of cart totals" in history.markdown


def test_a_files_name_is_only_text(week):
    assert not week.digest(file='" OR cart').projects
    with pytest.raises(InvalidInputError, match="file must be"):
        week.digest(file="src/")


def test_markdown_holds_no_markup_of_the_conversation(store):
    store.add_episode("s", [{"role": "user", "content": "x"}], {"topic": "<img src=x> ![a](b)"})
    assert r"**\<img src=x> !\[a](b)**" in store.digest().markdown


def test_the_command_prints_markdown_or_json(week, cli):
    assert cli("digest").stdout == week.digest().markdown
    (project,) = json.loads(cli("digest", "codes.py", "--json").stdout)["projects"]
    assert [task["at"] for task in project["tasks"]] == ["2025-03-04T10:00:00.000Z"]


def test_a_brief_keeps_to_its_budget_its_project_and_its_reach(week):
    whole = brief(week._core, "default", "shop", 500)
    assert all(words in whole for words in ("signed cookie", "Expiry still", "on Friday"))
    assert "Markdown" not in whole
    for tokens in range(0, 200, 10):
        assert len(brief(week._core, "default", "shop", tokens).encode()) <= 3.5 * tokens
    assert brief(week._core, "default", "shop", 500, Reach(kinds=("agent",))) == ""
    assert brief(week._core, "default", "shop", 500, Reach(projects=("blog",))) == ""


def test_a_request_with_no_outcome_is_marked_as_one(store):
    work(store, "a", 3, "Drop the old tables", "apply_patch *** Begin Patch\n*** End Patch")
    assert "  Asked: Drop the old tables" in store.digest().markdown
    assert "): Asked: Drop the old tables" in brief(store._core, "default", "shop", 500)
    assert tasks_in(store.digest())[0].files == ()


@pytest.mark.parametrize(("sentences", "is_kept"), [(5, True), (11, False)])
def test_a_brief_drops_a_sequel_that_is_cut_to_a_stub(store, sentences, is_kept):
    summary = "The totals add up now. " * sentences + "Later: " + "The tax was wrong too. " * 20
    turns = [{"role": "user", "content": "Fix the totals"}]
    store.add_episode("a", turns, project="shop", metadata={"summary": summary})
    assert ("Later:" in brief(store._core, "default", "shop", 500)) == is_kept


def test_a_brief_reads_only_what_it_may_show(store, monkeypatch):
    for number in range(40):
        work(store, f"s{number}", 1, f"Fix bug {number}", "Bash make", report="It was a typo.")
    read, episode = [], lookup.episode
    monkeypatch.setattr(lookup, "episode", lambda db, key: read.append(key) or episode(db, key))
    assert "Fix bug 39" in brief(store._core, "default", "shop", 200)
    assert len(read) <= 5


def test_a_digest_loads_no_numpy(week, db_path):
    program = """import sys, episodestore
print(bool(episodestore.EpisodeStore(sys.argv[1]).digest().projects), "numpy" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", program, db_path]).split() == [
        b"True",
        b"False",
    ]
