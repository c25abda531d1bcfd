"""The fixer: one try at the edits that make a repo work with an upgrade. It has no shell and no web."""

import re
from collections.abc import Iterator

from msgspec import Struct

from depbump.ai import edit_guard
from depbump.ai.agent import brief_room
from depbump.ai.brief import NOTES, cited
from depbump.ai.errors import RejectedClaim
from depbump.ai.file_tools import FileTools, Folder, clipped, squeezed
from depbump.ai.package_files import PackageMove
from depbump.ai.privacy import Tracked
from depbump.ai.task import Task
from depbump.apply.output import essence
from depbump.records.findings import Finding
from depbump.verify.redaction import redact
from depbump.verify.trials import Failure

ROOM = 12_000
"""Characters of findings in the brief, and as many of failures."""
MOST_FRAMES = 3
_VARYING = re.compile(r"\b\d+(\.\d+)? ?m?s\b|(?<=duration_ms)[: ]+[\d.]+|\b0x[\da-f]{8,}")
"""Durations and addresses. With them in its brief, the same try would be paid for in every run."""


class Replacement(Struct):
    path: str
    old: str
    new: str


class Draft(Struct):
    texts: dict[str, str] = {}
    """The whole new text of each file that was edited."""


class FixRequest(Struct, kw_only=True):
    """What a fixer starts from."""

    title: str
    moves: list[PackageMove]
    notes: str
    broken: set[str]
    """The words in the names that the upgrade broke. Only these may change in a test."""
    findings: list[Finding]
    failure: Failure | None
    earlier: list[str] = []
    """What came of each try so far."""


class Fixer(Task[Draft]):
    """Offers edits to the files as the earlier tries left them."""

    stage = "fix"
    claims = {"edits": Replacement}
    turns = 20
    effort = "high"
    usual_reads = 4

    def __init__(self, name: str, request: FixRequest, files: Tracked, window: int) -> None:
        self.request, self.files = request, files
        first, *others = request.moves
        folders: dict[str, Folder] = {"": files} | first.folders()
        for move in others:
            folders |= move.folders(f"@deps/{move.name}/")
        tools, room = FileTools(folders, window), min(ROOM, brief_room(window) // 3)
        tools.documents[NOTES] = request.notes or "No notes were found."
        parts = [f"Upgrade: {request.title}"]
        parts += [f"The folders of {move.name} are under `@deps/{move.name}/`." for move in others]
        if request.earlier:
            parts += [
                "Earlier tries:",
                tools.excerpt("@tries", redact("\n".join(request.earlier)), room // 3),
            ]
        if findings := redact("\n".join(line for one in request.findings for line in _finding(one, files))):
            parts.append(tools.excerpt("@findings", findings, room))
        if failure := request.failure:
            output = tools.documents["@output"] = _normalized(f"$ {failure.command}\n{failure.output}")
            failures = _normalized("\n".join(_diagnostics(failure, files))) or essence(output)
            opening = "These are new with the upgrade. `@output` has all that the check printed."
            parts += [opening, tools.excerpt("@failures", failures, room)]
        super().__init__(name, "\n".join(parts), Draft(), tools)
        self.inputs = files.repo.fingerprint, files.drafts, dict(tools.documents)

    def admit(self, claim: Replacement) -> None:
        if not self.files.lines(claim.path):
            raise RejectedClaim(f"{claim.path[:100]} is not a file that you may edit.")
        text = (self.files.drafts | self.result.texts).get(claim.path) or self.files.repo.text(claim.path)
        edit_guard.check(claim.path, text, claim.old, claim.new, self.request.broken)
        self.result.texts[claim.path] = text.replace(claim.old, claim.new)


def _finding(finding: Finding, files: Tracked) -> Iterator[str]:
    yield f"{finding.effect}: {finding.summary} {finding.fix}"
    if finding.quote:
        yield f"  notes: {clipped(squeezed(finding.quote), 600)}"
    yield from (f"  {cited(site, files)}" for site in finding.sites)
    for edit in finding.likely_edits:
        if files.lines(edit.path):
            yield f"  a likely edit at {edit.path}:{edit.line}: {edit.new!r} in place of {edit.old!r}"


def _diagnostics(failure: Failure, files: Tracked) -> Iterator[str]:
    """Yield each new failure's message, and the repo's own lines that led to it."""
    folder = failure.check.command.folder if failure.check else ""
    for one in failure.diagnostics:
        if one.message:
            yield clipped(squeezed(f"{one.test}: {one.message}" if one.test else one.message), 600)
            yield from (
                f"  {cited(site, files)}" for site in failure.code.own_sites(one.frames, folder)[:MOST_FRAMES]
            )


def _normalized(text: str) -> str:
    """Return a check's output without its secrets, durations and memory addresses."""
    return redact(_VARYING.sub("", text), is_config=True)
