"""Sessions have a kind of source, and nothing that an agent asks takes it beyond its reach."""

import inspect
import threading
import zipfile
from types import SimpleNamespace

import click
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from mcp.server.mcpserver.exceptions import ToolError

from episodestore import EpisodeStoreError
from episodestore.agents.mcp.server import Tools
from episodestore.basics.reach import ALL_BUT_MESSENGERS, EVERYTHING, KINDS, Reach
from episodestore.cli.reach import reach_flags, reach_options
from episodestore.readers import formats
from episodestore.search import FileIndex, Search
from support import chat, sessions_in, stock_shell

WHATSAPP = """\
14/03/2025, 09:01 - Mum: The router in the hall says quokkafern, for the guests
14/03/2025, 09:02 - Tom: Thanks, I will tell the guests about the router
"""
FILES = {
    "WhatsApp Chat with Mum.txt": (WHATSAPP, "messenger", "whatsapp"),
    "people.txt": (
        "Ann: The router is down\nBob: Restart it\nAnn: Quokkafern!\n",
        "messenger",
        "text",
    ),
    "help.txt": ("User: Which router is best?\nAssistant: A wired one.\n", "assistant", "text"),
    "call.vtt": (
        "WEBVTT\n\n00:01.000 --> 00:04.000\n<v Eve>We need a router\n",
        "meeting",
        "subtitles",
    ),
}
EXPECTED = sorted([("api", ""), *((kind, format) for _, kind, format in FILES.values())])


@pytest.fixture
def inbox(tmp_path):
    (folder := tmp_path / "inbox").mkdir()
    for name, (text, *_) in FILES.items():
        (folder / name).write_text(text)
    return folder


@pytest.fixture
def mixed(store, inbox):
    store.ingest(inbox, project="shop")
    store.add_turns("own", chat("The router of the shop has two routes"), project="shop")
    return store


def kinds_in(store):
    return sorted((session.kind, session.format or "") for session in store.get_sessions())


def tools_of(store, reach):
    background = SimpleNamespace(caught_up=threading.Event(), wake=lambda: None)
    background.caught_up.set()
    return Tools(store._core, "default", reach, background)


def test_every_reader_declares_a_kind():
    readers = (*formats.JSON_READERS, *formats.TEXT_READERS, *formats.DATABASE_READERS)
    assert {reader.KIND for reader in readers} == {*KINDS, None} - {"api"}


def test_kinds_outlast_an_export_and_a_merge(mixed, open_store, tmp_path, cli, db_path):
    assert kinds_in(mixed) == EXPECTED
    rows = stock_shell(db_path, "SELECT kind, format FROM sessions;")
    assert sorted((row["kind"], row["format"] or "") for row in rows) == EXPECTED
    (tmp_path / "all.json").write_text(mixed.export())
    restored = open_store(tmp_path / "restored.db")
    restored.ingest(tmp_path / "all.json")
    assert kinds_in(restored) == EXPECTED
    cli.db_path = tmp_path / "merged.db"
    cli("merge", db_path)
    assert kinds_in(open_store(cli.db_path)) == EXPECTED


def test_a_messenger_chat_stays_private_through_a_table(mixed, open_store, tmp_path):
    (chat_id,) = (each.id for each in mixed.get_sessions(format="whatsapp"))
    (tmp_path / "chat.csv").write_text(mixed.export(chat_id, "csv"))
    other = open_store(tmp_path / "other.db")
    for each in (mixed, other):
        each.ingest(tmp_path / "chat.csv")
    assert (kinds_in(mixed), kinds_in(other)) == (EXPECTED, [("messenger", "csv")])


def test_an_upgraded_file_gets_its_kinds(first_release, inbox, open_store, tmp_path):
    with zipfile.ZipFile(tmp_path / "mixed.zip", "w") as archive:
        archive.writestr(
            "a/WhatsApp Chat with Gran.txt", WHATSAPP.replace("Mum", "Gran").replace("the", "a")
        )
        archive.writestr("z/talk.vtt", FILES["call.vtt"][0].replace("router", "plan"))
    program = """import sys, episodestore
with episodestore.EpisodeStore(sys.argv[1]) as store:
    store.ingest(sys.argv[2])
    store.add_turns("own", [{"role": "user", "content": "Hello"}])
    store.ingest(sys.argv[3], user_id="zip")"""
    assert (
        first_release("-c", program, tmp_path / "old.db", inbox, tmp_path / "mixed.zip").wait() == 0
    )
    store = open_store(tmp_path / "old.db")
    assert kinds_in(store) == EXPECTED
    assert [session.kind for session in store.get_sessions("zip")] == ["messenger"] * 2


def test_search_and_the_listings_share_their_filters(mixed):
    for filters, count in [
        ({"kind": "messenger"}, 2),
        ({"format": "text"}, 2),
        ({"kind": "messenger", "speaker": "mum", "until": "2025-04-01"}, 1),
        ({"kind": "agent"}, 0),
    ]:
        listed = {session.id for session in mixed.get_sessions(**filters)}
        assert len(listed) == count
        assert {episode.session_id for episode in mixed.get_recent(**filters)} == listed
        assert set(sessions_in(mixed.search("router", **filters))) == listed


def test_a_hidden_word_is_never_offered_as_a_spelling(each_way_of_finding, mixed):
    def notes(reach):
        index = FileIndex(mixed._core, "default", reach)
        return str(Search(index, mixed._core.settings, "quokkaf*", 0, 5, {}).results().notes)

    assert "quokkafern" in notes(EVERYTHING) and "quokkafern" not in notes(ALL_BUT_MESSENGERS)


def test_no_argument_of_any_tool_widens_the_reach(each_way_of_finding, mixed):
    edit = [*chat("Fix the router quokkafern"), {"role": "tool", "content": "Edit src/router.py"}]
    mixed.add_turns("elsewhere", edit, project="other")
    hidden = [session.id for session in mixed.get_sessions(kind="messenger")] + ["elsewhere"]
    for session_id in hidden:
        mixed.checkpoint(session_id, quality_score=987654, note="quokkafern")
    ids = [episode.id for each in hidden for episode in mixed.get_episodes(each)]
    names = [*hidden, *ids, *(episode.id for episode in mixed.get_episodes("own"))]
    text = st.sampled_from(["", "shop", "other", "%", "' OR 1 --"])
    time = st.sampled_from([None, None, "2020-01-01", "2025-03-14", "last week", "2100-01-01"])
    values = {
        "query": st.sampled_from(
            ["router", "quokkaf*", "guests", "my first conversation", "today"]
        ),
        "id": st.builds(
            lambda name, cut: name[:cut], st.sampled_from(names), st.sampled_from([1, 6, 99])
        ),
        "file": st.sampled_from([None, "router.py"]),
        "content": st.just("User: A note on the router"),
        **dict.fromkeys(["project", "note"], st.none() | text),
        **dict.fromkeys(["since", "until"], time),
        **dict.fromkeys(["limit", "neighbours"], st.integers(1, 10)),
        **dict.fromkeys(["min_score", "metadata", "quality_score"], st.none()),
        "context": st.just(SimpleNamespace(request_context=SimpleNamespace(meta=None))),
        "page": st.just(1),
        "checkpoint_type": st.just("manual"),
        "end_session": st.booleans(),
    }

    def leaks(reach, draw):
        for name, tool in inspect.getmembers(tools_of(mixed, reach), inspect.ismethod):
            if not name.startswith("_"):
                asked = {each: draw(values[each]) for each in inspect.signature(tool).parameters}
                try:
                    answer = tool(**asked).model_dump_json()
                except (EpisodeStoreError, ToolError) as error:
                    answer = str(error).replace(repr(asked.get("id")), "")
                if any(each in answer for each in ("uokkafern", "987654", *hidden, *ids)):
                    yield name

    reach = Reach(ALL_BUT_MESSENGERS.kinds, ("shop",))
    counts = tools_of(mixed, reach).get_conversation_statistics().structured_content
    assert (counts["total_conversations"], counts["projects"]) == (3, {"shop": 3})

    def check(reach):
        found = set()

        @settings(
            max_examples=25,
            deadline=None,
            derandomize=True,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(st.data())
        def call_every_tool(data):
            found.update(leaks(reach, data.draw))

        call_every_tool()
        return found

    assert check(reach) == set()
    assert len(check(EVERYTHING)) == 5  # all but the statistics and `store_conversation`


@pytest.mark.parametrize("by_default", [True, False])
def test_flags_give_the_same_reach_to_any_command(by_default):
    @click.command()
    @reach_options(messengers=by_default)
    def command(reach):
        return reach

    def parsed(words):
        return command.main(words, standalone_mode=False)

    assert parsed([]) == (EVERYTHING if by_default else ALL_BUT_MESSENGERS)
    for reach in (
        EVERYTHING,
        ALL_BUT_MESSENGERS,
        Reach(("agent",), ("a", "--b")),
        Reach(("messenger",)),
    ):
        assert parsed(reach_flags(reach)) == reach
