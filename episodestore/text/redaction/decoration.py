"""A text as a reader sees it, without the colours and emphasis that hide a secret from a rule."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator

from episodestore.text.redaction.secret import Secret

# Each choice starts with a literal, which lets the engine skip ahead to it.
DECORATION = re.compile(
    r"\x1b\[[0-9;?]{0,24}+[A-Za-z]|\x1b\(B"  # a terminal's colour or cursor code
    r"|\\(?:u001[bB]|x1[bB]|033|e)\[[0-9;]{0,24}+[mK]|\^\[\[[0-9;]{0,24}+[mK]"  # spelled out
    r"|\*(?<!\*\*)\*(?!\*)|\\(?=_)"  # Markdown's bold, and its escaped underscore
    r"|</?(?:b|i|em|strong|code|kbd|tt)>|\u200b|\u2060|\ufeff"
)
# Those literals. Most texts have none of them, which is quicker still to find out.
FIRST_CHARACTERS = "*\\<^\x1b\u200b\u2060\ufeff"
LOOKALIKES = {
    **dict.fromkeys("\u201c\u201d\u201e\u00ab\u00bb\u300c\u300d", '"'),
    **dict.fromkeys("\u2018\u2019", "'"),
    **dict.fromkeys("\u00a0\u202f\u2009\u3000", " "),
    "\uff1a": ":",
    "\uff1d": "=",
}


class PlainView:
    def __init__(self, text: str) -> None:
        self.original = text
        is_decorated = any(map(text.__contains__, FIRST_CHARACTERS))
        self.text = DECORATION.sub("", text) if is_decorated else text
        if not self.text.isascii():
            for lookalike, plain in LOOKALIKES.items():
                self.text = self.text.replace(lookalike, plain)

    def in_original(self, secrets: Iterable[Secret]) -> Iterator[Secret]:
        """Decoration inside a secret goes with it, and that around it stays."""
        gaps = []  # where decoration stood, in the plain text
        removed = [0]  # its length in all, before each gap and after the last
        for decoration in DECORATION.finditer(self.original):
            gaps.append(decoration.start() - removed[-1])
            removed.append(removed[-1] + len(decoration[0]))
        for secret in secrets:
            start, last = (
                place + removed[bisect_right(gaps, place)]
                for place in (secret.start, secret.end - 1)
            )
            yield Secret(start, last + 1, secret.kind)
