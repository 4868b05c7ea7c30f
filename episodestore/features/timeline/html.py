"""The static export: the page that the server serves, with its files and its data inside."""

import re
from base64 import b64encode
from collections.abc import Iterable, Iterator
from hashlib import sha256
from pathlib import Path

FILES = Path(__file__).with_name("page")
STYLE = '<link rel="stylesheet" href="page/page.css">'
SCRIPT = '<script type="module" src="page/main.js"></script>'
IMPORT = re.compile(r'^import \{[^}]*\} from "\./(.+)";\n', re.MULTILINE)
EXPORT = re.compile(r"^export ", re.MULTILINE)
# Only our own style and script may run, nothing may be fetched, and no string may become markup.
POLICY = (
    "default-src 'none'; img-src data:; style-src '{style}'; script-src '{script}'; "
    "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
)


def write_page(data: Iterable[str]) -> Iterator[str]:
    """`data` is JSON with no "<" in it, in pieces."""
    style, script = _read("page.css"), "\n".join(_modules("main.js", set()))
    policy = POLICY.format(style=_hash(style), script=_hash(script))
    head = f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n<style>{style}</style>'
    before, after = _read("page.html").split(SCRIPT)
    yield before.replace(STYLE, head) + '<script id="data" type="application/json">'
    yield from data
    yield f'</script>\n<script type="module">{script}</script>{after}'


def _modules(name: str, seen: set[str]) -> Iterator[str]:
    """A module after those that it imports. They share one scope, so their names must differ."""
    if name not in seen:
        seen.add(name)
        text = _read(name)
        for imported in IMPORT.findall(text):
            yield from _modules(imported, seen)
        yield EXPORT.sub("", IMPORT.sub("", text))


def _read(name: str) -> str:
    return (FILES / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"sha256-{b64encode(sha256(text.encode()).digest()).decode()}"
