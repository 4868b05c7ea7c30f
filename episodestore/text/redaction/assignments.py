"""Values given to a name such as `API_KEY` or `password`, in settings, code, commands or prose."""

import re
from collections.abc import Iterator

from episodestore.text.redaction.names import HINTS, LONGEST_NAME, Promise, promise_of
from episodestore.text.redaction.secret import UUID, Secret, looks_random, stands_for_a_secret

PREFIX = r"(?:[bBrRuUfL@]{1,2}|(?:\[\]byte|Some|Secret\w{0,6}|String::from|new String)\()"
QUOTE = rf"""(?:{PREFIX}?(?P<quote>\\?["'`])(?:["'`]{{2}}(?=\w))?)"""
VALUE_AHEAD = rf"[ \t]{{0,16}}+(?:(?<= )\*(?=\w{{8,256}}+\*))?{QUOTE}?+(?=[^\n]{{8}})"
# Searching for what follows a name, and then looking back, is far faster than searching for names.
# The name ends where the match starts, or else with the group `name`.
SEPARATORS = tuple(
    re.compile(separator + VALUE_AHEAD)
    for separator in (
        r"[:=](?:[=>]|(?<=:)-)?(?:[*_]{1,2} )?",
        r" is:? ",
        r"--(?P<name>[a-z][a-z-]{2,30}+) (?!-)",
        r"ENV (?P<name>\w{3,64}+) ",
        r"<(?P<name>[\w:.-]{3,64}+)>(?=[^<\s]{8,256}+</)",
        r"""\(["'](?P<name>[\w.-]{3,64}+)["'],(?= ?["'])""",  # define("DB_PASSWORD", "…")
        r"\| (?P<name>[\w `-]{3,64}+)\|(?= {1,16}+[^\s|]{8,256}+ {1,64}+\|)",  # a table's row
        r":[ \t]?(?:[|>]-?)?\r?\n"
        r"(?=[ \t]{0,16}+[^\s:=]{8,256}+={0,2}(?:\r?\n|\Z))",  # on the next line
    )
)
# The name and the value as two fields, as Kubernetes, ECS and .NET write them.
SECOND_FIELD = re.compile(rf"""[vV]alue\\?["']? ?[:=]{VALUE_AHEAD}""")
FIRST_FIELD = re.compile(
    r"""(?i:name|key)\\?["']? ?[:=] ?\\?["']?(?P<name>[\w.:-]++)"""
    r"""(?:\\n|[\s\\"',])++(?:Parameter)?\Z"""
)
FIELD_REACH = 120
ENVIRONMENT_NAME = re.compile(r"[A-Z_]{4}")

LONGEST_VALUE = 256  # of those with punctuation in them; plain key material has no limit
KEY_VALUE = re.compile(r"""[^\s"'`\\,;&*<>(){}\[\]]++""")
QUOTED_WORD = re.compile(r"""[^\s"'`\\]++""")
# Punctuation is part of a password, unless it starts the next setting, command or tag.
PASSWORD_VALUE = re.compile(
    rf"""(?:(?![&;,][\w.-]{{1,32}}+(?: \w{{1,16}}+)?[=:]|&&|</|<br|[(\[{{]["'])[^\s"'`\\])"""
    rf"{{1,{LONGEST_VALUE}}}+\w*+",
    re.ASCII,
)
# In an env file nothing follows the value, so even quotes and brackets may be part of it.
WHOLE_LINE = re.compile(r"""(?![$<{])(?:(?![(\[]["']|\\n|&&|[&;][A-Z_]{3,32}=)\S){8,256}+$""", re.M)
# A call, an index or a literal, that closes on its line or goes on to the next.
CODE = re.compile(
    r"(?:[A-Za-z_$][\w.:$>?!-]{0,128}+)?"
    r"(?:(?:\(.{0,200}?\)|\[.{0,200}?\]|\{.{0,200}?\}|<(?!br)\w.{0,200}?>)(?![A-Za-z0-9])"
    r"|[(\[{](?:.{0,200}?[(\[{,])?\r?$)",
    re.MULTILINE,
)
# Unquoted, these name a variable or an attribute.
VARIABLE = re.compile(
    r"[$@&*]?[a-z_]\w*(?:(?:[?!]?\.|->|::)[A-Za-z_]\w*)*(?:[?!]?\.|->|::)[A-Za-z_]{2,}\d?!?"
    r"|[A-Z]\w*(?:\.\w+)*\.(?i:\w*(?:password|pwd|pass|secret|key|token))"
    r"|[$@&*]?(?:[a-z]+\d{0,3}_)*(?:password|passwd|pwd|pw|hash|hashed)\d?(?:_[a-z]+\d{0,3})+"
    r"|[$@&*]?(?:[a-z]+\d{0,3}_?)(?:[A-Z][a-z]+|[a-z]+_)*(?:[Pp]assword|[Pp]wd|_pw|Hash|_hash)\d?"
)
# What is said of a password: how it is kept, what it must be, or when it changed.
DESCRIPTION = re.compile(
    r"(?i)(?:[\w-]+-)?(?:base|sha|md|aes|rsa|utf|argon|pbkdf|rot|oauth)-?\d{1,4}(?:id?|d|url)?"
    r"(?:[_/-][a-z]+\d{0,3})*"
    r"|[\w+./-]+-(?:[a-z]{3,}(?:ed|[ai]ble|iant|tive|ific)|bits?|bytes?|long|only)"
    r"|[\d+-]+(?:char|digit|letter|symbol)[a-z]*|(?:min|max)(?:imum)?[_-]?\d{1,2}|utf-?\d\d[lb]e|\d+x\d+"
    r"|(?-i:(?:CVE|ORA|RFC|ISO|SQLSTATE|ERR|ERROR|ER)[_-][A-Z\d_-]+)"  # an error or a standard
    r"|\d{4}-\d\d-\d\d(?:T[\d:.+Z-]+)?|[a-z_]*(?:password|passwd|pwd)_?\d?"
    r"|(?:[a-z]+\|)+[a-z]+:\d.*|/?\^.*\$/?"  # rules for one
)
COMPOUND = re.compile(r"[A-Za-z0-9]+(?:[_.-][A-Za-z0-9]+)+")
NO_KEY = re.compile(r"0x[0-9a-fA-F]{40}|(?i:ctrl|cmd|alt|shift)\+.*")  # an address, a shortcut
KEY_MATERIAL = re.compile(r"[\w+/.~%-]{16,}={0,2}", re.ASCII)
HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


def find_values(text: str) -> list[Secret]:
    lowered = text.lower()
    if not any(word in lowered for word in HINTS):
        return []
    patterns = (*SEPARATORS, SECOND_FIELD)
    return sorted(secret for pattern in patterns for secret in _find_after(pattern, text))


def _find_after(separators: re.Pattern[str], text: str) -> Iterator[Secret]:
    position = 0
    while separator := separators.search(text, position):
        position = start = separator.end()
        name = _name_before(separator)
        if not (promise := promise_of(name)):
            continue
        quote = separator["quote"]
        # After `DB_PASSWORD=`, even a word is neither prose nor code.
        is_setting = bool(ENVIRONMENT_NAME.fullmatch(name[-4:])) and (
            separator[0].startswith(("=", "ENV")) or separators is SECOND_FIELD
        )
        is_password = promise in (Promise.PASSWORD, Promise.PASS)
        if quote:
            value = _quoted(text, start, quote, may_have_spaces=is_setting and is_password)
        else:
            value = _bare(text, start, has_punctuation=is_password or promise is Promise.SECRET)
        position += len(value)
        if not quote:
            line = WHOLE_LINE.match(text, start) if is_setting and is_password else None
            if line and _starts_line(separator) and looks_random(line[0]):
                value = line[0]
            else:
                value = "" if len(value) < 8 or CODE.match(text, start) else _trimmed(value)
        if (
            len(value) < 8
            or stands_for_a_secret(value)
            or text.startswith("...", start + len(value))
        ):
            continue
        if not quote and len(value) < LONGEST_NAME and VARIABLE.fullmatch(value):
            continue
        if _is_password(value, promise, is_setting) if is_password else _is_key(value, promise):
            yield Secret(start, start + len(value), "password" if is_password else "secret")


def _name_before(separator: re.Match[str]) -> str:
    text, end = separator.string, separator.start()
    if separator.re is SECOND_FIELD:
        field = FIRST_FIELD.search(text, max(0, end - FIELD_REACH), end)
        return field["name"] if field else ""
    if "name" in separator.re.groupindex:
        return separator["name"].rstrip()
    return text[max(0, end - LONGEST_NAME) : end]


def _starts_line(separator: re.Match[str]) -> bool:
    before = separator.string[max(0, separator.start() - LONGEST_NAME) : separator.start()]
    return bool(re.fullmatch(r"[ \t]*(?:export |- )?\w+", before.rpartition("\n")[2]))


def _quoted(text: str, start: int, quote: str, *, may_have_spaces: bool) -> str:
    """Up to the closing quote; of a phrase, or where the quote never closes, the first word."""
    whole, closed, _ = text[start : start + LONGEST_VALUE].partition(quote)
    is_one_line = "\n" not in whole and "\\n" not in whole and whole == whole.strip()
    if closed and is_one_line and (may_have_spaces or " " not in whole):
        return whole
    word = QUOTED_WORD.match(text, start)
    return word[0] if word else ""


def _bare(text: str, start: int, *, has_punctuation: bool) -> str:
    value = (PASSWORD_VALUE if has_punctuation else KEY_VALUE).match(text, start)
    return value[0] if value else ""


def _trimmed(value: str) -> str:
    """Without the punctuation of the sentence, the list or the emphasis around it."""
    closers = "".join(pair[1] for pair in ("()", "[]", "{}", "<>") if pair[0] not in value)
    return value.rstrip(f".,;\u3002\uff0c{closers}")


def _is_password(value: str, promise: Promise, is_setting: bool) -> bool:
    """People choose passwords, so a digit or a symbol among the letters is evidence enough."""
    if is_setting and promise is Promise.PASSWORD:
        return not re.fullmatch(r"(?i)[a-z_]*(?:password|passwd|pwd)_?\d?", value)
    if len(value) < LONGEST_NAME and DESCRIPTION.fullmatch(value):
        return False
    if promise is Promise.PASS and COMPOUND.fullmatch(value):
        return any(len(part) >= 8 and looks_random(part) for part in re.split("[_.-]", value))
    is_mixed = re.search(r"[A-Za-z]", value) and re.search(r"[0-9@#%^]|!.", value)
    return bool(is_mixed) or looks_random(value)


def _is_key(value: str, promise: Promise) -> bool:
    if UUID.fullmatch(value) or HASH.fullmatch(value):  # some vendors' keys look just so
        return promise is not Promise.PLAIN_KEY and len(set(value)) > 6
    is_material = len(value) >= 16 if promise is Promise.SECRET else KEY_MATERIAL.fullmatch(value)
    return bool(is_material) and looks_random(value) and not NO_KEY.fullmatch(value)
