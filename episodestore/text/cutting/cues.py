"""What a turn's wording says about its place in a conversation, whatever its subject.

The cues are English. Turns in other languages show none, and are cut by their vectors.
"""

import re
from dataclasses import dataclass

from episodestore.text.words import EMPTY_WORDS, rough_stem

# Cues sit at a turn's edges, so its middle is never read.
EDGE_CHARACTERS = 240

WORD = re.compile(r"\w+(?:'\w+)?")
REPLY = re.compile(
    r"\W*(?:yes|yeah|yep|yup|no|nope|nah|not|sure|ok|okay|alright|all right|right|oh|ah|wow|hmm+"
    r"|well|great|good(?! (?:morning|afternoon|evening))|perfect|nice|cool|awesome|fine|sounds"
    r"|that|it|they|those|and|but|or|so|then|because|just|actually|sorry|really|exactly|of course"
    r"|certainly|me too|i see|i (?:do|did|don't|will|think|guess|agree|know)|i'll|let's"
    r"|what about|how about|what if|go on|continue|why(?: not)?\b(?! ))\b"
)
BACK_REFERENCE = re.compile(
    r"\b(?:it|its|that|they|them|their|those|these|he|she|him|her|one|ones|either|same|instead"
    r"|else|other|another|again|still|then|more|above)\b"
)
THANKS = re.compile(r"\b(?:thanks?|thx|appreciate|bye|goodbye|that(?:'s| is| will be) all)\b")
GREETING = re.compile(r"\W*(?:hi|hello|hey|good (?:morning|afternoon|evening)|excuse me)\b")
NEW_REQUEST = re.compile(
    r"\b(?:(?:need|want|like|trying|planning) (?:an?|some|help|information|to (?:find|know))"
    r"|looking (?:for|to)|help me|where(?:'s| is| can)"
    r"|find|is there an?|are there any|write an?)\b"
)
CHANGE_OF_SUBJECT = re.compile(
    r"\b(?:by the way|btw|unrelated|moving on|(?:let's|let us) (?:move on|talk about|turn to)"
    r"|(?:new|next|different|another|separate) (?:topic|subject|item|question|issue)"
    r"|on (?:another|a different|a separate) note"
    r"|(?:chang|switch)\w+ (?:the )?(?:subject|topic|gear)s?)\b"
)
CLOSING = re.compile(
    r"\b(?:(?:anything|something|what) else|(?:you're|you are)(?: \w+)? welcome|bye|goodbye"
    r"|have an? \w+ (?:day|night|time|trip|one)|good luck|take care|see you|enjoy|my pleasure"
    r"|no problem|(?:glad|happy) (?:to|i could)|thank you|thanks|be all)\b"
)


@dataclass(frozen=True, slots=True)
class Cues:
    replies: bool
    refers_back: bool
    thanks: bool
    greets: bool
    requests: bool
    changes_subject: bool
    closes: bool
    subject_words: frozenset[str]


def read_cues(content: str) -> Cues:
    start = content[:EDGE_CHARACTERS].lower().replace("’", "'")
    end = content[-EDGE_CHARACTERS:].lower().replace("’", "'")
    stems = frozenset(rough_stem(word) for word in WORD.findall(start) if word not in EMPTY_WORDS)
    return Cues(
        replies=bool(REPLY.match(start)),
        refers_back=bool(BACK_REFERENCE.search(start, 0, 80)),
        thanks=bool(THANKS.search(start)) and "?" not in end and len(stems) <= 3,
        greets=bool(GREETING.match(start)),
        requests=bool(NEW_REQUEST.search(start)),
        changes_subject=bool(CHANGE_OF_SUBJECT.search(start, 0, 80)),
        closes=bool(CLOSING.search(end)),
        subject_words=stems,
    )
