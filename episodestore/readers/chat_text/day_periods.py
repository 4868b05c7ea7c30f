"""The words that go with a twelve-hour clock in any language, from Unicode's locale data."""

from collections import Counter
from collections.abc import Mapping
from functools import cache, lru_cache

# The hours that a period spans: from the first, and up to the second, which may be past 24.
Span = tuple[float, float]

_MORNING, _AFTERNOON = (0, 12), (12, 24)
_BY_NAME: dict[str, Span] = {
    "am": _MORNING,
    "pm": _AFTERNOON,
    "morning": _MORNING,
    "afternoon": (11, 23),
    "noon": (6, 18),
    "midnight": (18, 30),
}
_AFTER_DARK = (15, 27)
_FULL, _NARROW = ("abbreviated", "wide"), ("narrow",)
# Phones still write these, which the locale data no longer has.
_RETIRED: dict[str, dict[str, Span]] = {"hi": {"पू": _MORNING, "अ": _AFTERNOON}}


def hour_of_day(hour: int, words: str, in_file: frozenset[str], *, follow_clock: bool) -> int:
    """The hour, unchanged if the words name no part of the day, as "at" and "o'clock" do not."""
    word = _plain(words)
    if hour > 12 or not word:
        return hour
    if span := _span_of(word):
        return _hour_within(span, hour)
    if word.islower() and not follow_clock:  # "a", "o" and "v" also mean "at"
        return hour
    hours = {_hour_within(span, hour) for span in _narrow_spans(word, in_file)}
    return hours.pop() if len(hours) == 1 else hour


def _hour_within(span: Span, hour: int) -> int:
    middle = sum(span) / 2
    return min(hour % 12, hour % 12 + 12, key=lambda h: abs((h + 0.5 - middle + 12) % 24 - 12))


def is_am_or_pm(words: str) -> bool:
    return _plain(words) in ("am", "pm")


def _plain(words: str) -> str:
    return "".join(words.casefold().replace(".", " ").replace("_", " ").split())


@lru_cache(maxsize=256)
def _span_of(word: str) -> Span | None:
    if word in ("am", "pm"):
        return _BY_NAME[word]
    # Each language takes a moment to load, so the likeliest come first.
    return next((span for x in _languages() if (span := _periods_of(x, _FULL).get(word))), None)


@lru_cache(maxsize=256)
def _narrow_spans(word: str, in_file: frozenset[str]) -> set[Span]:
    """What a letter or two stand for, in the languages that know most of the file's words."""
    words = set(map(_plain, in_file))
    readings = [
        (len(words & {*narrow, *_periods_of(language, _FULL)}), narrow[word])
        for language in _languages()
        if word in (narrow := _periods_of(language, _NARROW) | _RETIRED.get(language, {}))
    ]
    return {span for known, span in readings if known == max(readings)[0]}


@cache
def _languages() -> list[str]:
    """The official ones, by the number of countries that speak them."""
    from babel import core, localedata

    countries = Counter(
        language
        for spoken in core.get_global("territory_languages").values()
        for language, facts in spoken.items()
        if facts["official_status"]
    )
    return [language for language, _ in countries.most_common() if localedata.exists(language)]


@cache
def _periods_of(language: str, widths: tuple[str, ...]) -> dict[str, Span]:
    from babel import Locale

    locale = Locale.parse(language)
    rules = locale.day_period_rules.get(None, {})
    spans: dict[str, Span] = {}
    for width in widths:
        # Sorted, so that a word for both "pm" and a part of the afternoon stands for all of it.
        for period, word in sorted(locale.day_periods["format"][width].items(), key=_is_part):
            span = _BY_NAME.get(period.rstrip("12")) or _by_rule(rules.get(period, [{}])[0])
            spans.setdefault(_plain(word), span)
    return spans


def _is_part(item: tuple[str, str]) -> bool:
    return item[0] not in ("am", "pm")


def _by_rule(rule: Mapping[str, int]) -> Span:
    """Evening and night begin at other hours in each language."""
    if "from" not in rule:
        return _AFTER_DARK
    start, end = rule["from"] / 3600, rule["before"] / 3600
    return start, end + 24 * (end < start)
