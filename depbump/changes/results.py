"""Writes what the checks said into the plan."""

import re
from collections.abc import Iterable

from depbump.files import Files
from depbump.records.impact import Finding, Site
from depbump.records.plan import Check, Plan, Upgrade

MOST_SITES = 5
_PLACE = re.compile(r'(?<![\w./\\-])([\w./\\-]{1,300})(?::|", line )(\d{1,7})')


def record(upgrade: Upgrade, check: Check, sites: Iterable[Site] = ()) -> None:
    """A pass erases no finding of the assessor: the checks may not reach its lines."""
    had_failed, upgrade.check = upgrade.check and not upgrade.check.passed, check
    upgrade.findings = [finding for finding in upgrade.findings if finding.kind != "check-failed"]
    if check.passed:
        if had_failed and not any(finding.effect == "breaks" for finding in upgrade.findings):
            upgrade.verdict, upgrade.reason = "unknown", "Its checks failed once, and now pass. Plan again."
        return
    summary = f"With {upgrade.name} {check.version}, `{check.commands[0]}` fails."
    finding = Finding(
        effect="breaks",
        kind="check-failed",
        subject=upgrade.name,
        summary=summary,
        source="depbump verify",
        sites=list(sites) or [Site(upgrade.manifest, upgrade.line or 1)],
        quote=check.output,
        fix=f"Mend what fails, then run `depbump verify --only {upgrade.name}`.",
    )
    upgrade.findings.insert(0, finding)
    upgrade.verdict, upgrade.reason = "breaks", summary
    upgrade.safe_target, upgrade.safe_behind = None, 0


def cited(output: str, repo: Files) -> list[Site]:
    """The repo's own lines that a failure's output names."""
    sites = []
    for written, number in dict.fromkeys(_PLACE.findall(output)):
        path = written.replace("\\", "/").removeprefix("./")
        if path in repo.names and (code := repo.text(path).split("\n")[int(number) - 1 : int(number)]):
            sites.append(Site(path, int(number), code[0][:300].rstrip()))
    return sorted(sites[:MOST_SITES])


def keep_failures(old: Plan, new: Plan) -> bool:
    """A plan that is made on the way must not offer as safe what is known to fail. True if any was."""
    known = {one.id: one.check for one in old.upgrades if one.check and not one.check.passed}
    failed = [
        one
        for one in new.upgrades
        if one.id in known and known[one.id].version in (one.target, one.safe_target)
    ]
    for upgrade in failed:
        record(upgrade, known[upgrade.id])
    return bool(failed)
