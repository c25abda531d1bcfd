import json
import os
import random
import re
from collections import Counter
from pathlib import Path

import jsonschema
import pytest
from bs4 import BeautifulSoup
from depbump.reports import html, markdown, outline, sarif, schema, terminal
from depbump.reports.github import comment
from markdown_it import MarkdownIt

from depbump.api.reporting import ReportContext
from depbump.records.findings import Edit, FindingKind, Site
from depbump.records.plan import Exposure, Held, Spending
from depbump.records.project import Problem, Skipped
from depbump.records.run import Check
from depbump.system.repo import Repo
from tests.support.plans import HOSTILE, advisory, entry, finding, hostile, plan, upgrade
from tests.support.workflows import ROOT

FOR_PEOPLE = [terminal.render, markdown.render, html.render, comment.render]
IN_FULL = [terminal.render_in_full, markdown.render_in_full, html.render]


def as_page(render, document, **options):
    text = render(document, **options)
    is_markdown = render in (markdown.render, markdown.render_in_full, comment.render)
    if is_markdown:
        text = MarkdownIt("commonmark").enable("table").render(text)
    page = BeautifulSoup(text if is_markdown or render is html.render else "", "html.parser")
    return page if page.contents else text


def words(render, document, **options):
    """What a reader can read, on one line."""
    page = as_page(render, document, **options)
    return " ".join((page.replace("`", "") if isinstance(page, str) else page.get_text()).split())


def in_sight(document, **options):
    """The words of the comment that stand outside its folds."""
    page = as_page(comment.render, document, **options)
    for fold in page.select("details"):
        if not fold.decomposed:
            fold.replace_with(f" {fold.summary.get_text()} ")
    return page.get_text().split()


def crowd(size, seed):
    """A plan with upgrades of every kind, in the proportions that the seed draws."""
    chance = random.Random(seed)
    verdicts = chance.choices(
        ["safe", "breaks", "review", "unknown", "blocked"], [chance.random() for _ in range(5)], k=size
    )
    upgrades = []
    for number, verdict in enumerate(verdicts):
        more = {"fixes": [advisory(f"GHSA-{number}")]} if chance.random() < 0.15 else {}
        basis = chance.choice(["unchanged", "compatible", "tested"])
        if verdict == "safe":
            more |= {"basis": basis}
        elif chance.random() < 0.5:
            more |= {"safe_target": "1.9", "safe_basis": basis}
        if verdict == "unknown":
            more["cause"] = chance.choice(["gap", "code-changed", "no-notes", "tool", "no-use", "partner"])
        if verdict in ("breaks", "review"):
            summary = "The code behind `package.module.name` now takes other arguments, and returns nothing"
            more["findings"] = [
                finding(f"a{n}", verdict, range(n, n + 9), summary=summary) for n in range(1, 5)
            ]
            more["entries"] = [entry(f"The default of option {n} is now off.") for n in range(3)]
        upgrades.append(upgrade(f"some-package-{number}", verdict, **more))
    unchecked = ["Release notes on GitHub were not read, as its rate limit was reached. Set GITHUB_TOKEN."]
    skipped = [Skipped(f"local-{n}", "requirements.txt", "a path dependency") for n in range(9)]
    return plan(*upgrades, unchecked=unchecked, skipped=skipped)


@pytest.mark.parametrize("seed", range(5))
def test_a_plan_is_short_whatever_it_holds(seed, monkeypatch):
    assert terminal.render(crowd(40, seed)).count("\n") < 80
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "80")
    assert terminal.render(crowd(40, seed)).count("\n") < 80
    assert len(in_sight(crowd(50, seed))) <= 400
    assert len(in_sight(crowd(150, seed))) <= 600


@pytest.mark.parametrize("render", FOR_PEOPLE)
@pytest.mark.parametrize("seed", range(3))
def test_the_sections_add_up_to_the_headline(render, seed):
    def counts(title):
        one = r"(\d+) (safe|break|to review|unknown|blocked|waiting)s?"
        listed = re.search(rf"{title}:? ({one}(, {one})*)", text)
        return Counter({status: int(number) for number, status in re.findall(one, listed[1])})

    document = crowd(40, seed)
    text = words(render, document)
    assert counts("40 upgrades").total() == 40
    assert counts("Take now") + counts("Needs you") + counts("Can wait") == counts("40 upgrades")
    partial = sum(one.verdict != "safe" and bool(one.safe_target) for one in document.upgrades)
    assert f"the safe part of {partial} more" in text


@pytest.mark.parametrize("render", FOR_PEOPLE)
def test_each_safe_version_shows_its_basis_and_each_cause_is_one_line(render):
    unknown = [upgrade(f"dim{n}", "unknown", cause="no-notes") for n in range(5)]
    partial = upgrade("beta", "breaks", safe_target="1.5", safe_basis="compatible")
    text = words(render, plan(upgrade("alpha", basis="tested"), partial, *unknown))
    assert re.search(r"1 tested\W+the project's checks ran.*alpha", text)
    assert re.search(r"1 part of the way, compatible.*beta.*1\.5", text)
    assert text.count("release notes are missing") == text.count("would settle it") == 1


def test_sarif_has_the_basis_and_the_checklist_but_no_alert_for_what_is_safe():
    document = plan(upgrade("alpha", basis="tested", entries=[entry("Removed `x`.", "dismissed")]))
    [run] = json.loads(sarif.render(document))["runs"]
    [facts] = run["properties"]["upgrades"]
    assert (run["results"], facts["basis"], facts["entries"][0]["status"]) == ([], "tested", "dismissed")


@pytest.mark.parametrize("render", FOR_PEOPLE)
def test_an_open_note_is_told_once_with_the_command_that_settles_it(render):
    opened = finding("2.0#abc123", "review", path="requirements.txt", kind="open-note", summary="Now lazy.")
    document = plan(upgrade("alpha", "review", findings=[opened], entries=[entry("Now lazy.")]))
    text = words(render, document)
    assert text.count("Now lazy.") == 1
    assert "1 note to read" in text and "line to read" not in text
    assert "depbump accept alpha '2.0#abc123'" in text


@pytest.mark.parametrize("render", FOR_PEOPLE)
def test_an_upgrade_with_nothing_against_it_is_not_called_blocked(render):
    held = upgrade(
        "plugin", "blocked", blocked=False, blockers=[], group="host", together=["it needs host 2"]
    )
    text = words(render, plan(upgrade("host", "breaks"), held))
    assert "2 upgrades: 1 breaks, 1 waiting" in text
    assert "blocked" not in text
    assert "depbump apply --only host@2.0 --only plugin@2.0" in text


@pytest.mark.parametrize("render", FOR_PEOPLE)
def test_what_stays_vulnerable_or_unchecked_comes_before_the_steps(render):
    document = plan(
        upgrade("easy", fixes=[advisory("CVE-1")]),
        upgrade("half", "breaks", safe_target="1.5", fixes=[advisory("CVE-2")], safe_fixes=["CVE-2"]),
        upgrade("hard", "unknown", fixes=[advisory("CVE-3")]),
        upgrade("never", remains=[advisory("CVE-4")]),
        unchecked=["GitHub did not answer."],
    )
    text = words(render, document)
    top = text[: text.index("2 unchanged")]
    assert "Still vulnerable after the safe upgrades: hard, never." in top
    assert "GitHub did not answer." in top
    assert "This fixes 2 known vulnerabilities, in easy, half." in text
    assert "hard 1.0 has CVE-3. Step 1 takes 2.0" in text
    assert "Can wait" not in text


@pytest.mark.parametrize("render", FOR_PEOPLE)
def test_the_batch_says_once_which_runtime_it_needs(render):
    text = words(render, plan(*(upgrade(name, needs_runtime="Python >=3.14") for name in "ab")))
    assert text.count("Check that yours fits: Python >=3.14 for a, b.") == 1


@pytest.mark.parametrize("render", FOR_PEOPLE)
def test_a_step_says_where_else_its_command_moves_the_package(render):
    homes = {"api/requirements.txt": "breaks", "jobs/requirements.txt": "unknown"}
    text = words(
        render, plan(*(upgrade("lib", verdict, manifest=path, group=path) for path, verdict in homes.items()))
    )
    assert "so it also moves lib (jobs)." in text


@pytest.mark.parametrize("render", FOR_PEOPLE)
def test_a_review_offers_no_move_of_its_own(render):
    partial = upgrade("beta", "breaks", "3.0", safe_target="1.5", route=["2.0", "3.0"])
    text = words(render, plan(upgrade("alpha"), partial, base="main"))
    assert re.search("Safe to merge:? 1 safe upgrade", text) and "safe up to 1.5" in text
    assert not re.search("safe part|depbump (apply|upgrade)", text)


def test_a_crowd_of_reviews_does_not_push_a_break_out_of_the_terminal():
    broken = upgrade("alpha", "breaks", findings=[finding(fix="Use `lib.new`.")])
    text = terminal.render(plan(broken, *(upgrade(f"p{n}", "review") for n in range(200))))
    assert "app.py:3 | lib.old()" in text and "fix: Use `lib.new`." in text


@pytest.mark.parametrize("render", FOR_PEOPLE)
def test_no_run_is_offered_for_what_the_checks_cannot_try(render):
    document = plan(upgrade("nginx", "unknown", ecosystem="docker", cause="tool"))
    text = words(render, document)
    assert "only your CI can try it" in text and "your checks" not in text
    assert document.steps[0].commands == ["depbump apply --only nginx@2.0"]


@pytest.mark.parametrize("render", FOR_PEOPLE)
def test_the_one_command_is_offered_when_only_a_run_can_clear_anything(render):
    assert "depbump upgrade" in words(render, plan(upgrade("dim", "unknown")))
    assert "depbump upgrade" not in words(render, plan(upgrade("dim", "unknown"), untested="No checks."))


@pytest.mark.parametrize("render", FOR_PEOPLE)
def test_an_indirect_package_is_marked(render):
    text = words(render, plan(upgrade("deep", is_indirect=True)))
    assert re.search(r"deep \(?indirect", text) and "Declared in" not in text


@pytest.mark.parametrize("verdict", ["safe", "unknown"])
def test_an_exposure_stays_urgent_unless_the_batch_moves_it(verdict):
    deep = upgrade("deep", verdict, is_indirect=True)
    facts = {"ecosystem": "pypi", "name": "deep", "version": "1.0", "file": "uv.lock", "through": ["top"]}
    exposure = Exposure(**facts, advisories=[advisory()], upgrade=deep.id)
    assert ("Still vulnerable" in terminal.render(plan(deep, exposures=[exposure]))) == (verdict != "safe")


@pytest.mark.parametrize("render", FOR_PEOPLE)
def test_unused_is_never_said_of_what_was_not_analysed(render):
    text = words(render, plan(upgrade("image", "unknown", cause="not-analysed", unused=True)))
    assert "unused" not in text
    assert "Possibly unused" in words(render, plan(upgrade("lib", unused=True)))


@pytest.mark.parametrize("render", FOR_PEOPLE)
def test_what_apply_did_shows_as_done(render):
    edit = Edit("app.py", 3, 4, "old", "new")
    fixed = upgrade("fixed", "breaks", findings=[finding(edits=[edit])])
    forced, easy, refused = upgrade("forced", "breaks"), upgrade("easy"), upgrade("refused")
    document = plan(
        *(fixed, forced, easy, refused),
        applied={one.id: "2.0" for one in (fixed, forced, easy)},
        left_out={refused.id: "No solution found"},
        edits_made=[edit],
        side_effects=["uv.lock, new: extra 1.0"],
    )
    text = words(render, document, **{"is_pushed": True} if render is comment.render else {})
    assert "4 upgrades: 2 done, 1 breaks, 1 blocked" in text
    for told in "2 upgrades, and 1 more with work left; 1 line of code edited", "extra 1.0", "could not lock":
        assert told in text
    assert not re.search("Take now|depbump (apply|upgrade)", text)


def test_a_comment_shows_as_done_only_what_was_pushed_and_starts_with_what_is_untested():
    easy = upgrade("easy", check=Check("2.0", True, ["pip check"]))
    text = comment.render(plan(easy, applied={easy.id: "2.0"}, untested="Not tested: no checks were found"))
    assert text.startswith("**Not tested: no checks were found.**\n")
    assert "1 upgrade: 1 safe" in text and "own checks passed" not in text


@pytest.mark.parametrize(
    ("text", "is_made", "lines"),
    [
        ("lib.old()", False, "-lib.old() +lib.v2.old(1)"),
        ("lib.v2.old(1)", True, "-lib.old() +lib.v2.old(1)"),
        ("something else", False, "- … + v2. … 1"),
        ("something else", True, "- … + v2. … 1"),
    ],
)
def test_an_edit_shows_in_its_line_unless_that_has_moved_on(tmp_path, text, is_made, lines):
    (tmp_path / "app.py").write_text(f"import lib\n\n{text}\n")
    edits = [Edit("app.py", 3, 4, "", "v2."), Edit("app.py", 3, 8, "", "1")]
    document = plan(
        upgrade("lib", "breaks", findings=[finding(edits=edits)]), edits_made=edits if is_made else []
    )
    assert lines.replace(" ", "") in "".join(
        terminal.render_in_full(document, ReportContext(Repo(tmp_path))).split()
    )


@pytest.mark.parametrize("render", IN_FULL)
def test_an_upgrade_in_full(render):
    check = Check("2.0", True, ["pytest"], ran=[Site("app.py", 3)], not_ran=[Site("cold.py", 9)])
    likely = finding(likely_edits=[Edit("app.py", 3, 0, "lib.old", "lib.newer")])
    entries = [entry("Now lazy."), entry("Removed `other`.", "dismissed", "2.0#def456")]
    more = {"findings": [likely], "entries": entries, "check": check, "uses": 2, "route": ["2.0", "3.0"]}
    text = words(render, plan(upgrade("alpha", "breaks", "3.0", **more)))
    for told in (
        "A likely edit",
        "-lib.old",
        "+lib.newer",
        "1 of 2 uses never ran",
        "cold.py",
        "does not hold",
    ):
        assert told in text
    assert re.search(r"one major at a time .{,30}depbump apply --only alpha@2\.0", text)
    assert "depbump apply --only alpha@3.0" in text


@pytest.mark.parametrize("render", FOR_PEOPLE)
def test_nothing_drops_out_unseen(render):
    findings = [finding(by_model=True), finding("lib.gone", accepted="we never call it")]
    findings.append(finding("alpha", kind="check-failed", quote="assert 1 == 2"))
    exposure = Exposure(
        ecosystem="pypi", name="deep", version="1", file="uv.lock", through=[], advisories=[advisory("CVE-9")]
    )
    document = plan(
        upgrade("alpha", "breaks", findings=findings, fixes=[advisory()]),
        held=[Held("gamma", "requirements.txt", "3", "3.1", "waits for the new servers")],
        skipped=[Skipped("local", "requirements.txt", "a path dependency")],
        exposures=[exposure],
        floating=2,
        notices=["The lock is out of date."],
        spending=[Spending(stage="research", model="some-model", input=12345)],
    )
    text = " ".join(render(document).split())
    told = "judgement", "we never call it", "assert 1 == 2", "GHSA-aaaa", "new servers", "a path dependency"
    for words in *told, "CVE-9", "2 dependencies have a range", "out of date", "12,345 tokens":
        assert words in text


@pytest.mark.parametrize("render", FOR_PEOPLE)
def test_an_incomplete_plan_never_reads_as_up_to_date(render):
    assert "Nothing to upgrade" in render(plan())
    assert "No manifest was found" in render(plan(inputs={}))
    assert "the result is incomplete" in render(plan(problems=[Problem("uv.lock", "cannot be parsed")]))


@pytest.mark.parametrize("render", FOR_PEOPLE)
def test_the_same_upgrade_in_many_manifests_is_told_once(render):
    homes = [f"app{number}" for number in range(3)]
    same = [
        upgrade(
            "alpha", "breaks", manifest=f"{home}/requirements.txt", findings=[finding(path=f"{home}/main.py")]
        )
        for home in homes
    ]
    text = words(render, plan(*same))
    assert "1 upgrade: 1 breaks" in text
    assert text.count("depbump apply --only alpha@2.0") == 1
    assert "3 lines to fix" in text
    assert all(f"{home}/main.py" in text for home in homes)


@pytest.mark.parametrize(
    ("other", "passed"),
    [
        (Check("2.0", True, []), True),
        (Check("2.0", False, []), False),
        (Check("1.5", True, []), None),
        (None, None),
    ],
)
def test_a_merged_row_has_passed_only_if_every_manifest_has(other, passed):
    same = [upgrade("a", manifest=at, check=one) for at, one in (("x", Check("2.0", True, [])), ("y", other))]
    [row] = outline.rows(same)
    assert (row.upgrade.check and row.upgrade.check.passed) is passed


def test_what_is_hidden_is_counted_and_the_impact_file_has_it_all():
    findings = [
        finding(f"lib.name{number}", lines=range(100 * number + 1, 100 * number + 31)) for number in range(10)
    ]
    document = plan(upgrade("alpha", "breaks", findings=findings))
    text = markdown.render(document)
    assert text.count("… and 26 more lines") == 9
    assert "… and 1 more" in text
    assert markdown.render_in_full(document).count("app.py:") == 300


def test_a_finding_reads_like_a_compiler_error():
    document = plan(upgrade("alpha", "breaks", findings=[finding(lines=[12], fix="Use `lib.new`.")]))
    assert (
        "     breaks[name-removed]: `lib.old` is gone.\n"
        "       --> app.py:12 | lib.old()\n"
        "       = source: https://example.com/notes\n"
        "       = fix: Use `lib.new`.\n"
    ) in terminal.render(document)


@pytest.mark.parametrize(("is_terminal", "no_colour"), [(True, ""), (True, "1"), (False, "")])
def test_colour_only_on_a_terminal(monkeypatch, is_terminal, no_colour):
    monkeypatch.setattr("os.environ", {"NO_COLOR": no_colour})
    monkeypatch.setattr("sys.stdout.isatty", lambda: is_terminal)
    assert ("\x1b[" in terminal.render(plan(upgrade("alpha")))) == (is_terminal and not no_colour)


def test_a_comment_fits_any_limit_and_counts_every_upgrade():
    document = plan(*(upgrade(f"package-{n}", ["breaks", "safe", "unknown"][n % 3]) for n in range(300)))
    for limit in 2_500, 6_000, 20_000:
        text = comment.render(document, limit=limit)
        assert comment.size(text) <= limit
        assert "300 upgrades: 100 safe, 100 break, 100 unknown" in text
        assert text.count("❌") + sum(map(int, re.findall(r"… and (\d+) more step", text))) == 100


def test_the_schema_is_current_and_a_real_plan_passes_it(depbump, repo, registry):
    stored = (ROOT / "docs/plan.schema.json").read_text("utf-8")
    assert stored == schema.render(), schema.__doc__
    registry.pypi("lib", "1.0", {"lib.py": "def old(): ...\n"})
    registry.pypi("lib", "2.0", {"lib.py": "def new(): ...\n"})
    repo.write({"requirements.txt": "lib==1.0\n", "app.py": "from lib import old\n"})
    document = depbump.json("plan")
    jsonschema.validate(document, json.loads(stored))
    document["upgrades"][0]["findings"][0]["effect"] = "harmless"
    assert not jsonschema.Draft202012Validator(json.loads(stored)).is_valid(document)


def test_sarif_paths_start_at_the_top_of_the_checkout(depbump, repo, registry):
    registry.pypi("lib", "1.0", {"lib.py": "def old(): ...\n"})
    registry.pypi("lib", "2.0", {"lib.py": "def new(): ...\n"})
    repo.write({"my api/requirements.txt": "lib==1.0\n", "my api/app.py": "from lib import old\n"}).commit()
    printed = depbump("my api", "--format", "sarif").stdout
    [result] = json.loads(printed)["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "my%20api/app.py"
    assert repo.read("my api/.depbump/plan.sarif") == printed


def test_an_alert_outlives_a_new_release_and_an_edit_above_it():
    def marks(target, lines):
        document = plan(upgrade("alpha", "breaks", target, findings=[finding(lines=lines)]))
        return [
            one["partialFingerprints"]["depbump/v1"]
            for one in json.loads(sarif.render(document))["runs"][0]["results"]
        ]

    assert marks("2.0", [3, 9]) == marks("2.1", [5, 11])
    assert len(set(marks("2.0", [3, 9]))) == 2
    assert set(FindingKind.__args__) <= sarif.RULES.keys()


@pytest.mark.slow
def test_sarif_passes_its_schema():
    if not (path := os.environ.get("SARIF_SCHEMA")):
        pytest.skip("SARIF_SCHEMA must name sarif-schema-2.1.0.json")
    standard = json.loads(Path(path).read_bytes())
    for document in plan(), *(hostile(lambda words=words: words) for words in HOSTILE):
        jsonschema.Draft4Validator(standard).validate(json.loads(sarif.render(document)))
