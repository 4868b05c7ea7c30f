"""`serve`, `watch --serve` and `token`, as real processes."""

import re
import socket
import time
from pathlib import Path
from subprocess import PIPE

import httpx
import pytest

from support import bytes_of, chat, eventually

CHAT = "User: When does the zeppelin leave?\nAssistant: At noon."
AMONG_FRIENDS = """[21/2/25, 10:00:00] Ann: Shall we take the zeppelin?
[21/2/25, 10:01:00] Bob: No, I get seasick on a zeppelin.
"""


def start(cli, *words):
    process = cli.start(*words, "--port", 0, stdout=PIPE, stderr=PIPE)
    return process, process.stdout.readline().strip()


@pytest.mark.parametrize("words", [["serve"], ["watch", "inbox", "--serve"]])
def test_the_printed_address_opens_the_store_and_its_token_reaches_no_log(cli, words):
    Path("inbox").mkdir()
    Path("inbox/other.txt").write_text("User: Is the oven hot?\nAssistant: Not yet.")
    process, address = start(cli, *words)
    base, token = re.fullmatch(r"(http://127\.0\.0\.1:\d+/)\?token=(\w{48,})", address).groups()
    with httpx.Client(base_url=base, follow_redirects=True, timeout=60, trust_env=False) as browser:
        assert browser.get(address).url == base
        browser.post("/api/import?name=chat.txt", content=CHAT).raise_for_status()
        deadline, expected = time.monotonic() + 90, 2 if "watch" in words else 1
        while browser.get("/api/stats").json()["embedded_episodes"] < expected:
            assert time.monotonic() < deadline
            time.sleep(0.1)
    process.terminate()
    printed, logged = process.communicate(timeout=30)
    assert (process.returncode, printed) == (0, "")
    assert token not in logged and "Traceback" not in logged


def test_a_lasting_token_is_kept_as_a_hash_and_works_until_it_is_revoked(cli, db_path):
    issued = cli.json("token", "issue", "--user", "ann", "--read-only", "--label", "laptop")
    secret = issued.pop("token")
    assert secret.encode() not in db_path.read_bytes()
    assert cli.json("token", "list") == [issued]
    _, address = start(cli, "serve", "--no-token")
    assert "token" not in address
    headers = {"Authorization": f"Bearer {secret}"}
    with httpx.Client(base_url=address, headers=headers, timeout=60, trust_env=False) as client:
        status = client.get("/api/status").json()
        assert (status["user"], status["read_only"]) == ("ann", True)
        cli("token", "revoke", issued["id"])
        assert client.get("/api/status").status_code == 401


def test_a_token_that_an_agent_prints_is_not_stored(cli, store):
    secret = cli.json("token", "issue", "--user", "ann")["token"]
    (turn,) = store.add_episode("s", chat(f"It printed {secret} just now")).turns
    assert turn.content == "It printed [redacted: episodestore token] just now"


def test_a_port_in_use_is_a_one_line_error(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in cli("serve", "--port", taken.getsockname()[1], status=1).stderr


@pytest.mark.parametrize(("flags", "is_seen"), [([], False), (["--messengers"], True)])
def test_agents_see_messenger_chats_only_if_they_are_included(cli, flags, is_seen):
    _, address = start(cli, "serve", *flags)
    base, token = address.split("?token=")
    headers = {"Authorization": f"Bearer {token}", "Accept": "application/json, text/event-stream"}
    with httpx.Client(base_url=base, headers=headers, timeout=60, trust_env=False) as client:
        client.post("/api/import?name=agent.txt", content=CHAT)
        client.post("/api/import?name=chat.txt", content=AMONG_FRIENDS)
        assert client.get("/api/status").json()["kinds"] == ["assistant", "messenger"]
        asked = {"name": "search_conversations", "arguments": {"query": "zeppelin"}}
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": asked}
        found = client.post("/mcp", json=call).text
    assert "At noon" in found
    assert ("seasick" in found) == is_seen


@pytest.mark.parametrize("words", [["serve"], ["watch", "--serve"]])
def test_even_with_capture_off_it_expires_erases_and_embeds(cli, store, monkeypatch, words):
    monkeypatch.setenv("EPISODES_CAPTURE_ENABLE_CONVERSATION_STORAGE", "false")
    store.add_episode("old", chat("The zeppelin left", at="2001-01-01"))
    store.add_episode("secret", chat("The password is xylophonist"))
    monkeypatch.setenv("EPISODES_FORGETTING_KEEP_DAYS", "30")
    monkeypatch.setenv("EPISODES_FORGETTING_ERASE_SECONDS", "1")
    _, address = start(cli, *words)
    eventually(lambda: [session.id for session in store.get_sessions()] == ["secret"])
    assert not store.forget(user_id="default", session_id="secret", erase=False).erased
    eventually(lambda: b"xylophonist" not in bytes_of(cli.db_path))
    base, token = address.split("?token=")
    with httpx.Client(headers={"Authorization": f"Bearer {token}"}, trust_env=False) as client:
        client.post(f"{base}api/import?name=chat.txt", content=CHAT).raise_for_status()
    eventually(lambda: store.stats().embedded_episodes == 1)
