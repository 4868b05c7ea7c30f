"""Runs the finders over a text and puts markers where they point."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from episodestore.errors import InvalidInputError
from episodestore.text.redaction import (
    assignments,
    credentials,
    mentions,
    payment,
    private_keys,
    vendors,
)
from episodestore.text.redaction.decoration import PlainView
from episodestore.text.redaction.secret import Secret

Finder = Callable[[str], Iterable[Secret]]

# The most specific comes first, so that a marker says "github token" and not just "secret".
FINDERS: tuple[Finder, ...] = (
    private_keys.find_blocks,
    vendors.find_tokens,
    credentials.find_in_urls,
    credentials.find_in_headers,
    credentials.find_in_commands,
)
# These find nothing in a text with no telling word, and most texts have none.
FINDERS_BY_NAME: tuple[Finder, ...] = (assignments.find_values, mentions.find_beside_names)
MARKER = re.compile(r"\[redacted: [a-z ]{1,30}\]")
# A marker can uncover a secret that was glued to it, so a changed text is read again.
# The limit keeps the time linear whatever a user's pattern does.
MAX_PASSES = 4


class Redactor:
    """Replaces each secret in a text by a marker such as `[redacted: github token]`.

    `extra_patterns` are regular expressions. The whole match is replaced, or only the group
    named `secret` if there is one.
    """

    def __init__(
        self, extra_patterns: Sequence[str] = (), *, card_numbers: bool = False, ibans: bool = False
    ) -> None:
        if isinstance(extra_patterns, str):
            raise InvalidInputError(
                f"secret patterns must be a list, not the string {extra_patterns!r}"
            )
        custom = [partial(_find_custom, _compile(pattern)) for pattern in extra_patterns]
        self._payment_finders: list[Finder] = [
            *([payment.find_ibans] if ibans else []),  # first, since one may hold a card's digits
            *([payment.find_cards] if card_numbers else []),
        ]
        # Decoration may be all that parts a token from the word before it.
        self._literal_finders: list[Finder] = [vendors.find_tokens, *custom]

    def redact(self, text: str) -> str:
        for _ in range(MAX_PASSES):
            before, plain = text, _redacted(PlainView(text), FINDERS)
            if mentions.has_telling_word(plain.text):
                plain = _redacted(plain, FINDERS_BY_NAME)
            text = _redacted(plain, self._payment_finders).original
            for find in self._literal_finders:
                if secrets := list(find(text)):
                    text = _replace(text, secrets)
            if text == before:
                break
        return text


def _redacted(plain: PlainView, finders: Iterable[Finder]) -> PlainView:
    for find in finders:
        if secrets := list(find(plain.text)):
            plain = PlainView(_replace(plain.original, plain.in_original(secrets)))
    return plain


def _compile(pattern: str) -> re.Pattern[str]:
    if not isinstance(pattern, str):
        raise InvalidInputError(f"the secret pattern {pattern!r} must be a string")
    try:
        compiled = re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise InvalidInputError(
            f"the secret pattern '{pattern}' is not a regular expression: {error}"
        ) from error
    if compiled.match(""):
        raise InvalidInputError(f"the secret pattern '{pattern}' matches empty text")
    return compiled


def _find_custom(pattern: re.Pattern[str], text: str) -> Iterator[Secret]:
    for match in pattern.finditer(text):
        named = match.groupdict().get("secret") is not None
        yield Secret(*match.span("secret" if named else 0), "custom pattern")


def _replace(text: str, secrets: Iterable[Secret]) -> str:
    """Put a marker in place of each secret; they come in the text's order."""
    markers = [marker.span() for marker in MARKER.finditer(text)]
    pieces: list[str] = []
    done = 0
    for secret in secrets:
        for start, end in _outside(markers, max(done, secret.start), secret.end):
            pieces += text[done:start], f"[redacted: {secret.kind}]"
            done = end
    return "".join(pieces) + text[done:]


def _outside(markers: list[tuple[int, int]], start: int, end: int) -> Iterator[tuple[int, int]]:
    """The stretches from `start` to `end` that no marker covers: a marker is never redacted."""
    index = bisect_right(markers, start, key=lambda marker: marker[1])
    while start < end:
        stop, resume = markers[index] if index < len(markers) else (end, end)
        if start < stop:
            yield start, min(stop, end)
        start, index = resume, index + 1
