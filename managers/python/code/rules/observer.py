"""Goes through what the code does with the package, and records uses, observations and gaps."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from depbump.records.analysis import Analysis, Gap, Use
from depbump.records.findings import Site

from ....analysis.observations import merged
from ..model.call_graph import Key
from ..model.definitions import Class, Event, Guard, Module
from ..model.statements import PROBED_ERRORS
from ..model.terms import UNKNOWN, known
from ..model.values import Doubt, Instance, class_of, is_vague
from ..model.version_pair import VersionPair
from ..usage.arguments import described
from ..usage.scan import ScannedModule, UsageScan
from ..usage.screening import is_sound
from .change import Change, unproven
from .checks import Checks, Outcome, member_root, root_of
from .forwarding import refused_keywords
from .subclasses import Subclass, inherited, line_of
from .untyped import Guesser

CATCHERS = {"ModuleNotFoundError": "ImportError", "KeyError": "LookupError", "IndexError": "LookupError"}
Found = tuple[Change, Event, Module]


class Observer:
    def __init__(self, pair: VersionPair, scan: UsageScan, checks_types: Callable[[], bool]) -> None:
        self.pair, self.scan, self.checks_types = pair, scan, checks_types
        self.checks = Checks(pair)
        self.uses: list[Use] = []
        self.roots: dict[str, set[tuple[Key, Key]]] = defaultdict(set)
        """The definitions behind each used name."""
        self.modules: set[str] = set()
        """The package's modules that the code names."""
        self.found: list[Found] = []
        self._undecided: dict[str, set[Site]] = defaultdict(set)
        self._other_calls: list[tuple[Event, Module]] = []
        """Those with keywords that were not seen to call the package."""
        self._stored: set[tuple[object, str]] = set()

    def observe(self) -> None:
        parts = [self.scan.parts[path] for path in sorted(self.scan.parts)]
        untyped = {part: list(self._part(part)) for part in parts}
        if not self.pair.breaks_only:
            for guess in Guesser(self.pair, self.checks.handled).guesses(untyped, self._is_untyped):
                self._judge_guess(*guess)
            for found in refused_keywords(self.pair, list(self.checks.handled), self._other_calls):
                self.report(*found)

    def analysis(self, mend: Callable[[list[Found]], list[Found]]) -> Analysis:
        """Return what was seen. `mend` adds a fix to each change that has one."""
        gaps = [Gap("use", text, tuple(sorted(sites))) for text, sites in sorted(self._undecided.items())]
        observations = []
        for change, event, module in mend([each for each in self.found if not self._is_supplied(*each)]):
            places = event.arguments.places if event.arguments else {}
            site = Site(module.path, places.get(change.parameter, (event.line, 0))[0])
            guarded = self._is_guarded(change, event)
            observations.append(change.observed("python", change.name, "", [site], guarded=guarded))
        return Analysis(uses=self.uses, observations=merged(observations), gaps=gaps)

    def judge(
        self, event: Event, module: Module, *, is_use: bool = True, sure: bool = True, reports: bool = True
    ) -> bool:
        """Record what an event does with the package, and return whether it does anything."""
        outcome = self.checks.check(event)
        if outcome and self._is_live(event.guard):
            site = Site(module.path, event.line)
            self.modules.update(filter(None, [outcome.module]))
            if is_use and not (outcome.module and event.kind == "read"):
                self.uses.append(self._use(outcome, event, site))
                self.roots[outcome.name].update(outcome.roots)
            if outcome.undecided and reports:
                doubt = f"It is not known whether `{outcome.name}` still exists: {outcome.undecided}"
                self._undecided[doubt].add(site)
            for change in outcome.changes if reports else ():
                self.report(change if sure else unproven(change), event, module)
        return outcome is not None

    def report(self, change: Change, event: Event, module: Module) -> None:
        """Record a change, weighed by the guards around its line."""
        guard = event.guard
        # A dependent's catch-all may be its makers' plan for this. The repo's only hides the failure.
        is_swallowed = change.error and "Exception" in guard.catches and self.scan.tree.is_archive
        if guard.typing and change.certainty != "hint":
            change = replace(change, kind="type-changed")
            if not self.checks_types():
                change.certainty = "hint"
                change.predicate += ", but only an annotation names it"
        elif change.certainty == "proven" and not self._is_guarded(change, event):
            remark = f"{change.predicate}. A `try` or `if` around it may or may not handle that"
            is_switched_off = self.pair.new.holds(guard.conditions) is False
            is_caught = is_swallowed or change.error in guard.catches
            is_in_doubt = is_caught or is_switched_off or Doubt() in self._doubts(event)
            change = replace(unproven(change), predicate=remark) if is_in_doubt else change
        self.found.append((change, event, module))

    def _part(self, part: ScannedModule) -> Iterator[Event]:
        """Judge a module's events, and yield the reads on objects of unknown class."""
        called = {(event.line, event.column) for event in part.events if event.kind == "call"}
        old, is_screened = self.pair.old, self.scan.tree.is_archive and self.pair.breaks_only
        for event in part.events:
            for owner in old.evaluate(event.target) if event.kind == "store" else ():
                self._stored.add((self._holder(owner, part.module), event.name))
            if event.kind in ("raise", "return", "yield") or (is_screened and is_sound(self.pair.new, event)):
                continue
            is_callee = event.kind != "call" and (event.line, event.column) in called
            if event.kind == "name":  # if an imported name is gone, that is reported at the import
                if not (is_callee or self.pair.breaks_only):
                    self.judge(replace(event, kind="read"), part.module, reports=False)
            elif not self.judge(event, part.module, is_use=not is_callee, sure=event.note != "offered"):
                if event.arguments and event.arguments.keywords and self._is_live(event.guard):
                    self._other_calls.append((event, part.module))
                yield from [event] if not self.pair.breaks_only and self._is_untyped(event) else ()
        for each in filter(self.pair.old.extends_package, part.classes):
            self._subclass(each)

    @staticmethod
    def _holder(owner: object, module: Module) -> object:
        """Return what a store adds a member to. What is set on an object is counted on only in that file."""
        return (owner.of, module) if isinstance(owner, Instance) else owner

    def _is_supplied(self, change: Change, event: Event, module: Module) -> bool:
        """Return whether the repo itself sets the member that it reads."""
        if change.rule == "store-ignored":  # it puts the member back only where that is missing
            return self.pair.old.holds(event.guard.conditions) is False
        if change.rule != "name-removed":
            return False
        for owner in self.pair.old.evaluate(event.target):
            bases = self.pair.old.classes(of) if (of := class_of(owner)) else []
            if any((each, event.name) in self._stored for each in (self._holder(owner, module), *bases)):
                return True
        return False

    def _is_untyped(self, event: Event) -> bool:
        is_plain = event.kind in ("read", "store") and not event.name.startswith("__")
        return is_plain and is_vague(self.pair.old.evaluate(event.target))

    def _judge_guess(self, owner: Instance, sure: bool, event: Event, module: Module) -> None:
        if self.pair.old.member(owner, event.name).present and self._is_live(event.guard):
            outcome = self.checks.check(replace(event, target=known(owner)))
            for change in outcome.changes if outcome else ():
                if change.kind == "member-removed":
                    self.report(change if sure else unproven(change), event, module)

    def _is_live(self, guard: Guard) -> bool:
        """Return False where the new version takes another branch. The repo's own flags can be switched."""
        new = self.pair.new
        failing = (test for test in guard.conditions if new.holds([test]) is False)
        return not any(self.scan.tree.is_archive or new.tests_what_is_installed(test) for test in failing)

    def _subclass(self, of: Class) -> None:
        subclass, old, path = Subclass(self.pair, of), self.pair.old, of.module.path
        bases = [base for base in old.classes(of) if base.module.published]
        holders = [of, *(each for each in of.body.definitions if isinstance(each, Class))]
        options = {name: line_of(each, name) for each in holders for name in each.scope.names}
        site, aliases = Site(path, of.line), [bases[0].qualified]
        self.uses.append(
            Use(name=subclass.name, site=site, kind="subclass", aliases=aliases, keywords=options)
        )
        self.roots[subclass.name].add((root_of(bases[0]), root_of((subclass.bases or bases)[0])))
        for method in of.methods:
            if (was := inherited(old, of, name := method.name)).published:
                use = Use(name=f"{subclass.name}.{name}", site=Site(path, method.line), kind="override")
                use.aliases = [f"{base.qualified}.{name}" for base in bases]
                use.parameters = [each.name for each in method.body.parameters[1:]]
                self.uses.append(use)
                now = inherited(self.pair.new, of, name)
                self.roots[use.name].add((member_root(was, name, None), member_root(now, name, was.home)))
        for where, line, change in subclass.changes() if self._is_live(of.guard) else ():
            self.report(change, Event("read", UNKNOWN, where.name, line, 0, of.guard), where.module)

    def _use(self, outcome: Outcome, event: Event, site: Site) -> Use:
        use = Use(name=outcome.name, site=site, kind="read", parameters=outcome.parameters)
        use.keywords, use.literals = described(event, outcome.keywords)
        use.passes_more = outcome.passes_more
        use.aliases = sorted(set(outcome.aliases) - {outcome.name})
        use.guarded = bool(event.guard.catches & PROBED_ERRORS) or Doubt(event.name) in self._doubts(event)
        if event.kind in ("import", "from"):
            use.kind = "type" if event.guard.typing else "import"
        elif event.kind in ("call", "string"):
            use.kind = "call" if event.kind == "call" else "string"
        elif event.guard.typing or event.note == "compared":
            use.kind = "type"
        return use

    def _is_guarded(self, change: Change, event: Event) -> bool:
        catches = event.guard.catches
        # Among other errors, these are caught for the sake of bad data, and not of another version.
        is_incidental = change.rule != "raise-added" and change.error in ("TypeError", "AttributeError")
        if is_incidental and catches - PROBED_ERRORS - {"TypeError", "Exception"}:
            catches = frozenset()
        catchers = {change.error, CATCHERS.get(change.error)} - {"Exception"}
        return bool(catches & catchers) or Doubt(event.name) in self._doubts(event)

    def _doubts(self, event: Event) -> set[Doubt]:
        """Return the undecided tests above an event. A handler is no guard for what its `try` missed."""
        return {
            Doubt() if test.op == "fails" and value.name == event.name else value
            for test in event.guard.conditions
            for value in self.pair.new.evaluate(test)
            if isinstance(value, Doubt)
        }
