"""What a finder reports, and how it tells a secret from a stand-in or a name."""

import re
from typing import NamedTuple

PLACEHOLDER = re.compile(
    r"(?-i:xxxxx|XXXXX)|\*\*\*|\.\.\.|…|example|placeholder|redacted|change[_-]?(?:me|this)|replace[_-]?(?:me|w)"
    r"|dummy|(?<![a-z0-9])your|[_-]here$",
    re.IGNORECASE,
)
# A variable, a template, a path, a URL or an attribute: it says where the secret is.
REFERENCE = re.compile(
    r"\$(?:[{(].*|[A-Z_][A-Z_0-9]*|[a-z_]+)|[{<\[].*[}>\]]|[{<]+[\w.-]*|%\w+%|%(?:\(\w+\))?s|#\{.*"
    r"|(?:~|\.{0,2})(?:/[a-z0-9_.-]+)+|\w+://.*|[A-Za-z_]+(?:\.[A-Za-z_]+\d{0,3})+"
    r"|[\w./-]+\.(?:json|pem|key|txt|p12|ya?ml|env)"
)
STAND_IN_PASSWORD = re.compile(
    r"(?:my|the|db|user|new|old)?[_-]?(?:password|passwd|pass|pwd|pw|token)|x+|\*+|required|optional",
    re.IGNORECASE,
)
UUID = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{4,}(?![a-z])")
PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
# One part of a name such as `PROJ-1234-fix-v2` or `backups/2024-03-14T09-00-00Z`.
NAME_PART = re.compile(
    r"(?:[A-Z]?[a-z]+|[A-Z]+)\d*|\d+(?:T\d+)?(?:[A-Z]|[a-z]{1,2})?|[a-z]\d+[a-z]"
)
LONGEST_NAME_PART = 16
TIMESTAMP = re.compile(r"(?<![A-Za-z0-9])20\d\d-?[01]\d-?[0-3]\dT\d\d")


class Secret(NamedTuple):
    start: int
    end: int
    kind: str


def is_placeholder(value: str) -> bool:
    return PLACEHOLDER.search(value) is not None or len(set(value[-16:])) < 3


def stands_for_a_secret(value: str) -> bool:
    """Whether a value only shows where a secret would go, or says where to find it."""
    return bool(
        PLACEHOLDER.search(value)
        or REFERENCE.fullmatch(value)
        or STAND_IN_PASSWORD.fullmatch(value)
    )


def looks_random(value: str) -> bool:
    """Whether a machine drew these characters, as against a person naming something.

    Shannon entropy cannot tell at this length: `getAccessTokenFromCache` scores as high as a
    hexadecimal key. What differs is that names are made of words, and keys of short scraps.
    """
    pieces = PIECE.findall(value)
    length = sum(map(len, pieces))
    if len(pieces) < 3 or len(set(value)) < 7 or _is_compound_name(value):
        return False
    # In one case, any letters pass for a word; but nobody writes a long name with no breaks.
    if re.fullmatch(r"[0-9a-fA-F]+|[0-9a-z]{16,}|[0-9A-Z]{16,}", value):
        return True
    in_words = sum(map(len, WORD.findall(value)))
    if any(piece.isdigit() for piece in pieces):
        return in_words < 0.6 * length or length < 3.6 * len(pieces)
    return length < 3.2 * len(pieces) and not (value.islower() or value.isupper())


def _is_compound_name(value: str) -> bool:
    """Words and numbers, joined. Groups of one length are how licence keys are written."""
    parts = re.split(r"[_./:-]+", value)
    lengths = set(map(len, parts))
    if TIMESTAMP.search(value):
        return all(len(part) <= LONGEST_NAME_PART for part in parts)
    if len(parts) < 3 or len(lengths) == 1 or max(lengths) > LONGEST_NAME_PART:
        return False
    return all(NAME_PART.fullmatch(part) for part in parts)
