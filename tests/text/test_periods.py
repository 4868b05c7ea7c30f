import random
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from episodestore.errors import InvalidInputError
from episodestore.text.periods import Ordinal, Period, TimeReading, find_time, parse_period
from episodestore.text.periods.vocabulary import CARDINALS, TIME_WORDS

ZONE = ZoneInfo("Europe/Berlin")
NOW = datetime(2024, 7, 17, 15, 30, tzinfo=ZONE)  # a Wednesday


def at(text: str) -> datetime:
    """A local time; `07-16` is in this year."""
    return datetime.fromisoformat(f"2024-{text}" if text[2] == "-" else text).replace(tzinfo=ZONE)


def read(query: str, now: datetime = NOW, day_first: bool | None = None) -> TimeReading:
    reading = find_time(query, now, ZONE, day_first)
    assert reading is not None
    return reading


PERIODS = [
    ("today", "07-17", "07-18"),
    ("yesterday", "07-16", "07-17"),
    ("the day before yesterday", "07-15", "07-16"),
    ("this morning", "07-17", "07-17 12:00"),
    ("yesterday afternoon", "07-16 12:00", "07-16 18:00"),
    ("yesterday at 3pm", "07-16 15:00", "07-16 16:00"),
    ("last night", "07-16 18:00", "07-17 06:00"),
    ("on Friday", "07-12", "07-13"),
    ("Monday", "07-15", "07-16"),
    ("on Wednesday", "07-17", "07-18"),
    ("last Wednesday", "07-10", "07-11"),
    ("on Tuesday of last week", "07-09", "07-10"),
    ("this week", "07-15", "07-22"),
    ("last week", "07-08", "07-15"),
    ("the week before last", "07-01", "07-08"),
    ("over the last week", "07-10", "07-18"),
    ("in the past 3 days", "07-14", "07-18"),
    ("in the last two hours", "07-17 13:30", "07-17 15:31"),
    ("last weekend", "07-13", "07-15"),
    ("over the weekend", "07-13", "07-15"),
    ("two weekends ago", "07-06", "07-08"),
    ("an hour ago", "07-17 13:30", "07-17 15:30"),
    ("twenty-one days ago", "06-26", "06-27"),
    ("a hundred and two days ago", "04-06", "04-07"),
    ("a few days ago", "07-12", "07-16"),
    ("two or three weeks ago", "06-24", "07-08"),
    ("two months ago", "05-01", "06-01"),
    ("last quarter", "04-01", "07-01"),
    ("last year", "2023-01-01", "01-01"),
    ("in March", "03-01", "04-01"),
    ("in may", "05-01", "06-01"),
    ("in October", "2023-10-01", "2023-11-01"),
    ("last July", "2023-07-01", "2023-08-01"),
    ("in March of last year", "2023-03-01", "2023-04-01"),
    ("in Sept. 2021", "2021-09-01", "2021-10-01"),
    ("in 2022", "2022-01-01", "2023-01-01"),
    ("in Q1 2023", "2023-01-01", "2023-04-01"),
    ("last summer", "2023-06-01", "2023-09-01"),
    ("last winter", "2023-12-01", "03-01"),
    ("in the spring of 2022", "2022-03-01", "2022-06-01"),
    ("on May 8th, 2023", "2023-05-08", "2023-05-09"),
    ("on 8 May 2023", "2023-05-08", "2023-05-09"),
    ("on Monday, May 8, 2023", "2023-05-08", "2023-05-09"),
    ("on the eighth of May", "05-08", "05-09"),
    ("on July 18", "2023-07-18", "2023-07-19"),
    ("on February 29", "02-29", "03-01"),
    ("on the 20th", "06-20", "06-21"),
    ("on 2023-05-08", "2023-05-08", "2023-05-09"),
    ("on 25/12/2023", "2023-12-25", "2023-12-26"),
    ("on 8.5.2023", "2023-05-08", "2023-05-09"),
    ("between May 3 and May twenty-fifth", "05-03", "05-26"),
    ("between the 3rd and the 5th of May", "05-03", "05-06"),
    ("May 3-5, 2021", "2021-05-03", "2021-05-06"),
    ("from May 3 to June 5, 2021", "2021-05-03", "2021-06-06"),
    ("from December 20 to January 5", "2023-12-20", "01-06"),
    ("between July 10 and July 20", "07-10", "07-21"),
    ("from Monday to Friday last week", "07-08", "07-13"),
    ("from June until now", "06-01", "07-18"),
    ("in May and June", "05-01", "07-01"),
    ("in the first week of June", "06-01", "06-08"),
    ("in the last week of October 2023", "2023-10-25", "2023-11-01"),
    ("on the second Friday in May", "05-10", "05-11"),
    ("in the first half of 2023", "2023-01-01", "2023-07-01"),
    ("in mid-June", "06-11", "06-21"),
    ("in late July", "2023-07-22", "2023-08-01"),
    ("the week of May 8", "05-06", "05-13"),
    ("two days before May 8", "05-06", "05-07"),
    ("since March", "03-01", "07-18"),
    ("after May 8", "05-09", "07-18"),
    ("before 2024", "1970-01-01 01:00", "01-01"),
]


@pytest.mark.parametrize(("phrase", "start", "end"), PERIODS)
def test_a_phrase_means_one_period_in_a_query_and_alone(phrase: str, start: str, end: str) -> None:
    reading = read(f"What did we discuss {phrase}?")
    assert reading.when == Period(at(start), at(end))
    assert (reading.subject, reading.only_time) == ("What did we discuss?", True)
    assert parse_period(phrase, NOW, ZONE) == reading.when


@pytest.mark.parametrize(
    ("phrase", "first", "last"),
    [
        ("in our last chat", -1, -1),
        ("in our previous conversation", -1, -1),
        ("last time", -1, -1),
        ("the last time we spoke", -1, -1),
        ("three sessions ago", -3, -3),
        ("in the chat before last", -2, -2),
        ("in our second-to-last call", -2, -2),
        ("in our last two chats", -2, -1),
        ("in the third session", 3, 3),
        ("in our twenty-first conversation", 21, 21),
        ("in session 12", 12, 12),
        ("in the first three meetings", 1, 3),
        ("in sessions 2 through 4", 2, 4),
        ("from the second to the fourth session", 2, 4),
    ],
)
def test_sessions_are_counted_from_either_end(phrase: str, first: int, last: int) -> None:
    reading = read(f"Tell me what we talked about {phrase}.")
    assert (reading.when, reading.only_time) == (Ordinal(first, last), True)


@pytest.mark.parametrize(
    ("query", "phrase", "subject", "only_time"),
    [
        ("Last Friday, what broke the build?", "Last Friday", "what broke the build?", False),
        ("the bug from yesterday in parser.py", "yesterday", "the bug in parser.py", False),
        ("Oslo in our first chat", "our first chat", "Oslo", False),
        ("C++ last week", "last week", "C++", False),
        ("先週 yesterday", "yesterday", "先週", False),
        ("summarize yesterday's chat", "yesterday's", "summarize chat", True),
        ("our chat 3 days ago", "3 days ago", "our chat", True),
        ("yesterday?", "yesterday", "", True),
        ("a few years back, on 2023-05-08", "2023-05-08", "a few years back", False),
    ],
)
def test_a_query_is_taken_apart(query: str, phrase: str, subject: str, only_time: bool) -> None:
    reading = read(query)
    assert (reading.phrase, reading.subject, reading.only_time) == (phrase, subject, only_time)


@pytest.mark.parametrize(
    "query",
    [
        "", "May I see the plan?", "May one ask why", "you may first check", "this may fail",
        "step 2 may fail", "log in may fail", "Python 3.12", "version 1.2.2023.4", "port 2024",
        "listens on 2024", "in 2000 words", "in 2048", "march through the list", "April's recipe",
        "ask June", "beans in Spring Boot", "Black Friday deals", "every Monday", "next Friday",
        'the song "Yesterday"', "find 'last week' in the log", "`since 2020`", "date.today()",
        "logs/2023-05-08/app.log", "backup-2023-05-08.sql", "last_week", "CVE-2023-1234",
        "--since-yesterday", "for two weeks", "a 3 day trip", "my last year of school",
        "our last night in Rome", "on the 5th floor", "add 1/2 cup", "the first call to malloc",
        "the last time I ran", "our last chat about Rome", "session 2 expired", "good morning",
        "February 29, 2023",
    ],
)  # fmt: skip
def test_lookalikes_are_not_times(query: str) -> None:
    assert find_time(query, NOW, ZONE) is None


def test_days_follow_the_users_zone_and_its_clock_changes() -> None:
    day = parse_period("yesterday", datetime(2024, 3, 31, 22, 30, tzinfo=UTC), ZONE)
    assert day.start == datetime(2024, 3, 30, 23, tzinfo=UTC)
    assert day.end.astimezone(UTC) - day.start.astimezone(UTC) == timedelta(hours=23)


def test_hours_are_elapsed_time_across_a_clock_change() -> None:
    assert parse_period("the past 2 hours", at("03-31 03:30"), ZONE).start == at("03-31 00:30")


def test_day_first_settles_a_date_in_digits() -> None:
    assert read("5/8/2023", day_first=True).when == Period(at("2023-08-05"), at("2023-08-06"))
    assert read("5/8/2023").when == Period(at("2023-05-08"), at("2023-05-09"))
    assert parse_period("5/8/2023", NOW, ZONE, day_first=False).start == at("2023-05-08")
    with pytest.raises(InvalidInputError, match="day or the month first"):
        parse_period("5/8/2023", NOW, ZONE)


@pytest.mark.parametrize(
    ("text", "instant"),
    [
        ("2023-05-08", at("2023-05-08")),
        (" 2023-05-08 14:30 ", at("2023-05-08 14:30")),
        ("2023-05-08T12:30:00Z", at("2023-05-08 14:30")),
        ("now", NOW),
    ],
)
def test_iso_text_is_an_instant(text: str, instant: datetime) -> None:
    assert parse_period(text, NOW, ZONE) == Period(instant, instant)


@pytest.mark.parametrize("text", ["", "soon", "yesterday's bug", "2023-02-30", "our last chat"])
def test_an_unreadable_limit_shows_examples(text: str) -> None:
    with pytest.raises(InvalidInputError, match="last week"):
        parse_period(text, NOW, ZONE)


def test_any_text_is_a_valid_query() -> None:
    odd = ["0", "31", "9999", "2023", "5th", "0th", "1/2/2023", "٣", "İ", "²", "\0", "\ud800", '"']
    glue = "the of last this ago between and to since before after early in at , - . ? now 25:00"
    scraps = [*sorted(TIME_WORDS), *CARDINALS, *odd * 4, *glue.split() * 6]
    scraps += [phrase for phrase, _, _ in PERIODS]
    chance, found = random.Random(11), 0
    for _ in range(3000):
        query = chance.choice("   -").join(chance.choices(scraps, k=chance.randint(1, 7)))
        reading = find_time(query, NOW + timedelta(hours=chance.randrange(9000)), ZONE)
        if reading:
            found += 1
            assert reading.phrase in query
            if isinstance(reading.when, Period):
                assert reading.when.start <= reading.when.end
            else:
                assert reading.when.first <= reading.when.last
                assert reading.when.first * reading.when.last > 0
    assert found > 500


@pytest.mark.parametrize("unit", ["early ", "may 1 to ", "last chat about ", "-", "'", "9", "a."])
def test_a_huge_query_is_read_quickly(unit: str) -> None:
    started = time.process_time()
    assert find_time("yesterday " + unit * (50_000 // len(unit)), NOW, ZONE)
    assert time.process_time() - started < 2


def test_the_grammar_loads_only_for_a_query_with_time_words() -> None:
    program = (
        "import sys, datetime as d; from episodestore.text.periods import find_time;"
        "find_time('parser bug', d.datetime.now(d.UTC), d.UTC);"
        "print('episodestore.text.periods.phrases' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"
