"""Fake secrets are put together at run time, so that no scanner trips on this file."""

import base64
import random
import string
import time

import pytest

from episodestore.errors import InvalidInputError
from episodestore.text.redaction import Redactor

ALPHANUMERIC = string.ascii_letters + string.digits
HEX = "0123456789abcdef"
UUID = "3f2b8c1e-7a4d-4e9b-b6c5-91d0a2e8f734"

redact = Redactor().redact


def drawn(length: int, alphabet: str = ALPHANUMERIC, seed: int = 1) -> str:
    return "".join(random.Random(seed).choices(alphabet, k=length))


def edge(which: str, label: str = "RSA ") -> str:
    return f"-----{which} {label}PRIVATE" + " KEY-----"


GITHUB = "ghp" + "_" + drawn(36)
KEY_LINES = [drawn(64, seed=seed) for seed in range(4)]
TOKENS = [
    (GITHUB, "github token"),
    ("github" + "_pat_" + drawn(22) + "_" + drawn(59), "github token"),
    ("glpat" + "-" + drawn(20), "gitlab token"),
    ("sk-" + "ant-api03-" + drawn(93) + "AA", "anthropic key"),
    ("sk-" + "proj-" + drawn(120), "openai key"),
    ("sk-" + drawn(48), "api key"),
    ("AK" + "IA" + drawn(16, string.ascii_uppercase + "234567"), "aws access key"),
    ("AI" + "za" + drawn(35), "google key"),
    ("xox" + "b-1234567890-" + drawn(24), "slack token"),
    ("sk_" + "live_" + drawn(24), "stripe key"),
    ("hf" + "_" + drawn(34), "hugging face token"),
    ("npm" + "_" + drawn(36), "npm token"),
    ("SG" + "." + drawn(22) + "." + drawn(43), "sendgrid key"),
    ("123456789" + ":AA" + drawn(33), "telegram token"),
    ("ey" + "J" + drawn(20) + ".ey" + "J" + drawn(60) + "." + drawn(43), "jwt"),
]


@pytest.mark.parametrize(("token", "kind"), TOKENS, ids=[kind for _, kind in TOKENS])
def test_a_vendors_token_goes_wherever_it_stands(token: str, kind: str) -> None:
    for frame in ("{}", "Voilà 🎉 {}.", 'KEY="{}"', "a\\n{}\\n", "密钥{}です", "?q=a%20{}&b"):
        assert redact(frame.format(token)) == frame.format(f"[redacted: {kind}]")


@pytest.mark.parametrize(
    ("frame", "secret", "kind"),
    [
        ("export SERVICE_API_KEY={}\nnext", drawn(32), "secret"),
        ('{{"clientSecret": "{}", "a": 1}}', drawn(32, HEX), "secret"),
        ('{{\\"access_token\\": \\"{}\\"}}', drawn(24), "secret"),
        ("aws_secret_access_key = {}", drawn(20) + "/+" + drawn(18), "secret"),
        ("auth:\n  token: {}  # staging", drawn(40, HEX), "secret"),
        ("HEROKU_API_KEY={}", UUID, "secret"),
        ("SECRET_KEY = '{}'", drawn(50, "abcdefgh0123456789!@#$%^&*(-_=+)"), "secret"),
        ("https://a.test/v1?page=2&api_key={}&x=1", drawn(24), "secret"),
        ("deploy --token {} --prod", drawn(24), "secret"),
        ("My API key is {}.", drawn(24), "secret"),
        ("password: {}", "Tr0ub4dor" + "!x", "password"),
        ("DB_PASSWORD={}", "correct" + "horse", "password"),
        ("postgres://app:{}@db:5432/main", "hunter" + "2", "password"),
        ("redis://:{}@cache", "p@ss" + "#w0rd", "password"),
        ("curl -u ann:{} https://a.test", "hunter" + "2", "password"),
        ("-H 'Authorization: Bearer {}'", drawn(18), "bearer token"),
        ("send Bearer {} along", drawn(30), "bearer token"),
        ("authorization: Basic {}", base64.b64encode(b"ann:pw12").decode(), "basic credentials"),
        ("https://hooks.slack" + ".com/services/T01AB/B02CD/{}", drawn(24), "webhook token"),
    ],
)
def test_only_the_secret_goes_from_its_setting(frame: str, secret: str, kind: str) -> None:
    assert redact(frame.format(secret)) == frame.format(f"[redacted: {kind}]")


@pytest.mark.parametrize(
    "alphabet", [ALPHANUMERIC, HEX, string.ascii_lowercase + string.digits, ALPHANUMERIC + "+/"]
)
def test_nearly_every_drawn_value_counts_as_random(alphabet: str) -> None:
    keys = [drawn(32, alphabet, seed) for seed in range(1000)]
    assert sum(key in redact(f"API_KEY={key}") for key in keys) <= 2


@pytest.mark.parametrize(
    "block",
    [
        "\n".join([edge("BEGIN"), *KEY_LINES, "Ab==", edge("END")]),
        "\\n".join([edge("BEGIN", ""), *KEY_LINES, edge("END", "")]),
        "\r\n> ".join([edge("BEGIN", "OPENSSH "), *KEY_LINES, edge("END", "OPENSSH ")]),
        "\n12:00:01 web | ".join([edge("BEGIN"), *KEY_LINES, edge("END")]),
        "\n".join([edge("BEGIN"), "Proc-Type: 4,ENCRYPTED", "", *KEY_LINES]),
        "\n".join([edge("BEGIN"), *KEY_LINES]),
        "\n".join([*KEY_LINES, "Ab==", edge("END")]),
    ],
    ids=["whole", "json", "quoted", "logged", "encrypted", "no end", "no beginning"],
)
def test_a_private_key_goes_whole(block: str) -> None:
    assert redact(f"Here:\n{block}\nIs it valid?") == "Here:\n[redacted: private key]\nIs it valid?"


def test_a_key_cut_in_the_middle_of_a_line_leaves_no_scrap() -> None:
    assert redact("\n".join([edge("BEGIN"), *KEY_LINES, "q7Zp"])) == "[redacted: private key]"


def test_a_putty_key_loses_its_private_lines() -> None:
    frame = "Private-Lines: 4\n{}\nPrivate-MAC: 00"
    assert redact(frame.format("\n".join(KEY_LINES))) == frame.format("[redacted: private key]")


HARMLESS = [
    f"commit {drawn(40, HEX)} and sha256:{drawn(64, HEX)}",
    f'{{"id": "{UUID}", "key": "{UUID}"}}',
    f"cache_key = {drawn(32, HEX)}; public_key: {drawn(44)}",
    "OPENAI_API_KEY=sk-" + "x" * 40,
    "API_KEY=your-api-key-goes-here-123",
    'token = os.environ["GITHUB_TOKEN"]',
    "token = getAccessTokenFromCache2(user)",
    "password = form.cleaned_password1",
    "password: ${DB_PASSWORD}",
    "secret_key = settings.AWS_S3_SECRET_KEY",
    'key = "user_profile_settings_v2"',
    "credentials = 'project-379922-9d9af53bf1a0.json'",
    "postgres://user:password@localhost and https://u:${TOKEN}@host",
    "http://localhost:8080?mail=ann@a.test and ssh://git@host:22/repo",
    "Authorization: Bearer YOUR_ACCESS_TOKEN",
    "Authorization: Basic authentication is simple",
    "class='sk-fading-circle-container-large'",
    "The password is incorrect! Monthly pass: $100/month",
    f"It starts with {edge('BEGIN')} and ends with {edge('END')}.",
]


@pytest.mark.parametrize("text", HARMLESS)
def test_hashes_placeholders_and_code_are_left_alone(text: str) -> None:
    assert redact(text) == text


def test_a_users_pattern_takes_the_match_or_its_secret_group() -> None:
    redactor = Redactor([r"ACME-\d{4}", r"PIN (?P<secret>\d+)"])
    marker = "[redacted: custom pattern]"
    assert redactor.redact("ACME-1234, PIN 99") == f"{marker}, PIN {marker}"


def test_a_users_pattern_leaves_markers_alone() -> None:
    assert Redactor(["github", "redacted"]).redact(GITHUB) == "[redacted: github token]"


@pytest.mark.parametrize("pattern", ["(unclosed", "a*"])
def test_a_bad_pattern_is_named(pattern: str) -> None:
    with pytest.raises(InvalidInputError) as error:
        Redactor(["fine", pattern])
    assert pattern in str(error.value)


def test_redacting_twice_changes_nothing() -> None:
    scraps = [token for token, _ in TOKENS] + HARMLESS + KEY_LINES + [edge("BEGIN"), edge("END")]
    scraps += ["token=", "password: ", "a://b:", "@h", "Bearer ", '"', "\n", " ", "[redacted: "] * 4
    redactor, chance = Redactor([r"pass\w+"]), random.Random(7)
    for _ in range(1500):
        once = redactor.redact("".join(chance.choices(scraps, k=8)))
        assert redactor.redact(once) == once


@pytest.mark.parametrize(
    "unit",
    ["a", "key=", "token: 'a", "a://b:", "eyJaaaaaaaaa.", "sk-", "Bearer ", "-", GITHUB + " ",
     edge("BEGIN"), edge("END"), KEY_LINES[0] + "\n", " ", "A.", "Private-Lines: 1 "],
    ids=lambda unit: unit[:12],
)  # fmt: skip
def test_hostile_text_takes_linear_time(unit: str) -> None:
    text = f"{edge('BEGIN')} secret=" + unit * (200_000 // len(unit)) + f"!{edge('END')}"
    started = time.process_time()
    redact(text)
    assert time.process_time() - started < 2  # a quadratic scan takes minutes
