"""A plan as SARIF 2.1.0, for code scanning: one result for each line that an upgrade hits."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import quote

from depbump import __version__
from depbump.api.reporting import PLAN_ONLY, ReportContext
from depbump.records.findings import Site
from depbump.records.plan import Plan, Upgrade

from . import json
from .outline import appendices, details, rows
from .outline.details import advisory_facts
from .outline.overview import exposure_threat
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
    "open-note": "The release notes list a breaking change that could not be ruled out for this code.",
    "deprecated": "The code uses something that the new version deprecates.",
    "tool-changed": "A tool that the project runs has changed.",
    "config-changed": "The project's configuration of a tool does not fit the new version.",
    "runtime-needed": "The new version needs another runtime than the project has.",
    "peer-required": "The new version needs another package that the project does not declare.",
    "client-breaks": "Another dependency uses something that the new version removes.",
    "duplicate-copy": "The upgrade leaves two copies of a package that must be one.",
    "check-failed": "The project's own checks fail with the new version.",
    "vulnerable": "The version in use has a known vulnerability.",
    "blocked": "The new version does not fit the project.",
    "unknown": "There is too little evidence to call the upgrade safe.",
}
Json = dict[str, Any]


class Alert(NamedTuple):
    rule: str
    level: str
    words: str
    site: Site
    identity: str
    """What tells it from other alerts of its rule on the same line, from one run to the next."""
    accepted: str | None = None


def render(plan: Plan, context: ReportContext = PLAN_ONLY) -> str:
    alerts = [alert for upgrade in plan.upgrades for alert in _alerts(upgrade, plan)]
    for one in plan.exposures:
        words = exposure_threat(one).sentence(lambda known: f"{known.id} ({advisory_facts(known)})")
        alerts.append(Alert("vulnerable", "warning", words, Site(one.file, 1), one.name))
    results = [_result(alert, context.prefix) for alert in alerts]
    _tell_apart(results)
    rules = [
        {"id": id, "shortDescription": {"text": RULES.get(id, id)}, "help": {"text": RULES.get(id, id)}}
        for id in sorted({alert.rule for alert in alerts})
    ]
    notifications = [{"level": "error", "message": _message(words)} for words in appendices.problems(plan)]
    notifications += [{"level": "warning", "message": _message(words)} for words in plan.unchecked]
    run = {
        "tool": {"driver": {"name": "depbump", "version": __version__, "rules": rules}},
        "invocations": [
            {"executionSuccessful": not plan.problems, "toolExecutionNotifications": notifications}
        ],
        "results": results,
        # GitHub makes an alert of every result, even of one that passes, so what is safe stands here.
        "properties": {"upgrades": [_properties(upgrade) for upgrade in plan.upgrades]},
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.render({"$schema": schema, "version": "2.1.0", "runs": [run]})


def _alerts(upgrade: Upgrade, plan: Plan) -> Iterator[Alert]:
    [row] = rows([upgrade], plan)
    declared = Site(upgrade.manifest, upgrade.line)
    closed = {known.id for known in row.fixed_safely} if row.taken else set()
    for known in upgrade.fixes:
        if known.id not in closed:
            yield Alert(
                "vulnerable", "error", f"{row.move} fixes {known.id}: {known.summary}", declared, known.id
            )
    for known in upgrade.remains:
        words = f"{row.move} does not fix {known.id}: {known.summary}"
        yield Alert("vulnerable", "warning", words, declared, known.id)
    if row.status in ("blocked", "unknown", "waiting"):
        rule = "unknown" if upgrade.verdict == "unknown" else "blocked"
        yield Alert(rule, "note", f"{row.move}: {details.verdict(row)}", declared, row.name)
    for finding in upgrade.findings:
        if not row.is_fixed(finding):
            words, identity = f"{row.move}: {details.explain(finding)}", f"{row.name} {finding.subject}"
            for site in finding.sites or [declared]:
                yield Alert(finding.kind, LEVELS[finding.effect], words, site, identity, finding.accepted)


def _properties(upgrade: Upgrade) -> Json:
    fields = "name manifest current target verdict basis safe_target safe_basis cause entries".split()
    return {name: getattr(upgrade, name) for name in fields}


def _result(alert: Alert, prefix: str) -> Json:
    """Return one result. Code scanning wants paths from the top of the checkout, so they get `prefix`."""
    site, path = alert.site, prefix + alert.site.path
    region: Json = {"startLine": max(site.line, 1)} | ({"snippet": {"text": site.code}} if site.code else {})
    place = {"artifactLocation": {"uri": quote(path), "uriBaseId": "%SRCROOT%"}, "region": region}
    # Without the line's number or the versions, so that an alert outlives edits above it and new releases.
    mark = hashlib.sha256(repr((alert.rule, alert.identity, path, site.code.strip())).encode())
    result: Json = {
        "ruleId": alert.rule,
        "level": alert.level,
        "message": _message(alert.words),
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"depbump/v1": mark.hexdigest()[:32]},
    }
    if alert.accepted is not None:
        result["suppressions"] = [{"kind": "external", "justification": alert.accepted}]
    return result


def _tell_apart(results: list[Json]) -> None:
    """Number the fingerprints that would be the same."""
    seen: Counter[str] = Counter()
    for result in results:
        marks = result["partialFingerprints"]
        seen[mark := marks["depbump/v1"]] += 1
        marks["depbump/v1"] = f"{mark}:{seen[mark]}"


def _message(words: str) -> Json:
    """Return the words as plain text. In a SARIF message, brackets make a link and braces a placeholder."""
    escapes = {"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"}
    return {"text": line(words, 1000).translate(str.maketrans(escapes))}
