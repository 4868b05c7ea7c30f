"""What a finder reports, and how it tells a secret from a stand-in or a name."""

import re
from typing import NamedTuple

PLACEHOLDER = re.compile(
    r"xxxx|\*\*\*|\.\.\.|…|example|placeholder|redacted|change[_-]?(?:me|this)|replace[_-]?(?:me|w)"
    r"|dummy|(?<![a-z0-9])your|[_-]here$",
    re.IGNORECASE,
)
WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{4,}(?![a-z])")
PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")


class Secret(NamedTuple):
    start: int
    end: int
    kind: str


def is_placeholder(value: str) -> bool:
    return PLACEHOLDER.search(value) is not None or len(set(value[-16:])) < 3


def looks_random(value: str) -> bool:
    """Whether a machine drew these characters, as against a person naming something.

    Shannon entropy cannot tell at this length: `getAccessTokenFromCache` scores as high as a
    hexadecimal key. What differs is that names are made of words, and keys of short scraps.
    """
    pieces = PIECE.findall(value)
    length = sum(map(len, pieces))
    if len(pieces) < 3 or len(set(value)) < 7:
        return False
    if re.fullmatch(r"[0-9a-fA-F]+", value):
        return True
    in_words = sum(map(len, WORD.findall(value)))
    if any(piece.isdigit() for piece in pieces):
        return in_words < 0.6 * length or length < 3.6 * len(pieces)
    return length < 3 * len(pieces) and value.isalpha()
