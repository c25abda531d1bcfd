"""The fixer: drafts the edits that no evidence proves. A draft is kept only if the checks then pass."""

import difflib
import re
from collections.abc import Iterator
from itertools import takewhile

from msgspec import Struct

from depbump.ai import edit_guard
from depbump.ai.agent import room
from depbump.ai.assess import cited, notes_text
from depbump.ai.file_tools import PAGE, FileTools, RejectedClaim, squeezed
from depbump.ai.privacy import Tracked, redact
from depbump.ai.runner import Runner
from depbump.ai.task import Task
from depbump.apply import fixes
from depbump.apply.choice import Group
from depbump.apply.copy import Failed, throwaway
from depbump.apply.edits import by_path, edited
from depbump.apply.output import essence
from depbump.apply.session import ApplySession
from depbump.plan.store import Store
from depbump.records.errors import DepbumpError
from depbump.records.findings import Edit, Finding
from depbump.records.plan import Upgrade
from depbump.records.project import Problem
from depbump.records.research import Research
from depbump.records.wording import count, join_names
from depbump.system.console import say
from depbump.system.files import decode
from depbump.verify.starting import run_baseline, shortcomings
from depbump.verify.trials import CheckRunner

TRIES = 3
_DURATION = re.compile(r"\b\d+(\.\d+)? ?m?s\b|(?<=duration_ms)[: ]+[\d.]+|\b0x[\da-f]{8,}")


class Replacement(Struct):
    path: str
    old: str
    new: str


class Draft(Struct):
    texts: dict[str, str] = {}
    """The whole new text of each file that was edited."""


class Fixer(Task[Draft]):
    stage = "fix"
    claims = {"edits": Replacement}
    turns = 12

    def __init__(self, name: str, desk: FileTools, brief: str, files: Tracked, broken: set[str]) -> None:
        super().__init__(name, brief, Draft(), desk)
        self.files, self.broken = files, broken
        self.inputs = files.repo.fingerprint, files.drafts, desk.papers.copy()

    def admit(self, claim: Replacement) -> None:
        if not self.files.lines(claim.path):
            raise RejectedClaim(f"{claim.path[:100]} is not a file that you may edit.")
        text = (self.files.drafts | self.result.texts).get(claim.path) or self.files.repo.text(claim.path)
        edit_guard.check(claim.path, text, claim.old, claim.new, self.broken)
        self.result.texts[claim.path] = text.replace(claim.old, claim.new)


def draft(job: ApplySession, groups: list[Group], base: list[Group]) -> None:
    """Adds to the `fixes` of each group that still breaks. `base` is what those groups build on."""
    broken = [group for group in groups if _findings(job, group, "breaks")]
    worth = [group for group in broken if job.is_named or _could_be_safe(job, group)]
    mended = []
    if worth:
        with throwaway(job.repo) as copy:  # of its own, as the drafts run in it
            bench = CheckRunner(copy, job.mover, base + worth)
            if any(map(bench.is_tested, worth)):
                bench.require_tools(base + worth)
                run_baseline(bench)
                for line in shortcomings(bench, bench.checks, bench.needed):
                    say(line)
            mended = Workshop(job, bench, list(base)).mend(worth)
    for group in broken:
        if group not in mended and not job.is_named:
            group.fixes = []


def _could_be_safe(job: ApplySession, group: Group) -> bool:
    """A draft that would not be taken is not paid for."""
    breaking, doubted = (
        {site for one in _findings(job, group, effect) for site in one.sites}
        for effect in ("breaks", "review")
    )
    if others := doubted - breaking:
        command = f"depbump apply --fix --ai --only {group.members[0][0].name}"
        say(f"{group.title} also has {count(len(others), 'line')} to read. To take it anyway: {command}")
    return not others


def _findings(job: ApplySession, group: Group, *effects: str) -> list[Finding]:
    """A new assessment repeats neither what a model saw nor what the checks said."""
    found = []
    for upgrade, _ in group.members:
        now = fixes.standing(job.reassessed.get(upgrade.id, upgrade), *effects)
        others = [
            one for one in fixes.standing(upgrade, *effects) if one.by_model or one.kind == "check-failed"
        ]
        found += now + [one for one in others if one not in now]
    return found


class Workshop:
    def __init__(self, job: ApplySession, bench: CheckRunner, taken: list[Group]) -> None:
        self.job, self.bench, self.taken = job, bench, taken
        self.output = Store(job.context, job.repo)
        self.crew = Runner(job.context, self.output)

    def mend(self, groups: list[Group]) -> list[Group]:
        """Each is tried on top of those before it."""
        self.output.reopen()
        for group in groups:
            proven = group.fixes
            if cause := self._mend(group):
                group.fixes = proven
                say(f"{group.title}: no draft was kept, as {cause}.")
            else:
                self.taken.append(group)
                files = join_names(by_path(set(group.fixes) - set(proven)), 10)
                say(f"{group.title}: the checks pass with a model's edits to {files}. Read them.")
        self.output.record(finished=True)
        for spent in self.crew.spending.values():
            say(f"{spent.model}: {count(spent.requests, 'request')}, {spent.input + spent.output:,} tokens.")
            self.job.plan.spending = [one for one in self.job.plan.spending if one.stage != "fix"] + [spent]
        if fault := self.crew.client.fault:
            self.job.faults.append(Problem("--ai", fault))
        return [group for group in groups if group in self.taken]

    def _mend(self, group: Group) -> str:
        """Gives the cause of a failure."""
        if not self.bench.is_tested(group):
            return "no passing check could confirm one (see --check)"
        repo = self.job.repo
        texts = {path: decode(edited(repo.read(path), edits)) for path, edits in by_path(group.fixes).items()}
        findings = _findings(self.job, group, "breaks", "review")
        broken = {word for one in findings for word in re.findall(r"[\w$]+", one.subject)}
        failure = self.bench.attempt([*self.taken, group])
        for number in range(1, TRIES + 1):
            say(f"{group.title}: drafting edits, try {number} of {TRIES}")
            task = self._fixer(group, number, Tracked(repo, texts), findings, failure, broken)
            [result] = self.crew.run([task])
            if not result or not result.texts:
                return self.crew.failures.get(task, "the model offered no edit that is allowed")
            texts |= result.texts
            group.fixes = [edit for path in texts for edit in differences(path, repo.text(path), texts[path])]
            assessed = self._assess(group)
            findings = [one for upgrade in assessed.values() for one in fixes.standing(upgrade, "breaks")]
            if not (failure := self.bench.attempt([*self.taken, group])) and not findings:
                self.job.reassessed |= assessed
                return ""
        return f"after {TRIES} tries " + (
            f"`{failure.command}` still failed" if failure else "a line still broke"
        )

    def _assess(self, group: Group) -> dict[str, Upgrade]:
        copy = self.bench.copy
        copy.reset()
        copy.edit(group.fixes)
        assessed = fixes.assess(self.job.context, copy, [group])
        return {one.id: assessed.get(one.id, one) for one, _ in group.members}

    def _fixer(
        self,
        group: Group,
        number: int,
        files: Tracked,
        findings: list[Finding],
        failure: Failed | None,
        broken: set[str],
    ) -> Fixer:
        desk, share = FileTools(files), min(2 * PAGE, room(self.job.context.settings.ai_window) // 2)
        desk.papers["@notes"] = redact("\n".join(notes_text(self._research(one)) for one, _ in group.members))
        lines = redact("\n".join(line for finding in findings for line in _told(finding, files)))
        parts = [f"Upgrade: {group.title}", desk.excerpt("@findings", lines, share)]
        if failure:  # without what differs from run to run, so that a draft is paid for once
            output = redact(_DURATION.sub("", f"$ {failure.command}\n{failure.output}"), is_config=True)
            desk.papers["@output"] = output
            parts += ["The checks fail; `@output` has it all.", desk.excerpt("@gist", essence(output), share)]
        return Fixer(f"{group.members[0][0].id}-{number}", desk, "\n".join(parts), files, broken)

    def _research(self, upgrade: Upgrade) -> Research:
        try:
            return self.output.read_research(upgrade.research)
        except DepbumpError:
            return Research(ecosystem="", name=upgrade.name, current="", target="")


def _told(finding: Finding, files: Tracked) -> Iterator[str]:
    yield f"{finding.effect}: {finding.summary} {finding.fix}"
    yield from [f"  notes: {squeezed(finding.quote)[:400]}"] * bool(finding.quote)
    yield from (f"  {cited(site, files)}" for site in finding.sites)


def differences(path: str, before: str, after: str) -> Iterator[Edit]:
    """As narrow as can be, so that the edits of two upgrades seldom overlap."""
    old, new = (re.findall(r".*\n|.+", text) for text in (before, after))
    for change, start, end, low, high in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if change != "equal":
            was, now = "".join(old[start:end]), "".join(new[low:high])
            head = _shared(was.partition("\n")[0], now)
            tail = _shared(was[head:][::-1], now[head:][::-1])
            yield Edit(path, start + 1, head, was[head : len(was) - tail], now[head : len(now) - tail])


def _shared(one: str, other: str) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))
