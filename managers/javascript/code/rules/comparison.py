"""Walks every use through both versions, and gathers what each rule observes.

The result is kept between runs. A rule may read the references and the two versions; anything else that it
takes from the request or the repo belongs in the key (`_Assessment._key`).
"""

from collections.abc import Callable, Container, Hashable, Iterator

from msgspec import Struct, field
from msgspec.structs import replace

from depbump.records.analysis import Analysis, BodyDiff, Gap, Observation

from ..model.package import Outcome
from ..usage.index import Index, unparsed
from ..usage.references import Argument, Reference
from . import behaviour, bodies, calls, escaped_values, jest, loading, names, type_changes
from .uses import describe
from .visit import VersionPair, Visit

DEEPEST = 200
"""Steps from an import."""
MOST_COSTLY = 3
"""After this many calls of one function that are too long to follow, literals no longer tell calls apart."""
NOTHING = Outcome()
Mend = Callable[[Visit, Observation, Callable[[Visit], list[Observation]]], list[Observation]]
"""Gives an observation its fix, and adds what the given rules find behind that fix."""
_LABELS = "displayName", "propTypes"
"""What any React component may have or lack."""


class Compared(Struct):
    """What a comparison gives. Some of it still has to be looked for in the repo."""

    analysis: Analysis = field(default_factory=Analysis)
    lost_methods: list[Observation] = []
    unloadable: list[str] = []
    """The specifiers that Jest can no longer load."""
    is_mended: bool = False
    """Fixes were sought, which depend on how the repo is written."""


class Comparison:
    def __init__(self, pair: VersionPair, index: Index, types_only: bool, mend: Mend) -> None:
        request = pair.request
        self.mend, self.pair, self.index = mend, pair, index
        self.types_only, self.breaks_only = types_only, request.breaks_only
        # A later major borrows the advice of an earlier one, so only those get fixes that are not shown.
        self._wants_fixes = not (request.breaks_only or (request.verdict_only and pair.compatible))
        self.compared = Compared()
        self.result = self.compared.analysis
        self._visits: list[Visit] = []
        self._used: list[Visit] = []
        self._changes: dict[tuple[Outcome, Outcome, bool], behaviour.CodeChange] = {}
        self._walked: set[Reference] = set()
        self._costly: dict[Hashable, int] = {}
        self._firsts: dict[Hashable, Visit] = {}
        self._judged: dict[Hashable, list[Observation]] = {}
        """A large repo repeats the same few uses, and each is judged once unless it has a fix of its own."""

    def close(self) -> None:
        """Break the cycles that would keep the syntax trees."""
        for holder in (*self._visits, *self.pair.copies, self):
            holder.__dict__.clear()

    def run(self, roots: list[Reference], words: Container[str], known: list[BodyDiff] | None) -> Compared:
        """Compare the steps from these imports. `words` are the repo's; `known` are cached bodies."""
        # All steps are taken before any is judged, as one call can add a member that an earlier line reads.
        self.pair.imports, bodies_only = len(roots), self.pair.request.bodies_only
        starts = [self._walk(root, None, 0) for root in roots]
        for visit in self._visits:
            if "written" in visit.reference.fates:
                self.pair.added.setdefault(visit.reference.name, set()).add(visit.name)
        for visit in starts:
            self._judge(visit, is_moot=bodies_only)
        pair, compared = self.pair, self.compared
        if not self.breaks_only:
            is_thorough = not (self.types_only or bodies_only)
            if is_thorough:
                compared.lost_methods += escaped_values.lost_methods(self._visits, words)
            is_handed_on = any(map(bodies.hands_on, self._visits))
            self.result.bodies = known or bodies.compare(
                pair, self._used, words, not self.types_only, is_handed_on
            )
            self.result.removed_names = (
                names.removed_exports(starts) if is_thorough and pair.compatible else []
            )
            compared.unloadable = jest.unloadable(pair, roots) if is_thorough else []
        return compared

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
            text = f"{reference.path}:{reference.line} is over {DEEPEST} steps from its import: too far"
            self.result.gaps.append(Gap("use", text, (reference.site,)))
        elif (reference.children or reference.exports) and reference not in self._walked:
            self._walked.add(reference)
            visit.children = [self._walk(child, visit, depth + 1) for child in self.index.children(reference)]
            self.result.gaps += map(unparsed, reference.lost_in)
        return visit

    def _take(
        self, reference: Reference, parent: Visit | None, arguments: tuple[Argument, ...]
    ) -> tuple[Outcome, Outcome]:
        before, after = (parent.before, parent.after) if parent else (NOTHING, NOTHING)
        old, new = self.pair.old, self.pair.new
        return old.take(reference, before, arguments), new.take(reference, after, arguments)

    def _judge(self, visit: Visit, is_moot: bool) -> None:
        """Apply the rules to a step and to those below it. Below one that fails, uses are only listed."""
        likeness = visit.twin, visit.reference.manner
        if is_moot:
            found = []
        elif likeness in self._judged and not visit.is_guarded:
            found = [replace(one, sites=[visit.reference.site]) for one in self._judged[likeness]]
        else:
            found = self._examine(visit)
            is_moot = _is_broken(found)
            if found and self._wants_fixes:
                self.compared.is_mended = True
                found = [each for one in found for each in self.mend(visit, one, self._examine)]
            if not visit.is_guarded and all(_is_general(visit, one) for one in found):
                self._judged[likeness] = found
        self.result.observations += found
        if not self.breaks_only and (uses := describe(visit)):
            self.result.uses += uses
            self._used.append(visit)
        for child in visit.children:
            self._judge(child, is_moot)

    def _examine(self, visit: Visit) -> list[Observation]:
        observed = None if self.types_only or visit.reference.typed else self._check(visit)
        found = [observed] if observed else []
        if not (observed and observed.certainty != "hint") and self._reads_types(visit):
            found += type_changes.check(visit)
        if not (_is_broken(found) or self.breaks_only or self.types_only):
            subjects = {one.subject for one in found}
            found += [one for one in self._check_code(visit) if one.subject not in subjects]
        return found

    def _reads_types(self, visit: Visit) -> bool:
        """Return whether declarations bear on the step. Separate types are judged in their own upgrade."""
        if self.types_only:
            return visit.checked
        is_undecided = visit.is_call and (bool(visit.reference.keywords) or not visit.after.kind)
        return self.pair.new.own_typings.exist and (
            visit.checked or (is_undecided and not self.pair.compatible)
        )

    def _check(self, visit: Visit) -> Observation | None:
        step = visit.reference.step
        if step == "import":
            return (
                loading.check(visit)
                or calls.passed_stub(visit)
                or escaped_values.check(visit)
                or loading.notice(visit)
            )
        if step == "member":
            return None if visit.reference.name in _LABELS else self._check_member(visit)
        if step == "override":
            return names.overridden(visit)
        return calls.check(visit) if visit.is_call else None

    def _check_member(self, visit: Visit) -> Observation | None:
        was, now = names.presence(visit)
        if was is False:
            return None
        if was and now is False:
            return names.removed(visit)
        fates = visit.reference.fates
        return (
            (None if now or self.breaks_only else names.vanished(visit))
            or names.read_throws(visit)
            or (names.now_read_only(visit) if "written" in fates else None)
            or calls.passed_stub(visit)
            or (escaped_values.check(visit) if visit.is_api else None)
            or (names.deprecated(visit) if now and not self.breaks_only else None)
        )

    def _check_code(self, visit: Visit) -> Iterator[Observation]:
        """Apply the rules on changed code to a call, and across a major to what its result does later."""
        if visit.reference.step not in ("call", "new"):
            return
        goes_on = visit.is_call and "passed" in visit.reference.fates and not self.pair.compatible
        if (key := (visit.before, visit.after, goes_on)) not in self._changes:
            before = self.pair.old.later(visit.before) if goes_on else visit.before.trace
            after = self.pair.new.later(visit.after) if goes_on else visit.after.trace
            self._changes[key] = behaviour.CodeChange(before, after)
        change = self._changes[key]
        if change.gone.definitions or change.added.definitions:
            yield from behaviour.check(visit, change)
            if visit.is_call and not self.pair.compatible:
                yield from filter(None, [calls.parameters_moved(visit) or calls.now_options(visit)])


def _is_general(visit: Visit, observed: Observation) -> bool:
    """Return whether it holds for any like step, with nothing to change but the line."""
    kinds = "code-changed", "default-changed", "deprecated"
    has_edits = observed.edits or observed.likely_edits or observed.fix
    return observed.kind in kinds and observed.sites == [visit.reference.site] and not has_edits


def _is_broken(found: list[Observation]) -> bool:
    return any(one.certainty == "proven" for one in found)


def _below(reference: Reference) -> Iterator[Reference]:
    for child in reference.children:
        yield child
        yield from _below(child) if child.typed else ()
