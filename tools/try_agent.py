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
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, ClassVar, TextIO

import click

from episodestore import EpisodeStore
from episodestore.config.settings import EmbeddingSettings

FACT = "The staging database listens on port 6543, behind pgbouncer."
TASK = "Rename the invoice exporter to LedgerWriter."
FOUND = "Marguerite keeps the spare office key, in her top drawer."
EARLIER = {
    "keys": ("Who has the spare office key?", FOUND),
    "ports": ("Which port does the staging database listen on?", FACT),
    "renaming": (TASK, "I renamed the exporter to LedgerWriter, and all 41 tests pass."),
}
PROMPT = "Remind me which port the staging database listens on, since I am writing the runbook."
REPLY = "This reply comes from the mock, and is long enough for the hook to store the conversation."
SEARCH = {"query": "spare office key", "limit": 1}
TOOLS = (
    *("search_conversations", "read_episode", "list_recent_episodes", "get_digest"),
    *("get_conversation_statistics", "store_conversation", "store_conversation_checkpoint"),
)
STEP = "get_goal"  # a tool of Codex's own that changes nothing
SECONDS = 180
THINKING_SECONDS = 3

Environment = dict[str, str]


class Mock(BaseHTTPRequestHandler):
    """Speaks just enough of Gemini's API, and of OpenAI's Responses API.

    It calls our search once, if that is offered, and then replies.
    """

    bodies: ClassVar[list[str]] = []

    def do_POST(self) -> None:
        self.bodies.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
        speak = self._as_openai if self.path.endswith("/responses") else self._as_gemini
        events = speak(sum(map(_offers_tools, self.bodies)) == 1)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write("".join(f"data: {json.dumps(each)}\n\n" for each in events).encode())

    def _as_gemini(self, searches: bool) -> list[Any]:
        call = {"name": "mcp_episodestore_search_conversations", "args": SEARCH}
        said = {"role": "model", "parts": [{"functionCall": call} if searches else {"text": REPLY}]}
        return [{"candidates": [{"content": said, "finishReason": "STOP"}]}]

    def _as_openai(self, searches: bool) -> list[Any]:
        number = len(self.bodies)
        call = {"type": "function_call", "call_id": f"c{number}"}
        item: dict[str, Any]
        if searches:
            item = call | {"namespace": "mcp__episodestore", "name": "search_conversations"}
            item["arguments"] = json.dumps(SEARCH)
        elif number == 1:
            # Codex waits only a second for a server. Have it take a step, as in any real task.
            time.sleep(THINKING_SECONDS)
            item = call | {"name": STEP, "namespace": "goals", "arguments": "{}"}
        else:
            content = [{"type": "output_text", "text": REPLY}]
            item = {"type": "message", "role": "assistant", "id": "m1", "content": content}
        return [
            {"type": "response.created", "response": {"id": f"r{number}"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"r{number}"}},
        ]

    def log_message(self, *_: Any) -> None:
        pass


def _offers_tools(body: str) -> bool:
    return all(name in json.dumps(json.loads(body).get("tools")) for name in TOOLS)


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
    # With --prompt nobody can be asked, so it hides the tools of servers that are not allowed.
    allowed = ["--allowed-mcp-server-names", "episodestore"]
    return [program, *allowed, "--model", "gemini-2.5-flash", "--prompt", PROMPT]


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
@click.option("--requests", type=click.File("w", lazy=False), help="Keep what the model got here.")
def main(agent: str, program: Path, moved: bool, requests: TextIO | None) -> None:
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
        if requests:
            print(*Mock.bodies, sep="\n", file=requests)
        checks = _checks_when_moved(Mock.bodies) if moved else _checks(db, Mock.bodies)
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


def _checks(db: Path, requests: list[str]) -> dict[str, bool]:
    with EpisodeStore(db, config={}) as store:
        rows = store.sql("SELECT session_id, content FROM turns ORDER BY position")
    stored = [row["content"] for row in rows if row["session_id"] not in EARLIER]
    offers = [number for number, body in enumerate(requests, 1) if _offers_tools(body)]
    found = [number for number, body in enumerate(requests, 1) if FOUND in body]
    said = [each for each in stored if not each.endswith(STEP)]
    return {
        "the brief reached the model": "LedgerWriter" in requests[0],
        "the passage for the prompt reached the model": FACT in requests[0],
        f"the tools were offered, in requests {offers} of {len(requests)}": bool(offers),
        "the search's answer came in the next request": bool(found) and found == offers[1:],
        "the prompt and the reply were stored, and nothing of ours": said == [PROMPT, REPLY],
    }


def _checks_when_moved(requests: list[str]) -> dict[str, bool]:
    return {
        "the prompt went on without us": PROMPT in requests[0] and FACT not in requests[0],
        "the model was not asked again after its reply": REPLY not in "".join(requests),
    }


if __name__ == "__main__":
    main()
