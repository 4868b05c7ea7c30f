"""The manual's examples run and print what it shows, and its reference leaves nothing out."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import tomli

import write_reference
from episodestore import EpisodeStore
from episodestore.config.loading import load_settings
from support import BAKING, chat, run_apart, run_here, stock_shell

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
README, QUICKSTART = ROOT / "README.md", DOCS / "quickstart.md"
PAGES = [README, *sorted(DOCS.glob("*.md"))]
PROMISED = (ROOT / "tests/released/surface.txt").read_text("utf-8").splitlines()
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.M | re.S)


def blocks_of(page):
    return BLOCK.findall(page.read_text("utf-8"))


def examples(language):
    """Each page that has blocks in this language, with the blocks. The quickstart runs whole."""
    found = {p: [text for kind, text in blocks_of(p) if kind == language] for p in PAGES}
    return [
        pytest.param(page, b, id=page.name) for page, b in found.items() if b and page != QUICKSTART
    ]


def output_of(*command):
    done = subprocess.run(command, input="", capture_output=True, encoding="utf-8")
    assert done.returncode == 0, (command, done.stderr)
    return done.stdout


def without_ids_and_scores(output):
    return re.sub(r"\b[0-9a-f]{16}\b|\[\d\.\d\d\]", "…", output).strip()


def run_console(block, run):
    """Runs each command, and compares its output with any that the block shows."""
    before, *commands = re.split(r"^\$ episode-store ", block, flags=re.M)
    assert commands and not before
    for command in commands:
        line, _, shown = command.partition("\n")
        done = run(shlex.split(line))
        assert done.returncode == 0, (line, done.stderr)
        if shown.strip():
            assert without_ids_and_scores(done.stdout) == without_ids_and_scores(shown)


def sections_of(page):
    """The text under each heading, by the heading."""
    prose = BLOCK.sub(lambda block: block[0].replace("\n#", "\n"), page.read_text("utf-8"))
    parts = re.split(r"^#+ (.*)", prose, flags=re.M)
    return {
        title.replace("`", ""): text for title, text in zip(parts[1::2], parts[2::2], strict=True)
    }


@pytest.fixture
def default_store():
    """The reader's own store with the examples in it, and those again as a folder at hand."""
    shutil.copytree(DOCS / "examples", "transcripts")
    with EpisodeStore() as store:
        store.ingest("transcripts")
    return load_settings().store.path


def test_the_quickstart_goes_from_an_empty_store_to_the_answer():
    shutil.copytree(DOCS / "examples", "docs/examples")
    assert not load_settings().store.path.exists()
    answer = None
    for language, block in blocks_of(QUICKSTART):
        if language == "console":
            run_console(block, run_apart)
        elif language == "python":
            answer = output_of(sys.executable, "-c", block)
        elif language == "text":
            assert answer == block
    assert "400 pixels wide" in answer
    with EpisodeStore() as store:
        assert store.stats().turns == 0


@pytest.mark.parametrize(("page", "blocks"), examples("python"))
def test_python_examples_run(default_store, page, blocks):
    Path("example.py").write_text("\n".join(blocks), "utf-8")
    if page == README:
        output_of(sys.executable, "example.py")
    else:
        runpy.run_path("example.py", run_name="__main__")


@pytest.mark.parametrize(("page", "blocks"), examples("sql"))
def test_every_sql_example_returns_rows_in_a_stock_shell(default_store, page, blocks):
    with EpisodeStore() as store:
        for number, text in enumerate(BAKING):
            store.add_episode(f"baking {number}", chat(text))
        store.topics()
    assert [block for block in blocks if not stock_shell(default_store, block)] == []


@pytest.mark.parametrize(("page", "blocks"), examples("console"))
def test_commands_print_what_is_shown(default_store, page, blocks):
    for block in blocks:
        run_console(block, run_apart if page == README else run_here)


@pytest.mark.parametrize(("page", "blocks"), examples("toml"))
def test_settings_examples_are_valid(page, blocks):
    for block in blocks:
        load_settings(tomli.loads(block))  # raises for an unknown key or a bad value


def test_the_reference_is_not_stale():
    written = write_reference.pages()
    stale = [path.name for path, text in written.items() if path.read_text("utf-8") != text]
    assert stale == [], "run: python tools/write_reference.py"


def test_every_promised_class_field_call_and_argument_is_in_its_own_section():
    sections = sections_of(DOCS / "python.md")
    promised = [line.split() for line in PROMISED if line.startswith(("class ", "field ", "call "))]
    assert promised
    for kind, path, *argument in promised:
        owner, member = path.split(".")[-2:]
        if kind == "class":
            assert member in sections
        elif kind == "field":
            assert f"\n| `{member}` |" in sections[owner], path
        else:
            section = sections[owner if member == "__init__" else f"{owner}.{member}"]
            if argument:
                assert re.search(rf"\b{argument[1].split('=')[0]}: ", section), (path, argument)


def test_every_promised_command_and_flag_is_explained_in_its_own_section():
    sections = sections_of(DOCS / "commands.md")
    found = (re.fullmatch(r"command episode-store (\w.*?) (-\S+)", line) for line in PROMISED)
    promised = [match.groups() for match in found if match]
    assert promised
    for command, flag in promised:
        row = rf"^\| `(.* )?{flag}([, ].*)?` \| [^\s\[|]"
        assert re.search(row, sections[command], re.M), (command, flag)


def test_every_promised_tool_route_column_and_setting_is_documented():
    manual = "\n".join(page.read_text("utf-8") for page in PAGES)
    settings = (ROOT / "episodes.toml").read_text("utf-8")
    for kind, name, *argument in map(str.split, PROMISED):
        if kind == "tool":
            (signature,) = re.findall(rf"`{name}\((.*?)\)`", manual)
            assert set(argument) <= set(re.findall(r"\w+", signature)), name
        elif kind == "route":
            path = argument[0].removeprefix("/api").replace("{id}", "ID")
            row = rf"^\| (?=[^|]*`{name}\b)[^|]*[` ]{path}[`?]"
            assert re.search(row, manual, re.M), (name, path)
        elif kind == "column":
            view, column = name.split(".")
            assert re.search(rf"^\| `{view}` \|.* `{column}`", manual, re.M), name
        elif kind == "setting":
            section, key = name.split(".")
            assert re.search(rf"^\[{section}\]\n(.+\n)*# {key} = ", settings, re.M), name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.S)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            titles = [re.sub(r"[^\w -]", "", title.lower()) for title in sections_of(target)]
            assert anchor in [title.replace(" ", "-") for title in titles], (name, anchor)


def test_the_readme_lists_every_page():
    listed = re.findall(r"\]\(docs/([\w-]+\.md)\)", sections_of(README)["Manual"])
    assert sorted(listed) == [page.name for page in PAGES[1:]]
