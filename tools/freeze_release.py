"""Record what a release promises: its public surface, and a store in its format.

It only ever adds to what is recorded.

    python tools/freeze_release.py                   # when the surface grows
    python tools/freeze_release.py --record-format   # at a release: its migration is then final
"""

import inspect
import io
import json
import lzma
import sys
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import anyio
import click
import mcp
from fastapi import FastAPI
from PIL import Image

import episodestore
import episodestore.qdrant
from episodestore import EpisodeStore
from episodestore.cli import main
from episodestore.config.loading import FIELDS
from episodestore.ingest import uploads
from episodestore.storage.schema import FORMAT_VERSION
from episodestore.web.app import ROUTES
from episodestore.web.tokens import Grant, Keyring

RELEASED = Path(__file__).parents[1] / "tests" / "released"
SURFACE = RELEASED / "surface.txt"
VIEWS = ("sessions", "episodes", "turns", "files", "topics", "topic_episodes", "changes")
MADE_BY_CALLERS = (EpisodeStore, episodestore.AsyncEpisodeStore, episodestore.qdrant.QdrantMirror)
FOR_THE_PAGE_ALONE = ("trees",)
USERS = ("default", "Zoë")


def surface(store: EpisodeStore, mcp_command: list[str]) -> set[str]:
    """One line for each thing that a program may rely on."""
    lines = {f"setting {name}" for name in FIELDS}
    for module in (episodestore, episodestore.qdrant):
        for name in module.__all__:
            member = getattr(module, name)
            describe = _of_class if inspect.isclass(member) else _of_function
            lines.update(describe(f"{module.__name__}.{name}", member))
    lines.update(_of_command("episode-store", main))
    lines.update(_of_routes())
    for view in VIEWS:
        lines.update(f"column {view}.{c['name']}" for c in store.sql(f"PRAGMA table_info({view})"))
    for tool in anyio.run(_tools_of, mcp_command):
        lines.add(f"tool {tool.name}")
        lines.update(f"tool {tool.name} {name}" for name in tool.input_schema["properties"])
    return lines


def _of_class(name: str, kind: type) -> Iterator[str]:
    yield f"class {name}"
    keys = (
        [f.name for f in fields(kind)]
        if is_dataclass(kind)
        else vars(kind).get("__optional_keys__", ())
    )
    yield from (f"field {name}.{key}" for key in keys)
    for member, value in vars(kind).items():
        is_public = not member.startswith("_") or (member == "__init__" and kind in MADE_BY_CALLERS)
        if is_public and isinstance(value, property):
            yield f"property {name}.{member}"
        # An async call that wraps a plain one is promised by that one's lines.
        if is_public and inspect.isfunction(value) and not hasattr(value, "__wrapped__"):
            yield from _of_function(f"{name}.{member}", value, is_method=True)


def _of_function(name: str, function: Any, *, is_method: bool = False) -> Iterator[str]:
    head = f"{'call' if is_method else 'function'} {name}"
    yield head
    parameters = list(inspect.signature(function).parameters.values())
    for place, each in enumerate(parameters[is_method:], 1):
        how = f"#{place}" if each.kind == each.POSITIONAL_OR_KEYWORD else "keyword"
        default = "" if each.default is each.empty else f"={each.default!r}"
        yield f"{head} {how} {each.name}{default}"


def _of_routes() -> Iterator[str]:
    """Each with the names that its query and its body take."""
    app = FastAPI()
    for routes, _ in ROUTES:
        app.include_router(routes, prefix="/api")
    schema = app.openapi()
    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            names = [p["name"] for p in operation.get("parameters", ()) if p["in"] == "query"]
            match operation.get("requestBody"):
                case {"content": {"application/json": {"schema": {"$ref": reference}}}}:
                    names += schema["components"]["schemas"][reference.split("/")[-1]]["properties"]
            yield (head := f"route {method.upper()} {path}")
            yield from (f"{head} {name}" for name in names if name not in FOR_THE_PAGE_ALONE)


def _of_command(name: str, command: click.Command) -> Iterator[str]:
    yield f"command {name}"
    for parameter in command.params:
        flags = [*parameter.opts, *parameter.secondary_opts]
        yield from (f"command {name} {flag}" for flag in flags)
    if isinstance(command, click.Group):
        context = click.Context(command)
        for inner in command.list_commands(context):
            yield from _of_command(f"{name} {inner}", command.get_command(context, inner))


async def _tools_of(command: list[str]) -> list[Any]:
    server = mcp.StdioServerParameters(command=command[0], args=command[1:])
    async with mcp.Client(server) as client:
        return (await client.list_tools()).tools


def contents(store: EpisodeStore) -> dict[str, Any]:
    return {user: json.loads(store.export(user_id=user))["sessions"] for user in USERS}


def _fill(store: EpisodeStore) -> None:
    """A little of everything that a file can hold."""
    picture = io.BytesIO()
    Image.new("RGB", (8, 8), "teal").save(picture, "PNG")
    said = [
        "How do I connect to Neo4j from Python?",
        "Install the neo4j driver and open a session on the bolt port.",
        "I need a recipe for sourdough bread with a crisp crust.",
        "Mix flour, water, salt and starter, and bake it in a hot Dutch oven.",
    ]
    turns = [
        {"role": ("user", "assistant")[n % 2], "content": text, "id": f"m{n}", "timestamp": 1.7e9}
        for n, text in enumerate(said)
    ]
    shown = {
        "role": "user",
        "name": "Zoë",
        "content": "数据库 swatch",
        "images": [picture.getvalue()],
    }
    for user in USERS:
        store.add_turns("s", turns, user_id=user, project="p", title="T", metadata={"n": 1})
    store.add_episode("s", [shown], {"topic": "paint"}, user_id=USERS[1])
    store.checkpoint("s", quality_score=0.5, note="halfway")
    store.end_session("s")
    store.add_turns("gone", [{"role": "user", "content": "A regrettable remark."}])
    store.forget(user_id="default", session_id="gone")
    call = {"type": "function_call", "call_id": "c", "name": "track", "arguments": "{}"}
    store.add_messages("whole", [{"role": "user", "content": "My parcle?", "id": "q"}, call])
    store.replace_turn("whole", "q", "My parcel?", metadata={"edited": True})
    # As an upload, since a file's path would be this machine's.
    with uploads.receiving("ferry.txt", "default", None) as upload:
        upload.path.write_text("User: When does the ferry leave?\nAssistant: At noon.")
        uploads.take_in(store._core, upload)
    Keyring(store._core).issue(Grant(USERS[1], read_only=True), "laptop")
    store.reindex()
    store.erase()


@click.command(help=__doc__)
@click.option("--record-format", is_flag=True, help="Also keep a store in the present format.")
def freeze(record_format: bool) -> None:
    RELEASED.mkdir(exist_ok=True)
    with TemporaryDirectory() as folder:
        path = Path(folder, "store.db")
        with EpisodeStore(path, config={"images": {"ocr": False}}) as store:
            _fill(store)
            held = contents(store)
            lines = surface(store, [sys.executable, "-m", "episodestore", "mcp", "--db", str(path)])
        lines.update(SURFACE.read_text("utf-8").splitlines() if SURFACE.exists() else ())
        SURFACE.write_text("".join(f"{line}\n" for line in sorted(lines)), "utf-8")
        kept = RELEASED / f"format-{FORMAT_VERSION}.xz"
        if record_format and not kept.exists():
            kept.write_bytes(lzma.compress(path.read_bytes()))
            kept.with_suffix(".json").write_text(json.dumps(held, indent=1) + "\n")


if __name__ == "__main__":
    freeze()
