"""Adds to each observation the best fix that the evidence offers."""

import re
from collections.abc import Iterator
from itertools import chain

from depbump.api.analysis import AnalysisRequest
from depbump.records.analysis import Observation
from depbump.records.findings import Edit
from depbump.system.files import Files

from ...analysis.replacements import Replacement, Trial, advice, advice_in_notes
from ..code.rules.tools import ToolCode
from ..code.rules.visit import Visit
from ..code.usage.references import Reference
from . import calls, modules, names
from .source_file import SourceFile
from .trials import Proposal, with_best

_OF_MODULES = "esm-only", "now-under-default", "module-not-callable", "default-removed"
_OF_NAMES = "name-removed", "member-removed", "name-nowhere", "now-a-stub", "type-removed", "deprecated"


class Mender:
    def __init__(self, files: Files, request: AnalysisRequest) -> None:
        self.files, self.request = files, request
        self._last: SourceFile | None = None

    def mend(self, visit: Visit, observed: Observation) -> Observation:
        """Return the observation of a step with its fix. Code that is ready for the change is not edited."""
        mended = with_best(observed, self._proposals(visit, observed))
        if observed.guarded:
            mended.edits, mended.likely_edits = [], []
        return mended

    def _file(self, reference: Reference) -> SourceFile:
        if not self._last or self._last.path != reference.path:
            self._last = SourceFile(reference.path, self.files.text(reference.path))
        return self._last

    def _proposals(self, visit: Visit, observed: Observation) -> Iterator[Proposal]:
        rule = observed.rule.partition(".")[2]
        named = visit.parent if visit.is_call and visit.parent else visit
        if rule == "module-removed" or (rule == "type-removed" and not visit.parent):
            return modules.for_path(self._file(visit.reference), visit)
        if rule in _OF_MODULES:
            whole = named if named.reference.name == "default" or not named.parent else visit.root
            return modules.for_export(self._file(visit.root.reference), whole)
        file = self._file(named.reference if rule in _OF_NAMES else visit.reference)
        if rule in _OF_NAMES and named.reference.step == "member":
            renames = names.renamed(file, named, named.after.owner, observed.quote)
            return renames if rule == "deprecated" else chain(renames, names.in_another_module(file, named))
        if rule in ("option-unread", "option-undeclared"):
            return names.option_renamed(file, visit, observed)
        return calls.for_call(file, visit, observed) if visit.is_call else iter(())

    def mend_setting(self, observed: Observation, commands: list[str], code: ToolCode | None) -> Observation:
        """Return the observation of a command, a flag or a config key, with the word to write in its place.

        `commands` are those that the target newly installs, and `code` is the target's.
        """
        word = observed.subject.rpartition("(")[2].rstrip(")")
        if observed.rule.endswith("command-removed"):
            found = [Replacement("name", word, one, "likeness") for one in commands if len(commands) == 1]
        else:
            found = [
                *advice(observed.quote, word, "keyword"),
                *advice_in_notes(self.request.replacements, word, "keyword"),
            ]
            is_setting = not observed.rule.endswith("config-file-unread")
            found = [
                one
                for one in found
                if is_setting and code and code.has(one.new.lstrip("-").rpartition("/")[2])
            ]
        return with_best(
            observed,
            ((one, Trial(f"Use `{one.new}`.", self._reworded(observed, one), None)) for one in found),
        )

    def _reworded(self, observed: Observation, replacement: Replacement) -> list[Edit]:
        """Return an edit for each line that has the word once. A nested key cannot just take its place."""
        edits = []
        pattern = re.compile(rf"""(?<![\w/-]){re.escape(replacement.old)}(?![\w/-])""")
        for site in observed.sites if "." not in replacement.new else ():
            row = self.files.text(site.path).split("\n")[site.line - 1]
            is_script = site.path.endswith("package.json") and observed.kind == "tool-changed"
            found = list(pattern.finditer(row, row.find('":') + 1 if is_script else 0))
            if len(found) == 1:
                edits.append(Edit(site.path, site.line, found[0].start(), replacement.old, replacement.new))
        return edits
