"""A text as a reader sees it, without the colours and emphasis that hide a secret from a rule."""

import re
from bisect import bisect_right

from episodestore.text.redaction.secret import Secret

# Each choice starts with a literal, which lets the engine skip ahead to it.
DECORATION = re.compile(
    r"\x1b\[[0-9;?]{0,24}+[A-Za-z]|\x1b\(B"  # a terminal's colour or cursor code
    r"|\\(?:u001[bB]|x1[bB]|033|e)\[[0-9;]{0,24}+[mK]|\^\[\[[0-9;]{0,24}+[mK]"  # spelled out
    r"|\*(?<!\*\*)\*(?!\*)|\\(?=_)"  # Markdown's bold, and its escaped underscore
    r"|</?(?:b|i|em|strong|code|kbd|tt)>|\u200b|\u2060|\ufeff"
)
LOOKALIKES = {
    **dict.fromkeys("\u201c\u201d\u201e\u00ab\u00bb\u300c\u300d", '"'),
    **dict.fromkeys("\u2018\u2019", "'"),
    **dict.fromkeys("\u00a0\u202f\u2009\u3000", " "),
    "\uff1a": ":",
    "\uff1d": "=",
}


class PlainView:
    def __init__(self, text: str) -> None:
        self._gaps: list[int] = []  # where decoration stood, in the plain text
        self._removed = [0]  # its length in all, before each gap and after the last
        self.text = DECORATION.sub(self._note_gap, text)
        if not self.text.isascii():
            for lookalike, plain in LOOKALIKES.items():
                self.text = self.text.replace(lookalike, plain)

    def in_original(self, secret: Secret) -> Secret:
        """Decoration inside the secret goes with it, and that around it stays."""
        start, last = (
            place + self._removed[bisect_right(self._gaps, place)]
            for place in (secret.start, secret.end - 1)
        )
        return Secret(start, last + 1, secret.kind)

    def _note_gap(self, decoration: re.Match[str]) -> str:
        self._gaps.append(decoration.start() - self._removed[-1])
        self._removed.append(self._removed[-1] + len(decoration[0]))
        return ""
