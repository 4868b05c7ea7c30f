"""The manual's examples run, and it leaves nothing out."""

import json
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest
import tomli

import episodestore
from episodestore import EpisodeStore
from episodestore.cli import main
from episodestore.config.loading import load_settings
from support import BAKING, COMMAND, chat, stock_shell

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)
RATE_LIMITS = ("How should we do API rate limiting?", "Count each key's requests in Redis.")


def examples(language):
    """Each page that has blocks in this language, with the blocks."""
    found = {
        p: re.findall(rf"^```{language}\n(.*?)^```", p.read_text(), re.M | re.S) for p in PAGES
    }
    return [pytest.param(blocks, id=page.name) for page, blocks in found.items() if blocks]


@pytest.fixture
def default_store():
    """The reader's own store, with something in it, and a folder of transcripts at hand."""
    Path("transcripts").mkdir()
    Path("transcripts/bread.json").write_text(json.dumps(chat(*BAKING)))
    with EpisodeStore() as store:
        store.add_turns("sess_045", chat(*RATE_LIMITS), project="shop")
    return load_settings().store.path


@pytest.mark.parametrize("blocks", examples("python"))
def test_python_examples_run(default_store, blocks):
    done = subprocess.run([sys.executable, "-c", "\n".join(blocks)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("blocks", examples("sql"))
def test_sql_examples_run_in_a_stock_shell(default_store, blocks):
    answers = [stock_shell(default_store, block) for block in blocks]
    needs_nothing_more = [bool(re.search(r"FROM (episodes|turns)", block)) for block in blocks]
    assert all(rows for rows, should in zip(answers, needs_nothing_more, strict=True) if should)


@pytest.mark.parametrize("blocks", examples("console"))
def test_command_examples_run(default_store, blocks):
    lines = re.findall(r"^\$ (.*)", "\n".join(blocks), re.M)
    assert lines
    for line in lines:
        command = line.replace("episode-store", subprocess.list2cmdline(COMMAND))
        done = subprocess.run(command, shell=True, input="", capture_output=True, text=True)
        assert done.returncode == 0, (line, done.stderr)


@pytest.mark.parametrize("blocks", examples("toml"))
def test_settings_examples_are_valid(blocks):
    for block in blocks:
        assert load_settings(tomli.loads(block))


def test_every_command_has_help_and_is_in_the_list():
    listed, context = (ROOT / "docs" / "commands.md").read_text(), click.Context(main)
    for name in main.list_commands(context):
        assert main.get_command(context, name).help
        assert f"`{name}`" in listed


def test_every_public_name_is_in_the_manual():
    calls = [name for name in vars(EpisodeStore) if not name.startswith("_")]
    assert [name for name in [*episodestore.__all__, *calls] if name not in MANUAL] == []


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.S)
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", prose):
            assert (page.parent / target).exists(), (page.name, target)
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
