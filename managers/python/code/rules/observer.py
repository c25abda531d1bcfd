"""Goes through what the code does with the package, and weighs each change by the guards around it."""

import re
from collections.abc import Iterator
from functools import cache

from msgspec.structs import replace

from depbump.records.analysis import Analysis, Use
from depbump.records.findings import Effect, Finding, Site

from ...fixes.edits import edits, split_import
from ..model.definitions import Class, Event, Guard, Module
from ..model.terms import UNKNOWN, known, literal
from ..model.values import Doubt, Instance, is_vague
from ..model.version_pair import VersionPair
from ..usage.scan import ScannedModule, UsageScan
from ..usage.screening import is_sound
from ..usage.tools import Scripts
from .change import Change, unproven
from .checks import Checks, Outcome
from .dynamic_bases import LikelyOverrides, makers
from .subclasses import Placed, Subclass, inherited
from .untyped import Guesser, label

CATCHERS = {
    "ModuleNotFoundError": ["ImportError"],
    "KeyError": ["LookupError"],
    "IndexError": ["LookupError"],
}
USE_KINDS = {"import": "import", "from": "import", "call": "call", "string": "string"}


class Observer:
    def __init__(self, pair: VersionPair, scan: UsageScan, scripts: Scripts) -> None:
        self.pair, self.scan, self.scripts = pair, scan, scripts
        self.checks, self.overrides = Checks(pair), LikelyOverrides(pair)
        self.result = Analysis()
        self._moves: dict[tuple[Module, int], list[tuple[str, Change, Finding]]] = {}

    def run(self) -> Analysis:
        parts = [self.scan.parts[path] for path in sorted(self.scan.parts)]
        untyped = {part: list(self._part(part)) for part in parts}
        if not self.pair.breaks_only:
            self._guess(untyped)
        for root in self.pair.old.roots:
            for site, name in self.scripts.dotted_names(root):
                script = Module("", site.path, published=False)
                self._judge(Event("string", UNKNOWN, name, site.line, 0, Guard()), script, sure=False)
        self._split_imports()
        self.result.gaps = sorted(self.pair.gaps)
        self.result.harmless = self.pair.compared and all(
            each.effect == "info" for each in self.result.findings
        )
        return self.result

    def _part(self, part: ScannedModule) -> Iterator[Event]:
        """Judges its events, and yields the reads on objects of unknown class."""
        module, events = part.module, part.events
        if module.opaque or any(each.body.unreadable for each in (*part.functions, *part.classes)):
            self.pair.gaps.add(f"{module.path} may use the package, but is too long or is not Python 3.")
        called = {(event.line, event.column) for event in events if event.kind == "call"}
        is_dependent = self.scan.tree.is_archive
        for event in events:
            if event.kind == "string" and self._loads(event.name, module):
                self.result.runs.append(Site(module.path, event.line))
            if event.kind in ("raise", "return", "yield") or (
                is_dependent and is_sound(self.pair.new, event)
            ):
                continue
            is_callee = event.kind == "read" and (event.line, event.column) in called
            is_ours = self._judge(event, module, is_use=not is_callee, sure=event.note != "offered")
            if not (is_ours or self.pair.breaks_only) and self._is_untyped(event):
                yield event
        for each in part.classes:
            if self.pair.old.extends_package(each):
                self._subclass(each)
                continue
            for maker in makers(self.pair.old, each):
                self.pair.compared = False
                self._report_class(each, self.overrides.changes(each, maker))

    def _loads(self, text: str, module: Module) -> bool:
        """Whether the string names, as a driver or a back end, a package that nothing imports."""
        name = driver[1] if (driver := re.match(r"\w+\+(\w+):", text)) else text
        is_manifest = module.path.rpartition("/")[2] == "setup.py"
        return name in self.pair.old.roots and not is_manifest and name not in self.scan.tree.importers()

    def _is_untyped(self, event: Event) -> bool:
        is_plain = event.kind in ("read", "store") and not event.name.startswith("__")
        return is_plain and is_vague(self.pair.old.evaluate(event.target))

    def _guess(self, untyped: dict[ScannedModule, list[Event]]) -> None:
        """Judges the members that are read on objects of unknown class, where they give the class away."""
        own = {name for part in untyped for name in self._own_members(part)}
        guesser = Guesser(self.pair, self.checks.handled, own)
        guess, is_lost = cache(guesser.guess), cache(guesser.is_lost)
        for part, events in untyped.items():
            late = part.read_those(lambda function: any(map(is_lost, re.findall(r"\.(\w+)", function.text))))
            events += filter(self._is_untyped, late)
            groups: dict[object, list[Event]] = {}
            for event in events:
                groups.setdefault(id(event) if event.target is UNKNOWN else event.target, []).append(event)
            calls = {(each.line, each.column): each for each in part.events if each.kind == "call"}
            for group in groups.values():
                used = [event for event in group if event.kind == "read"] or group
                if found := guess(frozenset(event.name for event in used), label(group[0].target)):
                    for event in group:
                        call = calls.get((event.line, event.column))
                        self._judge_guess(guesser, found, event, call, part.module)

    def _own_members(self, part: ScannedModule) -> Iterator[str]:
        for function in part.functions:
            if not self.pair.old.extends_package(function.owner):
                yield from function.body.attributes
        for each in part.classes:
            if not self.pair.old.extends_package(each):
                yield from each.scope.names

    def _judge_guess(
        self, guesser: Guesser, guess: tuple[Instance, bool], event: Event, call: Event | None, module: Module
    ) -> None:
        owner, sure = guess
        if not self.pair.old.member(owner, event.name).present or not self._is_live(event.guard):
            return
        outcome = self.checks.check(replace(event, target=known(owner)), module)
        lost = [each for each in (outcome.changes if outcome else ()) if each.kind == "member-removed"]
        for change in lost or (guesser.misfits(owner, call) if call else ()):
            self._report(change if sure else unproven(change), call or event, module)

    def _is_live(self, guard: Guard) -> bool:
        """False where the new version takes another branch."""
        return self.pair.new.holds(guard.conditions) is not False

    def _subclass(self, of: Class) -> None:
        subclass = Subclass(self.pair, of)
        bases = [base.qualified for base in self.pair.old.classes(of) if base.module.published]
        self.result.uses.append(
            Use(
                name=subclass.title,
                site=Site(of.module.path, of.line),
                kind="subclass",
                aliases=bases[:1],
                changed=True,
            )
        )
        for method in of.methods:
            if inherited(self.pair.old, of, method.name).published:
                aliases = [f"{base}.{method.name}" for base in bases]
                site = Site(of.module.path, method.line)
                self.result.uses.append(
                    Use(
                        name=f"{subclass.title}.{method.name}",
                        site=site,
                        kind="override",
                        aliases=aliases,
                        changed=True,
                    )
                )
        self._report_class(of, subclass.changes())

    def _report_class(self, of: Class, changes: Iterator[Placed]) -> None:
        for where, line, change in changes:
            if self._is_live(of.guard):
                self._report(change, Event("read", UNKNOWN, where.name, line, 0, of.guard), where.module)

    def _judge(self, event: Event, module: Module, *, is_use: bool = True, sure: bool = True) -> bool:
        """Whether it concerns the package."""
        outcome = self.checks.check(event, module)
        if outcome and self._is_live(event.guard):
            if is_use and not (outcome.is_module and event.kind == "read"):
                self.result.uses.append(self._use(outcome, event, module))
            for change in outcome.changes:
                self._report(change if sure else unproven(change), event, module)
        return outcome is not None

    def _use(self, outcome: Outcome, event: Event, module: Module) -> Use:
        places = event.arguments.places if event.arguments else {}
        given = (*event.arguments.positional, *event.arguments.keywords.values()) if event.arguments else ()
        return Use(
            name=outcome.name,
            site=Site(module.path, event.line),
            kind="type"
            if event.guard.typing or event.note == "compared"
            else USE_KINDS.get(event.kind, "read"),  # type: ignore[arg-type]
            aliases=[alias for alias in outcome.aliases if alias != outcome.name],
            keywords={name: places.get(name, (event.line, 0))[0] for name in outcome.keywords},
            literals=[text for each in given if isinstance(text := literal(each), str)],
            parameters=outcome.parameters,
            guarded=bool(event.guard.catches & {"ImportError", "AttributeError"})
            or Doubt(event.name) in self._doubts(event),
            changed=outcome.changed,
        )

    def _doubts(self, event: Event) -> set[object]:
        """An `except` clause does not guard its own use of the name that the `try` failed to find."""
        return {
            Doubt() if test.op == "fails" and value.name == event.name else value
            for test in event.guard.conditions
            for value in self.pair.new.evaluate(test)
            if isinstance(value, Doubt)
        }

    def _report(self, change: Change, event: Event, module: Module) -> None:
        effect, note = self._weigh(change, event)
        places = event.arguments.places if event.arguments else {}
        line, _ = places.get(change.keyword, (event.line, event.column))
        finding = Finding(
            effect=effect,
            kind="type-changed" if event.guard.typing and change.effect != "info" else change.kind,
            subject=change.subject,
            summary=change.summary + note,
            source=change.source,
            sites=[Site(module.path, line)],
            quote=change.quote,
            fix=change.fix,
            edits=edits(change, event, module) if effect == "breaks" else [],
        )
        self.result.findings.append(finding)
        if event.kind == "from" and effect == "breaks":
            self._moves.setdefault((module, line), []).append((event.name, change, finding))

    def _split_imports(self) -> None:
        """One edit a line, as several of its names may have moved."""
        for (module, line), broken in self._moves.items():
            homes = {name: change.moved for name, change, _ in broken if change.moved}
            if homes and not any(finding.edits for _, _, finding in broken):
                next(finding for name, _, finding in broken if name in homes).edits = split_import(
                    module, line, homes
                )

    def _weigh(self, change: Change, event: Event) -> tuple[Effect, str]:
        guard, doubts = event.guard, self._doubts(event)
        if change.effect == "info":
            return "info", ""
        if guard.typing:
            return (
                (change.effect, "")
                if self.scripts.checks_types()
                else ("info", ", but only an annotation names it")
            )
        if guard.catches & {change.error, *CATCHERS.get(change.error, ())} or Doubt(event.name) in doubts:
            return "info", ", but the code allows for that"
        if change.error not in ("", "TypeError") and "Exception" in guard.catches:
            return "info", ", but the code allows for that"
        if change.effect == "breaks" and (
            Doubt() in doubts or (change.error and "Exception" in guard.catches)
        ):
            return "review", ", and a guard may or may not allow for that"
        return change.effect, ""
