"""Secrets of no fixed shape, known by where they stand: in a URL or a header."""

import re
from binascii import a2b_base64
from collections.abc import Iterator

from episodestore.text.redaction.secret import (
    UUID,
    Secret,
    is_placeholder,
    looks_random,
    stands_for_a_secret,
)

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
CURL_LOGIN = re.compile(r""" (?:-u|--user) ["']?[\w.@-]{1,64}:([^\s"'`]{1,256})""")


def find_in_urls(text: str) -> Iterator[Secret]:
    if "://" not in text:
        return
    found = [
        Secret(*match.span(1), "webhook token")
        for match in WEBHOOK.finditer(text)
        if not is_placeholder(match[1])
    ]
    logins = list(URL_PASSWORD.finditer(text))
    if "curl " in text:  # `docker run -u 1000:1000` names a group
        logins += (match for match in CURL_LOGIN.finditer(text) if not match[1].isdigit())
    for match in logins:
        is_port = re.match(r"\d+[?#]", match[1])
        if not is_port and not stands_for_a_secret(match[1]):
            found.append(Secret(*match.span(1), "password"))
    yield from sorted(found)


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
    try:
        return ":" in a2b_base64(value + "==").decode()
    except ValueError:
        return looks_random(value)
