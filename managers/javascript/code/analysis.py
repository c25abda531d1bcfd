"""Judges one upgrade against a repo, or against another package's published code."""

import threading

from depbump.archives import Archive
from depbump.files import Files
from depbump.protocols import Subject
from depbump.records.impact import Comparison

from ..versions import VERSIONS
from .commands import commands_lost, flags_lost
from .comparing import Comparer
from .side import Effort, Side
from .usage.index import Index
from .usage.references import Reference
from .usage.tools import Tools
from .visit import Pair

THOROUGH = Effort(largest_file=1_600_000, fuel=6000, total=150_000)
BRIEF = Effort(largest_file=300_000, fuel=2500, total=20_000)
"""For a bump that the package calls compatible."""
_MODELLING = threading.Semaphore(2)
"""Syntax trees are large and the work holds the interpreter's lock, so more threads would only cost memory."""


class JavaScript:
    def __init__(self, files: Files) -> None:
        self.index, self.tools = Index(files), Tools(files)

    def compare(self, subject: Subject) -> Comparison:
        name = subject.dependency.name
        local = subject.dependency.alias or name
        described = _described(local)
        roots, gaps = self.index.imports(described or local, subject.covers)
        if described:
            roots = [
                root for root in roots if self.index.is_checked(root.path) or root.exports or root.children
            ]
        result = self._compare_uses(subject, roots, described) if roots else Comparison()
        result.gaps += gaps
        if subject.breaks_only:
            return result
        commands = subject.registry.metadata(name, subject.current).commands
        runs = self.tools.runs(local, commands, subject.covers)
        result.runs = sorted({site for site, _ in runs})
        if commands or (runs and not roots):
            result.configures = self.tools.configures(local, commands, subject.covers)
        result.findings += [*commands_lost(subject, commands, runs), *flags_lost(subject, commands, runs)]
        return result

    def _compare_uses(self, subject: Subject, roots: list[Reference], described: str | None) -> Comparison:
        registry, name, project = subject.registry, subject.dependency.name, subject.project
        compatible = VERSIONS.compatible(subject.current, subject.target)
        archives = [registry.archive(name, version) for version in (subject.current, subject.target)]
        for archive in archives:
            len(archive.names)  # downloads it, before any other thread has to wait
        with _MODELLING:
            old, new = (
                Side(
                    archive,
                    registry,
                    BRIEF if compatible else THOROUGH,
                    lambda moved=moved: _types(subject, moved),
                )  # type: ignore[misc]
                for archive, moved in zip(archives, (False, True), strict=True)
            )
            pair = Pair(
                described or name,
                subject.target,
                old,
                new,
                compatible,
                project.runtime,
                project.runtime_source,
                subject.covers,
            )
            try:
                return Comparer(pair, self.index, bool(described), subject.breaks_only).compare(roots)
            finally:
                old.close()
                new.close()
                pair.essences.clear()


def _described(name: str) -> str | None:
    """The package that a `@types` package describes."""
    if not name.startswith("@types/"):
        return None
    stem = name.removeprefix("@types/")
    return "@" + stem.replace("__", "/") if "__" in stem else stem


def _types(subject: Subject, moved: bool) -> Archive | None:
    """The project's separate types for the package, before the step or after it."""
    for one in subject.project.dependencies:
        if _described(one.name) == subject.dependency.name and one.current:
            version = subject.moves.get(one.name) if moved else one.current
            return subject.registry.archive(one.name, version) if version else None
    return None
