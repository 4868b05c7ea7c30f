"""Reshape text so that FTS5's stock tokenizer finds what people look for.

Deleting from the index takes the very tokens that went in, so see keyword_index.RECIPES.
"""

import re
import unicodedata

# Scripts written without spaces, or with endings glued on: Thai, Lao, kana, Han and Hangul.
UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
UNSPACED_CHARACTER = re.compile(f"[{UNSPACED}]")

# Letters that are no base letter with an accent, and so escape `remove_diacritics`.
FOLDED = {
    "ß": "ss",
    "ø": "o",
    "æ": "ae",
    "œ": "oe",
    "ł": "l",
    "đ": "d",
    "ð": "d",
    "ı": "i",
    "ё": "е",
}
FOLDED |= dict(zip("άέήίόύώϊϋ", "αεηιουωιυ", strict=True))
FOLDED |= {letter.upper(): plain.upper() for letter, plain in FOLDED.items() if letter not in "ßı"}
FOLDED["\ufe0f"] = ""  # follows emoji, and would glue itself to the next word
FOLDABLE = re.compile(f"[{''.join(FOLDED)}]")

HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
# Starts at a capital, which is rare, so that prose is passed over quickly.
INNER_CAPITAL = re.compile(r"[A-Z](?<=[A-Za-z0-9].)(?:(?<=[a-z].)|(?=[a-z]))")
IDENTIFIER = re.compile(r"[A-Za-z0-9]+")
LONGEST_IDENTIFIER = 60  # anything longer is base64 or the like
SHARP = re.compile(r"#(?<=[A-Za-z]#)")  # unlike the many of Markdown's headings
SIGNED_NAME = re.compile(r"\b([A-Za-z]{1,8})(\+\+|#)(?![\w+#])")


def normalise(text: str) -> str:
    """The part of the reshaping that queries share."""
    if text.isascii():
        return text
    text = FOLDABLE.sub(lambda letter: FOLDED[letter[0]], unicodedata.normalize("NFKC", text))
    return UNSPACED_CHARACTER.sub(r" \g<0> ", text)


def indexable(text: str) -> str:
    """The text, followed by the other spellings under which its identifiers are found."""
    text = normalise(text)
    extras = [" ".join(humps(word)) for word in _camel_case_words(text)]
    if "++" in text or SHARP.search(text):
        extras += [spell_sign(name, sign) for name, sign in SIGNED_NAME.findall(text)]
    return "\n".join([text, *extras])


def humps(word: str) -> list[str]:
    """`getUserById` is get, User, By, Id."""
    return HUMP.split(word) if len(word) <= LONGEST_IDENTIFIER else [word]


def spell_sign(name: str, sign: str) -> str:
    """To the tokenizer, C++ and C# are both C."""
    return name + ("sharp" if sign == "#" else "plusplus")


def _camel_case_words(text: str) -> list[str]:
    words = []
    end = 0
    for capital in INNER_CAPITAL.finditer(text):
        if capital.start() >= end:
            start = max(end, capital.start() - LONGEST_IDENTIFIER)
            word = next(w for w in IDENTIFIER.finditer(text, start) if w.end() > capital.start())
            end = word.end()
            if len(humps(word[0])) > 1:
                words.append(word[0])
    return words
