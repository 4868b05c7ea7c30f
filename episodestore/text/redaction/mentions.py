"""Secrets that merely stand beside a telling word: "I changed the password to …", `setToken("…")`.

No `=` or `:` vouches for such a value, so it has to look the part by itself.
"""

import re
from collections.abc import Iterable, Iterator

from episodestore.text.redaction.assignments import CODE, DESCRIPTION, HASH, NO_KEY, VARIABLE
from episodestore.text.redaction.names import (
    HINTS,
    IN_OTHER_LANGUAGES,
    LONGEST_NAME,
    Promise,
    promise_of,
)
from episodestore.text.redaction.secret import (
    PIECE,
    UUID,
    Secret,
    looks_random,
    stands_for_a_secret,
)

NAMES = ("pass", "password", "pw", "key", "token", "secret", *IN_OTHER_LANGUAGES)
LOGINS = ("login", "auth", "credentials")
TELLING_WORDS = (*HINTS, *(w for w in (*NAMES, *LOGINS) if not w.startswith(HINTS)))
REST_OF_NAME = r"(?P<rest>\w{0,24}+(?: for (?:the |my |our )?[\w.@-]{1,24}+)?)"
# `API_KEY_OPENAI` says whose key it is, and `API_KEY_ID` is no key.
OWNER = re.compile(r"_(?!ID|HASH|SHA|NAME|ADDR|FINGER)[A-Z]+|s")
LINK = (
    r"""(?:(?:'s| was| is| to| ist| est| es)(?: now| still| (?:set|reset|changed) to)?:? """
    r"| (?:-|->|\u2013|\u2014|\u2192|\|\||\?\?|--body|(?=[\"'])or) ?| {1,8}+|\t"
    r"""|["']?[:=] ?\[?|\((?=["'])|["'], ?(?=["'])|["'] value=|:\s{1,4}+```\w{0,16}+\n)"""
)
# A pair of a user and a password.
LOGIN = r"""(?:(?:\(|=\()["'][^\s"']{1,64}+["'], ?(?=["'])|: [\w.@-]{1,64}+ / )"""
VALUE = r"""["'`]?(?=[^\s"'`\\\d]{0,40}+\d)(?P<value>[^\s"'`\\]{8,256}+)"""
AFTER_NAME = re.compile(REST_OF_NAME + LINK + VALUE)
AFTER_LOGIN = re.compile(LOGIN + VALUE)
BARE_PASS = re.compile(r"\b[Pp]ass: ")
# An address, a file, a path or a setting.
SOMETHING_ELSE = re.compile(r".*(?:\.[a-z]{2,5}\d?|[/=].*)|[-.(<\[{].*")
KEY = re.compile(r"[\w+/-]{20,}={0,2}", re.ASCII)


def has_telling_word(text: str) -> bool:
    """Whether a secret may be assigned to a name in it, or stand beside one."""
    return any(map(_lowered(text).__contains__, TELLING_WORDS))


def find_beside_names(text: str) -> list[Secret]:
    lowered = _lowered(text)
    found = [_password(match) for match in _after(LOGINS, AFTER_LOGIN, text, lowered)]
    found += map(_named, _after(NAMES, AFTER_NAME, text, lowered))
    return sorted(filter(None, found))


def _lowered(text: str) -> str:
    return text.replace("\u0130", "I").lower()  # the one letter that would become two


def _after(
    words: Iterable[str], pattern: re.Pattern[str], text: str, lowered: str
) -> Iterator[re.Match[str]]:
    for word in words:
        end = 0
        while (start := lowered.find(word, end)) >= 0:
            end = start + len(word)
            if match := pattern.match(text, end):
                yield match


def _named(match: re.Match[str]) -> Secret | None:
    end = match.start() if OWNER.fullmatch(match["rest"]) else match.end("rest")
    name = match.string[max(0, end - LONGEST_NAME) : end]
    promise = promise_of(name)
    if promise in (Promise.PASSWORD, Promise.PASS) or BARE_PASS.match(
        match.string, max(0, end - 4)
    ):
        return _password(match)
    return _key(match) if promise in (Promise.KEY, Promise.SECRET) else None


def _password(match: re.Match[str]) -> Secret | None:
    """Letters and a digit, with a symbol among them, in a drawn order, or quoted in both cases."""
    start, value = match.start("value"), match["value"].rstrip(".,;:?)]}")
    is_quoted = match.string[start - 1] in "\"'`"
    is_code = not is_quoted and (CODE.match(match.string, start) or VARIABLE.fullmatch(value))
    if len(value) < 8 or is_code or stands_for_a_secret(value):
        return None
    if SOMETHING_ELSE.fullmatch(value) or DESCRIPTION.fullmatch(value) or not value.isascii():
        return None
    if not (re.search(r"\d", value) and re.search(r"[A-Za-z].*[A-Za-z]", value)):
        return None
    has_both_cases = not (value.islower() or value.isupper())
    is_drawn = (
        has_both_cases and value.isalnum() and len(PIECE.findall(value)) > 4 and looks_random(value)
    )
    if re.search(r"[!@#$^&*]", value) or is_drawn or (is_quoted and has_both_cases):
        return Secret(start, start + len(value), "password")
    return None


def _key(match: re.Match[str]) -> Secret | None:
    start, value = match.start("value"), match["value"].rstrip(".,;:!?)]}")
    if not KEY.fullmatch(value) or any(each.fullmatch(value) for each in (UUID, HASH, NO_KEY)):
        return None
    is_drawn = re.search(r"\d", value) and looks_random(value) and not stands_for_a_secret(value)
    return Secret(start, start + len(value), "secret") if is_drawn else None
