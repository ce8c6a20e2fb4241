"""The web page, in real Chromium."""

import csv
import os
import re
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from askfacts import Memory
from tests.serving import FORMULA, MARKUP, served, write_store

PATIENCE = 180_000  # ms; the first question may convert the encoder
TOKEN = "a-token-for-the-tests"


@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not program:
        # .ci/run sets CHROMIUM, so that these tests cannot be skipped there.
        pytest.skip("install chromium, or set CHROMIUM to the path of a browser like it")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


@contextmanager
def visit(browser, address, **options):
    """The page must raise no error, break no rule of its policy and call no other server."""
    faults = []
    with browser.new_context(reduced_motion="reduce", **options) as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: address in sent.url or faults.append(sent.url))
        assert "default-src 'none'" in page.goto(address).headers["content-security-policy"]
        yield page
        assert page.evaluate("window.ran") is None
    assert faults == []


def next_answer(page, act):
    count = page.locator(".answer").count()
    act()
    card = page.locator(".answer").nth(count)
    card.wait_for()
    return card


def ask(page, question):
    page.fill("#question", question)
    return next_answer(page, lambda: page.press("#question", "Enter"))


def tour(page, files, first, follow_up, row, ambiguous):
    """Upload, ask, follow up, open the evidence, settle an ambiguity, and remove a file."""
    expect(page.locator("#first-visit")).to_be_visible()
    page.set_input_files("#files", files)
    expect(page.locator("#loading")).to_contain_text(f"Added {len(files)} files.")
    expect(page.locator("#diagram .kind")).to_have_count(len(files))
    page.get_by_role("link", name="Ask a question").click()

    question, path = first
    assert ask(page, question).locator(".node").all_inner_texts() == path
    name, value = follow_up
    card = ask(page, f"what about {name}?")
    assert card.locator(".values").inner_text() == value
    assert f"{name} → supplier → country" in card.locator(".reading").inner_text()
    assert name in page.inner_text("#focus")
    card.get_by_role("button", name="Evidence").click()
    assert card.locator("td .place").first.inner_text() == f"products.csv row {row}"

    unclear, choice, value = ambiguous
    button = ask(page, unclear).locator(".alternative", has_text=choice)
    assert next_answer(page, button.click).locator(".values").inner_text() == value

    page.get_by_role("link", name="Data").click()
    page.get_by_role("button", name="Remove suppliers.csv").click()
    page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(page.locator("#sources li")).to_have_count(len(files) - 1)
    page.keyboard.press("/")
    assert path[-1] not in ask(page, question).locator(".headline").inner_text()


def test_the_tour_on_northwind(browser, shared, tmp_path):
    files = sorted((shared / "data" / "userfiles" / "northwind").glob("*.csv"))
    with served(tmp_path / "new.db", "--workers", "1") as at, visit(browser, at) as page:
        first = "Which country is the supplier of Chai in?", ["Chai", "Exotic Liquids", "UK"]
        ambiguous = "What is the unit price of Chef Anton's?", "Gumbo Mix", "21.35"
        tour(page, files, first, ("Tofu", "Japan"), 15, ambiguous)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with served(tmp_path_factory.mktemp("page") / "new.db", "--workers", "1") as address:
        yield address


@pytest.fixture
def stocked(browser, address, tmp_path):
    """Visit a memory that holds the made-up store."""
    with browser.new_context() as context:
        for file in write_store(tmp_path):
            part = {"name": file.name, "mimeType": "text/csv", "buffer": file.read_bytes()}
            assert context.request.post(f"{address}/add", multipart={"files": part}, timeout=0).ok
    return lambda **options: visit(browser, address, **options)


def test_the_tour_on_a_made_up_store(browser, tmp_path):
    with served(tmp_path / "new.db", "--workers", "1") as at, visit(browser, at) as page:
        path = ["Black Tea", "Green Valley", "Kenya"]
        first = "Which country is the supplier of Black Tea in?", path
        ambiguous = "What is the country of Alpine Dairy?", "Switzerland", "Switzerland"
        tour(page, write_store(tmp_path), first, ("Smoked Salmon", "Norway"), 2, ambiguous)


def test_cells_stay_text_in_the_page_and_in_a_download(stocked):
    with stocked() as page:
        card = ask(page, "List the name and price of all products")
        assert {MARKUP, FORMULA} <= set(card.locator("td").all_inner_texts())
        with page.expect_download() as download:
            card.get_by_role("button", name="Download CSV").click()
        rows = list(csv.reader(download.value.path().read_text("utf-8-sig").splitlines()))
        assert len(rows) == 8 and [f"'{FORMULA}", "-2"] in rows
        page.get_by_role("link", name="Browse").click()
        page.fill("#name", "products/106")
        page.press("#name", "Enter")
        expect(page.locator(".profile h1")).to_have_text(MARKUP)


def test_completing_and_correcting_with_the_keyboard(stocked):
    with stocked() as page:
        expect(page.locator("#question")).to_be_focused()
        page.keyboard.insert_text("Zorp bla")
        expect(page.get_by_role("option")).to_contain_text("Black Tea")
        for key in ("ArrowDown", "Enter"):
            page.keyboard.press(key)
        assert page.input_value("#question") == "Zorp Black Tea"
        card = next_answer(page, lambda: page.keyboard.press("Enter"))
        card.locator("button.writes").press("Enter")
        expect(card.locator("textarea")).to_be_focused()
        page.keyboard.insert_text("Kenya")
        page.keyboard.press("Tab")
        assert "Kenya" in next_answer(page, lambda: page.keyboard.press("Enter")).inner_text()
        assert ask(page, "Zorp Smoked Salmon").locator(".values").inner_text() == "Norway"


def test_a_phone_in_chinese_and_in_the_dark(stocked):
    phone = {"viewport": {"width": 360, "height": 700}, "locale": "zh-CN", "color_scheme": "dark"}
    fits = "[...document.querySelectorAll('html, main, .scroll')].every(e => e.scrollWidth <= 360)"
    background = "getComputedStyle(document.body).backgroundColor"
    with stocked(**phone) as page:
        card = next_answer(page, page.locator("#examples button").first.click)
        assert re.search("把握.*理解为", card.inner_text(), re.S) and page.evaluate(fits)
        page.get_by_role("link", name="数据").click()
        expect(page.locator("#diagram .kind").first).to_be_visible()
        assert page.evaluate(fits)
        dark = page.evaluate(background)
        page.click("#theme")
        assert page.evaluate(background) != dark
        page.click("#language")
        expect(page.get_by_role("heading", name="Sources")).to_be_visible()
        keys = "async name => Object.keys((await import(`/static/words/${name}.js`)).default)"
        assert page.evaluate(keys, "en") == page.evaluate(keys, "zh")


def test_the_api_page_can_send_a_request(stocked, address):
    with stocked() as page:
        page.goto(f"{address}/docs")
        operation = page.locator(".operation", has_text="/run")
        operation.locator("summary").click()
        operation.get_by_role("button", name="Send").click()
        expect(operation.get_by_role("status")).to_contain_text("number of products")


def test_dropping_checking_and_auditing(stocked):
    rows = [f"Person {n}x,Team {n % 6},Floor {n % 6 + 3 * (n == 7)}" for n in range(120)]
    drop = """text => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], "staff.csv"));
        dispatchEvent(new DragEvent("drop", {dataTransfer}));
    }"""
    with stocked() as page:
        expect(page.locator("#question")).to_be_visible()
        page.evaluate(drop, "\n".join(["name,team,floor", *rows]))
        expect(page.locator("#loading")).to_contain_text("Added 1 file.")
        page.get_by_role("link", name="Check").click()
        claim = {"#subject": "Black Tea", "#relation": "supplier", "#object": "Harbour Foods"}
        for field, text in claim.items():
            page.fill(field, text)
        page.press("#object", "Enter")
        expect(page.locator("#verdict")).to_contain_text(re.compile("Contradicted.*Green Valley"))
        page.click("#learn")
        expect(page.locator("#learn")).to_be_enabled()
        assert "Person 7x" in page.inner_text("#suspects")


def test_a_read_only_server_with_a_token(browser, shop, tmp_path):
    with Memory(tmp_path / "shop.db") as memory:
        memory.add(shop)
    options = ["--workers", "1", "--read-only", "--token", TOKEN]
    with served(tmp_path / "shop.db", *options) as at, visit(browser, at) as page:
        page.goto(f"{at}/#data")
        page.get_by_role("dialog").locator("input").fill(TOKEN)
        page.keyboard.press("Enter")
        expect(page.locator("#sources li")).to_have_count(2)
        assert page.locator(".writes:visible").count() == 0 < page.locator(".writes").count()
