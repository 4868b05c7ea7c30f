"""Tokens that give themselves away by their shape, wherever they stand."""

import re
import string
from collections.abc import Iterator
from functools import cache

from episodestore.text.redaction.secret import Secret, is_placeholder, looks_random

END = r"(?![A-Za-z0-9])"
# What the marker says, and the token's shape. The first that fits wins.
FORMATS = (
    ("anthropic key", r"sk-ant-[a-z]{2,8}\d\d-[\w-]{20,}"),
    ("openrouter key", r"sk-or-v1-[0-9a-f]{32,}"),
    ("openai key", r"sk-(?:proj|svcacct|admin|None)-[\w-]{20,}"),
    ("api key", r"sk-(?P<random>[\w-]{20,})"),
    ("github token", r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}"),
    ("gitlab token", r"gl(?:pat|dt|rt|ptt|cbt|oas|soat)-[\w-]{20,}(?:\.\w\w\.\w{9})?"),
    ("aws access key", r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}" + END),
    ("google key", r"AIza[\w-]{30,}|GOCSPX-[\w-]{24,}"),
    ("google token", r"ya29\.[\w.-]{29,}[\w-]|1//0[\w-]{40,}"),
    ("slack token", r"(?:xox[abcdeoprs]|xapp)-\d[\w-]{15,}"),
    ("stripe key", r"[sr]k_(?:live|test|prod)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9+/]{24,}"),
    ("hugging face token", r"hf_[A-Za-z0-9]{34,}" + END),
    ("groq key", r"gsk_[A-Za-z0-9]{40,}"),
    ("xai key", r"xai-[A-Za-z0-9]{40,}"),
    ("perplexity key", r"pplx-[A-Za-z0-9]{40,}"),
    ("replicate token", r"r8_[A-Za-z0-9]{37,}"),
    ("langsmith key", r"lsv2_(?:pt|sk)_\w{32,}"),
    ("npm token", r"npm_[A-Za-z0-9]{36,}"),
    ("pypi token", r"pypi-AgE[\w-]{40,}"),
    ("rubygems key", r"rubygems_[0-9a-f]{48,}"),
    ("docker token", r"dckr_[po]at_[\w-]{24,}"),
    ("sendgrid key", r"SG\.[\w-]{20,24}\.[\w-]{39,}"),
    ("twilio key", r"SK[0-9a-f]{32}" + END),
    ("mailchimp key", r"[0-9a-f]{32}-us\d{1,2}" + END),
    ("shopify token", r"shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32,}"),
    ("square token", r"sq0(?:atp|csp)-[\w-]{22,}"),
    ("digitalocean token", r"do[opr]_v1_[0-9a-f]{64,}"),
    ("databricks token", r"dapi[0-9a-f]{32,}"),
    ("vault token", r"hv[sbr]\.(?P<random>[\w-]{24,})"),
    ("doppler token", r"dp\.(?:pt|st|sa|ct)\.(?:[\w-]{1,35}\.)?[A-Za-z0-9]{40,}"),
    ("grafana token", r"glsa_\w{32,}|glc_[A-Za-z0-9+/]{32,}={0,2}"),
    ("sentry token", r"sntry[su]_[\w+/=]{40,}"),
    ("supabase key", r"sbp_[0-9a-f]{40,}|sb_secret_[\w-]{22,}"),
    ("tailscale key", r"tskey-[a-z]{3,10}-[\w-]{20,}"),
    ("linear key", r"lin_api_[A-Za-z0-9]{40,}"),
    ("notion token", r"ntn_[A-Za-z0-9]{40,}"),
    ("atlassian token", r"ATATT3[\w=-]{40,}"),
    ("postman key", r"PMAK-[0-9a-f]{24}-[0-9a-f]{34,}"),
    ("telegram token", r"(?:bot)?\d{8,10}:AA[\w-]{32,}"),
    ("discord token", r"[MNO][\w-]{23,27}\.[\w-]{6}\.(?P<random>[\w-]{27,})"),
    ("episodestore token", r"epst_[0-9a-f]{48}" + END),
    ("private key", r"AGE-SECRET-KEY-1[A-Z0-9]{58}"),
    ("jwt", r"eyJ[\w-]{8,}+\.(?:eyJ[\w-]++\.[\w-]*+|[\w-]*+(?:\.[\w-]{8,}+){3})"),
)
# A token starts a word, or follows an escape as in JSON's `\n`, a URL's `%20` or a colour code.
# Markdown's emphasis or a diff's minus may come first.
START = (
    r"(?:(?<![\w-])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})"
    r"|(?<=\[[mK])|(?<=[\[;]\dm)|(?<=[\[;]\d\dm)|(?<=;\d\d\dm))[_-]{0,3}+"
)

# Every format holds 20 of these characters in a row, and prose hardly ever does. Looking for such
# runs in a mask of the text is some twenty times faster than looking for the formats themselves.
TOKEN_CHARACTERS = (string.ascii_letters + string.digits + "_-.:+/=").encode()
MASK = bytes(ord("x" if byte in TOKEN_CHARACTERS else " ") for byte in range(256))
SHORTEST_RUN = b"x" * 20


def find_tokens(text: str) -> Iterator[Secret]:
    for start, end in _long_runs(text):
        for match in _any_format().finditer(text, start, end):
            if not is_placeholder(match[1]) and (kind := _kind(match[1])):
                yield Secret(*match.span(1), kind)


def _long_runs(text: str) -> Iterator[tuple[int, int]]:
    mask = text.encode("ascii", "replace").translate(MASK) + b" "  # one byte for each character
    end = 0
    while (start := mask.find(SHORTEST_RUN, end)) >= 0:
        end = mask.find(b" ", start)
        yield start, end


@cache
def _any_format() -> re.Pattern[str]:
    shapes = "|".join(shape.replace("?P<random>", "?:") for _, shape in FORMATS)
    return re.compile(f"{START}({shapes})", re.ASCII)


def _kind(token: str) -> str | None:
    for kind, shape in FORMATS:
        if match := re.fullmatch(shape, token, re.ASCII):
            # A prefix as short as `sk-` also starts CSS classes, so the rest must look drawn.
            body = match.groupdict().get("random")
            return kind if body is None or looks_random(body) else None
    return None
