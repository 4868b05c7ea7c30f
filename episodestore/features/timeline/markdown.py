"""Markdown as a small JSON tree, from which the page makes nodes. No HTML is ever written."""

from collections.abc import Iterator
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

MOST_CHARACTERS = 100_000
MOST_DEPTH = 40
WEB = ("http://", "https://")

# A reference's definition would vanish from the text, and an entity would change it.
_parser = MarkdownIt("js-default").disable(["reference", "entity"])


def markdown_tree(role: str, content: str) -> list[Any] | None:
    """Nodes, each a string or `[tag, attributes, *nodes]`. None is for text to show as it is."""
    if role == "tool" or len(content) > MOST_CHARACTERS:
        return None
    open_nodes: list[list[Any]] = [[]]
    for token in _tokens(content):
        if token.nesting > 0:
            open_nodes[-1].append(node := _element(token))
            open_nodes.append(node)
            if len(open_nodes) > MOST_DEPTH:
                return None
        elif token.nesting < 0:
            open_nodes.pop()
        elif leaf := _leaf(token):
            open_nodes[-1].append(leaf)
    return open_nodes[0]


def _tokens(content: str) -> Iterator[Token]:
    for block in _parser.parse(content):
        if not block.hidden:  # as the paragraphs of a tight list are
            yield from block.children or () if block.type == "inline" else [block]


def _element(token: Token) -> list[Any]:
    if token.tag == "a":
        return _link(str(token.attrs["href"]))
    if alignment := str(token.attrs.get("style", "")):
        return [token.tag, {"class": alignment.removeprefix("text-align:")}]
    return [token.tag, {"start": token.attrs["start"]} if "start" in token.attrs else {}]


def _link(address: str) -> list[Any]:
    is_web = address.lower().startswith(WEB)
    return ["a", {"href": address}] if is_web else ["span", {"title": address}]


def _leaf(token: Token) -> str | list[Any]:
    match token.type:
        case "fence" | "code_block":
            return ["pre", {"language": token.info.strip()}, token.content.removesuffix("\n")]
        case "code_inline":
            return ["code", {}, token.content]
        case "image":  # to load it would tell its host who is reading
            return [*_link(str(token.attrs["src"])), f"[{token.content or 'image'}]"]
        case "softbreak" | "hardbreak":
            return "\n"
        case "hr":
            return ["hr", {}]
    return token.content
