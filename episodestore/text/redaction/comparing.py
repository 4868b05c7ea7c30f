"""Compare a text with a redacted one."""

import re

from episodestore.text.redaction.redactor import MARKER

# With no text before it to go by, a marker would otherwise stand for any "yes".
SHORTEST_BARE_SECRET = 8
# A card number or an IBAN, written in groups.
GROUPS = re.compile(r"\w\w\d\d(?: \w{1,6}){2,8}")


def could_hide(redacted: str, text: str) -> bool:
    """Whether redacting `text` could give `redacted`, or a start of it that ends in a marker."""
    first, *rest = MARKER.split(redacted)
    if not rest or not text.startswith(first):
        return False
    if not first and len(text) < SHORTEST_BARE_SECRET:
        return False
    end = len(first)
    for between in rest:
        if _is_one_word(text[end:]):  # it ends on the secret, or in the middle of it
            return True
        if not between or (end := text.find(between, end + 1)) < 0:
            return False
        end += len(between)
    return end == len(text)


def _is_one_word(text: str) -> bool:
    return bool(MARKER.fullmatch(text) or GROUPS.fullmatch(text)) or text.split(maxsplit=1) == [
        text
    ]
