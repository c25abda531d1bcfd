"""The one rule, on evidence that is written out by hand."""

import pytest

from depbump.assess.policy import decide
from depbump.records.analysis import ON_IMPORT, Analysis, BodyDiff, ChangedDefinition, Gap, Observation, Use
from depbump.records.evidence import Evidence, ModelEvidence
from depbump.records.findings import ChecklistEntry, Site
from depbump.records.plan import Blocker
from depbump.records.run import Check, RunEvidence

IMPORT, FIRST, SECOND = (Site("app.py", line) for line in (1, 2, 3))
SCRIPT = Site("Makefile", 2)


def analysis(first="changed", second="changed", on_import="identical", calls=(), **more):
    return Analysis(
        uses=[
            Use(name="kit", site=IMPORT, kind="import"),
            Use(name="kit.first", site=FIRST, kind="call"),
            Use(name="kit.second", site=SECOND, kind="call"),
        ],
        bodies=[
            BodyDiff(use=ON_IMPORT, status=on_import),
            BodyDiff(use="kit.first", status=first, dependencies=list(calls)),
            BodyDiff(use="kit.second", status=second),
        ],
        **more,
    )


def same(**more):
    return analysis("identical", "identical", **more)


def major(analysis, **more):
    return Evidence(
        name="kit", version="2.0", declaration=Site("requirements.txt", 1), analysis=analysis, **more
    )


def minor(analysis, level="minor", **more):
    return major(analysis, level=level, is_compatible=True, **more)


def passed(*ran, **more):
    return RunEvidence(Check("2.0", True, ["pytest"], ran=list(ran), **more))


def seen(kind, certainty="likely", site=FIRST, **more):
    return Observation(
        rule="test",
        kind=kind,
        certainty=certainty,
        subject="kit.first",
        summary="It changed",
        source="",
        sites=[site],
        **more,
    )


def entry(status, *sites, loud=False):
    return ChecklistEntry(
        version="2.0",
        text="Changed.",
        source="",
        status=status,
        reason="",
        id="2.0#a",
        loud=loud,
        subject="kit.first",
        sites=list(sites),
    )


FAILED = RunEvidence(Check("2.0", False, ["pytest"]), [seen("check-failed", "proven")])
READ = ModelEvidence(dismissed={"kit.first": "Same result.", "kit.second": "Same result."})
CASES = {
    "the same code": (major(same()), "safe unchanged"),
    "one use changed": (major(analysis(second="identical")), "unknown no-notes"),
    "notes do not clear changed code": (major(analysis(), lists_breaks=True), "unknown code-changed"),
    "compiled code": (major(analysis("unread", "identical")), "unknown no-notes"),
    "loading changed": (major(same(on_import="changed")), "unknown no-notes"),
    "a package that it calls moves": (major(same(calls=["core"]), staying=[]), "unknown no-notes"),
    "a package that it calls stays": (major(same(calls=["my_core"]), staying=["my-core"]), "safe unchanged"),
    "a dependent reaches changed code": (
        major(same(), dependents=["a"], dependents_in_doubt=["a"]),
        "unknown no-notes",
    ),
    "no use is no ground": (major(Analysis()), "unknown no-use"),
    "not analysed": (minor(None), "unknown not-analysed"),
    "a tool is never unchanged": (major(same(runs=[SCRIPT])), "unknown tool"),
    "a promise": (minor(analysis()), "safe compatible"),
    "removals in the archives": (minor(analysis(removed_names=["kit.old"])), "unknown code-changed"),
    "removals in the notes": (minor(analysis(), removal_in_minor="1.4"), "unknown code-changed"),
    "a patch keeps its promise": (minor(analysis(), "patch", removal_in_minor="1.4"), "safe compatible"),
    "a private name has no promise": (
        minor(
            Analysis(
                uses=[Use(name="kit._run", site=FIRST, kind="call")],
                bodies=[
                    BodyDiff(
                        use="kit._run",
                        status="changed",
                        changed=[ChangedDefinition(name="kit._run", depth=0)],
                    )
                ],
            ),
            "patch",
        ),
        "unknown code-changed",
    ),
    "a minor of a linter": (minor(Analysis(runs=[SCRIPT], judges_code=True)), "unknown tool"),
    "a patch of stubs": (minor(analysis(), "patch", is_stubs=True), "unknown code-changed"),
    "a source did not answer": (major(same(), gaps=[Gap("notes", "429")]), "unknown gap"),
    "a run does not read a file": (
        minor(analysis(gaps=[Gap("file", "?")]), run=passed(FIRST, SECOND)),
        "unknown gap",
    ),
    "a run closes a gap at its lines": (
        minor(analysis(gaps=[Gap("use", "?", (FIRST,))]), run=passed(FIRST)),
        "safe tested",
    ),
    "a proven break": (minor(analysis(observations=[seen("name-removed", "proven")])), "breaks"),
    "a guarded break": (
        minor(analysis(observations=[seen("name-removed", "proven", guarded=True)])),
        "safe compatible",
    ),
    "a blocker": (major(same(), blockers=[Blocker("2.0", "Python", "it needs more", "")]), "blocked"),
    "a partner": (major(same(), held_by={"other": "unknown"}), "unknown partner"),
    "a partner that breaks": (major(same(), held_by={"other": "breaks"}), "blocked"),
    "an open note": (minor(analysis(), entries=[entry("open")]), "review"),
    "an open note on the same code": (major(same(), entries=[entry("open")]), "safe unchanged"),
    "an accepted note": (
        minor(analysis(), entries=[entry("open")], accepted={"2.0#a": "Read."}),
        "safe compatible",
    ),
    "accepting is no basis": (
        major(analysis(), entries=[entry("open")], accepted={"2.0#a": "Read."}),
        "unknown no-notes",
    ),
    "every use ran": (major(analysis(), run=passed(FIRST, SECOND)), "safe tested"),
    "the changed use ran": (major(analysis(second="identical"), run=passed(FIRST)), "safe tested"),
    "one use never ran": (major(analysis(), run=passed(FIRST)), "unknown no-notes"),
    "nothing ran": (major(Analysis(), run=passed()), "unknown no-use"),
    "the tool ran": (
        major(Analysis(runs=[SCRIPT]), entries=[entry("open")], run=passed(tool_ran=True)),
        "safe tested",
    ),
    "a framework is no tool": (
        major(analysis(runs=[SCRIPT]), entries=[entry("open")], run=passed(FIRST, SECOND, tool_ran=True)),
        "review",
    ),
    "the tool did not run": (major(Analysis(runs=[SCRIPT]), run=passed(FIRST)), "unknown tool"),
    "a loud note ran": (
        major(analysis(), entries=[entry("applies", FIRST, loud=True)], run=passed(FIRST, SECOND)),
        "safe tested",
    ),
    "a silent note ran": (
        major(analysis(), entries=[entry("applies", FIRST)], run=passed(FIRST, SECOND)),
        "review",
    ),
    "a loud open note needs every use": (
        minor(analysis(), entries=[entry("open", loud=True)], run=passed(FIRST)),
        "review",
    ),
    "a new default ran": (
        major(analysis(observations=[seen("default-changed")]), run=passed(FIRST, SECOND)),
        "review",
    ),
    "a new raise ran": (
        major(analysis(observations=[seen("raise-added")]), run=passed(FIRST, SECOND)),
        "safe tested",
    ),
    "a failed check": (major(same(), run=FAILED), "breaks"),
    "an accepted failure": (
        minor(analysis(), run=FAILED, accepted={"check-failed": "Flaky."}),
        "safe compatible",
    ),
    "a model read every use": (major(analysis(), model=READ), "safe model"),
    "a model read one use": (
        major(analysis(), model=ModelEvidence(dismissed={"kit.first": "Same."})),
        "unknown no-notes",
    ),
    "a model cannot overrule a proof": (
        major(analysis(observations=[seen("name-removed", "proven")]), model=READ),
        "breaks",
    ),
    "a model cannot overrule a run": (major(analysis(), run=FAILED, model=READ), "breaks"),
    "a model can lower a promise": (
        minor(analysis(), model=ModelEvidence(observations=[seen("code-changed")])),
        "review",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_verdict(case):
    evidence, expected = CASES[case]
    decision = decide(evidence)
    assert " ".join(filter(None, [decision.verdict, decision.basis, decision.cause])) == expected
    assert decide(evidence) == decision


def test_a_pass_names_the_uses_that_never_ran():
    assert "1 of 3 uses never ran: app.py:3" in decide(major(analysis(), run=passed(FIRST))).reason


def test_a_bare_mention_waits_until_the_proven_breaks_are_fixed():
    broken = analysis(observations=[seen("name-removed", "proven", IMPORT)])
    findings = decide(major(broken, entries=[entry("applies", SECOND)])).findings
    assert [(one.kind, one.effect) for one in findings] == [
        ("name-removed", "breaks"),
        ("noted-change", "info"),
    ]
