"""Orders the upgrades into steps: security fixes, the safe batch, the work, then what is stuck."""

import re
import shlex
from collections import defaultdict

from depbump.api import plugins
from depbump.api.editing import Command, Move
from depbump.project.selection import matches
from depbump.records.findings import VERDICTS, worst
from depbump.records.plan import Plan, Step, Upgrade
from depbump.records.project import Project
from depbump.records.wording import count, join_names
from depbump.system.files import Files

ORDER = "security", "safe", "work", "blocked", "unknown"
_FLOOR = re.compile(r"\S+ needs (.+), and the project declares no (.+) version")


def arrange(plan: Plan, repo: Files, projects: list[Project]) -> None:
    """Sets the plan's steps from its upgrades."""
    homes = {(project.ecosystem, project.manifest): project for project in projects}
    names = {upgrade.id: upgrade.name for upgrade in plan.upgrades}
    groups = defaultdict(list)
    for upgrade in plan.upgrades:
        groups[upgrade.ecosystem, upgrade.group].append(upgrade)
    steps, safe = [], []
    for group in groups.values():
        step = _step(group)
        if step.kind == "safe":
            safe += group
            continue
        first = [names[id] for upgrade in group for id in upgrade.needs]
        if step.kind != "security" and (ready := [one for one in group if one.verdict == "safe"]):
            safe += ready  # `apply` takes them, with their partners as far as those are safe
            step = _step(group := [one for one in group if one.verdict != "safe"])
            first += [one.name for one in ready]
        if first:
            step.decisions.insert(0, f"Take the safe upgrades first: it builds on {join_names(first)}.")
        if plan.base is None and step.kind != "blocked":  # a branch under review has already made its moves
            free = [upgrade for upgrade in group if not upgrade.blocked]
            step.commands = [_take(group, plan)] if step.verdict == "safe" else _commands(free, repo, homes)
        steps.append(step)
    _title_apart(steps, plan)
    if safe:
        steps.append(batch := _step(safe))
        used = {upgrade.name for upgrade in plan.upgrades if not upgrade.unused}
        unused = [upgrade.name for upgrade in safe if upgrade.name not in used]
        question = f"Still needed? Nothing found imports, runs or depends on {join_names(unused, 12)}."
        batch.decisions = _floors(safe) + ([question] if unused else batch.decisions)
        moves = {(upgrade.ecosystem, upgrade.name, upgrade.current, upgrade.target) for upgrade in safe}
        batch.title = f"Take {count(len(moves), 'safe upgrade')}"
        batch.commands = ["depbump apply"] * (plan.base is None)
    plan.steps = sorted(
        steps,
        key=lambda step: (ORDER.index(step.kind), VERDICTS.index(step.verdict), -step.lines, step.title),
    )


def _step(group: list[Upgrade]) -> Step:
    verdict = worst(upgrade.verdict for upgrade in group)
    standing = [
        one for upgrade in group for one in upgrade.findings if one.effect != "info" and one.accepted is None
    ]
    sites = {site for finding in standing for site in finding.sites}
    stuck = any(upgrade.blocked for upgrade in group)
    step = Step(
        kind="work",
        title=join_names(f"{upgrade.name} {upgrade.current} → {upgrade.target}" for upgrade in group),
        verdict=verdict,
        upgrades=[upgrade.id for upgrade in group],
        why_together=list(dict.fromkeys(reason for upgrade in group for reason in upgrade.together)),
        lines=len(sites),
        files=len({site.path for site in sites}),
        decisions=list(
            dict.fromkeys(decision for upgrade in group for decision in _decisions(upgrade, group))
        ),
    )
    if any(upgrade.fixes for upgrade in group):
        step.kind = "security"
    elif verdict in ("safe", "unknown") or (verdict == "blocked" and (stuck or not sites)):
        step.kind = verdict
    return step


def _decisions(upgrade: Upgrade, group: list[Upgrade]) -> list[str]:
    names = {member.name for member in group}
    settling = [
        blocker.remedy
        for blocker in upgrade.blockers
        if upgrade.verdict != "safe" and blocker.version == upgrade.target and blocker.by not in names
    ]
    if upgrade.verdict == "unknown" and upgrade is next(one for one in group if one.verdict == "unknown"):
        check = shlex.join(["depbump", "verify", "--only", upgrade.name])
        settling.append(f"`{check}` tries it against the project's own checks.")
    return upgrade.decisions + settling


def _floors(safe: list[Upgrade]) -> list[str]:
    """One line for the runtimes that the batch needs, where the project declares none."""
    needing, languages = defaultdict(list), []
    for upgrade in safe:
        for found in filter(None, map(_FLOOR.match, upgrade.notices)):
            needing[found[1]].append(upgrade.name)
            languages.append(found[2])
    needs = "; ".join(f"{runtime} for {join_names(names)}" for runtime, names in needing.items())
    remark = f"The project declares no {join_names(languages)} version. Check that yours fits: {needs}."
    return [remark] if needs else []


def _title_apart(steps: list[Step], plan: Plan) -> None:
    """Where one move has different outcomes in different projects, each step says where it holds."""
    manifests = {upgrade.id: upgrade.manifest for upgrade in plan.upgrades}
    places: dict[str, dict[tuple[str, str], list[str]]] = defaultdict(lambda: defaultdict(list))
    for step in steps:
        places[step.title][step.kind, step.verdict] += [manifests[id] for id in step.upgrades]
    for step in steps:
        if len(outcomes := places[step.title]) > 1:
            step.title += f" in {join_names(outcomes[step.kind, step.verdict], 3)}"


def _take(safe: list[Upgrade], plan: Plan) -> str:
    """`--only` takes a package's group in every project, whatever its verdict there."""
    name = safe[0].name
    reached = {(one.ecosystem, one.group) for one in plan.upgrades if matches(name, one)}
    is_safe = all(one.verdict == "safe" for one in plan.upgrades if (one.ecosystem, one.group) in reached)
    return shlex.join(["depbump", "apply", *["--only", name] * is_safe])


def _commands(upgrades: list[Upgrade], repo: Files, homes: dict[tuple[str, str], Project]) -> list[str]:
    moves = defaultdict(list)
    for upgrade in upgrades:
        moves[upgrade.ecosystem, upgrade.manifest].append(Move(upgrade, upgrade.target))
    lines = [
        _shell_line(command)
        for (ecosystem, manifest), ours in moves.items()
        for command in plugins.ecosystem(ecosystem)
        .editor(repo)
        .instructions(homes[ecosystem, manifest], ours)
    ]
    if any(line.startswith("depbump apply ") for line in lines):
        # It moves the whole group, and a tool's own command may need its edits to be there first.
        requests = dict.fromkeys(f"{upgrade.name}@{upgrade.target}" for upgrade in upgrades)
        return [shlex.join(["depbump", "apply", *(word for one in requests for word in ("--only", one))])]
    return list(dict.fromkeys(lines))


def _shell_line(command: Command) -> str:
    line = " ".join(
        [*(f"{name}={shlex.quote(value)}" for name, value in command.env.items()), shlex.join(command.argv)]
    )
    return f"(cd {shlex.quote(f'./{command.folder}')} && {line})" if command.folder else line
