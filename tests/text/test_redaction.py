"""Fake secrets are put together at run time, so that no scanner trips on this file."""

import base64
import random
import string
import time

import pytest

from episodestore.errors import InvalidInputError
from episodestore.text.redaction import Redactor, could_hide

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


@pytest.mark.parametrize(("token", "kind"), TOKENS, ids=[kind for _, kind in TOKENS])
def test_colour_and_emphasis_hide_no_token(token: str, kind: str) -> None:
    for frame in ("\x1b[32m{}\x1b[0m", "is\x1b[1;32m{}", "\\u001b[32m{}", "**{}**", "-{}", "__{}"):
        assert redact(frame.format(token)) == frame.format(f"[redacted: {kind}]")
    assert token[-12:] not in redact(f"_{token}_")
    assert redact(f"{token[:4]}\x1b[m\x1b[K{token[4:]}") == f"[redacted: {kind}]"  # as grep marks


PASSWORD_FRAMES = [
    "**Password:** {}", "**Password**: **{}**", "_Password_: {}", "<b>Password:</b> {}<br>",
    "\x1b[1mpassword\x1b[0m: \x1b[32m{}\x1b[0m", "DB\\_PASSWORD={}", "Password\uff1a{}",
    "Password:\n{}\nThanks", "| Password | {} |", "<password>{}</password>",
    'const password: string = "{}"', 'let password: &str = "{}";', 'var password string = "{}"',
    "password: str | None = '{}'", 'char password[] = "{}";', "define('DB_PASSWORD', '{}');",
    "- name: DB_PASSWORD\n  value: {}", '{{"name": "DB_PASSWORD", "value": "{}"}}',
    "Server=db;Password={};User Id=ann", "/login?password={}&next=1", "DB_PASSWORD={}&&make",
    "ENV DB_PASSWORD {}", "GRAFANA_PASS={}", 'curl -u "ann:{}" localhost',
    "curl -s \\\n  --user=ann:'{}' localhost", "curl -su ann:{} localhost",
    "mysql -u root -p{} shop",
    "sshpass -p '{}' ssh db", "docker login -u ann -p {}", "CREATE USER ann IDENTIFIED BY '{}';",
    "*Password:* {}", "Password (staging): {}", "the password for the db is {}", "pwd: {}",
    "dbPass = '{}'", "password: SecretStr = SecretStr('{}')",
    "machine a.test login ann password {}",
    "my password's {}", "I changed the password to {} yesterday", "the password was {}",
    "password is now {}", "wifi password - {}", "log in with the password {}", "Password\t{}",
    "password -> {}", "pw: {}", "user: ann pass: {}", "passcode: {}", 'psk="{}"',
    "Passwort: {}", "Mot de passe : {}", "Contraseña: {}", "密码\uff1a{}", "Пароль: {}",
    "mongosh -u ann -p {}", "sqlcmd -S db -U sa -P '{}'", "az login -u ann -p {}",
    "echo '{}' | sudo -S apt update", "echo {} | docker login -u ann --password-stdin",
    "echo 'ann:{}' | chpasswd", "openssl pkcs12 -passin pass:{}", "keytool -storepass {}",
    "ConvertTo-SecureString '{}' -AsPlainText", "htpasswd -b .htpasswd ann {}", "unzip -P {} a.zip",
    "mariadb -u root -p{}", "requirepass {}", "create user ann identified by '{}';",
    "get(url, auth=('ann', '{}'))", "server.login('ann@a.test', '{}')", 'ds.setPassword("{}");',
    "page.fill('#password', '{}')", "${{DB_PASSWORD:-{}}}", "process.env.DB_PASSWORD || '{}'",
    "setx DB_PASSWORD {}", "PASSWORD_BILLING={}", "credentials: ann / {}",
    '<input type="password" value="{}">',
]  # fmt: skip
KEY_FRAMES = [
    "**API key:** `{}`", 'api_key = b"{}"', "api_key = r'{}'", 'api_key = """{}"""',
    "API_KEY=\u201c{}\u201d", "token: \u2018{}\u2019", '<add key="ApiKey" value="{}" />',
    "here's my api key {}", "the API key I use is {}", "Your access token was {}",
    "Here is the token:\n```\n{}\n```", "Cookie: theme=dark; sessionid={}", "Authorization: {}",
    "aws configure set aws_secret_access_key {}", "https://{}@git.test/a.git", "API_KEY_OPENAI={}",
    "client.setApiKey('{}')", '{{"api_keys": ["{}"]}}', "/a.png?X-Amz-Signature={}&b",
]  # fmt: skip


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
        *((frame, drawn(20), "password") for frame in PASSWORD_FRAMES),
        *((frame, drawn(20), "secret") for frame in KEY_FRAMES),
        *(
            (frame, f"Abcdefg3{mark}{drawn(8)}", "password")
            for frame in (
                "DB_PASSWORD={}\nA=b",
                "password: {}",
                "The password is {}.",
                "pwd_x=1;Pwd='{}'",
            )
            for mark in "&(;,<>[{)|*"
        ),
        ("DB_PASSWORD={}", "Ab3&" + drawn(20), "password"),
        ("DB_PASSWORD={}", "Ab3(x)" + drawn(6), "password"),
        ('DB_PASSWORD="{}" ./run', "it's a horse", "password"),
        *(
            ("A=1\nexport DB_PASSWORD={}\nB=2", f"Ab3{x}{drawn(20)}", "password")
            for x in ("'", "&x=")
        ),
        ("SECRET_KEY={}", "k3(9&x" + drawn(30), "secret"),
        ("postgres://app:{}@db/main", "ab/" + drawn(20), "password"),
        ("license_key: {}", "QX7R-2291-KD4M-88TZ", "secret"),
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
    "The password is base64-encoded.",
    "the password is SHA256-hashed before storing",
    "The password is 12-characters long, and the password is argon2id",
    "The key is state-of-the-art-2024",
    "first_pass = results_v2_final; lint_pass = results_v2_final",
    "FIRST_PASS=completed REVIEW_PASS=completed",
    "boarding_pass: LH441-seat23A",
    '{"key": "2024-03-14T09-00-00Z"} or key: backups/db-v2/2024-03-14',
    "password = user2.password",
    "password = $row2->password; password = hashed_pw_v2",
    "password = bcrypt2.hash(raw, 10)",
    'DB_PASSWORD=os.getenv("DB_PASSWORD")',
    "password: z.string().min(8),",
    "password:\n  minLength12:\n",
    "key: 20240314T090000Z-backup; gate_pass: A12-north; password = Config2.PASSWORD",
    "Enter password:\nuser@host:~$",
    "password: /^[a-z0-9]{8,}$/",
    "use mysql with find -print",
    "PASS: TestParse2\nPWD=/home/ann/Work2",
    "issue key: PROJ-1234-fix-v2-b3",
    "See http://localhost:3000,mail:bob@corp.test",
    "http://localhost:3000/users/ann@a.test, http://h:$PORT/a@b and file://C:/ann@work",
    "curl localhost; docker run -u 1000:1000 -p 80:80 app; mysql -u root -p shop",
    "Your password is 8+characters minimum. The password is Windows10-specific.",
    "Invalid password: ORA-01017; password: ERR_1045_ACCESS_DENIED; the password is UTF-16LE",
    f"token: 0x{drawn(40, HEX)}, key: Ctrl+Shift+F12+Alt, DB_PASSWORD=required",
    "I moved the password to 1Password, then the password to .env.local2",
    "Send the password to ann99@corp.test. The password was reset 2024-03-14.",
    "The password policy2024 says: password -> bcrypt12",
    f"the token {drawn(40, HEX)} and KMS_KEY_ID={drawn(24)}",
    "https://ann.smith2024@git.test/a; mongosh -u ann -p --host db2; login('ann', password2)",
    "The thief was identified by 'Sherlock' at last",
    "Card 4111 1111 1111 1111, IBAN DE89 3704 0044 0532 0130 00",  # unless asked for
    f"It starts with {edge('BEGIN')} and ends with {edge('END')}.",
]


@pytest.mark.parametrize("text", HARMLESS)
def test_hashes_placeholders_and_code_are_left_alone(text: str) -> None:
    assert redact(text) == text


@pytest.mark.parametrize(
    ("number", "kind"),
    [
        ("4111 1111 1111 1111", "card number"),
        ("5555-5555-5555-4444", "card number"),
        ("3782 822463 10005", "card number"),
        ("6011111111111117", "card number"),
        ("DE89 3704 0044 0532 0130 00", "iban"),
        ("GB82WEST12345698765432", "iban"),
        ("be68 5390 0754 7034", "iban"),
    ],
)
def test_cards_and_ibans_go_on_request_by_their_checksums(number: str, kind: str) -> None:
    strict = Redactor(card_numbers=True, ibans=True).redact
    mistyped = number[:-1] + str((int(number[-1]) + 1) % 10)
    for frame in ("Pay {}.", "{} 123 EUR", "In 2024 {} 12/27", "ann,{},9"):
        assert strict(frame.format(number)) == frame.format(f"[redacted: {kind}]")
        assert strict(frame.format(mistyped)) == frame.format(mistyped)
    assert could_hide(strict(f"Pay {number}"), f"Pay {number}")


def test_other_text_with_a_right_checksum_stays() -> None:
    text = "0.4111111111111111, id_4111111111111111 and 1701011200004; ES110 are excellent choices"
    assert Redactor(card_numbers=True, ibans=True).redact(text) == text


def test_the_settings_ask_for_cards_and_ibans_separately(open_store) -> None:
    turns = [{"role": "user", "content": "4111111111111111 or GB82WEST12345698765432"}]
    stored = [
        open_store(secrets={name: True}).add_episode(name, turns).turns[0].content
        for name in ("card_numbers", "ibans")
    ]
    assert stored == [
        "[redacted: card number] or GB82WEST12345698765432",
        "4111111111111111 or [redacted: iban]",
    ]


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
    for _ in range(500):
        once = redactor.redact("".join(chance.choices(scraps, k=8)))
        assert redactor.redact(once) == once


@pytest.mark.parametrize(
    "unit",
    ["a", "key=", "token: 'a", "a://b:", "eyJaaaaaaaaa.", "sk-", "Bearer ", "-", GITHUB + " ",
     edge("BEGIN"), edge("END"), KEY_LINES[0] + "\n", " ", "A.", "Private-Lines: 1 ",
     "password=a(", "password=(", "password:\n", "a_", "a.", "a-", "curl ", "mysql -",
     "name: a value: ", "\x1b[1m", "**a", "| key ", "4111 ", "DE89 ",
     "key 1", "pass: a1", "echo ", "zip -", "Cookie: sid=", "login('",
     "1", "password='", "[1meyJaaaaaaaaa"],
    ids=lambda unit: unit[:12],
)  # fmt: skip
def test_hostile_text_takes_linear_time(unit: str) -> None:
    text = f"{edge('BEGIN')} secret=" + unit * (200_000 // len(unit)) + f"!{edge('END')}"
    started = time.process_time()
    Redactor(card_numbers=True, ibans=True).redact(text)
    assert time.process_time() - started < 2  # a quadratic scan takes minutes


@pytest.mark.parametrize(
    "decoration", ["**", "\x1b[0m", "\\033[0m", "^[[0m", "</b>", "\u200b", "\u2060", "\ufeff"]
)
def test_each_kind_of_decoration_is_seen_through_on_its_own(decoration: str) -> None:
    name = f"pass{decoration}word"
    assert redact(f"{name}: {drawn(12)}7") == f"{name}: [redacted: password]"
