"""What the wording of a request to an agent says: whether it has a subject of its own."""

import re

from episodestore.text.words import EMPTY_WORDS, rough_stem, word_set

ROUTINE_CHARACTERS = 120

# What is asked of an agent whatever the task: to carry on, to check its work and to hand it in.
ROUTINE_WORDS = word_set("""
    add address amend apply branch build change changes ci clear code commit commits committed
    compact continue description diff draft fail failed failing fails finish fix fixed fixes fmt
    format git implement lgtm lint linter merge message open option pass passed passes passing
    plan pr proceed pull push pushed rebase request rerun resume retry revert run ship stage
    status step stop summarize summary test tested tests undo update verify
    ja mach weiter oui vas sí si sim sigue continua continúa vale да давай продолжай 好的 继续 はい
""")
CORRECTION = re.compile(
    r"^\W*(?:no|nope|wait|stop|hold on|actually|oops|sorry|i meant?|thinking again)\b"
    r"|\b(?:still (?:not|fail|broken|get|see|does)|instead|revert|undo|you (?:missed|forgot|broke)"
    r"|that(?:'s| is) (?:not|wrong)|(?:that|this|it) (?:did|does)(?: not|n't) (?:work|help|fix))",
    re.IGNORECASE,
)
# Scripts without spaces have about a word in two characters.
WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]{1,2}|[^\W\d_]{2,}(?:'\w+)?")


def subject_stems(text: str) -> set[str]:
    words = WORD.findall(text.lower().replace("’", "'"))
    return {rough_stem(w) for w in words if w not in EMPTY_WORDS and w not in ROUTINE_WORDS}


def is_routine(request: str) -> bool:
    """Such as "yes", "commit this" or a shell command: it only makes sense after another."""
    if len(request) > ROUTINE_CHARACTERS:
        return False
    return request.startswith("!") or not subject_stems(request)
