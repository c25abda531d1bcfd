"""Judges one thing that the code does with the package, in both versions."""

import re
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from ..model.calls import Target, by_position, targets
from ..model.definitions import Class, Event, Function, Module
from ..model.terms import COMPILED, attribute, known, term
from ..model.values import (
    Foreign,
    Instance,
    Lookup,
    Method,
    Values,
    builtin_type,
    class_of,
    definition_of,
    is_published,
    is_vague,
    kind_of,
)
from ..model.version_pair import VersionPair, same_value
from . import removals
from .behaviour import Behaviour
from .change import Change, unproven
from .signatures import Call


class Outcome(Struct):
    name: str
    aliases: list[str] = []
    changes: list[Change] = []
    changed: bool | None = None
    parameters: list[str] = []
    keywords: list[str] = []
    is_module: bool = False


def _loses(olds: Values, news: Values, name: str) -> bool:
    """Whether built-in objects that had this member gave way to ones that lack it."""
    was, now = ([builtin_type(kind_of(value)) for value in values] for values in (olds, news))
    had, has = (any(hasattr(each, name) for each in kinds) for kinds in (was, now))
    return bool(now) and all(was) and all(now) and had and not has


class Checks:
    def __init__(self, pair: VersionPair) -> None:
        self.pair, self.old, self.new = pair, pair.old, pair.new
        self.behaviour = Behaviour(pair)
        self.handled: dict[Class | Module, None] = {}
        """The package's classes and modules that the code is seen to use."""
        self._outcomes: dict[object, Outcome | None] = {}

    def check(self, event: Event, module: Module) -> Outcome | None:
        """None if it does not concern the package."""
        if event.kind == "call":
            return self._call(event, module)
        is_new_path = (
            event.guard.conditions
            and event.kind in ("from", "read")
            and event.target.op in ("module", "attribute")
        )
        expected = bool(is_new_path) and self._is_new_path(event)
        use = event.note * (event.kind in ("import", "read"))
        key = event.kind, event.target, event.name, use, expected, bool(event.guard.conditions)
        if key not in self._outcomes:
            if event.kind == "import":
                self._outcomes[key] = self._import(event.name, event.note.split())
            else:
                self._outcomes[key] = (
                    self._string(event) if event.kind == "string" else self._member(event, expected)
                )
        return self._outcomes[key]

    def _is_new_path(self, event: Event) -> bool:
        owner = self.old.evaluate(event.target)[0]
        is_ours = isinstance(owner, Module) and owner.published
        return (
            is_ours
            and self.old.holds(event.guard.conditions) is False
            and self.new.holds(event.guard.conditions) is True
        )

    def _import(self, name: str, wanted: Sequence[str] = ()) -> Outcome | None:
        if not self.old.owns(name):
            return None
        change = removals.module_change(self.pair, name, wanted)
        return Outcome(name, changes=[change] if change else [], is_module=True)

    def _string(self, event: Event) -> Outcome | None:
        """A dotted name, as in settings, `mock.patch` or an entry point."""
        if not re.fullmatch(r"\w+([.:]\w+)+", event.name) or not self.old.owns(
            dotted := event.name.replace(":", ".")
        ):
            return None
        parts = dotted.split(".")
        length = max(end for end in range(1, len(parts) + 1) if self.old.package.has(".".join(parts[:end])))
        outcome, owner = self._import(".".join(parts[:length])), term("module", ".".join(parts[:length]))
        for name in parts[length:]:
            if outcome and not outcome.changes:
                if not any(self.old.member(each, name).present for each in self.old.evaluate(owner)):
                    return None  # a file name, or some other word with a dot
                outcome = self._member(replace(event, kind="read", target=owner, name=name), expected=False)
                owner = attribute(owner, name)
        if outcome and length == len(parts):  # the name of a module may be only the name of a logger
            return replace(outcome, changes=list(map(unproven, outcome.changes)))
        return outcome

    def _member(self, event: Event, expected: bool) -> Outcome | None:
        olds = self.old.evaluate(event.target)
        owners = [value for value in olds if self._concerns(value, event.name)]
        if not owners and event.kind == "store":  # the package may have taken the name for itself
            owners = [each for each in olds if self._is_taken(each, event.name)]
        if not owners:
            return self._on_result(event)
        old = next((owner for owner in owners if self.old.member(owner, event.name).present), owners[0])
        was = self.old.member(old, event.name)
        seen = (value if isinstance(value, Module) else class_of(value) for value in (old, *was.values))
        self.handled |= {each: None for each in seen if each and is_published(each)}
        outcome = Outcome(
            f"{self.pair.title(was.home if self._is_starred(old) else old, self.old)}.{event.name}"
        )
        outcome.aliases = self._aliases(was, event.name)
        outcome.is_module = isinstance(was.values[0], Module)
        if isinstance(old, Module) and event.kind == "from" and self._is_submodule(old, event.name):
            return self._submodule(outcome, f"{old.name}.{event.name}")
        news = self._successors(event, old)
        if not news and was.present:
            outcome.changes += removals.result_change(self.pair, old, event, outcome.name)
        if not news or (event.kind == "store" and not was.present):
            return outcome
        for other in owners if len(owners) > 1 else ():
            news += filter(None, [self.pair.counterpart(other, self.new)])
        new = next((owner for owner in news if self.new.member(owner, event.name).present), news[0])
        # Where it could already be an object without the member, a test above may tell them apart.
        is_one_of_many = was.present and not all(self.old.member(each, event.name).present for each in owners)
        is_one_of_many &= not self.pair.counterpart(old, self.new)
        if not (is_one_of_many and event.guard.conditions) and (
            change := removals.member_change(self.pair, old, new, event, outcome.name, expected)
        ):
            outcome.changes.append(unproven(change) if is_one_of_many else change)
        self._compare_value(outcome, event, was, self.new.member(new, event.name))
        return outcome

    def _is_taken(self, owner: object, name: str) -> bool:
        return self.old.extends_package(class_of(owner)) and self.new.member(owner, name).published

    def _is_starred(self, owner: object) -> bool:
        return isinstance(owner, Module) and not owner.published

    def _is_submodule(self, old: Module, name: str) -> bool:
        """Unless the new version offers the name in some other way."""
        inner, new = f"{old.name}.{name}", self.new.package.module(old.name)
        if (
            not new
            or not self.old.package.has(inner)
            or not isinstance(self.old.member(old, name).values[0], Module)
        ):
            return False
        return self.new.package.has(inner) or not (self.new.member(new, name).present or self.new.doubts(new))

    def _submodule(self, outcome: Outcome, name: str) -> Outcome:
        """`from package import module` fails with `ImportError`, not with `ModuleNotFoundError`."""
        if change := removals.module_change(self.pair, name):
            error = change.error.replace("ModuleNotFoundError", "ImportError")
            outcome.changes = [replace(change, error=error, moved=change.moved.rpartition(".")[0])] * (
                change.subject == name
            )
        return outcome

    def _concerns(self, owner: object, name: str) -> bool:
        if isinstance(owner, Module) and owner.published:
            return bool(owner.path) or self.old.member(owner, name).present
        return is_published(owner) or (
            isinstance(owner, Module | Class | Instance) and self.old.member(owner, name).published
        )

    def _successors(self, event: Event, old: object) -> list[object]:
        """The owner in the new version. None if it is gone itself, which is reported where it is named."""
        values = self.new.evaluate(event.target)
        news: list[object] = [value for value in values if isinstance(value, Module | Class | Instance)]
        if event.target.op == "value" and is_published(old):  # a guess, which names the old version's class
            news = []
        if isinstance(old, Module) or not is_published(old):
            complete = all(not (of := class_of(new)) or self.new.extends_package(of) for new in news)
            return news if complete else []
        twin = self.pair.counterpart(old, self.new)
        if not isinstance(twin, Class | Instance):
            return news
        # An annotation may now name a base of the class that is really returned.
        lineage = self.new.classes(class_of(twin) or twin)  # type: ignore[arg-type]
        related = not news or any(
            class_of(new) in lineage or self.new.is_protocol(class_of(new)) for new in news
        )
        return [*news, twin] if related else news

    def _on_result(self, event: Event) -> Outcome | None:
        """A member of a built-in object, or of an object whose class only the new version names."""
        source = event.target
        if source.op == "attribute" and event.kind == "read":
            return self._on_attribute(event)
        if source.op != "call" or event.kind != "read":
            return None
        callee = definition_of(self.old.evaluate(source.parts[0])[0])
        if not isinstance(callee, Function) or not callee.module.published:
            return None
        olds, news = self.old.evaluate(source), self.new.evaluate(source)
        if is_vague(olds) and is_published(news[0]):
            twin = self.pair.counterpart(news[0], self.old)
            return self._member(replace(event, target=known(twin)), False) if twin else None
        if _loses(olds, news, event.name):
            title = self.pair.title(callee, self.old)
            summary = f"`{title}` now returns {kind_of(news[0])}, which has no `{event.name}`"
            where = self.pair.cite(self.new, definition_of(self.new.evaluate(source.parts[0])[0]) or callee)
            change = Change(
                effect="breaks",
                kind="return-changed",
                subject=title,
                summary=summary,
                source=where,
                error="AttributeError",
            )
            return Outcome(title, changes=[change], changed=True)
        return None

    def _on_attribute(self, event: Event) -> Outcome | None:
        """A member of a built-in object that one of the package's holds."""
        holder, held = event.target.parts[0], event.target.data
        owner = self.old.evaluate(holder)[0]
        if not self._concerns(owner, held):
            return None
        olds, news = (
            tuple(value for value in evaluator.evaluate(event.target) if not is_vague((value,)))
            for evaluator in (self.old, self.new)
        )
        home = self.new.member(self.new.evaluate(holder)[0], held).home
        if not home or not _loses(olds, news, event.name):
            return None
        title = f"{self.pair.title(owner, self.old)}.{held}"
        lacks = "cannot be indexed" if event.name == "__getitem__" else f"has no `{event.name}`"
        summary = f"`{title}` is now a {kind_of(news[0])}, which {lacks}"
        where = self.pair.cite(self.new, home)
        change = Change(effect="review", kind="return-changed", subject=title, summary=summary, source=where)
        return Outcome(title, changes=[change], changed=True)

    def _aliases(self, found: Lookup, name: str) -> list[str]:
        definition = definition_of(found.values[0])
        homes = (
            [found.home.qualified if isinstance(found.home, Class) else found.home.name] if found.home else []
        )
        defined = (
            [definition.qualified]
            if definition and is_published(definition) and definition.name == name
            else []
        )
        return sorted(
            {*defined, *(f"{home}.{name}" for home in homes if not isinstance(found.values[0], Module))}
        )

    def _compare_value(self, outcome: Outcome, event: Event, was: Lookup, now: Lookup) -> None:
        if not (was.present and now.present and was.module and now.module):
            return
        outcome.changed = True
        if was.getter and now.getter and event.kind == "read":
            owners = [Instance(each.home) for each in (was, now) if isinstance(each.home, Class)]
            self._run(
                outcome,
                Call(
                    self.pair,
                    event,
                    outcome.name,
                    Target(was.getter, owners[0]),
                    Target(now.getter, owners[1]),
                ),
            )
        elif COMPILED in now.values or isinstance(now.values[0], Foreign) != isinstance(
            was.values[0], Foreign
        ):
            outcome.changed = None
        elif not isinstance(now.values[0], Module | Class | Function | Method | Instance):
            inner = f"{now.home.inner}.{event.name}" if isinstance(now.home, Class) else event.name
            outcome.changed = not same_value(was.module, now.module, inner)

    def _call(self, event: Event, module: Module) -> Outcome | None:
        olds = [each for each in targets(self.old, event.target) if each.definition.module.published]
        named = self._callee(event, module)
        if not olds and not named:
            self.pair.compared &= self.pair.same_binaries or COMPILED not in self.old.evaluate(event.target)
            return None
        value = self.old.evaluate(event.target)[0]
        is_class = self.old.extends_package(class_of(value))
        title = self.pair.title(value if is_class else olds[0].definition, self.old) if olds else ""
        is_spelled = named and not (named.name.endswith(".__init__") or class_of(value))
        outcome = Outcome(
            named.name if named and (is_spelled or not title) else title.removesuffix(".__init__")
        )
        outcome.aliases = sorted(
            {
                *(named.aliases if named else ()),
                *(each.definition.qualified.removesuffix(".__init__") for each in olds),
            }
        )
        outcome.keywords = list(event.arguments.keywords if event.arguments else ())
        news = targets(self.new, event.target)
        if not olds or not news:
            is_same_binary = self.pair.same_binaries and COMPILED in self.new.evaluate(event.target)
            self.pair.compared &= is_same_binary or (not olds and self._is_inert(event))
            is_decided = is_vague(self.new.evaluate(event.target)) or (not olds and self._is_inert(event))
            outcome.changed = is_decided or None
            if (
                len(news) == 1
                and is_published(news[0].definition)
                and is_vague(self.old.evaluate(event.target))
            ):
                outcome.changes = self.behaviour.unaided(
                    Call(self.pair, event, outcome.name, news[0], news[0])
                )
            return outcome
        calls = [Call(self.pair, event, outcome.name, olds[0], new) for new in news]
        call = next(
            (each for each in calls if each.new.definition.inner == olds[0].definition.inner), calls[0]
        )
        outcome.parameters = by_position(call.before)[: len(call.gave.positional)]
        outcome.keywords = list(call.gave.keywords)
        outcome.changes = call.misfits() if all(each.misfits() for each in calls) else []
        if call.gives.more and call.arguments.mappings:
            outcome.changes += call.hidden_keywords(
                set(re.findall(r"""["'](\w+)["'](?::|\] =)""", module.text))
            )
        if all(change.effect == "info" for change in outcome.changes):
            self._run(outcome, call)
        return outcome

    def _callee(self, event: Event, module: Module) -> Outcome | None:
        """The callee as the code spells it."""
        callee = event.target
        if callee.op not in ("attribute", "global"):
            return None
        owner = callee.parts[0]
        return self.check(
            replace(event, kind="read", target=owner, name=callee.data, arguments=None, note="called"), module
        )

    def _is_inert(self, event: Event) -> bool:
        """Whether a call whose code was not found runs nothing of the package that could have changed."""
        callee = event.target
        if callee.op == "attribute":
            found = [self.new.member(owner, callee.data) for owner in self.new.evaluate(callee.parts[0])]
            if any(each.present for each in found) and not any(each.home for each in found):
                return True  # inherited from the standard library
        values = self.new.evaluate(callee)
        return all(
            isinstance(value, Foreign) or (isinstance(value, Class) and not value.module.is_stub)
            for value in values
        )

    def _run(self, outcome: Outcome, call: Call) -> None:
        if call.new.definition.module.is_stub:
            self.pair.compared &= self.pair.same_binaries
            outcome.changed = None
            outcome.changes += call.defaults()
        elif not self.pair.breaks_only:
            outcome.changed = self.behaviour.changed(call)
            outcome.changes += self.behaviour.changes(call)
        elif call.old.definition.text != call.new.definition.text and "raise" in call.new.definition.text:
            outcome.changes += self.behaviour.changes(call)
