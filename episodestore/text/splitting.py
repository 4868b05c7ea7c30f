"""Split a turn into the pieces between which a passage may be cut: its lines and sentences."""

import re

FENCES = ("```", "~~~")
# Not after an initial or a common abbreviation, nor before a small letter.
SENTENCE_END = re.compile(
    r"[.!?。！？](?:(?<=[。！？])|"
    r"""(?<![ .][A-Za-z]\.)(?<!\b(?:Mr|Ms|Dr|St|vs)\.)["”')*]*\s+(?=[^\sa-z]))"""
)
SHORTEST_SENTENCE = 20
SHORTEST_SPLIT_LINE = 100

Piece = tuple[int, int, bool]  # its start, its end, and whether it is code


def pieces_of(text: str, longest: int, start: int, end: int) -> list[Piece]:
    """Code is never split at a full stop. What is still too long is split between words."""
    pieces: list[Piece] = []
    in_fence = bool(start and text.count("\n```", 0, start) % 2)
    for line in text[start:end].split("\n"):
        end = start + len(line)
        if not (bare := line.lstrip()):
            pass
        elif bare.startswith(FENCES) and bare.count("```") < 2 and len(bare) < SHORTEST_SPLIT_LINE:
            in_fence = not in_fence
        elif len(line) < SHORTEST_SPLIT_LINE:
            pieces.append((start, end, in_fence))
        else:
            stops = () if in_fence else SENTENCE_END.finditer(text, start + SHORTEST_SENTENCE, end)
            for stop in [*(each.end() for each in stops), end]:
                while stop - start > longest:
                    middle = start + longest // 2
                    cut = text.rfind(" ", start + longest // 4, middle) + 1 or middle
                    pieces.append((start, cut, in_fence))
                    start = cut
                if start < stop:
                    pieces.append((start, stop, in_fence))
                start = stop
        start = end + 1
    return pieces
