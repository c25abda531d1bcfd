"""Finds the files and the functions that can touch a package."""

import re
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import starmap

from ..model.calls import Target, onward_calls
from ..model.definitions import Class, Event, Function, Module
from ..model.evaluator import Evaluator
from ..model.parsing import words_of
from ..model.terms import Term
from ..model.values import class_of, definition_of, is_published
from ..model.version_pair import VersionPair
from .screening import BUDGET, spells_lost_name, within_budget

READ_WHOLE = 600_000
"""Characters of files that name the package. Past this, only the functions that lead to it are read."""
FEW_WORDS = 40
_WORD = re.compile(r"\w+")


Leads = Iterable[tuple[str, set[str]]]
"""Files, each with the names by which it may get something of the package."""


class ScannedModule:
    """What has been read of one module."""

    def __init__(self, module: Module) -> None:
        self.module = module
        definitions = sorted(module.definitions(), key=lambda each: each.line)
        self.classes = [each for each in definitions if isinstance(each, Class)]
        self.unread = [each for each in definitions if isinstance(each, Function)]
        self.events = module.body.events + [event for each in self.classes for event in each.body.events]
        self.functions: list[Function] = []
        self.followed = 0
        """How many of the events have been followed into other modules."""
        self.undecided: list[Event] = []
        """The calls among those that hand on a parameter, whose callers may not all be known yet."""
        self.leads: set[str] = set()
        """The words that may stand for something of the package."""

    def read(self, definition: Function | Class) -> list[Event]:
        """Read a definition with all that it defines, and return the events."""
        if isinstance(definition, Class):
            self.classes.append(definition)
        else:
            self.functions.append(definition)
        self.events += (events := definition.body.events)
        return events + [event for each in definition.body.definitions for event in self.read(each)]

    def read_those(self, wanted: Callable[[Function], bool]) -> list[Event]:
        chosen = dict.fromkeys(filter(wanted, self.unread))
        self.unread = [each for each in self.unread if each not in chosen]
        return [event for each in chosen for event in self.read(each)]


class UsageScan:
    """Starts at the files that name the package, and spreads to those that get its objects from them."""

    def __init__(
        self, evaluator: Evaluator, covers: Callable[[str], bool], dependents: Collection[str]
    ) -> None:
        """`dependents` are the import names of the packages that may offer its names as their own."""
        self.tree, self.evaluator, self.covers = evaluator.tree, evaluator, covers
        self.words = {root.rpartition(".")[2] for root in evaluator.roots}
        naming = [path for path in self.tree.naming(self.words) if covers(path)]
        direct, self._passed_over = within_budget(self.tree, naming) if self.tree.is_archive else (naming, [])
        direct += [path for path in self._through(dependents) if covers(path) and path not in direct]
        self.parts: dict[str, ScannedModule] = {}
        self.size = 0
        """Characters of the files that were read."""
        self._read(direct)
        self._first_extent = self._extent()

    @property
    def is_whole(self) -> bool:
        return not self._passed_over

    @property
    def is_extended(self) -> bool:
        """Whether more has been read for the sake of one target."""
        return self._extent() != self._first_extent

    def read_where_names_are_lost(self, pair: VersionPair) -> None:
        """Read also those of the files passed over that spell a name which the new version lacks."""
        self._read([path for path in self._passed_over if spells_lost_name(pair, self.tree.texts()[path])])

    def _extent(self) -> int:
        return sum(1 + len(part.functions) for part in self.parts.values())

    def _read(self, paths: list[str]) -> None:
        self.size += sum(len(self.tree.texts()[path]) for path in paths)
        further = [(path, self.words) for path in paths]
        while self._follow(further):
            self.evaluator.forget()  # some arguments were worked out before all their callers were known
            further = [lead for part in self.parts.values() for lead in self._helpers(part, part.undecided)]

    def _follow(self, leads: Leads) -> bool:
        """Read these files for these names, then all that they lead to. Return whether any was new."""
        queue = deque(dict.fromkeys(self._grown(leads)))
        waiting, is_new = set(queue), bool(queue)
        while queue:
            waiting.remove(part := queue.popleft())
            for grown in self._grown(self._spread(part)):
                if grown not in waiting:
                    queue.append(grown)
                    waiting.add(grown)
        return is_new

    def _grown(self, leads: Leads) -> Iterator[ScannedModule]:
        return (part for path, names in leads if self.covers(path) and (part := self._grow(path, names)))

    def _through(self, dependents: Collection[str]) -> Iterator[str]:
        """Yield the files that import a name of the package from one of its dependents."""
        for root in dependents:
            for path in self.tree.importers()[root]:
                text = self.tree.texts()[path]
                imports = re.findall(rf"from ({root}[\w.]*) import (\([^()]*|.*)|({root})\.(\w+)", text)
                names = (
                    (one or other, name)
                    for one, listed, other, read in imports
                    for name in _WORD.findall(listed + read)
                )
                if any(starmap(self.evaluator.reexport, names)):
                    yield path

    def _grow(self, path: str, names: set[str]) -> ScannedModule | None:
        """Read what these names make relevant in a file. Return None if that is nothing new."""
        is_new = path not in self.parts
        if is_new:
            self.size += 0 if names is self.words else len(self.tree.texts()[path])
            self.parts[path] = ScannedModule(self.tree.module(path))
        elif names <= self.parts[path].leads:
            return None
        part = self.parts[path]
        events, before = part.events[:] if is_new else [], len(part.functions)
        part.leads |= names
        for host in filter(self.evaluator.extends_package, part.classes):
            for mixin in self.evaluator.mixins(host):
                self.evaluator.hosts.setdefault(mixin, host)
        if self.tree.is_archive or self.size > READ_WHOLE:
            events += self._read_leads(part)
        else:
            events += part.read_those(lambda function: True)
        for event in events:
            if event.kind == "call":
                self.evaluator.callers.setdefault(event.name, []).append(event)
        for function in part.functions[before:]:
            if "fixture" in function.decorators:
                self.evaluator.fixtures.setdefault(function.name, []).append(function)
        return part

    def _read_leads(self, part: ScannedModule) -> list[Event]:
        """Read the functions that name a lead. Their names and the attributes they set become leads."""
        part.leads |= {name for name, bound in part.module.scope.names.items() if self._is_lead(part, bound)}
        extending = [
            each for each in part.classes if self.evaluator.extends_package(self.evaluator.host(each))
        ]
        part.leads |= {each.name for each in extending}
        events: list[Event] = []

        def is_wanted(function: Function) -> bool:
            return not function.text or function.owner in extending or _has_any(part.leads, function.text)

        for _ in range(1 if self.tree.is_archive else 3):
            done = len(part.functions)
            events += part.read_those(is_wanted)
            for function in part.functions[done:]:
                name = function.owner.name if function.owner and function.name[:2] == "__" else function.name
                part.leads |= {name, *function.body.attributes}
        called = (
            set() if self.tree.is_archive else {event.name for event in part.events if event.kind == "call"}
        )
        return events + part.read_those(lambda function: function.name in called)

    def _is_lead(self, part: ScannedModule, bound: Term) -> bool:
        if imported(bound):
            return self._imports_lead(part, bound)
        is_made = bound.op in ("call", "attribute", "either") and not self.tree.is_archive
        return is_made and self._is_of_package([bound])

    def _imports_lead(self, part: ScannedModule, bound: Term) -> bool:
        branches = bound.parts[-2:] if bound.op in ("choice", "either") else [bound]
        names = [imported(each) for each in branches]
        pieces = [name.rpartition(".")[::2] for name in names]
        return any(map(self.evaluator.owns, names)) or any(
            last in part.leads or self.evaluator.reexport(home, last) for home, last in pieces
        )

    def _spread(self, part: ScannedModule) -> Leads:
        """Yield the other files that may get the package from this one."""
        if self.tree.is_archive and (self.size > BUDGET or not self._offered(part)):
            return
        module = part.module
        last = module.name.rpartition(".")[2]
        importers = [path for path in self.tree.importers().get(last, []) if path != module.path]
        if last == "conftest":
            importers = [
                path for path in self.tree.texts() if path.startswith(module.path.removesuffix("conftest.py"))
            ]
        if importers and (names := self._offered(part)):
            for path in importers:
                if found := names & self.tree.words(path):
                    yield path, found
        for mixin, host in list(self.evaluator.hosts.items()):
            if host.module is module:
                yield mixin.module.path, {mixin.name}
        if not self.tree.is_archive:
            events, part.followed = part.events[part.followed :], len(part.events)
            yield from self._helpers(part, events)

    def _helpers(self, part: ScannedModule, events: list[Event]) -> Leads:
        """Yield the functions of other modules that these events hand something of the package to."""
        modules, folders = self.tree.spellings(), self.tree.folders()
        for event in events:
            root = imported(event.target).partition(".")[0] if event.kind == "call" else ""
            if not (root and event.arguments and (root in modules or root in folders)):
                continue
            given = [*event.arguments.positional, *event.arguments.keywords.values()]
            if self._is_of_package(given):
                callees = filter(None, map(definition_of, self.evaluator.evaluate(event.target)))
                yield from ((each.module.path, {each.name}) for each in callees if not each.module.published)
            elif events is not part.undecided and any(each.open for each in given):
                part.undecided.append(event)

    def _offered(self, part: ScannedModule) -> set[str]:
        """Return the module's names that lead to something of the package."""
        if self.tree.is_archive:
            return {each.name for each in part.classes if self.evaluator.extends_package(each)}
        read = set(part.functions)
        names = part.module.scope.names.items()
        starred = {"import"} if any(map(self.evaluator.owns, part.module.stars)) else set()
        return starred | {name for name, bound in names if self._leads_there(part, read, bound)}

    def _leads_there(self, part: ScannedModule, read: set[Function], bound: Term) -> bool:
        if imported(bound):
            return self._imports_lead(part, bound)
        if self._is_of_package([bound]):
            return True
        value = self.evaluator.evaluate(bound)[0]
        of = class_of(value)
        functions = of.methods if of else [value] if isinstance(value, Function) else []
        held = [*of.scope.names.values()] if of else []
        for function in filter(read.__contains__, functions):
            body = function.body
            held += [*body.attributes.values(), body.hint, *body.results("yield"), *body.results("return")]
            held += (call.target for call in onward_calls(Target(function)))
        return self._is_of_package(held)

    def _is_of_package(self, terms: Iterable[Term]) -> bool:
        values = (value for term in terms for value in self.evaluator.evaluate(term))
        return any(is_published(value) or self.evaluator.extends_package(class_of(value)) for value in values)


def _has_any(words: set[str], text: str) -> bool:
    """Return whether the text has one of the words. Most texts have none, which is quicker to see."""
    if len(words) < FEW_WORDS and not any(word in text for word in words):
        return False
    return not words.isdisjoint(words_of(text))


def imported(term: Term) -> str:
    """Return the dotted name that a term spells, if it starts from an import."""
    if term.op in ("choice", "either"):
        return next(filter(None, map(imported, reversed(term.parts[-2:]))), "") if term.depth < 9 else ""
    if term.op == "attribute":
        return (owner := imported(term.parts[0])) and f"{owner}.{term.data}"
    return term.data if term.op == "module" else ""
