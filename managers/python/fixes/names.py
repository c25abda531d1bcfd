"""Proposes what took the place of a name that is gone or deprecated."""

import ast
import builtins
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import starmap, takewhile, tee

from depbump.records.wording import folded

from ...analysis.replacements import Ground, Replacement, advice, advice_in_notes
from ..code.model.definitions import Class, Definition, Function, Module
from ..code.model.evaluator import Evaluator
from ..code.model.terms import UNKNOWN
from ..code.model.values import Foreign, Instance, Lookup, Table, class_of, definition_of, kind_of
from ..code.model.version_pair import VersionPair
from .messages import advised_expressions, deprecation, general_notices, notices
from .moves import namesakes, other_homes, unvendored
from .resemblance import reads_other_constants
from .shared_code import LEAST_SHARED, shared_code
from .versions import Versions
from .wrappers import Wrapper


class Proposal(Replacement, frozen=True):
    """A replacement with the code behind it. Of kind `call`, it is `advised`, or else the wrapper's body."""

    wrapper: Wrapper | None = None
    """The function that it replaces, in the version that gave the evidence."""
    advised: ast.expr | None = None
    is_outside: bool = False
    """Whether `new` is the full name of something in the standard library or another package. A module's
    may end with a dot."""


class NameFinder:
    """Searches the archives for replacements: a dotted name, whole or from the owner on, or an expression."""

    def __init__(self, pair: VersionPair, versions: Versions, notes: Mapping[str, str]) -> None:
        self.pair, self.versions, self.notes = pair, versions, notes
        self._found: dict[object, Iterator[Replacement]] = {}

    def candidates(self, qualified: str, old: object, new: object, message: str) -> Iterator[Replacement]:
        """Yield the proposals for a name, given its owner in each version and what the new one says of it.

        Each is worked out once, however many lines ask.
        """
        key = qualified, old, new, message
        self._found[key], found = tee(self._found.get(key) or self._search(*key))
        return found

    def forget(self) -> None:
        """Drop the unfinished searches, which would keep the archives in memory."""
        self._found.clear()

    def _search(self, qualified: str, old: object, new: object, message: str) -> Iterator[Replacement]:
        pair, name = self.pair, qualified.rpartition(".")[2]
        was = pair.old.member(old, name)
        definitions = [(pair.old, _definition(pair.old, was, name))]
        yield from self._aliases(pair.old, old, name)
        yield from _advised(message, name, *definitions[0])
        yield from self._from_version(pair.old, old, name)
        yield from self._renames(old, new, name)
        if later := self.versions.last_with(lambda each: _has(each, pair.counterpart(old, each), name)):
            owner = pair.counterpart(old, later)
            yield from self._aliases(later, owner, name)
            yield from self._from_version(later, owner, name)
            definitions.insert(0, (later, _definition(later, later.member(owner, name), name)))
        if isinstance(old, Module):
            yield from namesakes(pair, old, name)
        for wrapper in filter(None, starmap(Wrapper.of_body, definitions)):
            yield Proposal("call", name, "its body", "forwarder", wrapper=wrapper)
        yield from advice_in_notes(self.notes, qualified)
        yield from self._root_exception(was, name)

    def _aliases(self, version: Evaluator, owner: object, name: str) -> Iterator[Replacement]:
        """Yield the other names for the same thing in a version, and the function that it only calls."""
        found = version.member(owner, name)
        value, definition = found.values[0], _definition(version, found, name)
        outside = [each.name for each in found.values if isinstance(each, Foreign) and not each.receiver]
        if len(outside) == len(found.values) and "(" not in "".join(outside):
            # Of `try: import a` and its fallback, the project gets the first that it has.
            for each in list(filter(self.pair.provides, outside)) or outside[:1]:
                dotted = self._outside(each, version) if "." in each else f"{each}."
                yield Proposal("name", name, dotted, "alias", is_outside=True)
        if len(found.values) == 1 and (types := _builtin_types(version, value)):
            yield Proposal("call", name, types, "alias", advised=ast.parse(types, mode="eval").body)
        if isinstance(value, Module) and (copied := unvendored(self.pair, value)):
            yield Proposal("name", name, f"{copied}.", "alias", is_outside=True)
        if _depends_on_a_condition(found):
            return
        for each in _assigned_with(found, name):
            is_same = _still_means_it(version, owner, name, each.rpartition(".")[2])
            yield Replacement("name", name, each, "alias", is_same)
        if isinstance(owner, Module) and (entry := _listed_for(version, owner, name)):
            yield Replacement("name", name, entry, "alias")
        if found.module and _is_builtin_alias(found.module, name):
            yield Replacement("name", name, f"builtins.{name}", "alias")
        assigned = definition.module.assignments.get(name, "") if definition else ""
        if definition and re.fullmatch(rf"{name} = {definition.name}\s*(#.*)?", assigned):
            is_same = _still_means_it(version, owner, name, definition.name)
            yield Replacement("name", name, definition.qualified, "alias", is_same)
        if (wrapper := Wrapper.of(version, definition)) and (target := wrapper.forwards_to()):
            yield Proposal("name", name, target, "forwarder", wrapper=wrapper)
        if isinstance(value, Class) and (base := _only_base(version, value)):
            yield Replacement("name", name, base.qualified, "forwarder")

    def _from_version(self, version: Evaluator, owner: object, name: str) -> Iterator[Replacement]:
        """Yield where else a version had the name, and what it recommended."""
        found = version.member(owner, name)
        definition = _definition(version, found, name)
        if isinstance(owner, Module):
            yield from other_homes(self.pair, version, owner, name)
        said = found.warning or deprecation(version.package, definition, name)
        if not (said or definition) and (module := found.module or _module_of(owner)):
            said = next(notices(module.text, name), "")
            yield from self._copied_in(version, module, name) if module is owner else ()
        yield from _advised(said, name, version, definition)

    def _copied_in(self, version: Evaluator, module: Module, name: str) -> Iterator[Replacement]:
        """Yield the name in each other package whose names the module copies, with `*` or in a loop."""
        if name in module.scope.names:
            return
        advised = (each.new for text in general_notices(module, name) for each in advice(text, name))
        sources = [*advised, *(f"{star}.{name}" for star in module.stars)]
        found = [
            each for each in dict.fromkeys(sources) if not version.owns(each) and self._had(version, each)
        ]
        for each in found:
            yield Proposal("name", name, each, "alias", exact=len(found) == 1, is_outside=True)

    def _had(self, version: Evaluator, dotted: str) -> bool:
        source, _, name = dotted.rpartition(".")
        others = self.versions.neighbours(source.partition(".")[0], self.pair.new.package.version)
        return any(each.member(each.package.module(source), name).present for each in others[:1])

    def _outside(self, dotted: str, version: Evaluator) -> str:
        """Return another package's name, or what it stood for there if that package drops it too."""
        source, _, name = dotted.rpartition(".")
        root = source.partition(".")[0]
        for after in self.versions.neighbours(root, self.pair.new.package.version)[-1:]:
            if after.has(after.module(source), name) is False:
                for before in self.versions.neighbours(root, version.package.version)[:1]:
                    if isinstance(value := before.member(before.module(source), name).values[0], Foreign):
                        return value.name
        return dotted

    def _renames(self, old: object, new: object, name: str) -> Iterator[Replacement]:
        """Yield the owner's new names that have the same body, or nearly the same spelling."""
        pair = self.pair
        holders: list[Class | Module] = [new] if isinstance(new, Module) else []
        holders += pair.new.classes(of) if (of := class_of(new)) else []
        was = definition_of(pair.old.member(old, name).values[0])
        names = {
            other: bound.data for holder in reversed(holders) for other, bound in holder.scope.names.items()
        }
        public = {other: now for other, now in names.items() if not other.startswith("_")}
        gained = (
            other
            for other in public
            if type(public[other]) is type(was) and not pair.old.member(old, other).present
        )
        shares = {other: shared_code(was, public[other]) for other in gained}
        alike = [other for other, share in shares.items() if share >= LEAST_SHARED]
        same = [other for other in alike if shares[other] == 1]
        if len(chosen := same or alike) == 1:  # where several are alike, the code does not tell them apart
            home = public[chosen[0]].module
            is_same = same and was and not reads_other_constants(pair.old, was, pair.new, home)
            yield Replacement("name", name, chosen[0], "same-body" if is_same else "likeness")
        yield from (
            Replacement("name", name, each, "likeness") for each in public if folded(each) == folded(name)
        )

    def _root_exception(self, was: Lookup, name: str) -> Iterator[Replacement]:
        """Yield the base of all the package's exceptions, if the name was that and each version has one."""
        old, new = (_root_exceptions(each) for each in (self.pair.old, self.pair.new))
        if old == {was.values[0]} and len(new) == 1:
            yield Replacement("name", name, new.pop().qualified, "likeness")


def _has(version: Evaluator, owner: object, name: str) -> bool:
    """Return whether a version has a name, or serves it in some other way with a notice."""
    found, module = version.member(owner, name), _module_of(owner)
    return found.present or bool(module and found.refusal is None and any(notices(module.text, name)))


def _module_of(owner: object) -> Module | None:
    return of.module if (of := class_of(owner)) else owner if isinstance(owner, Module) else None


def _definition(version: Evaluator, found: Lookup, name: str) -> Definition | None:
    """Return a name's definition. Where a stub describes compiled code, prefer its fallback in Python."""
    definition = found.getter or definition_of(found.values[0])
    if not (definition and definition.module.is_stub and isinstance(found.home, Module)):
        return definition
    bound = found.home.scope.names.get(name, UNKNOWN)
    written = (value for each in bound.parts[1:] if bound.op == "choice" for value in version.evaluate(each))
    return next(
        (each for each in written if isinstance(each, Function) and not each.module.is_stub), definition
    )


def _advised(message: str, name: str, version: Evaluator, old: Definition | None) -> Iterator[Replacement]:
    """Yield a message's advice, less what the old body shows to be more than a change of name."""
    ground: Ground = "message"
    wrapper = Wrapper.of(version, old)
    makers = (each for each in getattr(old, "methods", ()) if each.name == "__init__")
    maker = Wrapper.of(version, next(makers, None))
    expressions, names = list(advised_expressions(message)), list(advice(message, name))
    for expression, is_plain in expressions:
        is_exact = is_plain and len({folded(ast.dump(each)) for each, _ in expressions}) == 1
        is_exact &= not wrapper or wrapper.is_transparent or not wrapper.parameters
        yield Proposal("call", name, ast.unparse(expression), ground, is_exact, wrapper, expression)
    for each in names:
        callee = each.new.rpartition(".")[2]
        is_part = any(each.new in ast.unparse(expression) for expression, _ in expressions)
        needs_argument = re.search(rf"{re.escape(each.new)}[^.(]*\w=", message)
        if not (is_part or needs_argument or (wrapper and wrapper.changes_arguments(callee))):
            is_exact = each.exact and not (wrapper and wrapper.changes_result(callee))
            if maker and isinstance(old, Class):
                is_base = any(getattr(version.evaluate(one)[0], "name", "") == callee for one in old.bases)
                is_exact &= not maker.changes_arguments("__init__" if is_base else callee)
            yield Proposal("name", name, each.new, ground, is_exact, wrapper)


def _depends_on_a_condition(found: Lookup) -> bool:
    """Return whether a name stands for one of several definitions that have names of their own."""
    return len({each.name for each in map(definition_of, found.values) if each}) > 1


def _assigned_with(found: Lookup, name: str) -> Iterator[str]:
    """Yield the other names in `name = other`, `other = name = value` or `name = deprecated(other, ...)`."""
    if (
        not found.module
        or found.module.is_stub
        or (isinstance(found.values[0], Instance) and not found.getter)
    ):
        return
    inner = f"{found.home.inner}.{name}" if isinstance(found.home, Class) else name
    with suppress(SyntaxError, ValueError, RecursionError):
        match ast.parse(found.module.assignments.get(inner, "").strip()).body:
            case [ast.Assign(targets, value)] if name in map(ast.unparse, targets):
                if isinstance(value, ast.Call) and "deprecat" in ast.unparse(value.func).lower():
                    named = [each for each in value.args if isinstance(each, ast.Name | ast.Attribute)]
                    value = next((each for each in named if "Warning" not in ast.unparse(each)), value)
                spelled = map(ast.unparse, [*targets, value])
                for each in filter(re.compile(r"[A-Za-z]\w*").fullmatch, spelled):
                    hides_builtin = hasattr(builtins, each) and each in found.module.scope.names
                    yield f"{found.module.name}.{each}" if hides_builtin else each
    bound = found.home.scope.names.get(name, UNKNOWN) if found.home else UNKNOWN
    if bound.op == "attribute" and bound.parts[0].op == "module" and inner not in found.module.assignments:
        # It was imported under another name.
        yield f"{bound.parts[0].data}.{bound.data}" if hasattr(builtins, bound.data) else bound.data


def _still_means_it(version: Evaluator, owner: object, alias: str, target: str) -> bool:
    """Return whether nothing gives an alias's target a new value: its own scope, a subclass or a method."""
    home = version.member(owner, alias).home
    classes = version.classes(of) if (of := class_of(owner)) else []
    below = takewhile(lambda each: each is not home, classes)
    if any(target in each.scope.names for each in below) or any(each.assigned(target) for each in classes):
        return False
    was, now = (home.scope.names.get(each) if home else None for each in (alias, target))
    return not (was and now) or was is now or was.op == "call"  # as in `deprecated(target)`


def _listed_for(version: Evaluator, module: Module, name: str) -> str:
    """Return the name that a module's table of deprecated ones gives for this one."""
    key = rf"""["']{name}["']: *"""
    if entry := re.search(rf"{key}[\w.]*[dD]eprecat\w*\(\s*([A-Za-z][\w.]*)", module.text):
        return entry[1]
    server = getattr(module.scope.names.get("__getattr__", UNKNOWN).data, "text", "")
    entry = re.search(rf"""{key}["'](\w+)["']""", server) if "deprecat" in server.lower() else None
    return entry[1] if entry and not version.package.has(f"{module.name}.{entry[1]}") else ""


def _builtin_types(version: Evaluator, value: object) -> str:
    """Return the code of a tuple of built-in types, such as a module of compatibility keeps for Python 3."""
    parts = value.term.parts if isinstance(value, Table) and kind_of(value) == "tuple" else ()
    names = [getattr(each, "name", "") for part in parts for each in version.evaluate(part)]
    is_builtin = names and all(each.startswith("builtins.") for each in names)
    return f"({', '.join(each.removeprefix('builtins.') for each in names)},)" if is_builtin else ""


def _is_builtin_alias(module: Module, name: str) -> bool:
    """Return whether the module lists the name among those that it takes from the built-ins."""
    takes = r"getattr\(\w*builtins, |from builtins import"
    return hasattr(builtins, name) and name not in module.scope.names and bool(re.search(takes, module.text))


def _only_base(version: Evaluator, of: Class) -> Class | None:
    """Return the base of a class that adds nothing to it but a warning."""
    bases = [version.evaluate(each)[0] for each in of.bases]
    wrappers = [Wrapper.of(version, each) for each in of.methods]
    is_empty = of.scope.names.keys() <= {"__init__", "__new__", "__init_subclass__", "__slots__", "__doc__"}
    passes_on = r"(return )?(super\(.*\)|\w+)\.__\w+__\((\w+, )?(\*\w+, )?\*+\w+\)"
    only_warns = all(each and re.fullmatch(passes_on, ast.unparse(each.work)) for each in wrappers)  # type: ignore[arg-type]
    is_deprecated = is_empty and only_warns and deprecation(version.package, of, of.name)
    return bases[0] if is_deprecated and len(bases) == 1 and isinstance(bases[0], Class) else None


def _root_exceptions(version: Evaluator) -> set[Class]:
    """Return the classes of the package's modules of errors that derive from `Exception` itself."""
    names = (each for each in version.package.sources if re.fullmatch(r"\w+\.(errors?|exc(eptions?)?)", each))
    defined = (
        each for module in map(version.package.module, names) if module for each in module.body.definitions
    )
    root = [Foreign("builtins.Exception")]
    return {each for each in defined if isinstance(each, Class) and version.lineage(each)[1:] == root}
