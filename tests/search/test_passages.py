"""What a result shows of its episode, and how sure it says that it is."""

import random

import click
import pytest
from click.testing import CliRunner

from episodestore.cli import main
from support import BAKING, DATABASE, TRAVEL, chat

STEPS = "".join(f"{n}. Check the zone file for record number {n}.\n" for n in range(1, 25))
GUIDE = f"""Here is how to set it up.

First install the package:

```sh
sudo apt-get install bind9
```

{STEPS}
To have the server start at boot, enable the service:

```sh
sudo systemctl enable bind9
```

{STEPS}"""


def test_the_snippet_is_the_answer_deep_in_a_reply_with_its_code(store):
    store.add_episode("s", chat("How do I set up a name server that starts at boot?", GUIDE))
    (best,) = store.search("command that starts the name server at boot")
    assert "```sh\nsudo systemctl enable bind9\n```" in best.snippet
    assert best.position == 1


def test_the_reply_beats_the_question_that_repeats_the_query(store):
    asked = "Which port does the gateway listen on?"
    store.add_episode("s", chat(asked, "The gateway listens on 8443, behind the proxy."))
    (best,) = store.search(asked)
    assert "8443" in best.snippet
    assert [best.snippet[start:end] for start, end in best.highlights] == ["gateway", "listens"]


@pytest.mark.parametrize("query", ["sourdough", "Lisbon", "Neo4j"])
def test_a_word_that_is_looked_up_is_shown(store, query):
    for texts in (BAKING, TRAVEL, DATABASE):
        store.add_episode("s", chat(*texts))
    assert query in store.search(query)[0].snippet


def test_a_snippet_is_short_whole_lines_of_its_turn_with_closed_fences(store):
    chance = random.Random(2)
    for number in range(20):
        lines = [f"{'  ' * chance.randrange(3)}call_{n}({'x, ' * (n % 9)})" for n in range(80)]
        lines[chance.randrange(80)] = f"    zeppelin{number}.launch()"
        store.add_episode("s", chat("Code, please.", "```py\n" + "\n".join(lines) + "\n```"))
        shown = store.search(f"zeppelin{number}", mode="keyword")[0].snippet
        first, *inner, last = shown.split("\n")
        assert len(shown) <= 400 and (first, last) == ("```", "```")
        assert set(inner) <= set(lines) and f"    zeppelin{number}.launch()" in inner


@pytest.mark.parametrize("filler", ["x" * 50, "word ", "Short one. ", "\n", "好"])
def test_a_match_is_shown_wherever_it_lies_in_a_huge_turn(store, filler):
    padding = filler * (100_000 // len(filler))
    store.add_episode("s", chat(f"{padding} the zeppelin landed {padding}"))
    (best,) = store.search("zeppelin", mode="keyword")
    assert "zeppelin" in best.snippet and len(best.snippet) <= 400


def test_the_order_does_not_depend_on_how_many_are_asked_for(store):
    chance = random.Random(1)
    for number in range(45):
        store.add_episode(str(number), chat(*chance.sample(BAKING + DATABASE + TRAVEL, 2)))
    many = [(r.episode.id, r.relevance) for r in store.search("bake bread", top_k=45)]
    for count in (1, 5, 32):
        found = store.search("bake bread", top_k=count)
        assert [(r.episode.id, r.relevance) for r in found] == many[:count]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("posthgo", "posthog"),
        ("psthog", "posthog"),
        ("redpan", "redpanda"),
        ("redpan*", "redpanda"),
        ("red*", "redpanda"),
        ("authenticati", "authentication"),
        ("kubernetis", "kubernetes"),
    ],
)
@pytest.mark.parametrize("mode", ["hybrid", "keyword"])
def test_a_misspelt_or_cut_off_word_is_taken_for_the_users_own(store, typed, meant, mode):
    store.add_turns("bread", chat(*BAKING))
    store.add_turns("ours", chat("PostHog and Redpanda run on Kubernetes, with authentication."))
    store.add_turns("hers", chat("The posthga and redpanel of psthoq."), user_id="ann")
    results = store.search(typed, mode=mode)
    assert results[0].episode.session_id == "ours" and results[0].keyword_score > 0
    assert results.notes == (f'Took "{typed.rstrip("*")}" for "{meant}".',)
    assert store.search(typed, "bob", mode=mode).notes == ()
    store.forget(user_id="default", session_id="ours")
    assert store.search(typed, mode=mode).notes == ()


def test_a_dropped_letter_is_likelier_than_a_wrong_one(store):
    store.add_turns("s", chat("Reuse it, reuse it, and reuse it after the rebase."))
    assert store.search("rebse").notes == ('Took "rebse" for "rebase".',)


@pytest.mark.parametrize("query", ["broad", "breed", "E4022", '"sourdogh crust"'])
def test_real_words_codes_and_quotations_are_not_corrected(store, query):
    store.add_turns("s", chat("Sourdough bread failed with E4021."))
    assert store.search(query).notes == ()


def test_the_command_calls_only_good_matches_relevant_and_marks_the_words(store, db_path):
    store.add_turns("bread", chat(*BAKING))
    store.add_turns("graph", chat(*DATABASE))

    def search(*words):
        return CliRunner().invoke(main, ["search", *words, "--db", str(db_path)], color=True)

    found = search("Neo4j", "authentcation")
    assert found.stdout.startswith("Found 1 relevant episode:")
    assert "Weaker matches:\n\n2. [0." in found.stdout
    assert found.stderr == 'Took "authentcation" for "authentication".\n'
    assert click.style("fridge", bold=True, fg="yellow") in search("fridge").stdout
    missed = search("penguin", "migration")
    assert missed.stderr.startswith("Nothing matches well") and "relevant" not in missed.stdout
