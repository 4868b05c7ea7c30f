"""Descriptions are drawn from an episode's own words, whatever those are."""

from itertools import cycle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from episodestore.basics.conversations import Message, Role
from episodestore.text.describing import STOP_WORDS, Description, describe, task_of


def describe_chat(*texts: str) -> Description:
    roles: list[Role] = ["user", "assistant"]
    return describe([Message(role, text) for role, text in zip(cycle(roles), texts)])


def work(*steps: str) -> list[Message]:
    """Each step opens with its role's initial."""
    roles: dict[str, Role] = {"u": "user", "a": "assistant", "t": "tool"}
    return [Message(roles[step[0]], step[2:]) for step in steps]


STEPS = ("a Let me also check the handler files.", "t Read src/handlers.py")
REPORT = (
    "a Perfect! All tests pass. Here's a summary of the changes:\n\n## Changes Made\n\n"
    "- The cache in `app/core/store/cache.py` is now emptied on logout"
)


def test_a_task_is_told_by_its_request_and_its_outcome() -> None:
    found = describe(work("u can you empty the cache on logout please?", *STEPS * 150, REPORT))
    assert found.topic == "Empty the cache on logout"
    assert found.summary == (
        "can you empty the cache on logout please? The cache in cache.py is now emptied on logout."
    )
    assert "handler" not in found.keywords


@pytest.mark.parametrize(
    ("asked", "topic"),
    [
        (
            "Implement the following plan:\n\n# Plan: Expire old sessions\n\nWe need a new timer.",
            "Expire old sessions",
        ),
        (
            "ok, let's rename the billing module, because nobody can ever find it under that name",
            "Rename the billing module",
        ),
        ("/review 12", "The cache in cache.py is now emptied on logout"),
    ],
)
def test_a_topic_names_the_task(asked: str, topic: str) -> None:
    assert describe(work(f"u {asked}", *STEPS, REPORT)).topic == topic


def test_a_placeholder_in_code_stays_where_a_tag_goes() -> None:
    found = describe_chat("Rename the <b>branch</b> to `backup/<hash>` before the release.")
    assert "backup/<hash>" in found.summary and "<b>" not in found.summary


def test_the_outcome_includes_the_last_follow_up() -> None:
    handed_in = ("u commit this", "t Bash git commit", "a Committed as 3f2a on the logout branch.")
    task = task_of(work("u Empty the cache on logout", *STEPS, REPORT, *handed_in))
    assert task is not None
    assert (task.request, task.last_step) == ("Empty the cache on logout.", "")
    assert task.outcome.endswith("on logout. Later: Committed as 3f2a on the logout branch.")


def test_work_that_broke_off_says_where() -> None:
    finding = "a The logout handler never calls the cache. Let me fix that."
    found = describe(work("u Empty the cache on logout", *STEPS, finding, "t Edit logout.py"))
    assert found.summary == (
        "Empty the cache on logout. The logout handler never calls the cache. "
        "Last step: Edit logout.py"
    )


def test_the_request_is_the_users_own_question() -> None:
    found = describe_chat(
        "I'm looking forward to the new garden shed and the compost bins.\n"
        "> Can you send the garden invoice, the shed invoice and the compost invoice?\n"
        "Which command lists open ports?",
        "Run this in a terminal:\n```sh\nss -ltnp\n```",
    )
    assert found.summary == "Which command lists open ports? Run this in a terminal: ss -ltnp."


def test_a_question_keeps_what_it_points_at_and_an_answer_its_conclusion() -> None:
    found = describe_chat(
        "I saw a titanium kettle. Is it worth the price for weekend camping trips?",
        "Camping kettles differ in weight and price.\n\nOverall, steel is the better buy.",
    )
    assert found.summary == (
        "I saw a titanium kettle. Is it worth the price for weekend camping trips? "
        "Overall, steel is the better buy."
    )


def test_talk_among_people_is_no_task() -> None:
    assert task_of([Message("user", "Lunch?", "Ana"), Message("user", "At noon.", "Raj")]) is None


def test_an_answer_that_is_a_list_is_told_by_its_heads() -> None:
    found = describe_chat(
        "Which herbs grow in the shade?",
        "Herbs are a great choice! Try these:\n1. **Mint**: spreads.\n2. Chives: hardy.\n3. Sorrel",
    )
    assert found.summary == "Which herbs grow in the shade? Mint; Chives; Sorrel."


@pytest.mark.parametrize(
    ("said", "keywords"),
    [
        ("Der Drucker ist kaputt, und die Rechnung ist weg.", {"drucker", "kaputt", "rechnung"}),
        ("La factura de los clientes está en el archivo.", {"factura", "clientes", "archivo"}),
        ("Почему этот сервер не отвечает, когда мы его запускаем?", {"сервер", "отвечает"}),
        ("Roll the die to start the war.", {"roll", "die", "war"}),
    ],
)
def test_common_words_are_those_of_the_texts_own_language(said: str, keywords: set[str]) -> None:
    assert keywords <= set(describe_chat(said).keywords) <= keywords | {"weg", "запускаем"}


def test_the_summary_is_the_question_and_its_answer() -> None:
    found = describe_chat(
        "Hi there! How are you today?",
        "Hello! I'm happy to help.",
        "Okay, how do I rotate the Redis password?",
        "Great question! Set a second Redis password with ACL SETUSER, then drop the old one.",
        "Thanks!",
    )
    assert found.summary == (
        "How do I rotate the Redis password? "
        "Set a second Redis password with ACL SETUSER, then drop the old one."
    )
    assert "Redis password" in found.topic
    assert found.keywords[:2] == ("redis", "password")
    assert not STOP_WORDS & set(found.keywords)


@pytest.mark.parametrize(
    ("said", "topic"),
    [
        ("Are ponds sentient?", "Are ponds sentient"),
        ("Could you tell me the fuel consumption of a camper?", "fuel consumption of a camper"),
        ("Caption text 1 Caption text 2 Caption text 3", "Caption text"),
    ],
)
def test_a_topic_is_a_phrase_or_a_short_sentence(said: str, topic: str) -> None:
    assert describe_chat(said).topic == topic


def test_code_and_logs_stay_out_of_the_summary() -> None:
    dump = "```python\n" + "total = add(total, row)\n" * 500 + "```"
    trace = 'Traceback (most recent call last):\n  File "run.py", line 3\n    add(total, row)'
    found = describe_chat(f"{dump}\n{trace}\nWhy is the invoice total wrong?")
    assert found.summary == "Why is the invoice total wrong?"


def test_people_are_named_in_the_summary_but_are_not_its_subject() -> None:
    found = describe(
        [
            Message("user", "Hey Sam! I adopted a greyhound.", "Ana"),
            Message("user", "Wow, Ana! Does the greyhound need long walks?", "Samuel"),
        ]
    )
    assert found.summary.startswith("Ana: I adopted a greyhound. Samuel: ")
    assert not {"ana", "sam"} & set(found.keywords)


def test_instructions_and_tools_speak_only_when_nobody_else_does() -> None:
    others = [Message("system", "You are a pirate."), Message("tool", "Read src/billing.py")]
    found = describe([*others, Message("user", "Fix the rounding of refunds.")])
    assert found.summary == "Fix the rounding of refunds."
    assert found.mentions == ("src/billing.py",)
    assert "src/billing.py" in describe(others[1:]).summary


def test_mentions_are_files_identifiers_urls_and_names() -> None:
    found = describe_chat(
        "Yesterday getUserById in src/app.py ignored NEO4J_AUTH. See https://example.org/a?b=1.",
        "Maybe ask Grace Hopper at the University of Leeds, or rewrite `parse` in C++.",
    )
    assert set(found.mentions) == {
        *("getUserById", "src/app.py", "NEO4J_AUTH", "https://example.org/a?b=1"),
        *("Grace Hopper", "University of Leeds", "parse", "C++"),
    }


@pytest.mark.parametrize(
    ("said", "mood"),
    [
        ("Why does this fatal error kill the failed worker?", "neutral"),
        ("What is a nice way to sort a list?", "neutral"),
        ("Good morning. I would love a list of trains.", "neutral"),
        ("Write a sad poem about an angry, lonely robot.", "neutral"),
        ("How do I detect hate speech?", "neutral"),
        ("I'm not worried about the cost.", "neutral"),
        ("```\nprint('terrible, useless')\n```\nExplain this.", "neutral"),
        ("Perfect, that fixed it. Thanks!", "positive"),
        ("The crash is gone, I'm so relieved 🎉", "positive"),
        ("Perfect. What is the address?", "neutral"),
        ("No, I want the blue one.", "neutral"),
        ("No, I meant the other file.", "neutral"),
        ("Nope, not today.", "neutral"),
        ("No, I need two tickets!", "neutral"),
        ("No, that is not what I asked for.", "negative"),
        ("It still doesn't work.", "negative"),
        ("I am not happy with this.", "negative"),
        ("I'm really worried about my exam.", "negative"),
        ("Ugh, I already told you that. This is useless.", "negative"),
    ],
)
def test_sentiment_is_the_users_mood(said: str, mood: str) -> None:
    assert describe_chat(said, "Wonderful! I love it, how fantastic!").sentiment == mood


def test_how_it_ends_matters_most() -> None:
    annoyed, pleased = "This is so frustrating.", "That is brilliant."
    mended, spoiled = describe_chat(annoyed, "", pleased), describe_chat(pleased, "", annoyed)
    assert mended.sentiment_score > 0 > spoiled.sentiment_score


@pytest.mark.parametrize("text", ["数据库连接超时了。", "🎉🎉", "Hi!", "x = 1"])
def test_text_with_no_english_subject_stands_for_itself(text: str) -> None:
    found = describe_chat(text)
    assert found.summary == text
    assert found.topic in text


@pytest.mark.parametrize(
    "unit", ["a", "a.", "A ", "/a", "[", "`", "\n", "great ", "a_", "語", "! "]
)
def test_huge_text_is_described_briefly(unit: str) -> None:
    text = unit * 3_000_000
    found = describe_chat(*[text] * 50)
    assert 0 < len(found.summary) < 500


@settings(deadline=None)
@given(st.lists(st.builds(Message, st.sampled_from(["user", "tool"]), st.text(), st.text())))
def test_any_turns_have_a_description(turns: list[Message]) -> None:
    found = describe(turns)
    assert found.topic.strip()
    assert found.summary.strip()
    assert len(found.mentions) <= 20
    assert -1 <= found.sentiment_score <= 1
