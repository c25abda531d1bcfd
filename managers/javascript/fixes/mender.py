"""Adds to each observation the best fix that the evidence offers."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from itertools import chain

from msgspec.structs import replace

from depbump.api.analysis import AnalysisRequest
from depbump.records.analysis import Observation
from depbump.records.findings import Edit, Site

from ...analysis.replacements import Trial
from ...common.syntax import line
from ..code.model.package import callable_of
from ..code.model.values import kind_of
from ..code.rules.tool_code import ToolCode
from ..code.rules.type_changes import kept_type_arguments
from ..code.rules.visit import Visit
from ..code.source import child, field, parts
from ..code.usage.references import Reference
from ..mocks import Tests
from . import calls, modules, paths, settings
from .imports import Import
from .names import Member
from .options import Option
from .overlaps import reconciled
from .source_file import SourceFile, bound_by
from .successors import History, advised, is_choice, own_warnings
from .trials import Proposal, with_best

Examine = Callable[[Visit], list[Observation]]
_OF_MODULES = "esm-only", "now-under-default", "module-not-callable", "default-removed"
_OF_ARGUMENTS = "parameter-removed", "signature-changed"
_OF_NAMES = (
    "name-removed member-removed name-nowhere name-undeclared now-a-stub read-throws type-removed deprecated"
).split()


class Mender:
    """Finds the fixes for one upgrade, and makes their edits fit together."""

    def __init__(self, tests: Tests, request: AnalysisRequest, had_failure: Callable[[], bool]) -> None:
        """`had_failure` tells whether a download failed, so that some advice may be missing."""
        self.files = files = tests.files
        self.request, self.history = request, History(request)
        self._tests, self.had_failure = tests, had_failure
        claims: dict[str, dict[str, int]] = defaultdict(dict)
        self.read = claims.keys()
        """The files that fixes were sought in."""
        self._file = lru_cache(4)(lambda path: SourceFile(path, files.text(path), claims[path]))
        self._modules: dict[Reference, Observation] = {}
        """The fix of each import that was mended as a whole."""
        self._exports: dict[Reference, str] = {}
        """The export that each such import is bound to, or "" if none is."""
        self._imports: dict[Reference, None] = {}

    @cached_property
    def key(self) -> object:
        """All that the fixes depend on, apart from the comparison and the files that were `read`."""
        request = self.request
        versions = [(one.name, one.current) for one in request.project.dependencies]
        return request.replacements, request.moves, versions, self.history.versions_between, self._mocks

    def finish(self, observations: list[Observation]) -> list[Observation]:
        """Return the observations with edits that fit together, and leave no unused import or bad syntax."""
        found, by_path = reconciled(observations), defaultdict(list)
        for one in filter(_is_edited, found):
            by_path[_edits(one)[0].path].append(one)
        for root in (one for one in self._imports if one.path in by_path):
            self._drop_if_unused(root, by_path[root.path])
        for path in by_path:
            if not self._file(path).parses_after(
                [edit for one in by_path[path] for edit in _edits(one, path)]
            ):
                for one in by_path[path]:
                    one.edits, one.likely_edits = [], []
        return found

    def _drop_if_unused(self, root: Reference, here: list[Observation]) -> None:
        edits = [edit for one in here for edit in _edits(one, root.path)]
        taking, dropping = Import(self._file(root.path), root).if_unused_after(edits)
        takers = [one for one in here if taking.intersection(_edits(one))]
        if len({(bool(one.edits), one.kind == "deprecated") for one in takers}) == 1:  # all are made, or none
            for one in takers:
                (one.edits or one.likely_edits).extend(dropping)

    def mend(self, visit: Visit, observed: Observation, examine: Examine) -> list[Observation]:
        """Return the observation with its fix, then the breaks that show once that is made.

        Code that is ready for the change is not edited.
        """
        rule = observed.rule.partition(".")[2]
        named = visit.parent if visit.is_call and visit.parent else visit
        self._imports[visit.root.reference] = None
        if rule == "type-arity" and visit.reference.step == "member":
            return self._where_miscounted(visit, observed)
        if rule in _OF_MODULES or (rule == "type-removed" and named.reference.name == "default"):
            whole = named if named.reference.name == "default" or not named.parent else visit.root
            found = self._mend_module(whole, observed, examine)
        elif named.parent and named.reference.step == "member" and self._goes_with_module(named):
            found = self._mend_module(named.parent, observed, examine)
        else:
            mended, then = observed, list[Visit]()
            for proposals in self._stages(rule, visit, named, observed):
                mended, then = with_best(mended, proposals)
                if _is_edited(mended) or observed.guarded or rule == "deprecated":
                    break
            if mended.edits and (visit.is_mixed or (rule in _OF_NAMES and self._may_miss_the_name(named))):
                mended = replace(mended, edits=[], likely_edits=mended.edits)
            found = self._with_later(mended, [] if rule == "deprecated" else then, examine)
        return [replace(found[0], edits=[], likely_edits=[])] if observed.guarded else found

    def _may_miss_the_name(self, member: Visit) -> bool:
        """Return whether code that is not edited may count on a member's old name: a `...rest`, or a mock."""
        name, label = member.reference.name, self._file(member.reference.path).node_at(member.reference)
        holder = label.parent if label else None
        if holder and holder.type in ("pair_pattern", "object_assignment_pattern"):
            holder = holder.parent
        if holder and holder.type == "object_pattern" and child(holder, "rest_pattern"):
            return True
        spelt = re.escape(name)
        word = re.compile(
            rf"""["'`]{spelt}["'`]|(?<![\w$.]){spelt} *:|exports\.{spelt} *=|export \w+ {spelt}\b"""
        )
        return any(map(word.search, self._mocks))

    @cached_property
    def _mocks(self) -> list[str]:
        """The code of the tests that name the package, and may put a double in place of something."""
        package = self.request.dependency.alias or self.request.dependency.name
        return [
            code
            for path, code in self._tests.with_doubles()
            if self.request.covers(path) and package in path + code
        ]

    def _where_miscounted(self, visit: Visit, observed: Observation) -> list[Observation]:
        """Leave out the lines that give a generic a number of type arguments that it still takes."""
        file = self._file(visit.reference.path)
        counts = kept_type_arguments(visit.shape(visit.pair.old), visit.shape(visit.pair.new)) or set()
        label = file.node_at(visit.reference)
        local = bound_by(label) if label else None
        uses = file.scopes.uses(local) if local else [label.parent] if label and label.parent else []
        given = [
            (Site(file.path, line(one)), len(parts(field(one.parent, "type_arguments")))) for one in uses
        ]
        right = {site for site, _ in given} - {site for site, count in given if count not in counts}
        sites = [site for site in observed.sites if site not in right]
        return [replace(observed, sites=sites)] if sites else []

    def _mend_module(self, whole: Visit, observed: Observation, examine: Examine) -> list[Observation]:
        """Each line that uses the module has the same fix, so it is found once."""
        later: list[Observation] = []
        if whole.reference not in self._modules:
            self._modules[whole.reference] = observed  # what lies behind the fix may lead here again
            proposals = modules.for_export(self._file(whole.root.reference.path), whole, self.history)
            self._modules[whole.reference], *later = self._with_later(
                *with_best(observed, proposals), examine
            )
        known = self._modules[whole.reference]
        return [replace(observed, fix=known.fix, edits=known.edits, likely_edits=known.likely_edits), *later]

    def _with_later(self, mended: Observation, steps: list[Visit], examine: Examine) -> list[Observation]:
        """Judge and mend the steps that follow a fix.

        No edit is made if a call of the replacement stays broken, as that may turn an error into silence.
        """
        later, is_stuck, todo, nearest = [], False, list(steps), set(steps)
        while todo:
            step = todo.pop()
            found = list(filter(None, (self.mend(step, one, examine) for one in examine(step))))
            later += [one for each in found for one in each]
            broken = [one for one, *_ in found if one.certainty == "proven"]
            todo += [] if broken else step.children
            misfits = [one for one, *_ in found if one in broken or one.kind in _OF_ARGUMENTS]
            is_stuck |= (
                step in nearest
                and (step.is_call or step.reference.name == "default")
                and not all(map(_is_edited, misfits))
            )
        if is_stuck:
            lines = {step.reference.site for step in steps}
            later = [one for one in later if lines.intersection(one.sites)]
            return [replace(one, edits=[], likely_edits=[]) for one in (mended, *later)]
        if mended.likely_edits:
            later = [replace(one, edits=[], likely_edits=one.edits + one.likely_edits) for one in later]
        return [mended, *later]

    def _goes_with_module(self, member: Visit) -> bool:
        """Return whether a member of a module that was a function is on the export that is called now."""
        whole, new = member.parent, member.pair.new
        if (
            whole is not member.root
            or not whole.is_called
            or kind_of(callable_of(whole.after.value)) == "function"
        ):
            return False
        if whole.reference not in self._exports:
            found = modules.for_export(self._file(whole.reference.path), whole, self.history)
            bound = next((one for one, trial in found if trial.edits and trial.fits is not False), None)
            self._exports[whole.reference] = bound.new if bound and bound.kind == "name" else ""
        export = self._exports[whole.reference]
        return bool(export and new.has(new.member(whole.after.value, export), member.reference.name))

    def _stages(
        self, rule: str, visit: Visit, named: Visit, observed: Observation
    ) -> Iterator[Iterator[Proposal]]:
        """Yield the proposals in groups. The later ones need downloads, and are for when there is no edit."""
        if rule == "module-removed" or (rule == "type-removed" and not visit.parent):
            yield paths.for_path(self._file(visit.reference.path), visit)
        elif rule in _OF_NAMES and named.reference.step == "member" and named.reference.name != "default":
            file = self._file(named.reference.path)
            member = Member(file, named, self.history, observed.quote)
            said = [(observed.quote, True), *own_warnings(named)]
            if rule != "deprecated":
                yield chain(modules.for_listed(file, named), modules.beside_default(file, named))
            yield chain(member.proposals(), paths.for_listed(file, named) if rule != "deprecated" else ())
            said += self.history.said_of(member.name, named)
            plain = (one for one in said if not is_choice(one[0]))
            yield paths.renamed_elsewhere(
                file, named, chain(advised(plain, member.name), self.history.noted(named.name))
            )
            yield paths.in_another_package(file, named, (message for message, _ in said))
            yield member.from_versions_between()
        elif rule in ("option-unread", "option-undeclared"):
            option = Option(self._file(visit.reference.path), visit, observed, self.history)
            yield option.proposals()
            yield option.from_versions_between()
        elif visit.is_call:
            yield calls.for_call(self._file(visit.reference.path), visit, observed)

    def mend_setting(self, observed: Observation, commands: list[str], code: ToolCode | None) -> Observation:
        """Return the observation of a command, a flag or a config key, with the word to write in its place.

        `commands` are those that the target newly installs, and `code` is the target's.
        """
        found = (
            settings.for_setting(observed, self.history, code)
            if code
            else settings.for_command(observed, self.request, commands)
        )
        trials = (
            (one, Trial(f"Use `{one.new}`.", settings.reworded(self.files, observed, one), None))
            for one in found
        )
        return with_best(observed, trials)[0]


def _edits(observed: Observation, path: str = "") -> list[Edit]:
    return [edit for edit in observed.edits + observed.likely_edits if path in ("", edit.path)]


def _is_edited(observed: Observation) -> bool:
    return bool(observed.edits or observed.likely_edits)
