"""Markdown's code fences and rules."""

import re

_FENCE = re.compile(r"(?:[^`]{1,160}[:：]\**)? {0,3}(`{3,}+(?![^`]*`)|~{3,})")
_RULE = re.compile(r"-{3,}|\*{3,}|={3,}|\* \* \*")


class Fences:
    """A fence that is never closed hides nothing. One may open just after a speaker's label."""

    def __init__(self, lines: list[str]) -> None:
        self.inside: set[int] = set()
        self.left_open: int | None = None
        opening = ""
        for number, line in enumerate(lines):
            if self.left_open is None:
                if fence := opens_fence(line):
                    self.left_open, opening = number, fence
            elif line.strip().startswith(opening) and not line.strip().strip(opening[0]):
                self.inside.update(range(self.left_open + 1, number))
                self.left_open = None


def opens_fence(line: str) -> str | None:
    fence = _FENCE.match(line) if "```" in line or "~~~" in line else None
    return fence[1] if fence else None


def is_rule(line: str) -> bool:
    return bool(_RULE.fullmatch(line.strip()))


def without_closing_rules(lines: list[str]) -> str:
    """A turn's text, without the rules that set it off from the next."""
    end = len(lines)
    while end and (not lines[end - 1].strip() or is_rule(lines[end - 1])):
        end -= 1
    return "\n".join(lines[:end])
