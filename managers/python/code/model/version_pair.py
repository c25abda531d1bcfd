"""The two versions side by side, and the record of one difference between them."""

import re
import sys
from collections.abc import Callable, Iterator
from functools import cache
from itertools import starmap, zip_longest
from keyword import iskeyword
from operator import ne

from .definitions import Class, Definition, Function, Module
from .evaluator import Evaluator
from .values import Instance, Method, class_of, definition_of, is_published

_TOKEN = re.compile(r"""#[^\n]*+|[ru]?"{3}\s*+"{3}|("(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'|\w++|\S)""")


class VersionPair:
    def __init__(self, old: Evaluator, new: Evaluator, provided: set[str], breaks_only: bool) -> None:
        self.old, self.new, self.breaks_only = old, new, breaks_only
        binaries = old.package.binaries.keys() | new.package.binaries.keys()
        self.same_binaries = all(
            old.package.checksum(name) == new.package.checksum(name) for name in binaries
        )
        self.provided = provided
        """The other packages that will be installed, spelled as their modules are likely to be."""
        self.version = new.package.version
        self.neighbour: Callable[[str, str], Evaluator | None] = lambda root, version: None
        """Another package, by its import name, as one of the two versions requires it."""
        self.gained: Callable[[], set[str]] = set
        """The packages that only the new version requires, spelled as `provided` is."""
        self.gaps: set[str] = set()
        self.compared = True
        """Whether all the code behind the uses so far could be read, and is still much the same."""
        self.same, self.words, self.counterpart = cache(self._same), cache(_words), cache(self._counterpart)

    def provides(self, module: str) -> bool:
        root = module.partition(".")[0]
        return root in sys.stdlib_module_names or any(root.lower() in name for name in self.provided)

    def cite(self, evaluator: Evaluator, what: Module | Definition) -> str:
        if isinstance(what, Module):
            return evaluator.package.archive.cite(what.path or what.name.replace(".", "/"))
        return evaluator.package.archive.cite(what.module.path, what.line)

    def _counterpart(self, value: object, evaluator: Evaluator) -> object:
        """What the other version defines in the same place; None if nothing."""
        if isinstance(value, Module):
            return evaluator.package.module(value.name)
        if isinstance(value, Method) or not (definition := definition_of(value)):
            return None
        package, home = evaluator.package, definition.module
        found: object = package.stub(home.name) if home.is_stub else package.module(home.name)
        for name in definition.inner.split("."):
            if not isinstance(found, Module | Class):
                return None
            lookup = evaluator.member(found, name)
            found = lookup.getter or (definition_of(lookup.values[0]) if lookup.present else None)
        return Instance(found) if isinstance(value, Instance) and isinstance(found, Class) else found

    def title(self, owner: object, evaluator: Evaluator) -> str:
        """The shortest public name of a module, or of the package's class that an object is or extends."""
        if isinstance(owner, Module):
            return owner.name
        of = class_of(owner)
        definition = next(filter(is_published, evaluator.classes(of)), None) if of else definition_of(owner)
        if not definition:
            return ""
        parts, outermost = definition.module.name.split("."), definition.inner.partition(".")[0]
        for end in range(1, len(parts)):
            module = (
                evaluator.package.module(name := ".".join(parts[:end]))
                if evaluator.owns(".".join(parts[:end]))
                else None
            )
            is_starred = (
                module and module.stars and "._" in definition.module.name and outermost in module.text
            )
            if module and (outermost in module.scope.names or is_starred):
                return f"{name}.{definition.inner}"
        return definition.qualified

    def _same(self, old: Function, new: Function) -> bool:
        """Apart from comments and layout. The constants that it names count as its code."""
        if old is new:
            return True
        if old.decorators != new.decorators or not old.text or not new.text:
            return False
        if old.text != new.text and (
            any(starmap(ne, zip_longest(tokens(old), tokens(new)))) or _blocks(old) != _blocks(new)
        ):
            return False
        words = set(re.findall(r"\w+", new.text))
        names = words | {f"{new.owner.inner}.{word}" for word in words if new.owner}
        return all(same_value(old.module, new.module, name) for name in names & new.module.assignments.keys())


def same_value(old: Module, new: Module, name: str) -> bool:
    before, after = old.assignments.get(name), new.assignments.get(name)
    return bool(before and after and _TOKEN.findall(before) == _TOKEN.findall(after))


def _words(function: Function) -> set[str]:
    """The names and literals in its code, wherever they stand."""
    return {token for token in tokens(function) if len(token) > 2 and not iskeyword(token)}


def _blocks(function: Function) -> list[int]:
    """How deep each statement is indented."""
    depth, indents = 0, []
    for line in function.text.split("\n"):
        if code := "".join(token for token in _TOKEN.findall(line) if token[:1] not in "\"'"):
            indents += [len(line) - len(line.lstrip())] * (depth <= 0)
            depth += sum(map(code.count, "([{")) - sum(map(code.count, ")]}"))
    return indents


def tokens(function: Function) -> Iterator[str]:
    """Its code, whatever the comments, docstring, line breaks, quotes and trailing commas."""
    last = ""
    for match in _TOKEN.finditer(function.text):
        if token := match[1]:
            if last and not (last == "," and token in ")]}"):
                yield last
            last = token.replace("'", '"')
    yield last
