"""Secrets of no fixed shape, known by where they stand: in a URL, a header or a command."""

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
# It may hold a slash too, unless what comes before that is a port or a drive.
URL_PASSWORD = re.compile(
    r"""://(?![A-Za-z]:[/\\])[^\s:/?#"'<>\[,]{0,128}+:"""
    r"""(?!\d{1,5}(?:[/?#,;|)\]'\\]|[^\x00-\x7f])|(?:[$:{]|(?i:port))[\w{}]{0,32}+/)"""
    r"""([^\s/"<>`]{1,256}|[^\s"<>`@]{1,256}+(?<!/))@(?!sha256:)(?=[\w\[${<])"""
)
URL_TOKEN = re.compile(r"://([\w-]{20,256}+):?@")  # in the user's place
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
COOKIES = re.compile(r"[Cc]ookie\\?[\"']?: ?[^\n]{1,4096}+")
SESSION_COOKIE = re.compile(r"(?i)(?:sess(?:ion)?_?(?:id)?|sid)=([\w.%+/:-]{16,}+=*)", re.ASCII)

ARGUMENT = r"""(?:\\?"([^"\n\\]{1,256}+)\\?"|'([^'\n]{1,256}+)'|([^\s"'`]{1,256}+))"""
LOGIN = r"""(?:\\?"[^\s:"]{0,64}+:([^"\n\\]{1,256}+)|'[^\s:']{0,64}+:([^'\n]{1,256}+)"""
LOGIN += rf"""|[\w.@+\\${{}}-]{{0,64}}+:{ARGUMENT})"""
# Other arguments of the same command, which may go on over several lines.
ARGUMENTS = r"(?:[^\s|;]{0,400}+(?:[ \t]|(?<=\\)\r?\n)[ \t]{0,40}+){0,24}?"
# Only these programs' flags: `docker run -u 1000:1000 -p 80:80` holds no password.
PASSWORD_FLAGS = {
    "-p": ("(?:docker|podman|az|oc) login", r"mongo(?:sh|dump|restore|import|export)?(?= [-\"'m])"),
    "-P": ("sqlcmd", "zip(?= -)"),
    "-a": ("redis-cli",),
    "-w": ("ldap(?:search|add|modify)",),
}
# By a piece of text that they all have, since looking for that is far faster.
COMMANDS = {
    "curl": (
        rf"curl(?:\.exe)? {ARGUMENTS}(?:-[a-zA-Z]{{0,4}}?[uU] ?|--(?:proxy-)?user[ =]){LOGIN}",
    ),
    "-SecureString ": (rf"ConvertTo-SecureString (?:-String )?(?=[\"']){ARGUMENT}",),
    "-p": (
        rf"m(?:ysql|ariadb)(?:-?dump|-?admin)? (?=(?:\w{{1,64}}+ )?-){ARGUMENTS}-p{ARGUMENT}",
        rf"sshpass -p ?{ARGUMENT}",
        rf" -pass(?:in|out)? pass:{ARGUMENT}",  # openssl
    ),
    **{
        f"{flag} ": tuple(rf"{each} {ARGUMENTS}{flag} (?!-){ARGUMENT}" for each in programs)
        for flag, programs in PASSWORD_FLAGS.items()
    },
    "passw": (
        rf"htpasswd -[a-zA-Z]{{0,3}}b[a-zA-Z]{{0,3}} [^\s-]\S{{0,256}}+ \w{{1,64}}+ {ARGUMENT}",
        rf"echo {LOGIN}[\"']? ?\| ?(?:sudo )?chpasswd",
        r"machine \S{1,256}+\s{1,16}+login \S{1,256}+\s{1,16}+password (\S{1,256}+)",  # .netrc
    ),
    "|": (rf"echo (?:-n )?{ARGUMENT} ?\| ?(?:sudo -S |[^\n|]{{1,200}}?--password-stdin)",),
    " '": (
        r"IDENTIFIED (?:WITH \w{1,32} )?BY '([^'\n]{1,256}+)'",
        r"identified (?:with \w{1,32} )?by '([^'\n]{1,256}+)';",
        r"PASSWORD '([^'\s]{1,256}+)'",
    ),
}


def find_in_urls(text: str) -> Iterator[Secret]:
    if "://" not in text:
        return
    found = [
        Secret(*match.span(1), "webhook token")
        for match in WEBHOOK.finditer(text)
        if not is_placeholder(match[1])
    ]
    for match in URL_TOKEN.finditer(text):
        if _is_token(match[1]):
            found.append(Secret(*match.span(1), "secret"))
    for match in URL_PASSWORD.finditer(text):
        if not stands_for_a_secret(match[1]):
            found.append(Secret(*match.span(1), "password"))
    yield from sorted(found)


def find_in_commands(text: str) -> list[Secret]:
    return sorted(
        Secret(*match.span(match.lastindex), "password")
        for hint, commands in COMMANDS.items()
        if hint in text
        for command in commands
        for match in re.finditer(command, text)
        if match.lastindex and not stands_for_a_secret(match[match.lastindex])
    )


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
    for header in COOKIES.finditer(text) if "ookie" in text else ():
        for match in SESSION_COOKIE.finditer(text, *header.span()):
            if _is_token(match[1]):
                found.append(Secret(*match.span(1), "secret"))
    yield from sorted(found)


def _is_token(value: str) -> bool:
    return not is_placeholder(value) and (looks_random(value) or bool(UUID.fullmatch(value)))


def _is_login(value: str) -> bool:
    """Whether this is `user:password` in base64."""
    try:
        return ":" in a2b_base64(value + "==").decode()
    except ValueError:
        return looks_random(value)
