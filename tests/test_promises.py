"""Programs keep working, and stored data opens. `tools/freeze_release.py` records both."""

import json
import lzma

import pytest

from episodestore.storage.schema import FORMAT_VERSION
from freeze_release import RELEASED, SURFACE, contents, surface
from support import chat, sessions_in

RECORDED = sorted(int(path.stem.removeprefix("format-")) for path in RELEASED.glob("format-*.xz"))


def holds(found, promised):
    """A later release may add fields, and change nothing else."""
    if isinstance(promised, dict):
        return all(key in found and holds(found[key], value) for key, value in promised.items())
    if isinstance(promised, list):
        return len(found) == len(promised) and all(map(holds, found, promised))
    return found == promised


def test_the_public_surface_is_the_recorded_one(store, cli):
    present, recorded = surface(store, cli.line("mcp")), set(SURFACE.read_text().splitlines())
    assert recorded - present == set(), "a promise is broken"
    assert present - recorded == set(), "if these are meant for good, run tools/freeze_release.py"


def test_only_the_newest_format_may_be_unrecorded():
    assert RECORDED in (list(range(1, FORMAT_VERSION)), list(range(1, FORMAT_VERSION + 1)))


@pytest.mark.parametrize("version", RECORDED)
def test_a_store_of_each_format_opens_whole(open_store, db_path, cli, version):
    db_path.write_bytes(lzma.decompress((RELEASED / f"format-{version}.xz").read_bytes()))
    store = open_store(images={"ocr": False})
    assert holds(contents(store), json.loads((RELEASED / f"format-{version}.json").read_bytes()))
    assert "neo4j" in store.search("graph database login", mode="vector")[0].snippet.lower()
    assert sessions_in(store.search("数据库", "Zoë", mode="keyword")) == ["s"]
    store.add_turns("s", chat("One more thing about rye."))
    cli("check")
