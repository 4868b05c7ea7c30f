"""PEM, OpenSSH, PGP and PuTTY private keys, whole or cut off at either end."""

import re
from collections.abc import Iterator

from episodestore.text.redaction.secret import Secret

LABEL = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
EDGE = re.compile(rf"-{{4,5}} ?(?:(?P<begin>BEGIN)|END) {LABEL}")
# What stands between a key's lines once it is in JSON, a quotation, a diff or a string literal.
GAP = r"""(?:\\+[nr]|[\s"'`,>#|+-])"""
BODY_LINE = r"(?:[0-9]{1,6}[\t→:] *)?[A-Za-z0-9+/]{20,}+={0,2}"  # perhaps with its line number
HEADER_LINE = r"(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{0,100}+"
BODY = re.compile(rf"(?:{GAP}{{0,80}}+{HEADER_LINE}){{0,5}}+(?:{GAP}{{0,80}}+{BODY_LINE})++")
LAST_SCRAP = re.compile(r"(?:\r?\n|\\n)[A-Za-z0-9+/=]{1,19}(?=\.\.\.|…|\s*\Z)")
LINES_BEFORE_END = re.compile(
    r"(?<![\w+/])(?:[A-Za-z0-9+/]{40,}+={0,2}\s*+)++(?:[A-Za-z0-9+/=]{1,39}+\s*+)?"
)
PUTTY = re.compile(r"Private-Lines: \d{1,3}\s+((?:[A-Za-z0-9+/=]++\s++)*[A-Za-z0-9+/=]{4,}+)(?!-)")
# Room for a key's short last line, its checksum and whatever is wrapped around them.
LONGEST_TAIL = 120


def find_blocks(text: str) -> Iterator[Secret]:
    spans: list[tuple[int, int]] = []
    if "PRIVATE KEY" in text:
        spans += _armoured(text)
    if "Private-Lines: " in text:
        spans += (match.span(1) for match in PUTTY.finditer(text))
    return (Secret(start, end, "private key") for start, end in sorted(spans))


def _armoured(text: str) -> Iterator[tuple[int, int]]:
    """An edge with no key material beside it is only talk or code about keys, and stays."""
    edges = list(EDGE.finditer(text))
    for previous, edge, following in zip([None, *edges], edges, [*edges[1:], None], strict=False):
        if edge["begin"]:
            if end := _end_of_key(text, edge, following):
                yield edge.start(), end
        elif not (previous and previous["begin"]):
            since = previous.end() if previous else 0
            for lines in LINES_BEFORE_END.finditer(text, since, edge.start()):
                if lines.end() == edge.start():
                    yield lines.start(), edge.end()


def _end_of_key(text: str, begin: re.Match[str], following: re.Match[str] | None) -> int | None:
    limit = following.start() if following else len(text)
    body = BODY.match(text, begin.end(), limit)
    if following and not following["begin"]:
        between = text[begin.end() : limit]
        if body and limit - body.end() <= LONGEST_TAIL:
            return following.end()
        # Whatever decorates the lines (a log's prefix, say), most of a key is key material.
        if 3 * sum(map(len, re.findall(r"[A-Za-z0-9+/]{40,}", between))) > len(between):
            return following.end()
    return (LAST_SCRAP.match(text, body.end()) or body).end() if body else None
