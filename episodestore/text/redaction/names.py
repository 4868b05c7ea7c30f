"""Which names promise a secret."""

import re
from enum import Enum, auto

LONGEST_NAME = 64


class Promise(Enum):
    PASSWORD = auto()
    PASS = auto()  # a password, or a pass of another kind
    KEY = auto()
    PLAIN_KEY = auto()  # `key` alone names any identifier
    SECRET = auto()  # a key that may be full of punctuation, as Django's is


# As in `: &'static str`, `: Optional[str]`, `: str | None`, Go's ` string` and C's `[]`.
TYPE = (
    r"(?:\??: ?(?:&(?:'static )?)?(?:final\[|optional\[|option<)?"
    r"(?:secret)?(?:str|string|bytes|any)[\]>]?\??"
    r"(?: ?\| ?(?:none|null|undefined))?| (?:as )?string|\[\d{0,3}\])"
)
# As in "the password for the db" and "Password (staging)".
PURPOSE = r"(?: for (?:the |my |our )?[\w.@-]{1,24}| \([\w -]{1,24}\)| (?:i|we) used?)"
IN_OTHER_LANGUAGES = (
    *("passwort", "kennwort", "wachtwoord", "mot de passe", "contraseña", "senha", "hasło"),
    *("lösenord", "пароль", "密码", "密碼", "パスワード", "비밀번호"),
)
PASSWORD = "|".join((r"(?<!1)pass(?:word|wd|phrase|code)", *IN_OTHER_LANGUAGES))
HINTS = (
    *("pass", "pw", "psk", "key", "token", "secret", "credential", "auth", "sig=", "signature="),
    *IN_OTHER_LANGUAGES,
)
HINT = re.compile("|".join(hint.rstrip("=") for hint in HINTS))
NAME = re.compile(
    rf"(?:(?P<password>{PASSWORD}|[_;-]pwd)"
    r"|(?P<pass>_?pass|(?<![a-z$])(?:pwd?|psk))"
    r"|key(?:_base|-data)?|token|secret|credentials?|(?<![a-z])auth(?:orization)?"
    r"|(?<=[?&])(?:sig|(?:x-\w{3,4}-)?signature))"
    rf"""(?:[_-]?(?:\d{{1,2}}|prod|dev|test|live|staging|admin|value))?{PURPOSE}?"""
    rf"""[\\"'`\]*_]{{0,3}}{TYPE}?[ \t]{{0,16}}\Z"""
)
# Keys and tokens that open nothing.
HARMLESS = re.compile(
    r"(?:pub|public|publishable|cache|primary|foreign|sort|partition|idempotency|object|row|site"
    r"|page|next|continuation|s3|gpg|host|issue|project|ticket|routing|translation|i18n|dedupe?)"
    r"[ _-]?\Z"
)
ACCOUNT = re.compile(
    r"(?:db|database|sql|pg|postgres|mongo|redis|mq|smtp|imap|mail|ftp|ssh|ldap|vpn|wifi|proxy"
    r"|user|admin|root|auth|login|account|app|api|default|key|store|cert|sudo|become|require)\Z"
)
OTHER_PASS = re.compile(
    r"(?<![a-z])(?:first|second|third|last|final|next|single|multi|one|two|forward|backward|render"
    r"|shadow|compiler?|low|high|band|boarding|season|day|bus|ski|fastcgi|uwsgi|grpc"
    r"|tests?|checks?|must|should|did|all)\Z"
)


def promise_of(name: str) -> Promise | None:
    """`name` is the text that leads up to a value's separator."""
    is_folder = name.endswith("PWD")  # alone, it is the shell's working folder
    name = name.lower()
    if not HINT.search(name) or not (match := NAME.search(name)):
        return None
    qualifier = name[: match.start()]
    if match["password"]:
        return Promise.PASSWORD
    if match["pass"]:
        if ACCOUNT.search(qualifier):
            return Promise.PASSWORD
        is_other = is_folder or match["pass"] == "pass" or OTHER_PASS.search(qualifier)
        return None if is_other else Promise.PASS
    if match[0].startswith(("key", "token")) and HARMLESS.search(qualifier):
        return None
    if match[0].startswith("secret") or "secret" in qualifier[-12:]:
        return Promise.SECRET
    is_plain = match[0].startswith("key") and not re.search(r"(?:[\w-]|api )\Z", qualifier)
    return Promise.PLAIN_KEY if is_plain else Promise.KEY
