"""Orders the upgrades into steps: security fixes, the safe batch, the work, what is stuck, then the lock."""

from collections import Counter, defaultdict

from msgspec.structs import replace

from depbump.api import plugins
from depbump.api.codemods import Codemod, codemods_for
from depbump.api.reporting import has_checks
from depbump.project.selection import Selection
from depbump.records.commands import Commands
from depbump.records.findings import VERDICTS, worst
from depbump.records.plan import Plan, Step, Upgrade
from depbump.records.project import INDIRECT
from depbump.records.wording import join_names

REFRESH = "Refresh the lock"
ORDER = "security", "safe", "work", "blocked", "unknown", "refresh"


def unrefreshed(selection: Selection) -> dict[str, int]:
    """Return each lock with the number of its indirect packages, if a whole plan leaves those alone."""
    settings = selection.settings
    if not selection.is_whole or settings.refresh_lock or f"{INDIRECT}*" in settings.ignore:
        return {}
    locked: dict[tuple[str, str], set[tuple[str, str]]] = {}
    for project in selection.projects:
        if project.lock and plugins.host(project).moves_indirect:
            if (key := (project.lock, project.ecosystem)) not in locked:
                locked[key] = {(one.name, one.version) for one in project.locked}
            locked[key] -= {(one.name, one.current) for one in project.dependencies}
    return dict(Counter(lock for (lock, _), packages in locked.items() for _ in packages))


def arrange(plan: Plan, commands: Commands | None = None) -> None:
    """Set the plan's steps from its upgrades."""
    names = {upgrade.id: upgrade.name for upgrade in plan.upgrades}
    groups = defaultdict(list)
    for upgrade in plan.upgrades:
        groups[upgrade.group].append(upgrade)
    steps, batch = [], []
    for group in groups.values():
        # A security fix stays whole. Elsewhere, a group's safe members need not wait for the others.
        is_urgent = any(upgrade.fixes for upgrade in group)
        ready = [upgrade for upgrade in group if upgrade.verdict == "safe" and not is_urgent]
        batch += ready
        if rest := [upgrade for upgrade in group if upgrade.verdict != "safe" or is_urgent]:
            earlier = [names[id] for upgrade in group for id in upgrade.needs if id not in plan.applied]
            earlier += [upgrade.name for upgrade in ready if upgrade.id not in plan.applied]
            steps.append(_step(rest, earlier))
    _title_apart(steps, plan)
    if direct := [upgrade for upgrade in batch if not upgrade.is_indirect]:
        steps.append(replace(_step(direct, []), title="Take the safe upgrades"))
    if indirect := [upgrade for upgrade in batch if upgrade.is_indirect]:
        steps.append(replace(_step(indirect, []), kind="refresh", title=REFRESH))
    commands = (commands or Commands()).repeating(plan)
    if plan.base is None:  # a branch under review has already made its moves
        _add_commands(steps, plan, commands)
    if plan.indirect:
        steps.append(Step(kind="refresh", title=REFRESH, upgrades=[], commands=[commands.refresh()]))
    plan.steps = sorted(
        steps,
        key=lambda step: (ORDER.index(step.kind), VERDICTS.index(step.verdict), -step.lines, step.title),
    )


def _step(members: list[Upgrade], earlier: list[str]) -> Step:
    """Return the step that takes `members`. `earlier` names the safe upgrades that it builds on."""
    verdict = worst(upgrade.verdict for upgrade in members)
    findings = [finding for upgrade in members for finding in upgrade.findings if finding.counts]
    sites = {site for finding in findings if finding.kind != "open-note" for site in finding.sites}
    decisions = [decision for upgrade in members for decision in _decisions(upgrade, members)]
    if earlier and verdict != "safe":
        decisions.insert(0, f"Take the safe upgrades first: this builds on {join_names(earlier)}.")
    step = Step(
        kind="work",
        title=join_names(f"{upgrade.name} {upgrade.current} → {upgrade.target}" for upgrade in members),
        verdict=verdict,
        upgrades=[upgrade.id for upgrade in members],
        why_together=list(dict.fromkeys(reason for upgrade in members for reason in upgrade.together)),
        lines=len(sites),
        files=len({site.path for site in sites}),
        decisions=list(dict.fromkeys(decisions)),
    )
    is_stuck = not findings or any(upgrade.blocked for upgrade in members)
    if any(upgrade.fixes for upgrade in members):
        step.kind = "security"
    elif verdict in ("safe", "unknown") or (verdict == "blocked" and is_stuck):
        step.kind = verdict
    return step


def _decisions(upgrade: Upgrade, members: list[Upgrade]) -> list[str]:
    """Return what the owner must decide, and how to lift each blocker that the step does not move."""
    moving = {member.name for member in members}
    remedies = [
        blocker.remedy
        for blocker in upgrade.blockers
        if upgrade.verdict != "safe" and blocker.version == upgrade.target and blocker.by not in moving
    ]
    tools = codemods_for(upgrade) if upgrade.verdict != "safe" and not upgrade.blocked else []
    return upgrade.decisions + remedies + [_offer(upgrade, tool) for tool in tools]


def _offer(upgrade: Upgrade, tool: Codemod) -> str:
    runs = " `--codemods` has `depbump upgrade` run it." if tool.suffixes else ""
    return f"There is a migration tool: `{' '.join(tool.words(upgrade))}` ({tool.source}).{runs}"


def _title_apart(steps: list[Step], plan: Plan) -> None:
    """Where one move has different outcomes in different projects, add the manifests to its titles."""
    manifests = {upgrade.id: upgrade.manifest for upgrade in plan.upgrades}
    places: dict[str, dict[tuple[str, str], list[str]]] = defaultdict(lambda: defaultdict(list))
    for step in steps:
        places[step.title][step.kind, step.verdict] += [manifests[id] for id in step.upgrades]
    for step in steps:
        if len(outcomes := places[step.title]) > 1:
            step.title += f" in {join_names(outcomes[step.kind, step.verdict], 3)}"


def _add_commands(steps: list[Step], plan: Plan, commands: Commands) -> None:
    upgrades = {upgrade.id: upgrade for upgrade in plan.upgrades}
    ecosystems = Counter(name for _, name in {(one.ecosystem, one.name) for one in plan.upgrades})

    def request(upgrade: Upgrade) -> str:
        name = f"{upgrade.ecosystem}:{upgrade.name}" if ecosystems[upgrade.name] > 1 else upgrade.name
        return f"{name}@{upgrade.target}"

    for step in steps:
        members = [upgrades[id] for id in step.upgrades]
        pending = [one for one in members if not one.blocked and plan.applied.get(one.id) != one.target]
        if not pending or step.kind == "blocked":
            continue
        if step.kind == "refresh":
            step.commands = [commands.refresh()]
        elif step.verdict == "safe":
            step.commands = [commands.take_safe()]
        elif step.verdict == "unknown" and any(has_checks(one.ecosystem) for one in pending):
            step.commands = [commands.verify(*map(request, pending))]
        else:
            has_edits = any(finding.counts and finding.edits for one in pending for finding in one.findings)
            step.commands = [commands.apply(*map(request, pending), fix=has_edits)]
