"""Judges one upgrade against a repo, or against another package's published code."""

import threading
from contextlib import closing
from dataclasses import replace
from functools import partial

from depbump.api.analysis import AnalysisRequest
from depbump.records.analysis import Analysis
from depbump.system.archives import Archive
from depbump.system.files import Files

from ..versions import VERSIONS
from .collector import uncollected
from .commands import commands_lost, flags_lost
from .comparing import Comparer
from .side import Effort, Side
from .usage.index import Index
from .usage.references import Reference
from .usage.tools import Tools
from .visit import Pair

THOROUGH = Effort(largest_file=1_600_000, fuel=6000, total=40_000)
BRIEF = Effort(largest_file=200_000, fuel=1600, total=4000)
"""For a bump that the package calls compatible."""
GLANCE = Effort(largest_file=300_000, fuel=400, total=2000)
"""For another package's uses, where only a proven break counts."""
_UNPACKED, _MODELLED = threading.Semaphore(4), threading.Lock()
"""Archives and syntax trees are large, and modelling holds the interpreter's lock, so more threads at once
would only cost memory."""


class JavaScript:
    def __init__(self, files: Files) -> None:
        self.index, self.tools = Index(files), Tools(files)

    def compare(self, subject: AnalysisRequest) -> Analysis:
        name = subject.dependency.name
        local = subject.dependency.alias or name
        described = _described(local)
        is_unread = described and not self.index.checks_types()
        if is_unread and subject.breaks_only:
            return Analysis()
        roots, gaps = self.index.imports(described or local, partial(self._counts, subject))
        if is_unread:
            roots = [replace(root, children=[], exports=[], everywhere=None) for root in roots]
        result = self._compare_uses(subject, roots, described) if roots else Analysis()
        result.gaps += gaps
        if subject.breaks_only:
            return result
        commands = subject.registry.metadata(name, subject.current).commands
        runs = self.tools.runs(local, commands, subject.covers)
        loads = self.tools.loads(local, subject.covers, is_imported=bool(roots))
        if described and not (roots or is_unread or _declares(subject, described)):
            loads += self.tools.configures("typescript", ["tsc"], subject.covers)  # it declares globals
        result.runs = sorted({*loads, *(site for site, _ in runs)})
        if commands or (result.runs and not roots):
            result.configures = self.tools.configures(local, commands, subject.covers)
        result.findings += [*commands_lost(subject, commands, runs), *flags_lost(subject, commands, runs)]
        return result

    def _counts(self, subject: AnalysisRequest, path: str) -> bool:
        """In another package, a large file is a bundle for browsers or for debugging."""
        is_bundle = subject.breaks_only and self.index.sizes.get(path, 0) > GLANCE.largest_file
        return subject.covers(path) and not is_bundle

    def _compare_uses(
        self, subject: AnalysisRequest, roots: list[Reference], described: str | None
    ) -> Analysis:
        compatible = VERSIONS.compatible(subject.current, subject.target)
        effort = GLANCE if subject.breaks_only else BRIEF if compatible else THOROUGH
        with (
            _UNPACKED,
            closing(_side(subject, effort, False)) as old,
            closing(_side(subject, effort, True)) as new,
        ):
            pair = Pair(described or subject.dependency.name, subject, old, new, compatible, len(roots))
            with (
                _MODELLED,
                uncollected(),
                closing(Comparer(pair, self.index, types_only=bool(described))) as comparer,
            ):
                return comparer.compare(roots)


def _declares(subject: AnalysisRequest, name: str) -> bool:
    return any(one.name == name for one in subject.project.dependencies)


def _side(subject: AnalysisRequest, effort: Effort, moved: bool) -> Side:
    archive = subject.registry.archive(subject.dependency.name, subject.target if moved else subject.current)
    return Side(archive, subject.registry, effort, partial(_types, subject, moved))


def _described(name: str) -> str | None:
    """The package that a `@types` package describes."""
    if not name.startswith("@types/"):
        return None
    stem = name.removeprefix("@types/")
    return "@" + stem.replace("__", "/") if "__" in stem else stem


def _types(subject: AnalysisRequest, moved: bool) -> Archive | None:
    """The project's separate types for the package, before the step or after it."""
    for one in subject.project.dependencies:
        if _described(one.name) == subject.dependency.name and one.current:
            version = subject.moves.get(one.name) if moved else one.current
            return subject.registry.archive(one.name, version) if version else None
    return None
