"""The manual's path past one machine, step by step, with a process for each machine."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import BAKING, DATABASE, TRAVEL, Cli, chat, eventually, sessions_in, texts_of

pytestmark = pytest.mark.usefixtures("real_processes")

MANUAL = (Path(__file__).parents[1] / "docs/scaling.md").read_text("utf-8")
CLIENT = re.search(r"^```python\n(import json.*?)^```", MANUAL, re.M | re.S)[1]
USER = "Zoë Ng"
WRITES = 8
MACHINE = f"""{CLIENT}
import sys
server, token, name = sys.argv[1:]
memory = Memory(server, token, {USER!a})
print("ready", flush=True)
input()
for number in range({WRITES}):
    word = f"{{name}}{{number}}"
    for attempt in range(2):  # as if the first answer were lost
        memory.add_turns("shared", [{{"role": "user", "content": word, "id": word}}])
    assert any(word in found["snippet"] for found in memory.search(word)), word
"""


@pytest.fixture
def serve(monkeypatch):
    pytest.importorskip("fastapi")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    machines = []

    def start(db_path):
        machines.append(Cli(db_path))
        server = machines[-1].start("serve", "--no-token", "--port", 0, stdout=subprocess.PIPE)
        with server.stdout:
            return server, server.stdout.readline().strip().rstrip("/")

    yield start
    for machine in machines:
        machine.stop_all()


def client(address, token, user_id=USER):
    names = {}
    exec(CLIENT, names)
    return names["Memory"](address, token, user_id)


def test_two_machines_write_one_session_and_read_their_writes(serve, cli, db_path, store):
    token = cli("token", "issue", "--operator").stdout.strip()
    _, address = serve(db_path)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    line = [sys.executable, "-I", "-S", "-c", MACHINE, address, token]  # no package is in reach
    with (
        subprocess.Popen([*line, "east"], **pipes) as east,
        subprocess.Popen([*line, "west"], **pipes) as west,
    ):
        assert [east.stdout.readline(), west.stdout.readline()] == ["ready\n"] * 2
        for machine in (east, west):
            print(file=machine.stdin, flush=True)
    assert (east.returncode, west.returncode) == (0, 0)
    texts = texts_of(store, "shared", user_id=USER)
    for name in ("east", "west"):
        assert [text for text in texts if name in text] == [f"{name}{n}" for n in range(WRITES)]
    assert "west3" in client(address, token).search("west3")[0]["snippet"]
    assert client(address, token, "bob").search("west3") == []


@pytest.mark.skipif(not shutil.which("litestream"), reason="needs litestream")
def test_a_standby_takes_over_with_the_same_token(serve, cli, db_path, open_store, tmp_path):
    token = cli("token", "issue", "--operator").stdout.strip()
    server, address = serve(db_path)
    config, standby = tmp_path / "litestream.yml", tmp_path / "standby.db"
    config.write_text(
        f"dbs: [{{path: {db_path}, truncate-page-n: 1, replica: {{path: {tmp_path}/replica}}}}]"
    )
    turns = [turn | {"id": str(number)} for number, turn in enumerate(chat(*BAKING))]

    def restores_the_turns():
        standby.unlink(missing_ok=True)
        line = ["litestream", "restore", "-config", config, "-o", standby, db_path]
        failed = subprocess.run(line, capture_output=True).returncode
        return not failed and BAKING[1].encode() in standby.read_bytes()

    line = ["litestream", "replicate", "-config", config]
    with subprocess.Popen(line, stdout=subprocess.DEVNULL) as litestream:
        try:
            client(address, token).add_turns("bread", turns[:2])
            eventually(restores_the_turns)
        finally:
            litestream.kill()
    client(address, token).add_turns("bread", turns[2:])  # answered, and never copied
    server.kill()

    assert restores_the_turns()
    Cli(standby, apart=True)("check")
    memory = client(serve(standby)[1], token)
    assert memory.search("sourdough")[0]["episode"]["session_id"] == "bread"
    assert texts_of(open_store(standby), "bread", user_id=USER) == list(BAKING[:2])
    memory.add_turns("bread", turns)
    assert texts_of(open_store(standby), "bread", user_id=USER) == list(BAKING)


def test_a_user_moves_between_files_that_one_mirror_searches(store, open_store, cli, tmp_path):
    pytest.importorskip("qdrant_client")
    from episodestore.qdrant import QdrantMirror

    new, exported = open_store(tmp_path / "new.db"), tmp_path / "ann.json"
    store.add_episode("db", chat(*DATABASE), user_id="ann")
    store.add_episode("trip", chat(*TRAVEL), user_id="bob")
    new.add_episode("bread", chat(*BAKING), user_id="ann")
    with QdrantMirror(tmp_path / "qdrant") as mirror:

        def synced_and_found(user_id):
            for each in (new, store):
                mirror.sync(each)
            return sorted(sessions_in(mirror.search("Neo4j sourdough Lisbon", user_id)))

        assert synced_and_found("ann") == ["bread", "db"]
        exported.write_text(cli("export", "--user", "ann").stdout)
        Cli(tmp_path / "new.db", apart=True)("ingest", exported, "--user", "ann")
        cli("forget", "--everything", "--user", "ann", "--yes")
        assert (synced_and_found("ann"), synced_and_found("bob")) == (["bread", "db"], ["trip"])
        assert {each.user_id: each.episodes for each in mirror.contents()} == {"ann": 2, "bob": 1}
