"""Works out what one event does with the package, and puts it to the rules."""

import re
from collections import defaultdict

from msgspec import Struct
from msgspec.structs import replace

from ..model.call_graph import Key
from ..model.calls import Target, by_position, targets
from ..model.definitions import Class, Definition, Event, Function, Module
from ..model.terms import Term, attribute, known, term
from ..model.values import Foreign, Instance, Lookup, class_of, definition_of, is_published, is_vague
from ..model.version_pair import VersionPair, public_name
from . import removals
from .behaviour import Behaviour
from .change import Change, unproven
from .signatures import Call


class Outcome(Struct):
    """What an event uses of the package, and what became of that."""

    name: str
    aliases: list[str] = []
    changes: list[Change] = []
    roots: list[tuple[Key, Key]] = []
    """The definitions that it names, in the old and the new call graph."""
    parameters: list[str] = []
    keywords: list[str] = []
    passes_more: bool = False
    module: str = ""
    """The module that it names, if it names one."""
    undecided: str = ""
    """Why it is not known whether the name still exists."""


def root_of(definition: Definition) -> Key:
    return definition.module.name, definition.inner


def member_root(found: Lookup, name: str, owner: object) -> Key:
    """Return the key of a member, where it is defined or else where it was looked for."""
    home = class_of(found.home or owner) or found.home or owner
    if isinstance(home, Class):
        return home.module.name, f"{home.inner}.{name}"
    return home.name if isinstance(home, Module) else "", name


class Checks:
    def __init__(self, pair: VersionPair) -> None:
        self.pair, self.old, self.new = pair, pair.old, pair.new
        self.behaviour = Behaviour(pair)
        self.handled: dict[Class, None] = {}
        """The package's classes that the code is seen to use."""
        self._forms: dict[Term, dict[object, Event]] = defaultdict(dict)
        """For each callee, one call for each way in which it has been called."""
        self._outcomes: dict[object, Outcome | None] = {}

    def check(self, event: Event) -> Outcome | None:
        """Return None if the event does not concern the package."""
        if event.kind == "call":
            if given := event.arguments:
                self._forms[event.target][len(given.positional), *given.keywords, given.mappings] = event
            return self._call(event)
        forms = len(self._forms.get(event.target.parts[0], ())) if event.target.op == "call" else 0
        key = event.kind, event.target, event.name, event.note, event.guard.conditions, forms
        if key not in self._outcomes:
            if event.kind == "import":
                self._outcomes[key] = self._import(event.name)
            else:
                self._outcomes[key] = self._string(event) if event.kind == "string" else self._member(event)
        return self._outcomes[key]

    def _import(self, name: str) -> Outcome | None:
        if not self.old.owns(name):
            return None
        change = removals.module_change(self.pair, name)
        return Outcome(name, changes=[change] if change else [], module=name)

    def _string(self, event: Event) -> Outcome | None:
        """Check a dotted name, as in settings, `mock.patch` or an entry point."""
        dotted = event.name.replace(":", ".")
        if not re.fullmatch(r"\w+(\.\w+)+", dotted) or not self.old.owns(dotted):
            return None
        parts = dotted.split(".")
        length = max(end for end in range(1, len(parts) + 1) if self.old.package.has(".".join(parts[:end])))
        outcome, owner = self._import(".".join(parts[:length])), term("module", ".".join(parts[:length]))
        for name in parts[length:]:
            if outcome and not outcome.changes:
                if not any(self.old.member(each, name).present for each in self.old.evaluate(owner)):
                    return None  # a file name, or some other word with a dot
                outcome = self._member(replace(event, kind="read", target=owner, name=name))
                owner = attribute(owner, name)
        if outcome and length == len(parts):  # the name of a module may be only the name of a logger
            return replace(outcome, changes=list(map(unproven, outcome.changes)))
        return outcome

    def _member(self, event: Event) -> Outcome | None:
        olds, name = self.old.evaluate(event.target), event.name
        owners = [value for value in olds if self._concerns(value, name)]
        if not owners and event.kind == "store":  # the package may have taken the name for itself
            extending = (each for each in olds if self.old.extends_package(class_of(each)))
            owners = [each for each in extending if self.new.member(each, name).published]
        if not owners and isinstance(olds[0], Foreign) and (own := self.old.reexport(olds[0].name, name)):
            # Whether the other package still offers the name is judged with that package's code.
            found = self._member(replace(event, target=own.parts[0], name=own.data)) if own.parts else None
            return found and replace(found, changes=[], undecided="")
        module = olds[0].name if isinstance(olds[0], Foreign) else ""
        if not owners and self.old.owns(module) and self.new.package.has(module):
            return Outcome(f"{module}.{name}", roots=[((module, name),) * 2])  # only the target has it
        if not owners:
            return self._on_result(event)
        old = next((owner for owner in owners if self.old.member(owner, name).present), owners[0])
        outcome = self._describe(old, name)
        if isinstance(old, Module) and event.kind == "from" and self._is_submodule(old, name):
            change = removals.module_change(self.pair, outcome.module)
            if change and change.name == outcome.module:  # this form of import raises the wider error
                outcome.changes = [replace(change, error=change.error.replace("ModuleNotFound", "Import"))]
        elif news := self._new_owners(event, old):
            self._compare(outcome, event, owners, old, news)
        elif self.old.member(old, name).present:
            outcome.changes += filter(None, [removals.result_change(self.pair, old, event, outcome.name)])
        return outcome

    def _describe(self, owner: object, name: str) -> Outcome:
        """Return the names and the definition of a member of the old version."""
        was = self.old.member(owner, name)
        value, definition = was.values[0], definition_of(was.values[0])
        seen = map(class_of, (owner, *was.values))
        self.handled |= {each: None for each in seen if each and is_published(each)}
        if isinstance(owner, Module) and not owner.published:  # the repo took the name with `*`
            homes = map(self.old.module, owner.stars)
            owner = next((home for home in homes if self.old.member(home, name).present), was.home)
        outcome = Outcome(f"{public_name(self.old, owner)}.{name}")
        if isinstance(value, Module) and value.published:
            outcome.module = value.name
            return outcome
        outcome.roots = [(key := member_root(was, name, owner), key)]
        outcome.aliases = [".".join(key)] if was.home else []
        if definition and is_published(definition) and definition.name == name:
            outcome.aliases.append(definition.qualified)
        return outcome

    def _compare(
        self, outcome: Outcome, event: Event, owners: list[object], old: object, news: list[object]
    ) -> None:
        name, was = event.name, self.old.member(old, event.name)
        if event.kind == "store" and not was.present and is_published(old):
            return
        for other in owners if len(owners) > 1 else ():
            news += filter(None, [self.pair.counterpart(other, self.new)])
        new = next((owner for owner in news if self.new.member(owner, name).present), news[0])
        now = self.new.member(new, name)
        if now.published:
            outcome.roots = [(key, member_root(now, name, new)) for key, _ in outcome.roots]
        # Where it could already be an object without the member, a test above may tell them apart.
        is_one_of_many = was.present and not all(self.old.member(each, name).present for each in owners)
        is_one_of_many &= not self.pair.counterpart(old, self.new)
        if not (is_one_of_many and event.guard.conditions):
            found = removals.member_change(self.pair, removals.Owners(old, new), event, outcome.name)
            if isinstance(found, Change):
                outcome.changes.append(unproven(found) if is_one_of_many else found)
            outcome.undecided = found if isinstance(found, str) else ""
        if was.getter and now.getter and event.kind == "read":
            getters = (Target(each, each.owner and Instance(each.owner)) for each in (was.getter, now.getter))
            outcome.changes += self.behaviour.changes(Call(self.pair, event, outcome.name, *getters))

    def _is_submodule(self, old: Module, name: str) -> bool:
        """Return whether the name is a submodule that the new version offers in no other way."""
        inner, new = f"{old.name}.{name}", self.new.package.module(old.name)
        was_module = self.old.package.has(inner) and isinstance(self.old.member(old, name).values[0], Module)
        if not (new and was_module):
            return False
        return self.new.package.has(inner) or not (self.new.member(new, name).present or self.new.doubts(new))

    def _concerns(self, owner: object, name: str) -> bool:
        if isinstance(owner, Module) and owner.published:
            return bool(owner.path) or self.old.member(owner, name).present
        return is_published(owner) or (
            bool(class_of(owner) or isinstance(owner, Module)) and self.old.member(owner, name).published
        )

    def _new_owners(self, event: Event, old: object) -> list[object]:
        """Return the owner in the new version; none if it is gone, which is reported where it is named."""
        values = self.new.evaluate(event.target)
        news: list[object] = [value for value in values if isinstance(value, Module | Class | Instance)]
        if event.target.op == "value" and is_published(old):  # a guess, which names the old version's class
            news = []
        if isinstance(old, Module) or not is_published(old):
            return news if all(map(self.new.extends_package, filter(None, map(class_of, news)))) else []
        twin = self.pair.counterpart(old, self.new)
        if not (of := class_of(twin)):
            return news
        # An annotation may now name a base of the class that is really returned.
        is_related = (
            each in self.new.classes(of) or self.new.is_protocol(each) for each in map(class_of, news)
        )
        return [*news, twin] if not news or any(is_related) else news

    def _on_result(self, event: Event) -> Outcome | None:
        """Check a member of a call's result that is built in, or whose class only the new version names."""
        source = event.target
        if source.op != "call" or event.kind != "read":
            return None
        callee = definition_of(self.old.evaluate(source.parts[0])[0])
        if not isinstance(callee, Function) or not callee.module.published:
            return None
        olds, news = self.old.evaluate(source), self.new.evaluate(source)
        if is_vague(olds) and is_published(news[0]):
            twin = self.pair.counterpart(news[0], self.old)
            return self._member(replace(event, target=known(twin))) if twin else None
        calls = list(self._forms[source.parts[0]].values())  # the term does not say which one gave the result
        change, root = removals.result_type(self.pair, callee, event, calls), root_of(callee)
        return Outcome(change.name, changes=[change], roots=[(root, root)]) if change else None

    def _call(self, event: Event) -> Outcome | None:
        olds = [each for each in targets(self.old, event.target) if each.definition.module.published]
        callee, spelled = event.target, None
        if callee.op in ("attribute", "global"):
            spelled = self.check(
                Event("read", callee.parts[0], callee.data, 0, 0, event.guard, note="called")
            )
        if not olds:
            keywords = list(event.arguments.keywords if event.arguments else ())
            return spelled and Outcome(spelled.name, spelled.aliases, roots=spelled.roots, keywords=keywords)
        value, definition = self.old.evaluate(callee)[0], olds[0].definition
        name = public_name(self.old, value if self.old.extends_package(class_of(value)) else definition)
        if spelled and not (spelled.name.endswith(".__init__") or class_of(value)):
            name = spelled.name
        news = targets(self.new, callee)
        name = name.removesuffix(".__init__")
        calls = [Call(self.pair, event, name, olds[0], new) for new in news or olds[:1]]
        call = next((each for each in calls if each.new.definition.inner == definition.inner), calls[0])
        outcome = Outcome(call.name, [each.definition.qualified.removesuffix(".__init__") for each in olds])
        outcome.roots = [(root_of(definition), root_of(call.new.definition))]
        if spelled:
            outcome.aliases += spelled.aliases
            outcome.roots += spelled.roots
        outcome.parameters = by_position(call.before)[: len(call.gave.positional)]
        outcome.keywords = list(call.gave.keywords)
        outcome.passes_more = call.gave.more and bool(call.arguments.mappings)
        if news:
            outcome.changes = call.misfits() if all(each.misfits() for each in calls) else []
            if all(change.certainty == "hint" for change in outcome.changes):
                outcome.changes += self.behaviour.changes(call)
        return outcome
