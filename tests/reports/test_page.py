"""plan.html in a real browser. It needs Chromium on PATH, and `pip install playwright`."""

import shutil

import pytest
from depbump.reports import html

from depbump.records.analysis import Analysis, BodyDiff, Use
from depbump.records.evidence import Evidence, QuotedChange, QuotedCode
from depbump.records.findings import Site
from depbump.records.research import Entry, ReleaseNotes, Research
from tests.support.forge import Osv
from tests.support.plans import HOSTILE, beside, entry, finding, hostile, hostile_context, plan, upgrade

pytestmark = pytest.mark.slow
OFFLINE = (
    "--disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"
)
FORGE = "https://forge.example/owner/lib/releases/tag/v2.0"
BROKEN = finding(
    "jwt.algorithms", path="billing/invoice.py", source="lib 1.0: lib.py:1", quote_source="NEWS:300"
)
PLAN = plan(
    upgrade("ms"),
    upgrade("tomli-w"),
    upgrade("pyjwt", "breaks", findings=[BROKEN], safe_target="1.5", safe_behind=1, latest="3.0"),
    upgrade("gamma", "review", entries=[entry("Removed `other`.", "dismissed")]),
)
NOTES = Research(
    ecosystem="pypi",
    name="lib",
    current="1.0",
    target="2.0",
    releases=[
        ReleaseNotes(
            "1.5", [Entry(f"Fixed bug {number}.", "fix", f"NEWS:{number}") for number in range(1, 301)]
        ),
        ReleaseNotes(
            "2.0", [Entry("Added `new`.", "feature", FORGE), Entry("**Removed** `old`.", "breaking", FORGE)]
        ),
    ],
)
EVIDENCE = Evidence(
    name="lib",
    version="2.0",
    declaration=Site("requirements.txt", 1),
    analysis=Analysis(
        uses=[Use(name="lib.parse", site=Site("web/shelf.py", 8, "lib.parse(text)"), kind="call")],
        bodies=[BodyDiff(use="lib.parse", status="identical")],
    ),
    code=[
        QuotedChange("lib.size", QuotedCode("old", "return n * 1000"), QuotedCode("new", "return n * 1024"))
    ],
)
PHONE = {"width": 360, "height": 640}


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

    def open_page(document, context=None, **options):
        text = document if isinstance(document, str) else html.render(document, context or beside())
        path.write_text(text, "utf-8")
        page = browser.new_page(**options)
        for event in "console", "pageerror", "dialog":
            page.on(event, lambda what: trouble.append(what))
        page.on(
            "request",
            lambda request: request.url.startswith(tmp_path.as_uri()) or trouble.append(request.url),
        )
        page.goto(path.as_uri())
        return page

    yield open_page
    assert not trouble


def shown(page):
    return sorted(page.locator(".upgrade:visible .name").all_inner_texts())


def row(page, name):
    return page.locator(f".upgrade[data-name={name}]")


@pytest.mark.parametrize("viewport", [PHONE, {"width": 1280, "height": 600}])
def test_the_counts_and_the_command_are_on_the_first_screen(visit, viewport):
    verdicts = "safe", "breaks", "review", "unknown", "blocked"
    crowd = [upgrade(f"package-{number}", verdicts[number % 5]) for number in range(150)]
    page = visit(plan(*crowd, unchecked=["GitHub did not answer."]), viewport=viewport)
    for part in "h1", "header .command", ".alert":
        box = page.locator(part).bounding_box()
        assert box["y"] + box["height"] <= viewport["height"]


def test_a_search_finds_names_and_files_and_says_why(visit):
    page = visit(PLAN)
    for query, names in {"ms": ["ms"], "Tomli_W": ["tomli-w"], "INVOICE.py billing": ["pyjwt"]}.items():
        page.fill("nav input", query)
        assert shown(page) == names
    assert page.locator(".match:visible").inner_text() == "Matches billing/invoice.py"
    page.fill("nav input", "nothing like it")
    assert (shown(page), page.inner_text("output")) == ([], "No upgrade matches.")
    page.click("text=Show all")
    assert (len(shown(page)), page.input_value("nav input")) == (4, "")
    page = visit(PLAN, beside(evidence=EVIDENCE))
    page.fill("nav input", "shelf.py")
    assert "ms" in shown(page)


def test_after_back_and_reload_the_box_and_the_list_agree(visit, tmp_path):
    page = visit(PLAN)
    page.click(".chip.safe")
    page.fill("nav input", "toml")
    (other := tmp_path / "other.html").write_text("Elsewhere")
    page.goto(other.as_uri())
    for come_back in page.go_back, page.reload:
        come_back()
        assert (shown(page), page.input_value("nav input")) == (["tomli-w"], "toml")
        assert page.locator(".chip[aria-pressed=true]").inner_text() == "2 safe"


def test_all_notes_can_be_read_by_version_and_breaking_first(visit):
    page = visit(PLAN, beside(NOTES))
    row(page, "ms").get_by_text("ms", exact=True).click()
    row(page, "ms").get_by_text("Release notes: 302 entries").click()
    notes = row(page, "ms").locator(".releases")
    notes.locator("li").first.wait_for()
    assert notes.locator("summary").all_inner_texts() == ["2.0 (1)", "1.5 (300)", "2.0 (1)"]
    assert notes.locator("li:visible").inner_text() == "breakingRemoved old. source"
    assert notes.get_by_role("link").first.get_attribute("href") == FORGE
    notes.get_by_text("1.5 (300)").click()
    assert notes.locator("li:visible").count() == 301


def test_missing_notes_are_said_to_be_missing(visit):
    none = Research(ecosystem="pypi", name="lib", current="1.0", target="2.0", tried=["the archive: nothing"])
    page = visit(PLAN, beside(none))
    row(page, "pyjwt").get_by_text("No release notes were found").click()
    assert row(page, "pyjwt").get_by_text("the archive: nothing").is_visible()


def test_a_source_leads_to_its_note_or_to_the_old_and_new_code(visit):
    page = visit(PLAN, beside(NOTES, EVIDENCE))
    page.get_by_role("link", name="NEWS:300").click()
    assert "Fixed bug 300." in page.inner_text(".marked")
    assert 0 < page.locator(".marked").bounding_box()["y"] < page.viewport_size["height"]
    page.get_by_role("link", name="lib 1.0: lib.py:1").click()
    assert page.locator(":is(.removed, .added):visible").all_inner_texts() == [
        "-return n * 1000",
        "+return n * 1024",
    ]


def test_the_uses_behind_a_safe_can_be_seen(visit):
    page = visit(PLAN, beside(evidence=EVIDENCE))
    row(page, "ms").get_by_text("ms", exact=True).click()
    row(page, "ms").get_by_text("Where this repo uses it").click()
    assert row(page, "ms").locator(".item.unchanged").get_by_text("lib.parse(text)").is_visible()


def test_a_partial_upgrade_shows_its_safe_share_and_leads_to_the_rest(visit):
    page = visit(PLAN)
    safe, whole = (page.locator(f".pointer .{part}").bounding_box()["width"] for part in ("cleared", "all"))
    assert safe / whole == pytest.approx(1 / 4, abs=0.01)
    assert row(page, "pyjwt").get_by_text("4 releases behind 3.0").is_visible()
    row(page, "pyjwt").get_by_text("pyjwt", exact=True).click()
    assert not page.get_by_text("billing/invoice.py").is_visible()
    page.click(".pointer")
    assert page.get_by_text("billing/invoice.py").is_visible()


def test_folds_are_open_in_print(visit):
    page = visit(PLAN, java_script_enabled=False)
    hidden = [page.get_by_text(text) for text in ("The reason for ms.", "does not hold")]
    assert not any(one.evaluate("element => element.checkVisibility()") for one in hidden)
    page.emulate_media(media="print")
    assert all(one.evaluate("element => element.checkVisibility()") for one in hidden)


def test_a_real_plan_names_its_repo_and_links_to_osv(visit, depbump, repo, registry, serve):
    osv = serve(Osv)
    osv.add("GHSA-1", "PyPI", "lib", ["1.0"], [{"introduced": "0"}, {"fixed": "2.0"}])
    registry.pypi("lib", "1.0", {"lib.py": "def old(): ...\n"})
    registry.pypi("lib", "2.0", {"lib.py": "def new(): ...\n"})
    repo.write({"api/requirements.txt": "lib==1.0\n", "api/app.py": "from lib import old\n"}).commit()
    env = {"DEPBUMP_SOURCES": "registry,advisories", "DEPBUMP_OSV_URL": osv.url, "DEPBUMP_PUBLIC_MIRROR": "1"}
    [known] = depbump.json("plan", "api", env=env)["upgrades"][0]["fixes"]
    page = visit(repo.read("api/.depbump/plan.html"))
    assert page.title().startswith("repo/api") and page.inner_text(".eyebrow").startswith("repo/api")
    assert page.locator("#urgent").get_by_role("link", name="GHSA-1").get_attribute("href") == known["url"]


def test_commands_are_copied(visit):
    page = visit(PLAN, permissions=["clipboard-read", "clipboard-write"])
    page.click(".step.breaks .next .copy")
    page.get_by_text("Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == "depbump apply --only pyjwt@2.0"


def test_it_follows_the_colour_scheme_and_reads_without_its_script(visit):
    colour = "getComputedStyle(document.body).backgroundColor"
    dark, light = (visit(PLAN, color_scheme=scheme).evaluate(colour) for scheme in ("dark", "light"))
    assert dark != light
    page = visit(PLAN, java_script_enabled=False)
    assert (len(shown(page)), page.is_visible("nav")) == (4, False)


def test_hostile_and_long_text_stays_text_on_a_phone(visit):
    def words():
        return "".join(HOSTILE) + "x" * 200

    page = visit(hostile(words), hostile_context(words), viewport=PHONE)
    page.evaluate("for (const fold of document.querySelectorAll('details')) fold.open = true")
    assert "<script>alert(1)</script>" in page.locator(".releases li").first.inner_text()
    assert page.locator("main img, a[href^=javascript]").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
