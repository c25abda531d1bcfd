"""A plan as SARIF 2.1.0, for code scanning: one result for each line that an upgrade hits."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from depbump import __version__
from depbump.records.findings import Site
from depbump.records.plan import Plan, Upgrade

from . import json, outline
from .wording import line

LEVELS = {"breaks": "error", "review": "warning", "info": "note"}
RULES = {
    "module-removed": "An imported module is gone from the new version.",
    "module-format": "The new version ships in a module format that this code cannot load.",
    "name-removed": "A name that the code uses is gone from the new version.",
    "member-removed": "A method or attribute that the code uses is gone from the new version.",
    "parameter-removed": "The code passes a parameter that the new version does not take.",
    "parameter-required": "The new version needs a parameter that the code does not pass.",
    "signature-changed": "A call does not fit the new signature.",
    "override-changed": "An override does not fit its base in the new version.",
    "now-async": "A function that the code calls has become asynchronous.",
    "type-changed": "A type that the code relies on has changed.",
    "feature-removed": "A feature or extra that the project turns on is gone.",
    "default-changed": "A default that the code relies on has changed.",
    "raise-added": "A call can raise a new error.",
    "return-changed": "A call returns something else.",
    "code-changed": "The code behind a use has changed.",
    "rewritten": "Much of the code behind a use is new, and no notes say to what effect.",
    "noted-change": "The release notes describe a change to something that the code uses.",
    "deprecated": "The code uses something that the new version deprecates.",
    "tool-changed": "A tool that the project runs has changed.",
    "client-breaks": "Another dependency uses something that the new version removes.",
    "duplicate-copy": "The upgrade leaves two copies of a package that must be one.",
    "check-failed": "The project's own checks fail with the new version.",
    "vulnerable": "The version in use has a known vulnerability.",
    "blocked": "The new version does not fit the project.",
    "unknown": "There is too little evidence to call the upgrade safe.",
}
Json = dict[str, Any]


def render(plan: Plan) -> str:
    results = [result for upgrade in plan.upgrades for result in _results(upgrade)]
    for exposure, words in zip(plan.exposures, outline.exposures(plan), strict=True):
        results.append(_result("vulnerable", "warning", words, Site(exposure.file, 1), exposure.name))
    _tell_apart(results)
    rules = [
        {"id": id, "shortDescription": {"text": RULES.get(id, id)}, "help": {"text": RULES.get(id, id)}}
        for id in sorted({result["ruleId"] for result in results})
    ]
    problems = [{"level": "error", "message": _message(f"{p.subject}: {p.message}")} for p in plan.problems]
    run = {
        "tool": {"driver": {"name": "depbump", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": not problems, "toolExecutionNotifications": problems}],
        "results": results,
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.render({"$schema": schema, "version": "2.1.0", "runs": [run]})


def _results(upgrade: Upgrade) -> Iterator[Json]:
    move = f"{upgrade.name} {upgrade.current} → {upgrade.target}"
    declared = Site(upgrade.manifest, upgrade.line)
    for known in upgrade.fixes:
        yield _result("vulnerable", "error", f"{move} fixes {known.id}: {known.summary}", declared, known.id)
    if upgrade.verdict in ("blocked", "unknown"):
        yield _result(upgrade.verdict, "note", f"{move}: {upgrade.reason}", declared, upgrade.name)
    for finding in upgrade.findings:
        for site in finding.sites or [declared]:
            words, identity = f"{move}: {outline.explain(finding)}", f"{upgrade.name} {finding.subject}"
            result = _result(finding.kind, LEVELS[finding.effect], words, site, identity)
            if finding.accepted is not None:
                result["suppressions"] = [{"kind": "external", "justification": finding.accepted}]
            yield result


def _result(rule: str, level: str, words: str, site: Site, identity: str) -> Json:
    region: Json = {"startLine": max(site.line, 1)} | ({"snippet": {"text": site.code}} if site.code else {})
    place = {"artifactLocation": {"uri": quote(site.path), "uriBaseId": "%SRCROOT%"}, "region": region}
    # Without the line's number or the versions, so that an alert outlives edits above it and new releases.
    mark = hashlib.sha256(repr((rule, identity, site.path, site.code.strip())).encode()).hexdigest()[:32]
    return {
        "ruleId": rule,
        "level": level,
        "message": _message(words),
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"depbump/v1": mark},
    }


def _tell_apart(results: list[Json]) -> None:
    seen: Counter[str] = Counter()
    for result in results:
        marks = result["partialFingerprints"]
        seen[mark := marks["depbump/v1"]] += 1
        marks["depbump/v1"] = f"{mark}:{seen[mark]}"


def _message(words: str) -> Json:
    """In a SARIF message, brackets make a link and braces a placeholder."""
    escapes = {"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"}
    return {"text": line(words, 1000).translate(str.maketrans(escapes))}
