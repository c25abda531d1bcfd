import json
import os
import re
from pathlib import Path

import jsonschema
import pytest
from depbump.reports import html, markdown, sarif, schema, terminal
from depbump.reports.github import comment

from depbump.records.findings import FindingKind
from depbump.records.plan import Exposure, Held, Spending
from depbump.records.project import Problem, Skipped
from depbump.records.run import Check
from tests.support.plans import HOSTILE, advisory, finding, hostile, plan, upgrade
from tests.support.workflows import ROOT

FOR_PEOPLE = [terminal.render, markdown.render, html.render, comment.render]


@pytest.mark.parametrize("render", FOR_PEOPLE)
def test_nothing_drops_out_unseen(render):
    findings = [finding(by_model=True), finding("lib.gone", accepted="we never call it")]
    exposure = Exposure(
        ecosystem="pypi", name="deep", version="1", file="uv.lock", through=[], advisories=[advisory("CVE-9")]
    )
    document = plan(
        upgrade("alpha", "breaks", findings=findings, check=Check("2.0", False, ["pytest"], "assert 1 == 2")),
        upgrade("beta", fixes=[advisory()]),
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
    text = render(plan(*same))
    assert "1 upgrade: 1 breaks" in text
    assert text.count("is gone") == 1
    assert all(f"{home}/main.py" in text for home in homes)


def test_what_is_hidden_is_counted_and_the_impact_file_has_it_all():
    findings = [
        finding(f"lib.name{number}", lines=range(100 * number + 1, 100 * number + 31)) for number in range(10)
    ]
    document = plan(upgrade("alpha", "breaks", findings=findings))
    text = markdown.render(document)
    assert text.count("… and 26 more lines") == 6
    assert "… and 4 more findings" in text
    assert markdown.render_impact(document.steps[0], document.upgrades).count("app.py:") == 300


def test_a_finding_reads_like_a_compiler_error():
    document = plan(upgrade("alpha", "breaks", findings=[finding(lines=[12], fix="Use `lib.new`.")]))
    assert (
        "   breaks[name-removed]: `lib.old` is gone\n"
        "      --> app.py:12\n"
        "    12 | lib.old()\n"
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
        named = set(re.findall(r"package-\d+", text.partition("###")[2]))
        assert len(named) + sum(map(int, re.findall(r"and (\d+) more upgrade", text))) == 300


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
