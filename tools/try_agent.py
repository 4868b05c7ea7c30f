"""Run a real coding agent with this memory connected, against a mock of its model's server.

    npm install --prefix FOLDER @google/gemini-cli @openai/codex
    python tools/try_agent.py gemini FOLDER/node_modules/.bin/gemini

Linux only. The agent gets an empty environment, a temporary home, no credentials, and a network
namespace with nothing but loopback. The embedding model must be downloaded already.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, ClassVar

import click

from episodestore import EpisodeStore
from episodestore.config.settings import EmbeddingSettings

FACT = "The staging database listens on port 6543, behind pgbouncer."
TASK = "Rename the invoice exporter to LedgerWriter."
EARLIER = {
    "ports": ("Which port does the staging database listen on?", FACT),
    "renaming": (TASK, "I renamed the exporter to LedgerWriter, and all 41 tests pass."),
}
PROMPT = "Remind me which port the staging database listens on, since I am writing the runbook."
REPLY = "This reply comes from the mock, and is long enough for the hook to store the conversation."
SECONDS = 180

Environment = dict[str, str]


class Mock(BaseHTTPRequestHandler):
    """Speaks just enough of Gemini's API, and of OpenAI's Responses API."""

    bodies: ClassVar[list[str]] = []

    def do_POST(self) -> None:
        self.bodies.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
        events: list[dict[str, Any]]
        if self.path.endswith("/responses"):
            content = [{"type": "output_text", "text": REPLY}]
            item = {"type": "message", "role": "assistant", "id": "m1", "content": content}
            events = [
                {"type": "response.created", "response": {"id": "r1"}},
                {"type": "response.output_item.done", "item": item},
                {"type": "response.completed", "response": {"id": "r1"}},
            ]
        else:
            said = {"role": "model", "parts": [{"text": REPLY}]}
            events = [{"candidates": [{"content": said, "finishReason": "STOP"}]}]
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write("".join(f"data: {json.dumps(each)}\n\n" for each in events).encode())

    def log_message(self, *_: Any) -> None:
        pass


def gemini(program: str, url: str, env: Environment, connect: Callable[[], None]) -> list[str]:
    home = Path(env["HOME"]) / ".gemini"
    home.mkdir()
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    }
    (home / "settings.json").write_text(json.dumps(settings))
    (home / "trustedFolders.json").write_text(json.dumps({str(Path.cwd()): "TRUST_FOLDER"}))
    connect()
    env |= {"GEMINI_API_KEY": "placeholder", "GOOGLE_GEMINI_BASE_URL": url}
    return [program, "--model", "gemini-2.5-flash", "--prompt", PROMPT]


def codex(program: str, url: str, env: Environment, connect: Callable[[], None]) -> list[str]:
    config = Path(env["HOME"]) / ".codex" / "config.toml"
    config.parent.mkdir()
    config.write_text(
        'model = "mock"\nmodel_provider = "mock"\ncheck_for_update_on_startup = false\n'
        "[analytics]\nenabled = false\n[features]\nplugins = false\n"
        f'[model_providers.mock]\nname = "mock"\nbase_url = "{url}/v1"\n'
    )
    connect()
    with config.open("a") as file:  # what approving each in /hooks records
        for hook in _codex_hooks(program, env):
            file.write(f'\n[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')
    return [program, "exec", "--skip-git-repo-check", PROMPT]


def _codex_hooks(program: str, env: Environment) -> Any:
    calls = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "t", "version": "1"}}},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(Path.cwd())]}},
    ]
    line, pipe = [program, "app-server"], subprocess.PIPE
    with subprocess.Popen(line, env=env, stdin=pipe, stdout=pipe, text=True) as server:
        assert server.stdin and server.stdout
        print(*map(json.dumps, calls), sep="\n", file=server.stdin, flush=True)
        answer = next(each for each in map(json.loads, server.stdout) if each.get("id") == 2)
        server.stdin.close()
        server.stdout.read()
    return answer["result"]["data"][0]["hooks"]


AGENTS = {"gemini": gemini, "codex": codex}


@click.command(help=__doc__)
@click.argument("agent", type=click.Choice(list(AGENTS)))
@click.argument("program", type=click.Path(exists=True, path_type=Path))
@click.option("--moved", is_flag=True, help="Take our environment away after connecting.")
def main(agent: str, program: Path, moved: bool) -> None:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        os.execvp("unshare", ["unshare", "--map-root-user", "--net", *sys.orig_argv])
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    server = ThreadingHTTPServer(("127.0.0.1", 0), Mock)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    program = program.absolute()
    with tempfile.TemporaryDirectory() as name:
        home, db = Path(name), Path(name) / "episodes.db"
        (home / "shop").mkdir()
        os.chdir(home / "shop")
        env = _environment(home)
        _fill(db)

        def connect() -> None:
            python = home / "environment" / "bin" / Path(sys.executable).name
            (home / "environment").symlink_to(sys.prefix)
            line = [str(python), "-m", "episodestore", "connect", agent, "--write", "--db", str(db)]
            subprocess.run(line, env=env, check=True)
            if moved:
                (home / "environment").unlink()

        line = AGENTS[agent](str(program), f"http://127.0.0.1:{server.server_port}", env, connect)
        subprocess.run([program, "--version"], env=env, check=True)
        subprocess.run(line, env=env, stdin=subprocess.DEVNULL, timeout=SECONDS, check=True)
        checks = {"the model was asked once": len(Mock.bodies) == 1}
        checks |= {} if moved else _checks(db, "".join(Mock.bodies))
    for claim, holds in checks.items():
        click.echo(f"{'ok    ' if holds else 'FAILED'} {claim}")
    sys.exit(not all(checks.values()))


def _environment(home: Path) -> Environment:
    models = os.environ.get("EPISODES_EMBEDDING_CACHE_DIR") or EmbeddingSettings().cache_dir
    return {
        "HOME": str(home),
        "PATH": f"{Path(shutil.which('node') or '/usr/bin/node').parent}:/usr/bin:/bin",
        "EPISODES_EMBEDDING_CACHE_DIR": str(models),
        "EPISODES_RECALL_SECONDS": "2.8",  # the agent's own start keeps the machine busy
    }


def _fill(db: Path) -> None:
    with EpisodeStore(db, config={}) as store:
        for session_id, (request, reply) in EARLIER.items():
            turns = [{"role": "user", "content": request}, {"role": "assistant", "content": reply}]
            store.add_turns(session_id, turns, project="shop" if request == TASK else "platform")


def _checks(db: Path, requests: str) -> dict[str, bool]:
    with EpisodeStore(db, config={}) as store:
        rows = store.sql("SELECT session_id, content FROM turns ORDER BY position")
    stored = [row["content"] for row in rows if row["session_id"] not in EARLIER]
    return {
        "the brief reached the model": "LedgerWriter" in requests,
        "the passage for the prompt reached the model": FACT in requests,
        "the prompt and the reply were stored, and nothing else": stored == [PROMPT, REPLY],
    }


if __name__ == "__main__":
    main()
