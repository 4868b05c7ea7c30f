"""Secrets of no fixed shape, known by where they stand: in a URL, a header or an assignment."""

import re
from collections.abc import Iterator

from episodestore.redaction.secret import Secret, is_placeholder, looks_random

# A password may hold an unescaped `@`, so it runs to the last one before the host.
URL_PASSWORD = re.compile(r"""://[^\s:/?#"'<>\[]{0,128}+:([^\s/"<>`]{1,256})@(?=[\w\[${<])""")
WEBHOOK = re.compile(
    r"://(?:hooks\.slack\.com/(?:services|workflows|triggers)/(?:[A-Z0-9]++/){1,3}"
    r"|discord(?:app)?\.com/api/webhooks/\d++/)([\w-]{20,})"
)
AUTHORIZATION = re.compile(
    r"""(?i)authorization[\\"'\]]{0,3} ?[:=,] {0,4}[\\"'`]{0,2}"""
    r"(?P<scheme>bearer|basic|token|bot|apikey) +(?P<value>[\w.~+/-]{8,}+=*)",
    re.ASCII,
)
BEARER = re.compile(r"Bearer +([\w.~+/-]{20,}+=*)", re.ASCII)

# Searching for the separator and then looking back is far faster than searching for the names.
SEPARATOR = re.compile(r"""[:=][=>]?[ \t]{0,8}+(?P<quote>\\?["'`])?(?=[^\s"'`]{8})""")
SECRET_NAME = re.compile(
    r"(?:(?P<password>pass(?:word|wd|phrase)|(?<![a-z])pass|[_;-]pwd)"
    r"|key(?:_base)?|token|secret|credentials?|(?<![a-z])auth|(?<=[?&])sig)"
    r"""(?:[_-]?(?:\d{1,2}|prod|dev|test|live|value))?[\\"'`\]*]{0,3}(?:: ?str)?[ \t]{0,16}\Z"""
)
# Keys and tokens that open nothing.
HARMLESS_NAME = re.compile(
    r"(?:pub|public|publishable|cache|primary|foreign|sort|partition|idempotency|object|row|site"
    r"|page|next|continuation|s3|gpg|host)[ _-]?(?:key|token)\W*\Z"
)
BARE_KEY = re.compile(r"(?<![\w-])key\W*\Z")
LONGEST_NAME = 48
QUOTED_VALUE = re.compile(r"""[^\s"'`\\]++""")
BARE_VALUE = re.compile(r"""[^\s"'`\\,;&<>(){}\[\]]++""")
KEY_MATERIAL = re.compile(r"[\w+/.~-]{16,}={0,2}", re.ASCII)
UUID = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
# A variable, a template, a path, a URL or an attribute: it says where the secret is.
REFERENCE = re.compile(
    r"\$(?:[{(].*|[A-Z_][A-Z_0-9]*|[a-z_]+)|[{<\[].*[}>\]]|[{<]+[\w.-]*|%\w+%|%(?:\(\w+\))?s|#\{.*"
    r"|(?:~|\.{0,2})(?:/[a-z0-9_.-]+)+|\w+://.*|[A-Za-z_]+(?:\.[A-Za-z_]+\d{0,3})+"
)
STAND_IN_PASSWORD = re.compile(
    r"(?i)(?:my|the|db|user)?[_-]?(?:password|passwd|pass|pwd|pw|token)|[x*]+"
)


def find_in_urls(text: str) -> Iterator[Secret]:
    if "://" not in text:
        return
    found = [Secret(*match.span(1), "webhook token") for match in WEBHOOK.finditer(text)]
    for match in URL_PASSWORD.finditer(text):
        is_port = re.match(r"\d+[?#]", match[1])
        if not (is_port or REFERENCE.fullmatch(match[1]) or STAND_IN_PASSWORD.fullmatch(match[1])):
            found.append(Secret(*match.span(1), "password"))
    yield from sorted(each for each in found if not is_placeholder(text[each.start : each.end]))


def find_in_headers(text: str) -> Iterator[Secret]:
    found = []
    if "uthorization" in text or "UTHORIZATION" in text:
        for match in AUTHORIZATION.finditer(text):
            value, basic = match["value"], match["scheme"].lower() == "basic"
            if _is_login(value) if basic else _is_token(value):
                kind = "basic credentials" if basic else "bearer token"
                found.append(Secret(*match.span("value"), kind))
    if "Bearer " in text:
        for match in BEARER.finditer(text):
            if _is_token(match[1]):
                found.append(Secret(*match.span(1), "bearer token"))
    yield from sorted(found)


def _is_token(value: str) -> bool:
    return not is_placeholder(value) and (looks_random(value) or bool(UUID.fullmatch(value)))


def _is_login(value: str) -> bool:
    """Whether this is `user:password` in base64."""
    from binascii import a2b_base64

    try:
        return ":" in a2b_base64(value + "==").decode()
    except ValueError:
        return looks_random(value)


def find_in_assignments(text: str) -> Iterator[Secret]:
    position = 0
    while separator := SEPARATOR.search(text, position):
        position = separator.end()
        before = text[max(0, separator.start() - LONGEST_NAME) : separator.start()].lower()
        name = SECRET_NAME.search(before)
        if not name or HARMLESS_NAME.search(before):
            continue
        quoted = bool(separator["quote"])
        match = (QUOTED_VALUE if quoted else BARE_VALUE).match(text, position)
        if not match:
            continue
        position = match.end()
        value = match[0] if quoted else match[0].rstrip(".")
        is_code = not quoted and text.startswith(("(", "["), position)
        if is_code or is_placeholder(value) or REFERENCE.fullmatch(value):
            continue
        if _is_password(value) if name["password"] else _is_key(value, before):
            kind = "password" if name["password"] else "secret"
            yield Secret(match.start(), match.start() + len(value), kind)


def _is_password(value: str) -> bool:
    """People choose passwords, so a digit or a symbol among the letters is evidence enough."""
    if len(value) < 8 or not re.search(r"[A-Za-z]", value):
        return False
    is_variable = re.fullmatch(r"(?i)[a-z_]*(?:password|passwd|pwd)_?\d?", value)
    return not is_variable and (bool(re.search(r"[0-9!@#%^]", value)) or looks_random(value))


def _is_key(value: str, name: str) -> bool:
    if UUID.fullmatch(value) or HASH.fullmatch(value):
        # Some vendors' keys look just so, but a plain `key` names any identifier.
        return not BARE_KEY.search(name)
    if "secret" in name[-16:] and len(value) >= 16:  # Django's are full of punctuation
        return looks_random(value)
    return bool(KEY_MATERIAL.fullmatch(value)) and looks_random(value)
