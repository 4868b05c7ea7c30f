"""Write docs/python.md and docs/commands.md from the code's signatures, docstrings and help.

python tools/write_reference.py
"""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import is_dataclass
from pathlib import Path
from types import ModuleType
from typing import is_typeddict

import click

import episodestore
import episodestore.qdrant
from episodestore.cli import main

DOCS = Path(__file__).parents[1] / "docs"
HEADER = "<!-- Generated from the code. To update it, run: python tools/write_reference.py -->"
WIDTH = 100
MADE_BY_CALLERS = (
    episodestore.EpisodeStore,
    episodestore.AsyncEpisodeStore,
    episodestore.qdrant.QdrantMirror,
)

PYTHON_OPENING = """\
# Python reference

Every public name. For a guide with examples, see [using the library](library.md). Records are
frozen, and their times are aware datetimes in UTC. The signatures use these types:

| Type | Is |
| --- | --- |
| `PathLike` | A path, as text or a `Path` |
| `Config` | The path of a TOML file, a mapping of that shape, or None |
| `TimeLike` | A datetime, a date, ISO text or epoch seconds; for a period's bound, also a phrase |
| `Metadata` | A mapping from text to JSON values |
| `Role` | `"user"`, `"assistant"`, `"system"` or `"tool"` |
| `Sentiment` | `"positive"`, `"neutral"` or `"negative"` |
| `SourceKind` | `"agent"`, `"assistant"`, `"meeting"`, `"messenger"` or `"api"` |
| `Mode` | `"hybrid"`, `"vector"` or `"keyword"`: see [the search options](search.md#options) |
| `Order` | `"started"` or `"active"` |
| `Format` | `"json"`, `"jsonl"`, `"csv"` or `"markdown"`: see [export](sql.md#export) |"""

COMMANDS_OPENING = """\
# Command reference

Data goes to stdout and all else to stderr. The exit status is 0 for success, 1 for a failure with a
one-line cause, and 2 for wrong usage. Every command takes `--help`, and `episode-store --version`
prints the version.

Times are shown in `store.timezone`; in JSON they are UTC. Control characters in stored text are
shown as `�`, so that a transcript cannot send escape codes to your terminal."""


def pages() -> dict[Path, str]:
    python = [PYTHON_OPENING, *_module(episodestore), *_module(episodestore.qdrant)]
    return {
        DOCS / name: "\n\n".join([HEADER, *filter(None, blocks)]) + "\n"
        for name, blocks in {"python.md": python, "commands.md": _commands()}.items()
    }


def _module(module: ModuleType) -> Iterator[str]:
    yield f"## The module `{module.__name__}`"
    yield inspect.getdoc(module) or ""
    members = [getattr(module, name) for name in module.__all__]
    for kind in sorted(filter(inspect.isclass, members), key=_place):
        yield from _class(kind)
    for function in filter(inspect.isfunction, members):
        (node,) = ast.parse(inspect.getsource(function)).body
        assert isinstance(node, ast.FunctionDef)
        yield from (f"### `{node.name}`", _signature(node.name, node))
        yield ast.get_docstring(node) or ""


def _place(kind: type) -> tuple[bool, bool, bool, str]:
    """Stores come first, then options, records and errors."""
    return issubclass(kind, Exception), is_dataclass(kind), is_typeddict(kind), kind.__name__


def _class(kind: type) -> Iterator[str]:
    # The source keeps the names of type aliases, which are expanded at run time.
    source = inspect.getsource(kind)
    (node,) = ast.parse(source).body
    assert isinstance(node, ast.ClassDef)
    yield f"### `{node.name}`"
    yield ast.get_docstring(node) or ""
    if issubclass(kind, Exception):
        yield f"Derives from {' and '.join(f'`{base.__name__}`' for base in kind.__bases__)}."
    if fields := list(_fields(kind)):
        yield _table(("Field", "Type", "Notes"), fields)
    for method in node.body:
        if not isinstance(method, ast.FunctionDef | ast.AsyncFunctionDef):
            continue
        if method.name == "__init__" and kind in MADE_BY_CALLERS:
            yield _signature(node.name, method)
        elif method.name.startswith("_"):
            continue
        else:
            yield f"#### `{node.name}.{method.name}`"
            yield _signature(method.name, method)
        yield ast.get_docstring(method) or ""


def _fields(kind: type) -> Iterator[tuple[str, str, str]]:
    """With those that a typed dictionary inherits."""
    source = inspect.getsource(kind)
    (node,) = ast.parse(source).body
    assert isinstance(node, ast.ClassDef)
    for base in node.bases if is_typeddict(kind) else ():
        if (name := ast.unparse(base)) != "TypedDict":
            yield from _fields(getattr(inspect.getmodule(kind), name))
    for each in node.body:
        if isinstance(each, ast.AnnAssign):
            yield _field(each, source.splitlines())


def _field(field: ast.AnnAssign, lines: list[str]) -> tuple[str, str, str]:
    """Its note is the comment on the line above it."""
    above = lines[field.lineno - 2].strip()
    note = above.removeprefix("# ") if above.startswith("# ") else ""
    return f"`{ast.unparse(field.target)}`", f"`{ast.unparse(field.annotation)}`", note


def _signature(name: str, method: ast.FunctionDef | ast.AsyncFunctionDef) -> str:
    name = f"async {name}" if isinstance(method, ast.AsyncFunctionDef) else name
    returns = ast.unparse(method.returns) if method.returns else "None"
    if any(ast.unparse(each) == "property" for each in method.decorator_list):
        return f"```text\n{name}: {returns}\n```"
    parameters = re.sub(r"^self(, )?", "", ast.unparse(method.args)).replace("=", " = ")
    ending = "" if method.name == "__init__" else f" -> {returns}"
    line = f"{name}({parameters}){ending}"
    if len(line) > WIDTH:
        each_on_a_line = re.sub(r", (?=\*|\w+:)", ",\n", parameters)
        line = f"{name}(\n{textwrap.indent(each_on_a_line, '    ')},\n){ending}"
    return f"```text\n{line}\n```"


def _commands() -> Iterator[str]:
    contexts = list(_contexts_under(click.Context(main, info_name="episode-store")))
    yield COMMANDS_OPENING
    yield _table(
        ("Command", "Does"),
        (
            (f"[`{_name(each)}`](#{_name(each).replace(' ', '-')})", _help(each).split("\n\n")[0])
            for each in contexts
        ),
    )
    for context in contexts:
        usage = " ".join([context.command_path, *context.command.collect_usage_pieces(context)])
        yield from (f"## `{_name(context)}`", f"```text\n{usage}\n```", _help(context))
        options = [each for each in context.command.params if isinstance(each, click.Option)]
        records = [each.get_help_record(context) for each in options]
        if flags := [(f"`{flag}`", meaning) for flag, meaning in filter(None, records)]:
            yield _table(("Flag", "Meaning"), flags)


def _contexts_under(parent: click.Context) -> Iterator[click.Context]:
    if isinstance(group := parent.command, click.Group):
        for name in group.list_commands(parent):
            context = click.Context(group.get_command(parent, name), parent, name)
            yield context
            yield from _contexts_under(context)


def _name(context: click.Context) -> str:
    return context.command_path.split(" ", 1)[1]


def _help(context: click.Context) -> str:
    return inspect.cleandoc(context.command.help or "").replace("\b\n", "")


def _table(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    return "\n".join(
        "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in row) + " |"
        for row in [header, ("---",) * len(header), *rows]
    )


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
