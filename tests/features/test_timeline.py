"""The timeline in a terminal, and its page in a real browser."""

import base64
import shutil
import sys
from datetime import UTC, datetime, timedelta
from io import BytesIO
from pathlib import Path

import pytest
from click.testing import CliRunner
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from episodestore.cli.commands.timeline import timeline
from support import BAKING, DATABASE, TRAVEL, chat

MARKUP = '</script><!--<img src=x onerror="document.title=1"> $script & \u2028 <b>bold</b>'
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]

expect.set_options(timeout=30_000)  # only to end a hang


@pytest.fixture
def months(store):
    """Three sessions about a database and bread, a month apart, and one about a trip."""
    for month in (1, 2, 3):
        at = f"2025-0{month}-10T09:30"
        store.add_episode(f"s{month}", chat(*DATABASE, at=at), {"topic": "Neo4j"}, project="work")
        store.add_episode(f"s{month}", chat(*BAKING, at=at), {"topic": "Bread"})
    annoyed = {"topic": "Trip", "sentiment": "negative"}
    store.add_episode("trip", chat(*TRAVEL, at="2025-04-01T23:30"), annoyed, project="home")
    store.add_episode("s1", chat("Bob's private words"), user_id="bob")


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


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
    assert lines[:2] == ["● 2025-03-10  s3", "│ work · 2 episodes"]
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


def test_topics_moods_projects_periods_and_words_narrow_the_page(months, open_page):
    page = open_page()
    episodes = page.locator(".band button")
    expect(page.locator("#totals dd")).to_have_text(["4", "7", "28", "2"])
    expect(page.locator("#stream .layer")).to_have_count(2)
    assert "private" not in page.content()
    for button, topics in [
        (page.locator("#theme-list").get_by_text("Bread"), ["Bread"] * 3),
        (page.locator("#mood-list").get_by_text("negative"), ["Trip"]),
        (page.locator("#project-list").get_by_text("home"), ["Trip"]),
        (page.get_by_label("Week of Feb 10"), ["Neo4j", "Bread"]),
    ]:
        button.click()
        expect(episodes).to_have_text(topics)
        page.get_by_label("Stop filtering").click()
        expect(episodes).to_have_count(7)
    page.get_by_role("searchbox").fill("alfama TRAMS")
    expect(episodes).to_have_text(["Trip"])
    page.get_by_role("searchbox").fill("zzz")
    expect(page.get_by_role("status")).to_contain_text("no episode")


def test_the_keyboard_reaches_and_opens_an_episode(months, open_page):
    page = open_page("s1")
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()
    for _ in range(20):
        if not page.locator(".band :focus").count():
            page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    expect(page.locator(".said")).to_have_text(list(BAKING))
    page.keyboard.press("Escape")
    expect(page.locator(".said")).to_have_count(0)
    page.locator("#project-list button").press("Enter")
    expect(page.locator("#project-list button")).to_be_focused()


def test_text_stays_text_and_images_show_on_a_phone(open_store, open_page):
    store = open_store(images={"ocr": False})
    Image.new("RGB", (900, 40)).save(png := BytesIO(), "PNG")
    images = [{"data": png.getvalue(), "caption": MARKUP}] * 2
    turn = {"role": "user", "name": MARKUP, "content": MARKUP + "x" * 300, "images": images}
    store.add_episode("s", [turn], {"topic": MARKUP, "summary": MARKUP}, project=MARKUP)
    store.update_session("s", title=MARKUP)
    page = open_page(viewport={"width": 360, "height": 700})
    page.locator("#project-list button").click()
    page.locator(".band button").click()
    assert page.locator(".said").text_content() == turn["content"]
    assert (page.title(), page.locator("b").count()) == ("Conversations", 0)
    expect(page.locator("img")).to_have_count(2)
    expect(page.locator("img").first).to_have_js_property("naturalWidth", 900)
    expect(page.locator("html")).to_have_js_property("scrollWidth", 360)
    assert Path("timeline.html").read_text().count(base64.b64encode(png.getvalue()).decode()) == 1


def test_the_page_follows_the_systems_scheme_and_the_stores_zone(months, open_page, monkeypatch):
    monkeypatch.setenv("EPISODES_STORE_TIMEZONE", "Asia/Tokyo")
    page = open_page("trip", color_scheme="dark", timezone_id="America/Lima")
    expect(page.locator("#period")).to_have_text("Apr 2, 2025")
    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 18, 24)")
    page.get_by_label("Switch between light and dark").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(246, 245, 241)")


def test_the_page_works_without_turns_and_without_the_topics_extra(months, open_page, monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy", None)
    page = open_page("--no-turns")
    expect(page.locator("#themes")).to_be_hidden()
    page.get_by_role("button", name="Trip").click()
    expect(page.locator(".episode")).to_contain_text("Lisbon")
    assert TRAVEL[3] not in page.content()


def test_an_empty_store_gives_an_empty_page(open_page):
    expect(open_page().get_by_role("status")).to_contain_text("no episode")


def test_many_sessions_over_centuries_are_drawn_a_few_at_a_time(store, open_page):
    for number in range(45):
        at = datetime(1, 1, 2, tzinfo=UTC) + timedelta(days=82_000 * number)
        store.add_episode(f"s{number}", chat("The same words", at=at))
    page = open_page()
    expect(page.locator(".session")).to_have_count(40)
    page.get_by_text("Show more").click()
    expect(page.locator(".session")).to_have_count(45)
