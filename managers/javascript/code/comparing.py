"""Walks every use through both versions, and gathers what each check finds."""

from collections.abc import Hashable, Iterator
from functools import cached_property

from msgspec.structs import replace

from depbump.records.analysis import Analysis
from depbump.records.findings import Finding

from . import behaviour, calls, loading, names, typed, undecided, whole
from .difference import Difference
from .documents import Documents
from .escapes import Escapes
from .model.values import Foreign, kind_of, options
from .side import Outcome, callable_of
from .usage.index import Index
from .usage.references import Argument, Reference
from .uses import describe
from .visit import Pair, Visit, function_of

DEEPEST = 200
"""Steps from an import."""
MOST_COSTLY = 3
"""After this many calls of one function that are too long to follow, literals no longer tell calls apart."""
NOTHING = Outcome()
_UNJUDGED: tuple[list[Finding], None] = [], None
_OF_CODE = "code-changed", "rewritten", "raise-added", "default-changed", "feature-removed"
_LABELS = "displayName", "propTypes"
"""What any component may have or lack."""


class Comparer:
    def __init__(self, pair: Pair, index: Index, types_only: bool) -> None:
        self.pair, self.index = pair, index
        self.types_only, self.breaks_only = types_only, pair.subject.breaks_only
        self._visits: list[Visit] = []
        self.escapes = Escapes(pair, index)
        self.result = Analysis(harmless=True)
        self._differences: dict[tuple[Outcome, Outcome, bool], Difference] = {}
        self._walked: set[Reference] = set()
        self._costly: dict[Hashable, int] = {}
        self._firsts: dict[Hashable, Visit] = {}
        self._judged: dict[Hashable, tuple[list[Finding], Difference | None]] = {}
        """A large repo repeats the same few uses, and each is judged once unless it has a fix of its own."""

    def close(self) -> None:
        """Breaks the cycles that would keep the syntax trees."""
        for holder in (*self._visits, self):
            holder.__dict__.clear()

    def compare(self, roots: list[Reference]) -> Analysis:
        # All steps are taken before any is judged, as one call can add a member that an earlier line reads.
        for visit in [self._walk(root, None, 0) for root in roots]:
            self._judge(visit, broken=False)
        if not (self.types_only or self.breaks_only or self.pair.compatible):
            self.result.findings += self.escapes.findings(self.result.uses)
        if any(one.effect == "breaks" for one in self.result.findings):
            for vague in (one for one in self.result.findings if one.fix == behaviour.TRY_IT):
                vague.effect = "info"  # it would bury the lines to fix, and counts again once those are fixed
        self.result.gaps = sorted(set(self.result.gaps))
        return self.result

    def _walk(self, reference: Reference, parent: Visit | None, depth: int) -> Visit:
        is_run = not self.types_only and not (reference.typed and all(one.typed for one in _below(reference)))
        way = parent.twin if parent else self.index.reads_exports(reference.path)
        arguments = reference.arguments
        if arguments and self._costly.get(way, 0) >= MOST_COSTLY:
            arguments = reference.argument_kinds
        key = way, reference.step, reference.name, reference.mode, reference.position, reference.rendered
        if first := self._firsts.get((key, arguments, is_run)):
            visit = Visit(self.pair, reference, parent, first.before, first.after, self.index, [], first)
        else:
            before, after = self._take(reference, parent, arguments) if is_run else (NOTHING, NOTHING)
            if arguments and not (before.trace.complete and after.trace.complete):
                self._costly[way] = self._costly.get(way, 0) + 1
            visit = Visit(self.pair, reference, parent, before, after, self.index)
            visit.twin = self._firsts.setdefault((key, before, after), visit)
            self._firsts[key, arguments, is_run] = visit.twin
        self._visits.append(visit)
        if depth == DEEPEST:
            self.result.gaps.append(
                f"{reference.path}:{reference.line} is over {DEEPEST} steps from its import"
            )
        elif (reference.children or reference.exports) and reference not in self._walked:
            self._walked.add(reference)
            visit.children = [self._walk(child, visit, depth + 1) for child in self.index.children(reference)]
        return visit

    def _take(
        self, reference: Reference, parent: Visit | None, arguments: tuple[Argument, ...]
    ) -> tuple[Outcome, Outcome]:
        before, after = (parent.before, parent.after) if parent else (NOTHING, NOTHING)
        return self.pair.old.take(reference, before, arguments), self.pair.new.take(
            reference, after, arguments
        )

    def _judge(self, visit: Visit, broken: bool) -> None:
        """Below a step that fails, the uses are listed but not judged."""
        likeness = visit.twin, visit.reference.manner
        found, difference = known = self._judged.get(likeness, _UNJUDGED)
        if not broken and (known is _UNJUDGED or (found and visit.is_guarded)):
            found, difference = self._examine(visit)
            self.result.findings += found
            broken = _is_broken(visit, found)
            if not found or (not visit.is_guarded and all(_is_general(visit, one) for one in found)):
                self._judged[likeness] = found, difference
        elif found and not broken:
            sites = [visit.reference.site, visit.origin.reference.site]
            self.result.findings += [replace(one, sites=sites[: len(one.sites)]) for one in found]
        if not self.breaks_only and (use := describe(visit, difference)):
            self.result.uses.append(use)
        for child in visit.children:
            self._judge(child, broken)

    def _examine(self, visit: Visit) -> tuple[list[Finding], Difference | None]:
        found = [] if self.types_only or visit.reference.typed else list(filter(None, self._check(visit)))
        if not any(one.effect != "info" for one in found) and self._reads_types(visit):
            found += typed.check(visit)
        if _is_broken(visit, found) or self.breaks_only or self.types_only:
            return found, None
        self.escapes.note(visit)
        difference = self._difference(visit)
        if difference and difference.changed:
            found += self._check_code(visit, difference, found)
        return found, difference

    def _reads_types(self, visit: Visit) -> bool:
        """Separate types are judged in their own upgrade, so here only the package's own count."""
        if self.types_only:
            return visit.checked
        is_undecided = visit.is_call and (bool(visit.reference.keywords) or not kind_of(visit.after.value))
        return self.pair.new.own_typings.exist and (
            visit.checked or (is_undecided and not self.pair.compatible)
        )

    def _check(self, visit: Visit) -> Iterator[Finding | None]:
        step = visit.reference.step
        if step == "import":
            yield loading.check(visit) or whole.check(visit) or loading.notice(visit)
            if not visit.before.path:
                self.result.harmless &= not visit.children
            elif "dropped" in visit.reference.fates and not self.pair.compatible:
                self.result.harmless &= loading.is_unchanged(visit)
        elif step == "member":
            yield self._check_member(visit)
        elif step == "override":
            yield names.overridden(visit)
        elif step == "parameter":
            yield calls.received(visit)
        elif visit.is_call:
            yield calls.check(visit)
            if self.breaks_only:
                return
            self.result.harmless &= _is_followed(visit) and bool(
                visit.before.thrown or not visit.after.thrown
            )
            yield None if self.pair.compatible else self.escapes.event(visit)

    def _check_member(self, visit: Visit) -> Finding | None:
        if visit.reference.name in _LABELS:
            return None
        was, now = names.presence(visit)
        if was and now is False:
            return names.removed(visit)
        if was is False:
            return None
        if self.breaks_only:
            return _misused(visit)
        if not now and (finding := undecided.vanished(visit)):
            return finding
        if was and not now and undecided.is_missed(visit):
            self.result.harmless = False
        if not now and visit.is_api and not visit.is_guarded and not undecided.is_not_its_own(visit):
            self.result.harmless = False
            if was and not self.pair.compatible:
                gap = f"It could not be decided whether `{visit.name}` is still in {self.pair.subject.target}"
                self.result.gaps.append(gap)
        return _misused(visit) or (names.deprecated(visit) if now else None)

    def _difference(self, visit: Visit) -> Difference | None:
        old, new, before, after = self.pair.old, self.pair.new, visit.before, visit.after
        if _is_plug_in(visit):
            anything = (Argument("spread"),)
            before, after = old.call(before, "call", anything), new.call(after, "call", anything)
        elif visit.reference.step not in ("call", "new"):
            return None
        goes_on = visit.is_call and "passed" in visit.reference.fates and not self.pair.compatible
        if (key := (before, after, goes_on)) not in self._differences:
            traces = (old.later(before), new.later(after)) if goes_on else (before.trace, after.trace)
            self._differences[key] = Difference(self.pair, *traces)
        return self._differences[key]

    def _check_code(self, visit: Visit, difference: Difference, known: list[Finding]) -> list[Finding]:
        if not self.pair.compatible:
            keys = (key for one in visit.reference.arguments for key, _ in one.keys)
            is_opaque = difference.is_replaced or difference.reroutes(keys)
            self.result.harmless &= not (is_opaque or (_is_plug_in(visit) and difference.moves_a_major))
        if _is_plug_in(visit):
            return [] if self.pair.compatible or known else list(behaviour.handed_on(visit, difference))
        found = list(behaviour.check(visit, difference))
        if visit.is_call and not self.pair.compatible:
            found += [
                *self._documents.check(visit, difference),
                *filter(None, [calls.parameters_moved(visit) or calls.now_options(visit)]),
            ]
            found += () if found or known else behaviour.redesigned(visit, difference)
        return [one for one in found if one.subject not in {other.subject for other in known}]

    @cached_property
    def _documents(self) -> Documents:
        return Documents(self.pair.old.archive, self.pair.new.archive)


def _misused(member: Visit) -> Finding | None:
    """It is still there, but does not bear what is done with it."""
    fates = member.reference.fates
    return (
        names.read_throws(member)
        or (names.now_read_only(member) if "written" in fates else None)
        or (calls.passed_stub(member) if "passed" in fates else None)
        or (whole.check(member) if member.is_api else None)
    )


def _is_general(visit: Visit, finding: Finding) -> bool:
    """It holds for any like step, and cites only that and perhaps the call that made its object."""
    is_of_code = visit.is_call and finding.kind in _OF_CODE and finding.effect == "review"
    return is_of_code or finding.kind == "deprecated"


def _is_broken(visit: Visit, found: list[Finding]) -> bool:
    is_guarded = visit.is_guarded or (not visit.parent and bool(visit.reference.guard))
    return any(one.effect == "breaks" or (is_guarded and one.kind != "deprecated") for one in found)


def _below(reference: Reference) -> Iterator[Reference]:
    for child in reference.children:
        yield child
        yield from _below(child) if child.typed else ()


def _is_plug_in(visit: Visit) -> bool:
    """A function or a class that is handed to other code, which calls it in ways that are not seen."""
    is_passed = "passed" in visit.reference.fates and not any(
        one.step == "promisify" for one in visit.reference.children
    )
    return (
        is_passed
        and visit.reference.step in ("member", "import")
        and function_of(visit.after.value) is not None
    )


def _is_followed(call: Visit) -> bool:
    """Whether the code behind a call was seen, or is the same other package's as before."""
    assert call.parent
    was, now = (options(callable_of(one.value)) for one in (call.parent.before, call.parent.after))
    if not call.parent.is_api or any(kind_of(one) == "function" for one in now):
        return True
    makers = [{one.specifier for one in values if isinstance(one, Foreign)} for values in (was, now)]
    return bool(makers[0] & makers[1]) or undecided.is_not_its_own(call.parent)
