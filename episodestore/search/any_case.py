"""Match a name in any case with what a stock shell has: its NOCASE knows only ASCII, so GLOB."""

import unicodedata

# SQLite refuses a pattern of 50,000 bytes. A longer name is still compared by NOCASE.
LONGEST_NAME = 500
# Small letters that share a capital, or whose capital is another in Turkish.
ALIKE = {"\u03c3": "\u03c2", "\u00df": "\u1e9e", "i": "\u0130"}


def patterns_for(parameter: str, name: str) -> dict[str, str | None]:
    """An accent may be part of its letter or follow it, so there are two patterns."""
    is_usable = len(name) <= LONGEST_NAME and "\0" not in name
    name = name.replace("i\u0307", "\u0130")  # as Python writes that capital in lower case
    return {
        f"{parameter}_{form.lower()}": (
            "".join(map(_cases_of, unicodedata.normalize(form, name))) if is_usable else None
        )
        for form in ("NFC", "NFD")
    }


def _cases_of(letter: str) -> str:
    small = letter.upper().lower()[0] if len(letter.upper()) == 1 else letter
    cases = {letter, small, letter.upper(), letter.title(), ALIKE.get(small, letter)}
    choices = "".join(sorted(case for case in cases if len(case) == 1))
    return f"[{choices}]" if len(choices) > 1 or letter in "*?[" else letter
