"""Proposes what took the place of a name that is gone or deprecated."""

import ast
import builtins
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import tee

from msgspec.structs import replace

from ...analysis.replacements import Replacement, advice, advice_in_notes
from ..code.model.definitions import Class, Definition, Function, Module
from ..code.model.evaluator import Evaluator
from ..code.model.expressions import strings
from ..code.model.fingerprints import of_function
from ..code.model.package import PackageModel, changed_texts
from ..code.model.terms import UNKNOWN
from ..code.model.values import Foreign, Instance, Lookup, class_of, definition_of
from ..code.model.version_pair import VersionPair
from .versions import Versions
from .wrappers import Wrapper

LONGEST_DEFINITION = 150
"""Lines in which a definition's deprecation is looked for."""


class NameFinder:
    """A proposal is a dotted name, either whole or from the owner on, or a wrapper's body."""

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

    def _search(self, qualified: str, old: object, new: object, message: str) -> Iterator[Replacement]:
        pair, name = self.pair, qualified.rpartition(".")[2]
        was = pair.old.member(old, name)
        yield from self._from_definition(pair.old, was, name)
        yield from _heeded(message, name, Wrapper.of(pair.old, was.getter or definition_of(was.values[0])))
        if isinstance(old, Module):
            yield from self._moves(old, name)
        yield from self._renames(old, new, name)
        if later := self.versions.last_with(
            lambda version: version.member(pair.counterpart(old, version), name).present
        ):
            yield from self._from_definition(later, later.member(pair.counterpart(old, later), name), name)
        yield from advice_in_notes(self.notes, qualified)

    def _from_definition(self, version: Evaluator, found: Lookup, name: str) -> Iterator[Replacement]:
        """Yield what the name stood for in a version that had it, and what that version recommended."""
        value, definition = found.values[0], found.getter or definition_of(found.values[0])
        if (
            definition and definition.module.is_stub and isinstance(found.home, Module)
        ):  # a fallback in Python
            bound = found.home.scope.names.get(name, UNKNOWN)
            written = (
                value
                for each in (bound.parts[1:] if bound.op == "choice" else ())
                for value in version.evaluate(each)
            )
            definition = next(
                (each for each in written if isinstance(each, Function) and not each.module.is_stub),
                definition,
            )
        if (
            isinstance(value, Foreign)
            and len(found.values) == 1
            and not value.receiver
            and "(" not in value.name
        ):
            yield Replacement("name", name, self._outside(value.name, version), "alias")
        yield from (Replacement("name", name, each, "alias") for each in _aliases(found, name))
        if found.module and _is_builtin_alias(found.module, name):
            yield Replacement("name", name, f"builtins.{name}", "alias")
        wrapper = Wrapper.of(version, definition)
        if wrapper and (target := wrapper.forwards_to()):
            yield Replacement("name", name, target, "forwarder")
        elif wrapper and (template := wrapper.template()):
            yield Replacement("call", name, template, "forwarder")
        yield from _heeded(found.warning or deprecation(version.package, definition, name), name, wrapper)

    def _outside(self, dotted: str, version: Evaluator) -> str:
        """Return another package's name, or what it stood for there if that package drops it too."""
        source, _, name = dotted.rpartition(".")
        root = source.partition(".")[0]
        after = self.versions.neighbour(root, self.pair.new.package.version)
        if after and after.has(after.module(source), name) is False:
            before = self.versions.neighbour(root, version.package.version)
            if before and isinstance(value := before.member(before.module(source), name).values[0], Foreign):
                return value.name
        return dotted

    def _moves(self, old: Module, name: str) -> Iterator[Replacement]:
        """Yield the public modules that offered the definition all along, or that have gained its like."""
        pair = self.pair
        definition = definition_of(pair.old.member(old, name).values[0])

        def offered(version: Evaluator, home: str) -> Definition | None:
            found = version.member(version.package.module(home), name)
            is_public = found.present and home != old.name and "._" not in f".{home}"
            return definition_of(found.values[0]) if is_public else None

        for home in (*pair.old.roots, definition.module.name) if definition else ():
            if offered(pair.old, home) is definition and (kept := offered(pair.new, home)):
                is_incidental = home not in pair.old.roots and offered(pair.new, kept.module.name)
                yield Replacement(
                    "name", name, f"{kept.module.name if is_incidental else home}.{name}", "moved"
                )
        gained = _gaining(pair.old.package, pair.new.package, old.name, name)
        for source in gained:
            parts = source.split(".")
            for home in (*pair.new.roots, *(".".join(parts[: end + 1]) for end in range(len(parts)))):
                found = pair.new.member(pair.new.package.module(home), name)
                now = offered(pair.new, home)
                is_like = (
                    found.present and type(now) is type(definition) and (not now or now.module.name == source)
                )
                if is_like and home != old.name and "._" not in f".{home}":
                    yield Replacement("name", name, f"{home}.{name}", "moved", exact=len(gained) == 1)

    def _renames(self, old: object, new: object, name: str) -> Iterator[Replacement]:
        """Yield the owner's new names that have the same body, or nearly the same spelling."""
        pair = self.pair
        holders: list[Class | Module] = [new] if isinstance(new, Module) else []
        holders += pair.new.classes(of) if (of := class_of(new)) else []
        was = definition_of(pair.old.member(old, name).values[0])
        for holder in holders:
            for other, bound in holder.scope.names.items():
                if _has_same_body(was, bound.data) and not pair.old.member(old, other).present:
                    yield Replacement("name", name, other, "same-body")
                elif _folded(other) == _folded(name) and not other.startswith("_"):
                    yield Replacement("name", name, other, "likeness")

    def module_candidates(self, old: Module) -> Iterator[Replacement]:
        """Yield the new modules of the same name that have all of its public definitions."""
        before, after = self.pair.old.package, self.pair.new.package
        last = old.name.rpartition(".")[2].strip("_")
        wanted = {each.name for each in old.body.definitions if not each.name.startswith("_")}
        namesakes = [
            name
            for name in sorted(after.names - before.names)
            if name.rpartition(".")[2] == last and "._" not in f".{name}"
        ]
        homes = [
            name for name in namesakes[:3] if (new := after.module(name)) and wanted <= new.scope.names.keys()
        ]
        yield from (Replacement("name", old.name, home, "moved", len(homes) == 1) for home in homes if wanted)
        if not wanted and len(old.stars) == 1:
            yield Replacement("name", old.name, old.stars[0], "alias")
        yield from advice_in_notes(self.notes, old.name)


def _heeded(message: str, name: str, wrapper: Wrapper | None) -> Iterator[Replacement]:
    """Yield a message's advice, less what the old body shows to be more than a change of name."""
    for each in advice(message, name):
        callee = each.new.rpartition(".")[2]
        if not (wrapper and wrapper.changes_arguments(callee)):
            yield replace(each, exact=False) if wrapper and wrapper.changes_result(callee) else each


def _aliases(found: Lookup, name: str) -> Iterator[str]:
    """Yield the other names in `name = other` or `other = name = value`."""
    if not found.module or found.module.is_stub or isinstance(found.values[0], Instance):
        return
    inner = f"{found.home.inner}.{name}" if isinstance(found.home, Class) else name
    line = found.module.assignments.get(inner, "").partition("#")[0]
    *targets, value = (part.strip() for part in line.split("="))
    yield from (each for each in [value, *targets] if re.fullmatch(r"[A-Za-z]\w*", each) and name in targets)
    bound = found.home.scope.names.get(name, UNKNOWN) if found.home else UNKNOWN
    if bound.op == "attribute" and bound.parts[0].op == "module" and not targets:
        yield bound.data  # it was imported under another name


def _is_builtin_alias(module: Module, name: str) -> bool:
    """Return whether the module lists the name among those that it takes from the built-ins."""
    takes = r"getattr\(\w*builtins, |from builtins import"
    return hasattr(builtins, name) and name not in module.scope.names and bool(re.search(takes, module.text))


def deprecation(package: PackageModel, definition: Definition | None, name: str) -> str:
    """Return what a definition's decorators, docstring and warnings say of its deprecation."""
    if not definition or definition.name != name or not definition.module.published:
        return ""
    said = [words for mark, words in definition.decorators.items() if "deprecat" in mark.lower()]
    if alternative := re.search(r"\balternative\b.* `*([\w.]+)`*$", " ".join(said)):
        said.insert(0, f"Use `{alternative[1].lstrip('.')}` instead.")
    constructors = [
        each for each in getattr(definition, "methods", ()) if each.name in ("__init__", "__new__")
    ]
    for each in [definition, *constructors]:
        said += warnings_of(package, each)
    return " ".join(dict.fromkeys(re.split(r"(?<=\.) ", " ".join(" ".join(said).split()))))


def warnings_of(package: PackageModel, definition: Definition) -> Iterator[str]:
    """Yield the texts of a function's own warnings, and the deprecation notices of a docstring."""
    lines = package.archive.text(definition.module.path).split("\n")[definition.line - 1 :]
    length = definition.text.count("\n") + 1 if isinstance(definition, Function) else 0
    with suppress(SyntaxError, ValueError, RecursionError):
        for node in ast.walk(ast.parse("if 1:\n " + "\n ".join(lines[:length]))) if length else ():
            is_warning = isinstance(node, ast.Call) and re.search("warn|deprecat", ast.unparse(node.func))
            is_message = isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) in ("msg", "message")
            texts = strings(node) if is_warning or is_message else []
            if texts and any(isinstance(each, ast.FormattedValue | ast.Mod) for each in ast.walk(node)):
                texts = [" … ".join(texts).replace(". … ", ".… ")]
            if (
                len(texts) > 1
                and not texts[1][:1].isdigit()
                and all(re.fullmatch(r"[\w.]+(\(\))?", text) for text in texts)
            ):
                yield f"`{texts[0]}` is deprecated. Use `{texts[1]}` instead."  # a helper words the message
            elif texts and (is_warning or "deprecat" in " ".join(texts)):
                yield " ".join(texts).rstrip(". ") + "."
    docstring = re.match(r'(?s).*?:\s+r?"""(.*?)"""', "\n".join(lines[: length or LONGEST_DEFINITION]))
    # Below the first heading, a notice is about a parameter.
    summary = re.split(r"\n\s*(?:-{3,}|:param|Args:)", docstring[1])[0] if docstring else ""
    yield from re.findall(r"(?s)\.\. deprecated::[^\n]*\s+(.*?)(?:\n\s*\n|$)", summary)


def _gaining(before: PackageModel, after: PackageModel, near: str, name: str) -> list[str]:
    """Return the modules that define the name now and did not before. Of a large package, those nearby."""
    defines = re.compile(rf"(?m)^(?:(?:class|def|async def) {re.escape(name)}\b|{re.escape(name)} = )")
    parts = near.split(".")
    for depth in range(len(parts) + 1):
        if texts := changed_texts(before, after, "/".join(parts[:depth])):
            defining = [module for module, text in texts.items() if name in text and defines.search(text)]
            earlier = before.texts(defining)
            return sorted(module for module in defining if not defines.search(earlier.get(module, "")))
    return []


def _has_same_body(old: object, new: object) -> bool:
    if not (isinstance(old, Function) and isinstance(new, Function) and old.text and new.text):
        return False
    if old.decorators != new.decorators or len(old.body.parameters) != len(new.body.parameters):
        return False
    with suppress(SyntaxError, RecursionError):
        before, after = of_function(old.text), of_function(new.text)
        return before.tokens == after.tokens and bool(before.chains or before.selects)
    return False


def _folded(name: str) -> str:
    return name.replace("_", "").lower()
