"""Judge the user's mood, which is not the subject's.

Words for things that go wrong (error, fatal, kill, crash) count for nothing here. What counts is
how people say that they are pleased or annoyed. A plain "no" or a correction is no mood.
"""

import math
import re
from collections.abc import Sequence
from itertools import islice
from typing import Literal

from episodestore.text.describing.prose import DescribedTurn, prose_lines
from episodestore.text.words import word_set

Sentiment = Literal["positive", "neutral", "negative"]

THRESHOLD = 0.4
MOST_TURNS = 12
CHARACTERS_A_TURN = 300
# Each turn counts this much of the one after it: how a conversation ends matters most.
FADING = 0.8

FEELINGS = {
    word: strength
    for strength, words in {
        1.0: """
            amazing awesome beautifully brilliant delighted excellent excited fabulous fantastic
            glad grateful happy hooray lifesaver love loved loving lovely perfect perfectly proud
            relieved stoked superb terrific thankful thrilled wonderful woohoo yay
            😀 😃 😄 😁 😊 🙂 😍 🥰 🎉 👍 🙌 ❤ :) :-)
        """,
        0.6: "appreciate appreciated cool enjoyed great helpful nice pleased",
        0.3: "cheers good haha thank thanks thx wow 🙏",
        -0.3: "afraid confused confusing stuck tired unfortunately",
        -1.0: """
            angry annoyed annoying anxious argh awful crap damn dammit depressed devastated
            disappointed disappointing disappointment disgusted exhausted ffs frustrated frustrating
            frustration fuck fucking furious hate hated heartbroken hopeless horrible idiot
            infuriating irritated irritating lonely miserable overwhelmed pathetic pissed ridiculous
            rubbish sad scared shit stressed stupid sucks terrible terrified ugh unacceptable
            unhappy unhelpful upset useless worried worthless wtf
            😠 😡 🤬 😞 😢 😭 😤 😩 👎 :( :-(
        """,
    }.items()
    for word in word_set(words)
}
NEGATIONS = word_set("not no never hardly isn't wasn't aren't don't doesn't didn't dont nothing")
NEGATION_REACH = 3
TOKEN = re.compile(r"[a-z']+|[.,;!?]|:-?[()]|[❤\U0001f300-\U0001faff]")

# Wording with a feeling word in it, and no feeling.
IDIOMS = re.compile(
    r"\b(?:good (?:morning|afternoon|evening)|happy path|would (?:love|be \w+)|'d love"
    r"|(?:an?|some|any|something) (?:good|nice|cool)\b"
    r"|perfect (?:square|number|hash|tense)|hate (?:speech|crime)|no,? thanks?|thanks in advance)"
    r"|\b(?:pool|memory|retries|connections?) (?:\w+ )?exhausted"
    # A commission's adjectives describe the thing ordered: "write a sad poem".
    r"|^(?:please )?(?:write|compose|draft|generate|translate|describe|define|imagine) [^.!?]*"
)
PLEASED = re.compile(
    r"\b(?:(?:that|it|this) (?:worked|works|fixed it|did it|did the trick|helps|helped)(?! \w)"
    r"|works (?:now|great|like a charm)|exactly what i|well done|(?:good|great|nice) (?:job|work)"
    r"|sounds (?:good|great)|(?:you|thanks) (?:so much|very much|a lot)|for (?:all )?your help)"
)
DISPLEASED = re.compile(
    r"\b(?:still (?:not|doesn't|does not|isn't|won't|broken|fail\w+|wrong|the same)"
    r"|(?:that's|that is|this is|you're|you are) (?:\w+ )?(?:wrong|incorrect|not (?:right|correct))"
    r"|not what i|i (?:already|just) (?:told|said)|i told you|you (?:broke|keep|ignored)"
    r"|wast\w+ (?:of |my )time|fed up|sick of|give up|driving me|the worst(?![ -]case)"
    r"|how many times (?:do|have) i|did(?:n't| not) help|what the hell)|\?[?!]"
)


def judge_mood(turns: Sequence[DescribedTurn]) -> tuple[Sentiment, float]:
    spoken = [turn for turn in turns if turn.role == "user"][-MOST_TURNS:]
    total = weight = 0.0
    for turn in spoken:
        total = FADING * total + _mood_of(turn.content)
        weight = FADING * weight + 1
    # Between a sum and a mean: one outburst colours a short episode, but not a long one.
    score = round(math.tanh(0.7 * total / math.sqrt(weight or 1)), 3)
    if abs(score) < THRESHOLD:
        return "neutral", score
    return "positive" if score > 0 else "negative", score


def _mood_of(content: str) -> float:
    text = " ".join(islice(prose_lines(content), 12)).lower()
    if len(text) > CHARACTERS_A_TURN:
        text = f"{text[: CHARACTERS_A_TURN // 2]} . {text[-CHARACTERS_A_TURN // 2 :]}"
    mood = _feeling_in(TOKEN.findall(IDIOMS.sub(" ", text)))
    mood += 0.5 * bool(PLEASED.search(text)) - 1.2 * bool(DISPLEASED.search(text))
    if mood > 0 and text.endswith("?"):
        mood /= 2  # kind words before a further question are mostly manners
    if "!" in text:
        mood += 0.4 * ((mood > 0) - (mood < 0))
    return max(-2, min(2, mood))


def _feeling_in(tokens: Sequence[str]) -> float:
    total = 0.0
    for index, token in enumerate(tokens):
        if strength := FEELINGS.get(token):
            if _is_negated(tokens[max(0, index - NEGATION_REACH) : index]):
                # "Not happy" is a complaint, but "not worried" is no praise.
                strength = -0.8 if strength > 0 else 0
            elif strength > 0 and _sentence_end(tokens, index) == "?":
                strength = 0  # "what is a nice way to…?"
            total += strength
    return total


def _is_negated(before: Sequence[str]) -> bool:
    for token in reversed(before):
        if token in NEGATIONS:
            return True
        if token in (".", ",", ";", "!", "?"):
            break
    return False


def _sentence_end(tokens: Sequence[str], index: int) -> str:
    return next((token for token in tokens[index:] if token in (".", ",", "!", "?")), "")
