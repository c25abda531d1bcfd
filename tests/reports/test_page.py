"""plan.html in a real browser. It needs Chromium on PATH, and `pip install playwright`."""

import shutil

import pytest
from depbump.reports import html

from tests.support.plans import HOSTILE, finding, hostile, plan, upgrade

pytestmark = pytest.mark.slow
OFFLINE = (
    "--disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"
)
PLAN = plan(
    upgrade("alpha"),
    upgrade(
        "beta", "breaks", findings=[finding(path="billing/invoice.py")], safe_target="1.5", safe_behind=1
    ),
    upgrade("gamma", "review"),
)


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE.split())


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a plan's page from disk. It may load nothing else, and raise no error or dialog."""
    trouble, path = [], tmp_path / "plan.html"

    def open_page(document, **options):
        path.write_text(html.render(document), "utf-8")
        page = browser.new_page(**options)
        for event in "console", "pageerror", "dialog":
            page.on(event, lambda what: trouble.append(what))
        page.on("request", lambda request: request.url == path.as_uri() or trouble.append(request.url))
        page.goto(path.as_uri())
        return page

    yield open_page
    assert not trouble


def shown(page):
    names = sorted(page.locator(".upgrade:visible .name").all_inner_texts())
    assert names == sorted(page.locator(".distance:visible .name").all_inner_texts())
    return names


def test_filter_and_search(visit):
    page = visit(PLAN)
    page.click(".chip.breaks")
    assert (shown(page), page.inner_text("output")) == (["beta"], "1 of 3 shown")
    page.click(".chip.safe")
    assert shown(page) == ["alpha", "beta"]
    page.fill("nav input", "INVOICE billing")
    assert shown(page) == ["beta"]
    page.fill("nav input", "nothing like it")
    assert (shown(page), page.locator("h2:visible").count()) == ([], 0)


def test_the_picture_shows_the_safe_share_and_leads_to_the_evidence(visit):
    page = visit(PLAN)
    clear, whole = (
        page.locator(f".distance.breaks .{part}").bounding_box()["width"] for part in ("clear", "whole")
    )
    assert clear / whole == pytest.approx(1 / 4, abs=0.01)
    assert not page.get_by_text("The reason for alpha.").is_visible()
    page.click(".distance.safe")
    assert page.get_by_text("The reason for alpha.").is_visible()


def test_commands_are_copied(visit):
    page = visit(PLAN, permissions=["clipboard-read", "clipboard-write"])
    page.click(".step.breaks .commands button")
    page.get_by_text("Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == "pip install beta==2.0"


def test_it_follows_the_colour_scheme_and_reads_without_its_script(visit):
    colour = "getComputedStyle(document.body).backgroundColor"
    assert visit(PLAN, color_scheme="dark").evaluate(colour) != visit(PLAN, color_scheme="light").evaluate(
        colour
    )
    page = visit(PLAN, java_script_enabled=False)
    assert (len(shown(page)), page.is_visible("nav")) == (3, False)


def test_hostile_and_long_text_stays_text_on_a_phone(visit):
    page = visit(hostile(lambda: "".join(HOSTILE) + "x" * 200), viewport={"width": 360, "height": 700})
    assert "<script>alert(1)</script>" in page.inner_text("main")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
