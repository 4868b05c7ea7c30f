"""Values given to a name such as `API_KEY` or `password`, in settings, code, commands or prose."""

import re
from collections.abc import Iterator

from episodestore.text.redaction.secret import UUID, Secret, looks_random, stands_for_a_secret

# Searching for what follows a name, and then looking back, is far faster than searching for names.
VALUE_AHEAD = r"""[ \t]{0,8}+(?P<quote>\\?["'`])?(?=[^\s"'`]{8})"""
SEPARATORS = (
    re.compile(rf"[:=][=>]?{VALUE_AHEAD}"),
    re.compile(rf" is(?<=[yntd] is):? {VALUE_AHEAD}"),  # "my key is", "token is", "password is"
    re.compile(rf"--(?P<flag>[a-z][a-z-]{{2,30}}+) (?!-){VALUE_AHEAD}"),
)
SECRET_NAME = re.compile(
    r"(?:(?P<password>(?<!1)pass(?:word|wd|phrase)|_pass|[_;-]pwd)"
    r"|key(?:_base)?|token|secret|credentials?|(?<![a-z])auth|(?<=[?&])sig)"
    r"""(?:[_-]?(?:\d{1,2}|prod|dev|test|live|value))?[\\"'`\]*]{0,3}(?:: ?str)?[ \t]{0,16}\Z"""
)
NAME_HINT = re.compile(r"pass|pwd|key|token|secret|credential|auth|sig")
# Keys and tokens that open nothing.
HARMLESS_NAME = re.compile(
    r"(?:pub|public|publishable|cache|primary|foreign|sort|partition|idempotency|object|row|site"
    r"|page|next|continuation|s3|gpg|host)[ _-]?(?:key|token)\W*\Z"
)
PLAIN_KEY = re.compile(r"(?<![\w-])(?<!api )key\W*\Z")
ENVIRONMENT_NAME = re.compile(r"[A-Z_]{4}=\Z")
LONGEST_NAME = 48

QUOTED_VALUE = re.compile(r"""[^\s"'`\\]++""")
BARE_VALUE = re.compile(r"""[^\s"'`\\,;&<>(){}\[\]]++""")
KEY_MATERIAL = re.compile(r"[\w+/.~%-]{16,}={0,2}", re.ASCII)
HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


def find_values(text: str) -> list[Secret]:
    return sorted(secret for pattern in SEPARATORS for secret in _find_after(pattern, text))


def _find_after(separators: re.Pattern[str], text: str) -> Iterator[Secret]:
    position = 0
    while separator := separators.search(text, position):
        position = separator.end()
        name_end = separator.end("flag") if "flag" in separators.groupindex else separator.start()
        name = text[max(0, name_end - LONGEST_NAME) : name_end].lower()
        kind = _kind_named(name)
        quoted = bool(separator["quote"])
        if not kind or not (
            match := (QUOTED_VALUE if quoted else BARE_VALUE).match(text, position)
        ):
            continue
        position = match.end()
        value = match[0] if quoted else match[0].rstrip(".")
        is_code = not quoted and text.startswith(("(", "["), position)
        if is_code or stands_for_a_secret(match[0]) or stands_for_a_secret(value):
            continue
        in_environment = ENVIRONMENT_NAME.search(text, max(0, name_end - 4), name_end + 1)
        if (
            _is_password(value, bool(in_environment))
            if kind == "password"
            else _is_key(value, name)
        ):
            yield Secret(match.start(), match.start() + len(value), kind)


def _kind_named(name: str) -> str | None:
    match = SECRET_NAME.search(name) if NAME_HINT.search(name) else None
    if not match or HARMLESS_NAME.search(name):
        return None
    return "password" if match["password"] else "secret"


def _is_password(value: str, in_environment: bool) -> bool:
    """People choose passwords, so a digit or a symbol among the letters is evidence enough."""
    if len(value) < 8 or re.fullmatch(r"(?i)[a-z_]*(?:password|passwd|pwd)_?\d?", value):
        return False
    if in_environment:  # after `DB_PASSWORD=`, even a word is neither prose nor code
        return True
    is_mixed = re.search(r"[A-Za-z]", value) and re.search(r"[0-9@#%^]|!.", value)
    return bool(is_mixed) or looks_random(value)


def _is_key(value: str, name: str) -> bool:
    if UUID.fullmatch(value) or HASH.fullmatch(value):
        # Some vendors' keys look just so, but a plain `key` names any identifier.
        return not PLAIN_KEY.search(name) and len(set(value)) > 6
    if "secret" in name[-16:] and len(value) >= 16:  # Django's are full of punctuation
        return looks_random(value)
    return bool(KEY_MATERIAL.fullmatch(value)) and looks_random(value)
