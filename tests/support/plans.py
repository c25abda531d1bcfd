"""Plans that are built by hand, for the tests of reports."""

import typing

import msgspec

from depbump.records.findings import Finding, Site
from depbump.records.plan import Plan, Step, Upgrade
from depbump.records.research import Advisory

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


def upgrade(name, verdict="safe", target="2.0", **more):
    facts = {
        "ecosystem": "pypi",
        "manifest": "requirements.txt",
        "current": "1.0",
        "level": "major",
        "behind": 4,
    }
    facts |= {"reason": f"The reason for {name}.", "group": name}
    facts |= {"safe_target": target, "safe_behind": 4} if verdict == "safe" else {}
    facts |= {"findings": [finding(f"{name}.old", verdict)]} if verdict in ("breaks", "review") else {}
    return Upgrade(name=name, verdict=verdict, target=target, latest=target, **facts | more)


def plan(*upgrades, **more):
    """With a step for each upgrade, but one for all that are safe."""

    def step(kind, members):
        first = members[0]
        ids, commands = [one.id for one in members], [f"pip install {first.name}=={first.target}"]
        return Step(kind=kind, title=first.name, verdict=first.verdict, upgrades=ids, commands=commands)

    def kind(one):
        return "security" if one.fixes else "work" if one.verdict in ("breaks", "review") else one.verdict

    safe = [one for one in upgrades if kind(one) == "safe"]
    steps = [step("safe", safe)] if safe else []
    steps += [step(kind(one), [one]) for one in upgrades if kind(one) != "safe"]
    steps.sort(key=lambda one: ["security", "safe", "work", "blocked", "unknown"].index(one.kind))
    return Plan(upgrades=list(upgrades), steps=steps, **more)


def saturated(kind, words):
    """A record with `words()` in every text that it can hold, so that a new field is tried too."""
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin is typing.Literal:
        return parts[0]
    if origin in (list, tuple):
        return origin(saturated(part, words) for part in parts)
    if origin is dict:
        return {}
    if origin:
        return saturated(parts[0], words)
    if issubclass(kind, msgspec.Struct):
        return kind(**{one.name: saturated(one.type, words) for one in msgspec.structs.fields(kind)})
    return words() if kind is str else kind(kind is not bool)


def hostile(words):
    """A plan with every kind of step."""
    document = saturated(Plan, words)
    document.upgrades, document.steps = [], []
    kinds = {
        "security": "review",
        "safe": "safe",
        "work": "breaks",
        "blocked": "blocked",
        "unknown": "unknown",
    }
    for kind, verdict in kinds.items():
        members = [saturated(Upgrade, words) for _ in range(2)]
        for member in members:
            member.verdict, member.findings = verdict, [saturated(Finding, words) for _ in range(3)]
            member.findings[0].accepted = member.findings[1].accepted = None
            member.findings[1].effect = "info"
        step = saturated(Step, words)
        step.kind, step.verdict, step.upgrades = kind, verdict, [one.id for one in members]
        document.upgrades += members
        document.steps.append(step)
    return document
