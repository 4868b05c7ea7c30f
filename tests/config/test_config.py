import re
from dataclasses import replace
from operator import attrgetter
from pathlib import Path

import pytest
import tomli

from episodestore import InvalidInputError
from episodestore.config.loading import FIELDS, load_settings, user_config_path

SHIPPED = Path(__file__).parents[2] / "episodes.toml"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_the_shipped_file_holds_the_defaults_and_explains_every_setting():
    assert load_settings(SHIPPED) == load_settings({})
    sections = {part.split("]")[0]: part for part in SHIPPED.read_text().split("\n[")[1:]}
    shown = load_settings(tomli.loads(re.sub("^# ", "", SHIPPED.read_text(), flags=re.M)))
    for name, field in FIELDS.items():
        section, key = name.split(".")
        assert f"\n{key} = " in sections[section].replace("\n# ", "\n"), name
        if isinstance(field.default, int | float):
            assert getattr(getattr(shown, section), key) == field.default, name


def test_the_stronger_source_wins(monkeypatch):
    write(user_config_path(), "[episodes]\nmax_turns = 3\nmax_tokens = 7\n[store]\npath = 'a.db'")
    assert load_settings().episodes.max_turns == 3
    write(Path("episodes.toml"), "[episodes]\nmax_turns = 4")
    assert load_settings().episodes.max_turns == 4
    assert load_settings(working_folder=False).episodes.max_turns == 3
    monkeypatch.setenv("EPISODES_EPISODES_MAX_TURNS", "5")
    settings = load_settings()
    assert replace(settings.episodes, max_turns=5, max_tokens=7) == settings.episodes
    assert settings.store.path == user_config_path().with_name("a.db")
    assert load_settings({"episodes": {"max_turns": 6}}).episodes.max_turns == 6
    monkeypatch.setenv("EPISODES_DB", "b.db")
    assert load_settings().store.path == Path.cwd() / "b.db"
    assert load_settings(path="c.db").store.path == Path.cwd() / "c.db"


def test_paths_are_relative_to_their_file(tmp_path, monkeypatch):
    text = "[watch]\nfolders = ['in', { path = '~/work', user = 'ann', project = 'p' }]"
    monkeypatch.setenv("EPISODES_CONFIG", str(write(tmp_path / "my.toml", text)))
    first, second = load_settings().watch.folders
    assert (first.path, second.path, second.user) == (tmp_path / "in", Path.home() / "work", "ann")


def test_a_working_folder_cannot_allow_image_paths_again():
    write(user_config_path(), "[images]\nread_paths = false")
    write(Path("episodes.toml"), "[images]\nread_paths = true")
    assert not load_settings().images.read_paths


def test_a_working_folder_cannot_name_an_endpoint():
    file = write(Path("episodes.toml"), "[llm]\nurl = 'http://localhost:1/v1'")
    assert load_settings().llm.url == ""
    assert load_settings(file).llm.url == "http://localhost:1/v1"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[search]\nrecency_wieght = 1", "did you mean 'search.recency_weight'"),
        ("[serch]\nx = 1", "did you mean 'search'"),
        ("max_turns = 1", "did you mean 'episodes.max_turns'"),
        ("[search]\nrecency_weight = 2", "search.recency_weight .* at most 1"),
        ("[search]\nrecency_weight = nan", "search.recency_weight"),
        ("[episodes]\nmax_turns = 'ten'", "a whole number"),
        ("[episodes]\nmin_turns = 9\nmax_turns = 3", "below min_turns"),
        ("[ingest]\ndate_order = 'dmy'", "day-first"),
        ("[watch]\nfolders = 'inbox'", "a list"),
        ("[store]\ntimezone = 'Mars/Base'", "store.timezone"),
        ("[store", "not valid TOML"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, monkeypatch, text, message):
    monkeypatch.delenv("EPISODES_STORE_TIMEZONE")
    with pytest.raises(InvalidInputError, match=message):
        load_settings(write(tmp_path / "bad.toml", text))


@pytest.mark.parametrize(
    ("variable", "message"),
    [("EPISODES_WATCH_POLL", "true or false"), ("EPISODES_WATCH_POL", "EPISODES_WATCH_POLL")],
)
def test_a_bad_variable_is_named(monkeypatch, variable, message):
    monkeypatch.setenv(variable, "perhaps")
    with pytest.raises(InvalidInputError, match=message):
        load_settings()


WEAKENING = (
    "[secrets]\nredact = false\nibans = false\npatterns = ['b']\n[embedding]\nmodel = './m'\n"
)


@pytest.mark.parametrize("store", ["", "[store]\npath = 'link.db'"])
def test_a_working_folder_cannot_weaken_the_personal_store(store, caplog):
    write(user_config_path(), "[store]\npath = 'my.db'\n[secrets]\nibans = true\npatterns = ['a']")
    own = load_settings()
    Path("link.db").symlink_to(own.store.path)
    file = write(Path("episodes.toml"), WEAKENING + store)
    settings = load_settings()
    assert settings.secrets == replace(own.secrets, patterns=("a", "b"))
    assert settings.embedding == own.embedding
    assert re.search("embedding.model, secrets.redact and secrets.ibans .*--config", caplog.text)
    assert not load_settings(file).secrets.redact


@pytest.mark.parametrize(
    ("name", "own", "wished", "in_force"),
    [
        ("ingest.exclude_paths", "['diary']", "[]", ("diary",)),
        ("ingest.exclude_projects", "['client']", "['old']", ("client", "old")),
        ("images.store", "false", "true", False),
        ("images.store", "true", "false", False),
        ("capture.enable_conversation_storage", "false", "true", False),
        ("changes.keep", "500", "1", 500),
    ],
)
def test_a_working_folder_lets_no_more_in_and_deletes_nothing(name, own, wished, in_force):
    write(user_config_path(), f"{name} = {own}")
    write(Path("episodes.toml"), f"{name} = {wished}")
    assert attrgetter(name)(load_settings()) == in_force


def test_a_working_folder_rules_another_store_and_says_so_in_one_line(cli):
    write(Path("episodes.toml"), WEAKENING + "[store]\npath = 'own.db'\n[watch]\nfolders = ['in']")
    for settings in (load_settings(), load_settings(path="named.db")):
        assert (settings.secrets.redact, Path(settings.embedding.model).name) == (False, "m")
    here = Path.cwd()
    assert cli("stats").stderr == (
        f"{here}/episodes.toml turns redaction off and has the daemon watch {here}/in.\n"
    )


def test_only_a_working_folder_that_matters_is_mentioned(caplog):
    caplog.set_level("INFO")
    write(Path("episodes.toml"), "[episodes]\nmax_turns = 4\n[secrets]\nredact = true")
    load_settings()
    assert not caplog.text
    write(Path("episodes.toml"), "[store]\npath = 'own.db'")
    load_settings()
    assert "episodes.toml moves the store to" in caplog.text


def test_a_service_does_not_make_a_working_folder_trusted(cli):
    write(Path("episodes.toml"), "[llm]\nurl = 'http://localhost:1/v1'")
    done = cli("service", "install", "--print", status=1)
    assert "name it with --config" in done.stderr
