"""Values that look alike to Python or to SQLite, and are not."""

import resource
import subprocess
import unicodedata

import pytest

from episodestore import InvalidInputError
from support import chat, sessions_in, stock_shell


@pytest.mark.parametrize("name", ["Émile", "Дмитрий", "Οδυσσεύς", "İpek", "Zoë [ops]*"])
def test_a_speaker_is_found_in_any_case(store, name):
    for form in ("NFC", "NFD"):
        turn = {"role": "user", "name": unicodedata.normalize(form, name), "content": "kelp"}
        store.add_turns(form, [turn])
    store.add_turns("other", [{"role": "user", "name": f"{name}s", "content": "kelp"}])
    for asked in (name.lower(), name.upper()):
        assert sorted(sessions_in(store.search("kelp", speaker=asked))) == ["NFC", "NFD"]
    assert store.search("kelp", speaker="*") == store.search("kelp", speaker="é" * 60_000) == []


def test_a_mention_is_found_in_any_case_also_by_a_stock_shell(store, cli, db_path):
    store.add_turns("s", chat("The kelp survey by Émile Zola is in `docs/Été.md` now."))
    store.add_turns("other", chat("The kelp survey is late."))
    assert sessions_in(store.search("kelp", mentions="éTÉ.md")) == ["s"]
    script = cli("search", "kelp", "--mode", "keyword", "--mentions", "été.md", "--show-sql").stdout
    assert len(stock_shell(db_path, script[script.index(".load") :])) == 1


@pytest.mark.parametrize(("old", "new"), [(0, False), (True, 1), (1, 1.0), ([0], [False])])
def test_metadata_changes_to_an_equal_value_of_another_type(store, old, new):
    store.add_turns("s", chat("kelp"), metadata={"done": old})
    assert repr(store.update_session("s", metadata={"done": new}).metadata["done"]) == repr(new)


def test_a_number_in_text_is_epoch_seconds_and_never_an_ancient_date(store):
    assert store.add_episode("s", chat("kelp", at="1701011200")).created_at.year == 2023
    assert store.add_episode("t", chat("kelp", at="20240314")).created_at.year == 2024
    with pytest.raises(InvalidInputError, match="epoch seconds"):
        store.add_turns("s", chat("kelp", at="1701011200000"))
    with pytest.raises(InvalidInputError, match="since"):
        store.search("kelp", since="1701011200000")


@pytest.mark.parametrize("words", [["-o", "out.json"], []])
def test_an_export_to_a_full_disk_fails_in_one_line(store, cli, tmp_path, words):
    for session in "abc":
        store.add_episode(session, chat("kelp " * 30_000))
    with (tmp_path / "stdout").open("w") as stdout:
        done = subprocess.run(
            cli.line("export", *words),
            stdout=stdout,
            stderr=subprocess.PIPE,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
        )
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1), done.stderr
