"""The rest of a long reply gets its vectors last, from a process that has time."""

import pytest

from episodestore.ingest.pending import depth
from support import chat, eventually

REPLY = "The build ran and printed nothing of note. " * 30 + "My puppy barks at the postman. " * 20


def nearness(store):
    return store.search("noisy dog")[0].vector_score


def catch_up(store):
    while depth.embed_some(store._core):
        pass


def test_the_daemon_embeds_the_rest_and_changes_nothing_else(store, cli, tmp_path):
    episodes = store.add_turns("s", chat("What did the log say?", REPLY))
    before = nearness(store)
    daemon = cli.start("watch", tmp_path)
    eventually(lambda: nearness(store) > before + 0.2)
    daemon.kill()
    assert store.get_episodes("s") == episodes
    cli("check")


def test_a_reply_that_grows_is_embedded_again_and_a_forgotten_one_leaves_no_vector(store):
    reply = {"role": "assistant", "id": "r", "content": REPLY[:1000]}
    store.add_turns("s", [reply])
    catch_up(store)
    before = nearness(store)
    store.add_turns("s", [reply | {"content": REPLY}])
    store.add_turns("unfinished", [reply])
    store.forget(user_id="default", session_id="unfinished")
    catch_up(store)
    assert nearness(store) > before + 0.2
    store.forget(user_id="default", session_id="s")
    assert store.sql("SELECT 1 FROM turn_vectors UNION SELECT 1 FROM shallow_turns") == []


@pytest.mark.parametrize("windows", [{"background_windows_per_reply": 1}, {"windows_per_reply": 8}])
def test_the_settings_can_leave_nothing_to_do(open_store, windows):
    store = open_store(embedding=windows)
    store.add_turns("s", chat("What did the log say?", REPLY))
    assert not depth.embed_some(store._core)
