"""Card numbers and IBANs, known by their issuer, their length and their checksum."""

import re
from collections.abc import Iterator

from episodestore.text.redaction.secret import Secret

# Not a piece of a longer number, an identifier or a fraction.
CARD = re.compile(
    r"(?<!\w)(?<!\w[.-])(?=(\d{13,19}|\d{4}([ .-])\d{6}\2\d{4,5}"
    r"|\d{4}([ .-])\d{4}\3\d{4}\3\d{4}(?:\3\d{3})?)(?!\w|[.-]\d))",
    re.ASCII,
)
ISSUED = re.compile(
    r"4\d{12}(?:\d{3}){0,2}"  # Visa
    r"|(?:5[0-8]|2[2-7])\d{14}"  # Mastercard, Maestro and Mir
    r"|3[47]\d{13}|3[0689]\d{12}|35\d{14,17}"  # American Express, Diners Club and JCB
    r"|6\d{15,18}"  # Discover, UnionPay and RuPay
)
IBAN_START = re.compile(r"(?<![A-Za-z0-9])([A-Za-z]{2})[0-9]{2}")
COUNTRIES_BY_LENGTH = {
    15: "NO",
    16: "BE",
    18: "DK FI FK FO GL NL SD",
    19: "MK SI",
    20: "AT BA EE KZ LT LU MN XK",
    21: "CH HR LI LV",
    22: "BG BH CR DE GB GE IE ME RS VA",
    23: "AE GI IL IQ OM SO TL",
    24: "AD CZ ES MD PK RO SA SE SK TN VG",
    25: "LY PT ST",
    26: "IS TR",
    27: "BI DJ FR GR IT MC MR SM",
    28: "AL AZ BY CY DO GT HN HU LB NI PL SV",
    29: "BR EG PS QA UA",
    30: "JO KW MU YE",
    31: "MT SC",
    32: "LC",
    33: "RU",
}
IBAN_SHAPES = {
    country: rf"(?:[ -]?[A-Za-z0-9]){{{length}}}(?![A-Za-z0-9])"
    for length, countries in COUNTRIES_BY_LENGTH.items()
    for country in countries.split()
}


def find_cards(text: str) -> Iterator[Secret]:
    for match in CARD.finditer(text):
        # Three digits after four groups may be the security code.
        readings = [match[1], match[1][:19]] if match[3] else [match[1]]
        if number := next(filter(_is_card, readings), None):
            yield Secret(match.start(), match.start() + len(number), "card number")


def find_ibans(text: str) -> Iterator[Secret]:
    for start in IBAN_START.finditer(text):
        shape = IBAN_SHAPES.get(start[1].upper())
        match = re.compile(shape).match(text, start.start()) if shape else None
        if match and _is_iban(match[0]):
            yield Secret(*match.span(), "iban")


def _is_iban(written: str) -> bool:
    iban = re.sub("[ -]", "", written)
    if 2 * sum(map(str.isdigit, iban)) < len(iban):  # "ES110 are excellent choices" adds up too
        return False
    return int("".join(str(int(each, 36)) for each in iban[4:] + iban[:4])) % 97 == 1


def _is_card(number: str) -> bool:
    digits = re.sub(r"\D", "", number)
    backwards = [int(digit) for digit in reversed(digits)]
    luhn = sum(backwards[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in backwards[1::2])
    return luhn % 10 == 0 and bool(ISSUED.fullmatch(digits))
