"""Whether a prompt is worth a search. This is quick to import, and a search is not."""

import re

from episodestore.text.requests import subject_stems

QUESTION = re.compile(
    r"(?i)\b(?:wh(?:at|ich|ere|en|o|y)|how|did (?:we|i)|remind|remember)\b|[？¿]"
    r"|^(?!.*\b(?:can|could|would|will|shall) (?:you|we)\b).*\?"
)
# "Yes, force push" matches each earlier one perfectly, and none of those is any help.
SUBJECT_WORDS_IN_A_QUESTION, SUBJECT_WORDS_OTHERWISE = 2, 3

READ_CHARACTERS = 4000


def has_a_subject(prompt: str) -> bool:
    prompt = prompt.strip()[:READ_CHARACTERS]
    least = SUBJECT_WORDS_IN_A_QUESTION if QUESTION.search(prompt) else SUBJECT_WORDS_OTHERWISE
    return not prompt.startswith("!") and len(subject_stems(prompt)) >= least
