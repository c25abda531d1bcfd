"""Plans that are built by hand, for the tests of reports."""

import typing
from types import SimpleNamespace

import msgspec

from depbump.api.reporting import ReportContext
from depbump.plan import steps
from depbump.records.evidence import Evidence
from depbump.records.findings import ChecklistEntry, Finding, Site
from depbump.records.plan import Blocker, Plan, Step, Upgrade
from depbump.records.research import Advisory, Research

HOSTILE = [
    "@someone and @some/team", "#1 and owner/repo#2 and GH-3", "https://github.com/owner/repo/issues/4",
    "</details></summary></sub></code></pre>", "<script>alert(1)</script>",
    '"><img src=x onerror=alert(1)>',
    "![tracker](https://evil.example/a.png)", "[click](javascript:alert(1))", "www.evil.example",
    "a@evil.example",
    "\n::set-output name=a::b\n", "##[error]boom", "\x1b[2J\x1b]8;;https://evil.example\x07",
    "\u202eevil\r",
    "\n```\n# evil\n", "\n~~~\n", "a | b \\| c", "`", "``x`", "<!--", "-->",
    "&#64;someone", "\\", "\n\n# evil\n===\n",
    "[^1]", "\n[ref]: https://evil.example\n", "$x$ :tada:", "{0}", "%0A::error::",
]  # fmt: skip


def finding(subject="lib.old", effect="breaks", lines=(3,), path="app.py", **more):
    facts = {"kind": "name-removed", "summary": f"`{subject}` is gone", "source": "https://example.com/notes"}
    sites = [Site(path, line, f"{subject}()") for line in lines]
    return Finding(effect=effect, subject=subject, sites=sites, **facts | more)


def advisory(id="GHSA-aaaa"):
    return Advisory(id=id, summary="Runs a stranger's code", url=f"https://example.com/{id}", fixed_in="1.1")


def entry(text, status="open", id="2.0#abc123"):
    reason = "It names only what the repo does not hold." if status == "dismissed" else ""
    return ChecklistEntry(version="2.0", text=text, source="NEWS:3", status=status, reason=reason, id=id)


def upgrade(name, verdict="safe", target="2.0", **more):
    facts = {"ecosystem": "pypi", "manifest": "requirements.txt", "current": "1.0", "level": "major"}
    facts |= {"reason": f"The reason for {name}.", "group": name, "behind": 4, "latest": target}
    facts |= {"research": f"research/{name}.md", "evidence": f"evidence/{name}.json"}
    facts |= {
        "safe": {"safe_target": target, "safe_behind": 4, "basis": "unchanged", "safe_basis": "unchanged"},
        "unknown": {"cause": "code-changed"},
        "blocked": {
            "blocked": True,
            "blockers": [Blocker(target, "Python", "it needs 4", "Move to Python 4.")],
        },
    }.get(verdict, {"findings": [finding(f"{name}.old", verdict)]})
    return Upgrade(name=name, verdict=verdict, target=target, **facts | more)


def plan(*upgrades, **more):
    document = Plan(upgrades=list(upgrades), **{"inputs": {"requirements.txt": "digest"}} | more)
    steps.arrange(document)
    return document


def beside(research=None, evidence=None):
    """A context that gives every upgrade this research and this evidence."""
    folder = SimpleNamespace(read_research=lambda name: research, read_evidence=lambda upgrade: evidence)
    return ReportContext(None, folder)


def saturated(kind, words):
    """A record with `words()` in every text that it can hold, so that a new field is tried too."""
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin is typing.Literal:
        return parts[0]
    if origin in (list, tuple):
        return origin(saturated(part, words) for part in parts if part is not ...)
    if origin is dict:
        return {}
    if origin:
        return saturated(parts[0], words)
    if issubclass(kind, msgspec.Struct):
        return kind(**{one.name: saturated(one.type, words) for one in msgspec.structs.fields(kind)})
    return words() if kind is str else kind(kind is not bool)


def hostile(words):
    """A plan with an upgrade of every status."""
    document = saturated(Plan, words)
    document.upgrades, document.steps, document.base = [], [], None
    for verdict in "review", "safe", "breaks", "blocked", "unknown", "safe":
        members = [saturated(Upgrade, words) for _ in range(2)]
        for member in members:
            member.verdict, member.findings = verdict, [saturated(Finding, words) for _ in range(3)]
            member.findings[0].accepted = member.findings[1].accepted = None
            member.findings[1].effect = "info"
            member.entries = [saturated(ChecklistEntry, words) for _ in range(2)]
            member.entries[0].status, member.blockers[0] = (
                "open",
                Blocker(member.target, words(), words(), words()),
            )
            member.fixes = member.fixes if verdict == "review" else []
        step = saturated(Step, words)
        step.verdict, step.upgrades = verdict, [one.id for one in members]
        document.upgrades += members
        document.steps.append(step)
    document.applied, document.left_out = {members[0].id: members[0].target}, {members[1].id: words()}
    return document


def hostile_context(words):
    return beside(saturated(Research, words), saturated(Evidence, words))
