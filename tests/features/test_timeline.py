"""The timeline in a terminal, and its page in a real browser."""

import base64
import re
import sys
from datetime import UTC, datetime, timedelta
from io import BytesIO
from pathlib import Path

import pytest
from click.testing import CliRunner
from PIL import Image
from playwright.sync_api import expect

from chromium import browser as browser
from episodestore.cli.commands.timeline import timeline
from episodestore.features.timeline.markdown import markdown_tree
from support import BAKING, DATABASE, TRAVEL, chat

MARKUP = '</script><!--<img src=x onerror="document.title=1"> $script & \u2028 <b>bold</b>'
ANSWER = """Two **ways**:

3. Steep
4. Strain

| Tea | Minutes |
| --- | ---: |
| Oolong | 4 |

```sh
brew <tea>
```

[a guide](https://example.com/tea) [run](javascript:alert(1)) ![pixel](https://example.com/p.png)
"""


@pytest.fixture
def months(store):
    """Three sessions about a database and bread, a month apart, and one about a trip."""
    for month in (1, 2, 3):
        at = f"2025-0{month}-10T09:30"
        store.add_episode(f"s{month}", chat(*DATABASE, at=at), {"topic": "Neo4j"}, project="work")
        store.add_episode(f"s{month}", chat(*BAKING, at=at), {"topic": "Bread"})
    annoyed = {"topic": "Trip", "sentiment": "negative"}
    store.add_episode("trip", chat(*TRAVEL, at="2025-04-01T23:30"), annoyed, project="home")
    for name in ("s1", "s2", "s3", "trip"):
        store.update_session(name, title=name)
    store.add_episode("s1", chat("Bob's private words"), user_id="bob")


@pytest.fixture
def open_page(browser, db_path):
    """Writes the page and opens it. It must log no error, and ask for nothing but itself."""
    faults, pages = [], []

    def note_request(request):
        if not request.url.endswith("timeline.html") and not request.url.startswith("data:"):
            faults.append(request.url)

    def open_with(*words, **browser_options):
        line = ["--db", str(db_path), "--html", "timeline.html", *words]
        assert CliRunner().invoke(timeline, line, catch_exceptions=False).exit_code == 0
        pages.append(page := browser.new_page(locale="en-US", offline=True, **browser_options))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", note_request)
        page.goto(Path("timeline.html").resolve().as_uri())
        return page

    yield open_with
    for page in pages:
        page.close()
    assert faults == []


def test_the_terminal_draws_the_newest_sessions_in_order_of_time(months, cli):
    done = cli("timeline", "--limit", "2")
    activity, _, *lines = done.stdout.splitlines()
    assert activity.startswith("2025-03-10 █")
    assert lines[:2] == ["● 2025-03-10  s3", "│ s3 · work · 2 episodes"]
    assert lines[2].startswith("├ 09:30")
    assert lines[-1].endswith("━ - Trip")
    assert "2 older sessions" in done.stderr


def test_a_session_a_project_or_a_period_narrows_it(months, cli):
    def shown(*words):
        return [(each["id"], len(each["episodes"])) for each in cli.json("timeline", *words)]

    assert shown("s1") == [("s1", 2)]
    assert shown("--project", "home") == [("trip", 1)]
    assert shown("--since", "2025-02-01", "--until", "2025-03-01") == [("s2", 2)]
    assert "no session" in cli("timeline", "nope", status=1).stderr


def test_text_cannot_steer_the_terminal(store, cli):
    store.add_episode("s", chat("Hello"), {"topic": "a\x1b]0;title\x07\nb"})
    assert cli("timeline").stdout.endswith("a\ufffd]0;title\ufffd b\n")


def test_markdown_links_only_to_the_web_and_gives_up_on_deep_nesting():
    assert markdown_tree("user", "[a](file.py) <b> &amp;\n[x]: y") == [
        ["p", {}, ["span", {"title": "file.py"}, "a"], " <b> &amp;", "\n", "[x]: y"]
    ]
    assert markdown_tree("user", ">" * 200 + " deep") is None
    assert markdown_tree("tool", "# a comment") is None


def test_words_find_only_what_was_said_and_the_address_keeps_every_state(months, store, open_page):
    store.add_episode("pun", chat("🙂🙂 That’s a naïve pun"), {"topic": "Bread"})
    page = open_page()
    assert "private" not in page.content()
    rows = page.locator("#view .row h3")
    page.keyboard.type('"that\'s" NAIVE?')
    expect(page.locator("mark")).to_have_text(["That’s", "naïve"])
    page.get_by_role("searchbox").fill("bread pun")
    expect(page.get_by_role("status")).to_have_text("Nothing found")
    page.get_by_role("searchbox").fill("alfama TRAMS")
    expect(rows).to_have_text(["Trip"])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator(".prose")).to_have_text(list(TRAVEL))
    page.reload()
    expect(page.locator(".found mark").first).to_be_in_viewport()
    page.go_back()
    page.get_by_label("Project").select_option("work")
    expect(rows).to_have_count(0)
    page.get_by_text("Clear all").click()
    expect(rows).to_have_text([re.compile("pun"), "trip", "s3", "s2", "s1"])


def test_the_timeline_the_digest_and_the_topics_lead_to_conversations(months, open_page):
    page = open_page()
    rows = page.locator("#view .row h3")
    page.get_by_role("link", name="Timeline").click()
    week = page.get_by_label("Feb 10, 2025: 2 episodes")
    place = week.bounding_box()
    week.click()
    expect(rows).to_have_text(["s2"])
    assert week.bounding_box() == place
    page.get_by_role("link", name="Digest").click()
    expect(page.locator("#view .label")).to_have_text(["work · 2 tasks"])
    page.get_by_role("link", name="Topics").click()
    page.get_by_role("heading", name="Bread").click()
    expect(page.locator("#view h1 + .facts")).to_contain_text("1 episode")  # in the chosen week
    page.get_by_role("button", name="Clear all").click()
    expect(rows).to_have_text(["Bread"] * 3)
    rows.first.click()
    expect(page.locator("#reader h1")).to_have_text("s3")
    page.get_by_text("Related episodes").last.click()
    expect(page.locator(".related h3")).to_have_text(["Bread"] * 2)
    page.keyboard.press("Escape")
    expect(page.locator("#view .row").first).to_be_focused()


def test_markdown_is_drawn_and_tool_work_is_folded(store, open_page):
    tools = [{"role": "tool", "content": f"Bash ls {name}"} for name in ("kettle", "caddy")]
    store.add_episode("s", [*chat("Tea?"), *tools, {"role": "assistant", "content": ANSWER}])
    page = open_page()
    page.locator(".row").click()
    expect(page.locator("ol[start='3'] li")).to_have_text(["Steep", "Strain"])
    expect(page.locator("td.right")).to_have_text("4")
    expect(page.locator(".code pre")).to_have_text("brew <tea>")
    expect(page.locator(".prose a")).to_have_text(["a guide", "[pixel]"])
    expect(page.locator(".work summary")).to_have_text("2 steps: Bash")
    expect(page.get_by_text("ls caddy")).to_be_hidden()
    page.get_by_role("searchbox").fill("caddy")
    page.locator(".row", has=page.locator("mark")).click()
    expect(page.locator(".work mark")).to_be_visible()


def test_text_stays_text_and_images_show_on_a_phone(open_store, open_page):
    store = open_store(images={"ocr": False})
    Image.new("RGB", (900, 40)).save(png := BytesIO(), "PNG")
    images = [{"data": png.getvalue(), "caption": MARKUP}] * 2
    turn = {"role": "user", "name": MARKUP, "content": MARKUP + "x" * 300, "images": images}
    store.add_episode("s", [turn], {"topic": MARKUP, "summary": MARKUP}, project=MARKUP)
    store.update_session("s", title=MARKUP)
    page = open_page(viewport={"width": 360, "height": 700})
    expect(page.locator("html")).to_have_js_property("scrollWidth", 360)
    page.locator(".row").click()
    assert page.locator(".prose").text_content() == turn["content"]
    assert page.locator("b").count() == 0
    expect(page.locator("img")).to_have_count(2)
    expect(page.locator("img").first).to_have_js_property("naturalWidth", 900)
    expect(page.locator("html")).to_have_js_property("scrollWidth", 360)
    assert Path("timeline.html").read_text().count(base64.b64encode(png.getvalue()).decode()) == 1


def test_the_page_keeps_its_scheme_and_the_stores_zone(months, open_page, monkeypatch):
    monkeypatch.setenv("EPISODES_STORE_TIMEZONE", "Asia/Tokyo")
    page = open_page("trip", color_scheme="dark", timezone_id="America/Lima")
    expect(page.locator(".label")).to_have_text("Apr 2, 2025")
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 22, 27)")
    page.get_by_label("Switch between light and dark").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(250, 249, 246)")


def test_the_page_works_without_turns_and_without_the_topics_extra(months, open_page, monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy", None)
    page = open_page("--no-turns")
    page.get_by_role("link", name="Topics").click()
    expect(page.get_by_role("alert")).to_contain_text("extra")
    page.get_by_role("searchbox").fill("Lisbon")
    page.get_by_role("heading", name="Trip", exact=True).click()
    expect(page.locator(".episode")).to_contain_text("Lisbon")
    assert TRAVEL[3] not in page.content()


def test_an_empty_store_says_what_to_do(open_page):
    expect(open_page().locator(".nothing")).to_contain_text("episode-store ingest")


def test_many_sessions_over_centuries_are_drawn_a_few_at_a_time(store, open_page):
    for number in range(45):
        at = datetime(1, 1, 2, tzinfo=UTC) + timedelta(days=82_000 * number)
        store.add_episode(f"s{number}", chat("The same words", at=at))
    page = open_page()
    page.get_by_role("link", name="Timeline").click()
    expect(page.locator(".chart")).to_contain_text("45 episodes")
    expect(page.locator(".row")).to_have_count(40)
    page.get_by_text("Show more").click()
    expect(page.locator(".row")).to_have_count(45)
