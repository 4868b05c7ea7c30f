"""The page in a real browser, with the server as its source."""

from io import BytesIO
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect

from chromium import browser as browser
from support import BAKING, DATABASE, chat

DROP = """files => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
    dispatchEvent(new DragEvent("drop", { dataTransfer }));
}"""


@pytest.fixture
def visit(browser, served):
    """The page must throw nothing, keep to its policy, and ask only its own server."""
    faults, page = [], browser.new_page(locale="en-US")
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda said: "status of 4" in said.text or faults.append(said.text))
    page.on("request", lambda sent: sent.url.startswith(served.address) or faults.append(sent.url))

    def go_to(token):
        page.goto(f"{served.address.rstrip('/')}/?token={token}")
        return page

    yield go_to
    page.close()
    assert faults == []


def test_a_search_by_meaning_opens_markdown_and_pictures(store, served, visit):
    Image.new("RGB", (30, 20)).save(png := BytesIO(), "PNG")
    steps = {"role": "assistant", "content": "- Feed the **starter**", "images": [png.getvalue()]}
    store.add_episode("bread", [*chat(*BAKING), steps], {"topic": "Loaves"})
    store.add_episode("graph", chat(*DATABASE), {"topic": "Graphs"}, project="work")
    page = visit(served.token(read_only=True))
    rows = page.locator("#view .row h3")
    page.get_by_role("searchbox").fill("joke")
    expect(page.locator(".notes")).to_contain_text("Nothing matches well")
    page.get_by_role("searchbox").fill("baking today")
    expect(page.locator(".notes")).to_contain_text("today")
    expect(rows.first).to_have_text("Loaves")
    rows.first.click()
    expect(page.locator(".prose li strong")).to_have_text("starter")
    page.locator("figure").scroll_into_view_if_needed()
    expect(page.locator("img")).to_have_js_property("naturalWidth", 30)
    expect(page.get_by_role("button", name="Forget")).to_have_count(0)
    with page.expect_download() as download:
        page.get_by_role("link", name="Markdown").click()
    assert BAKING[0] in download.value.path().read_text()
    page.go_back()
    page.get_by_role("link", name="Digest").click()
    page.get_by_label("Project").select_option("work")
    expect(rows).to_have_text(["Graphs"])
    page.get_by_role("link", name="Timeline").click()
    page.locator(".columns a").click()
    expect(page.locator(".columns [aria-current=true]")).to_be_visible()
    expect(rows).to_have_count(1)


def test_a_dropped_file_is_imported_renamed_and_forgotten(store, served, visit):
    page = visit(served.token())
    expect(page.locator(".nothing")).to_contain_text("Drop an export")
    page.evaluate(DROP, [["tea.txt", "User: Which tea?\nAssistant: Oolong."], ["torn.json", "[{"]])
    expect(page.locator("dialog")).to_contain_text("Added 1 conversation and 2 turns.")
    expect(page.locator("dialog .bad li")).to_contain_text("torn.json")
    page.get_by_role("button", name="Close").click()
    page.locator(".row").click()
    page.get_by_role("button", name="Rename").click()
    page.keyboard.type("Teas\n")
    expect(page.locator("#reader h1")).to_have_text("Teas")
    page.get_by_role("button", name="Forget").click()
    page.keyboard.press("Enter")  # which cancels
    assert [session.title for session in store.get_sessions()] == ["Teas"]
    page.get_by_role("button", name="Forget", exact=True).click()
    page.get_by_role("button", name="Forget for good").click()
    expect(page.get_by_text("No conversations yet")).to_be_visible()
    assert store.get_sessions() == []


def test_a_long_session_opens_around_the_passage_and_loads_the_rest_on_request(
    store, served, visit
):
    for number in range(20):
        store.add_episode("s", chat("A zebra" if number == 10 else f"Note {number}"))
    page = visit(served.token())
    page.get_by_role("searchbox").fill("zebra")
    page.locator(".row", has=page.locator("mark")).click()
    expect(page.locator(".found mark")).to_be_in_viewport()
    expect(page.locator(".episode")).to_have_count(8)
    page.get_by_text("6 earlier episodes").click()
    page.get_by_text("6 later episodes").click()
    notes = ["A zebra" if number == 10 else f"Note {number}" for number in range(20)]
    expect(page.locator(".prose")).to_have_text(notes)


def test_failed_files_show_and_code_is_copied(store, served, visit):
    Path("torn.json").write_text("[{")
    store.ingest("torn.json")
    store.add_episode("s", chat("How?", "```sh\nbrew <tea>\n```"))
    page = visit(served.token())
    page.get_by_text("1 file could not be imported").click()
    expect(page.locator("#health li")).to_contain_text("torn.json")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.locator(".row").click()
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_text("Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == "brew <tea>"


def test_topics_appear_when_they_are_found_and_heed_the_filters(store, served, visit):
    for number in range(3):
        store.add_episode(f"b{number}", chat(*BAKING), {"topic": "Loaves"})
        store.add_episode(f"g{number}", chat(*DATABASE), {"topic": "Graphs"}, project="work")
    page = visit(served.token())
    rows = page.locator("#view .row h3")
    page.get_by_role("link", name="Topics").click()
    expect(page.locator(".meter")).to_have_count(2, timeout=60_000)
    page.get_by_label("Project").select_option("work")
    expect(rows).to_have_text(["Graphs"])
    rows.click()
    expect(rows).to_have_text(["Graphs"] * 3)
    store.forget(user_id="default", session_id="g0")
    page.reload()
    expect(page.locator(".nothing")).to_contain_text("No topics", timeout=60_000)


def test_without_a_token_it_says_how_to_get_in(visit):
    expect(visit("wrong").get_by_role("alert")).to_contain_text("episode-store serve")
