"""Finds the files that can touch a package, and what their code does."""

import re
from collections.abc import Callable, Iterator

from .client import Client
from .definitions import Class, Event, Function, Module, definitions
from .pair import Pair
from .screening import BUDGET, worth_reading
from .terms import Term
from .values import class_of, definition_of, is_published


class Survey:
    """Starts at the files that name the package, and spreads to those that get its objects from them."""

    def __init__(self, client: Client, pair: Pair, covers: Callable[[str], bool]) -> None:
        self.client, self.world = client, (world := pair.old)
        self.words = sorted({root.rpartition(".")[2] for root in world.roots})
        self.definitions: dict[Module, list[Function | Class]] = {}
        self.direct = [path for path in client.naming(self.words) if covers(path)]
        if client.is_archive:
            self.direct = worth_reading(client, pair, self.direct)
        queue = list(self.direct)
        seen = set(queue)
        for path in queue:
            self._add(client.module(path))
        for path in queue:
            for other in self._spread(client.module(path)):
                if other not in seen and covers(other):
                    seen.add(other)
                    queue.append(other)
                    self._add(client.module(other))
        world.evaluated.clear()  # some arguments were worked out before all their callers were known

    def events(self, module: Module) -> Iterator[Event]:
        yield from module.body.events
        for each in self.definitions[module]:
            if isinstance(each, Function):
                yield from each.body.events

    def _add(self, module: Module) -> None:
        self.definitions[module] = list(definitions(module.body, self._filter(module)))
        for event in self.events(module):
            if event.kind == "call":
                self.world.callers.setdefault(event.name, []).append(event)
        for each in self.definitions[module]:
            if isinstance(each, Function) and "fixture" in each.decorators:
                self.world.fixtures.setdefault(each.name, []).append(each)

    def _filter(self, module: Module) -> Callable[[Function], bool]:
        """Another package's code can be vast, so only its functions that name something of this one are read."""
        if not self.client.is_archive:
            return lambda function: True
        names = [name for name, bound in module.scope.names.items() if self.world.owns(_imported(bound))]
        pattern = re.compile(rf"\b(?:{'|'.join([*names, *self.words])})\b")

        def is_wanted(function: Function) -> bool:
            extends = function.owner and any(
                self.world.owns(_imported(base)) for base in function.owner.bases
            )
            return bool(extends or not function.text or pattern.search(function.text))

        return is_wanted

    def _spread(self, module: Module) -> Iterator[str]:
        if self.client.is_archive and sum(len(each.text) for each in self.definitions) > BUDGET:
            return
        texts, last = self.client.texts(), module.name.rpartition(".")[2]
        importers = [path for path in self.client.importers().get(last, []) if path != module.path]
        if last == "conftest":
            importers = [path for path in texts if path.startswith(module.path.removesuffix("conftest.py"))]
        if importers and (names := self._offered(module)):
            pattern = re.compile(rf"\b(?:{'|'.join(names)})\b" + r"|import \*" * bool(module.stars))
            yield from (path for path in importers if pattern.search(texts[path]))
        for event in () if self.client.is_archive else self.events(module):
            if (
                event.kind == "call"
                and event.arguments
                and (source := _imported(event.target))
                and not self.world.owns(source)
            ):
                root = source.partition(".")[0]
                callee = root in self.client.spellings() or root in self.client.folders()
                given = (*event.arguments.positional, *event.arguments.keywords.values())
                if callee and any(
                    self._is_of_package(value) for each in given for value in self.world.evaluate(each)
                ):
                    found = map(definition_of, self.world.evaluate(event.target))
                    yield from (each.module.path for each in found if each and not each.module.published)

    def _offered(self, module: Module) -> list[str]:
        """Its names that lead to something of the package."""
        names = module.scope.names
        if self.client.is_archive:
            classes = [each for each in self.definitions[module] if isinstance(each, Class)]
            return [
                each.name for each in classes if any(self.world.owns(_imported(base)) for base in each.bases)
            ]
        offered = [
            name for name, bound in names.items() if any(map(self._leads_there, self.world.evaluate(bound)))
        ]
        return [r"\w+"] if any(map(self.world.owns, module.stars)) else offered

    def _leads_there(self, value: object) -> bool:
        if self._is_of_package(value):
            return True
        if isinstance(value, Function):
            made = [one for each in value.body.yields for one in self.world.evaluate(each)]
            return any(map(self._is_of_package, [*self.world.returns(value, None), *made]))
        classes = self.world.classes(of) if (of := class_of(value)) else []
        methods = [method for each in classes if each.module in self.definitions for method in each.methods]
        terms = [
            *(
                bound
                for each in classes
                if each.module in self.definitions
                for bound in each.scope.names.values()
            ),
            *(
                term
                for method in methods
                for term in [*method.body.attributes.values(), method.body.hint, *self.world.returned(method)]
            ),
        ]
        return any(self._is_of_package(one) for term in terms for one in self.world.evaluate(term))

    def _is_of_package(self, value: object) -> bool:
        return is_published(value) or self.world.extends_package(class_of(value))


def _imported(term: Term) -> str:
    """The dotted name that a term spells, if it starts from an import."""
    if term.op in ("choice", "either"):
        return next(filter(None, map(_imported, reversed(term.parts))), "")
    if term.op == "attribute":
        return (owner := _imported(term.parts[0])) and f"{owner}.{term.data}"
    return term.data if term.op == "module" else ""
