"""The manual's recipes for other tools, run as they are written while the store is open."""

import json
import os
import re
import shutil
import subprocess
import sysconfig
from datetime import UTC
from importlib.resources import files
from pathlib import Path

import duckdb
import pytest

from episodestore.features.maintenance.backing_up import back_up
from support import BAKING, DATABASE, chat

PAGE = (Path(__file__).parents[2] / "docs/sql.md").read_text("utf-8")
# Their scripts lie elsewhere when an environment borrows another's packages.
TOOLS = """datasette() { python -m datasette "$@"; }
sqlite-utils() { python -m sqlite_utils "$@"; }"""
VIEWS = ("sessions", "episodes", "turns", "files", "changes", "topics", "topic_episodes")


def recipe(heading):
    return re.search(rf"^#+ {heading}\n.*?^```\w+\n(.*?)\n```", PAGE, re.M | re.S)[1]


@pytest.fixture
def filled(store):
    store.add_episode("limits", chat("The API answers 429, so we need rate limits."))
    store.add_episode("graph", chat(*DATABASE))
    for number, text in enumerate(BAKING):
        store.add_episode(f"baking {number}", chat(text))
    return store


@pytest.fixture
def run(filled, db_path):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])

    def output_of(script):
        done = subprocess.run(
            ["bash", "-ec", f"{TOOLS}\n{recipe('In other tools')}\n{script}"],
            env=os.environ | {"PATH": path, "EPISODES_DB": str(db_path)},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return output_of


@pytest.mark.skipif(not shutil.which("sqlite3"), reason="needs the sqlite3 shell")
def test_one_line_searches_from_the_stock_shell(filled, run):
    found = [line.split("|")[0] for line in run(recipe("The stock shell")).splitlines()]
    assert found == [result.episode.id for result in filled.retrieve("rate limits")]
    assert found[0] == filled.get_episodes("limits")[0].id


def test_datasettes_search_box_finds_the_right_rows(run):
    page = run(f"{recipe('Datasette')} --get '/episodes/episodes?_search=baked+sourdough'")
    assert 'name="_search"' in page
    found = re.findall(r'<td class="col-session_id[^>]*>(.*?)<', page)
    assert sorted(found) == ["baking 1", "baking 2"]


def test_sqlite_utils_counts_and_queries(run):
    tables, episodes = map(json.loads, re.split(r"(?<=\])\n", run(recipe("sqlite-utils")).strip()))
    assert {"table": "episodes_vec", "count": 6} in tables and len(episodes) == 6


def test_duckdb_lists_and_reads_a_plain_copy(filled):
    Path("chat.json").write_text(json.dumps(chat("Is this file read?", "It is.")))
    filled.ingest("chat.json")
    filled.topics()
    back_up(filled._core, Path("browse.db"), plain=True, overwrite=False)
    duck = duckdb.connect(config={"autoinstall_known_extensions": False})
    (extension,) = files("duckdb_extension_sqlite_scanner").glob("**/*.duckdb_extension")
    duck.load_extension(str(extension))

    ((user, tokens, first),) = duck.execute(recipe("DuckDB")).fetchall()
    episodes = filled.get_recent(limit=100)
    assert (user, tokens) == ("default", sum(episode.token_count for episode in episodes))
    assert first.replace(tzinfo=UTC) == min(episode.created_at for episode in episodes)
    assert duck.execute("SHOW ALL TABLES").fetchall()
    assert {name for (name,) in duck.execute("SHOW TABLES").fetchall()} >= set(VIEWS)
    for view in VIEWS:
        # The two write a fraction with different numbers of digits.
        columns = "* EXCLUDE (sentiment_score)" if view == "episodes" else "*"
        read = duck.execute(f"SELECT {columns} FROM {view}")
        names = ", ".join(column[0] for column in read.description)
        rows = [row.values() for row in filled.sql(f"SELECT {names} FROM {view}")]
        assert rows and as_text(read.fetchall()) == as_text(rows), view


def as_text(rows):
    return sorted(list(map(str, row)) for row in rows)
