"""Writes what the checks said into the plan."""

import re
from collections.abc import Iterable

from depbump.api.context import Context
from depbump.plan import store
from depbump.records.errors import Unreadable
from depbump.records.findings import Finding, Site
from depbump.records.plan import Plan, Upgrade
from depbump.records.run import Check
from depbump.system.files import Files
from depbump.system.repo import Repo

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
    upgrade.safe_target, upgrade.safe_behind, upgrade.unused = None, 0, False


def cited(output: str, repo: Files) -> list[Site]:
    """The repo's own lines that a failure's output names."""
    sites = []
    for written, number in dict.fromkeys(_PLACE.findall(output)):
        path = written.replace("\\", "/").removeprefix("./")
        if path in repo.names and (code := repo.text(path).split("\n")[int(number) - 1 : int(number)]):
            sites.append(Site(path, int(number), code[0][:300].rstrip()))
    return sorted(sites[:MOST_SITES])


def keep_failures(context: Context, repo: Repo, plan: Plan) -> None:
    """A new plan for the same files must not offer as safe what is known to fail."""
    try:
        old = store.load(context, repo)
    except Unreadable:
        return
    if not old or (old.fingerprint, old.inputs) != (plan.fingerprint, plan.inputs):
        return
    known = {one.id: one.check for one in old.upgrades if one.check and not one.check.passed}
    for upgrade in plan.upgrades:
        check = known.get(upgrade.id)
        if check and check.commands and check.version in (upgrade.target, upgrade.safe_target):
            record(upgrade, check, cited(check.output, repo))
