"""One version of a package as a call graph, for the shared comparer of bodies.

The graph errs towards reaching too much: a value that is handed on stands for all its members, and code
that works out a file's name stands for all the files.
"""

import json
import re
import zlib
from collections import Counter
from collections.abc import Iterator

from tree_sitter import Node

from depbump.records.analysis import Excerpt
from depbump.system.archives import Archive

from ....analysis.bodies import EVERY_MEMBER, Definition
from ....common.shapes import table
from ....common.syntax import text
from ..resolution import BUILTINS, Layout, is_builtin, split
from ..source import CLASSES, FUNCTIONS, SCRIPTS, field, without_comments
from .linker import FILES, TOO_LARGE, Key, Linker, is_group
from .links import Link, link_of
from .parsed_files import tokenized
from .shipped import COMPILED, NAMES_MANIFEST, Shipped
from .tokens import Code, Mention, Strictness
from .top_level import TopLevel
from .variables import EXPORTS, Place, Variable, as_place

PARSED_PER_COMPARED = 8
_IMPLICIT = frozenset(
    "constructor toString toJSON valueOf then next return throw inspect handleEvent".split()
)
"""The methods that the language or the runtime calls unasked."""
MANIFEST = Key("value", "package.json")
_INSTALL_SCRIPTS = "preinstall", "install", "postinstall"
_PLATFORM_KEYS = "os", "cpu", "libc"
_BUNDLING_KEYS = "browser", "react-native"
_SPELLINGS = {"name", "toString"}
"""The members of a function that give its name or its text."""


class _OverBudget(Exception):
    pass


class CallGraph:
    def __init__(self, archive: Archive, layout: Layout, name: str, budget: int) -> None:
        """`budget` is the bytes that may be parsed. A part of that may be compared token by token."""
        self.layout, self.archive, self.name = layout, archive, name
        self.skipped: set[str] = set()
        """The names of the definitions that were not read."""
        self.linker, self.shipped = Linker(archive, layout, name, budget), Shipped(archive, layout, name)
        self._bytes_to_compare = budget // PARSED_PER_COMPARED
        self._counted: set[tuple[TopLevel, int]] = set()
        self._named_effects: dict[TopLevel, dict[Place, Node]] = {}

    def __call__(self, key: Key) -> Definition | None:
        try:
            found = self._define(key)
        except RecursionError:
            found = Definition(name=self._name(key), unreadable="its code is nested too deeply")
        except _OverBudget:
            found = Definition(name=self._name(key), unreadable=TOO_LARGE)
        self.skipped.update([found.name] if found and found.unreadable else [])
        return found

    def _tokens(self, module: TopLevel, nodes: list[Node]) -> Code:
        """Return the tokens of some code. Each piece counts once against the budget, cached or not."""
        fresh = [node for node in nodes if (module, node.id) not in self._counted]
        size = sum(node.end_byte - node.start_byte for node in fresh)
        if size > self._bytes_to_compare:
            raise _OverBudget
        self._bytes_to_compare -= size
        self._counted.update((module, node.id) for node in fresh)
        return tokenized(nodes, module.source, self._strictness(module))

    def _strictness(self, module: TopLevel) -> Strictness:
        if module.source.is_module or self.layout.is_esm(module.source.path):
            return "module"
        return "strict" if module.says_strict else "sloppy"

    def _define(self, key: Key) -> Definition | None:
        if key.kind == "files":
            return self.shipped.definition
        if key.kind == "install":
            return self._install()
        if key.kind in ("nothing", "outside"):
            return Definition(name=self.name, tokens=key, dependencies=_packages([key]))
        if key.path not in self.archive:
            return None
        if key.kind == "import":
            return self._import(key)
        if not key.path.endswith(SCRIPTS + COMPILED):
            return self._data(key)
        if isinstance(module := self.linker.module(key.path), str):
            return Definition(name=self._name(key), unreadable=module)
        if key.kind == "effect":
            node = self._effects(module).get(key.place)
            return self._code(key, module, [node], node) if node else None
        if not key.place or not (variable := module.variable(key.place)):  # as for the other version's key
            return None
        if variable.link:
            target, rest = self.linker.resolve(key.path, variable.link, key.kind == "whole")
            if not rest and not (target.path == key.path and target.place == key.place):
                return self._define(target)
            return Definition(name=self._name(key), tokens=rest, references={"": target}, selects=rest)
        return (
            self._whole(key, module, variable)
            if is_group(key, module)
            else self._value(key, module, variable)
        )

    def _install(self) -> Definition:
        """Define where it can be installed, and what runs then. A script may read any of the files."""
        manifest = self.layout.manifest
        scripts = [table(manifest, "scripts").get(name) for name in _INSTALL_SCRIPTS]
        return Definition(
            name=f"{self.name} (on install)",
            tokens=json.dumps([scripts, [manifest.get(key) for key in _PLATFORM_KEYS]]),
            references={"": FILES} if any(scripts) else {},
        )

    def _data(self, key: Key) -> Definition:
        """Define a JSON file by its value, and a stylesheet or the like by all the files that it may load."""
        if not key.path.endswith(".json"):
            return Definition(name=self._name(key), references={"": FILES})
        value = self.layout.settings(key.path) if self.archive.checksum(key.path)[0] < 200_000 else {}
        tokens = json.dumps(value.get(key.place[0], value) if key.place else value) if value else ""
        return Definition(
            name=self._name(key),
            tokens=tokens or self.archive.checksum(key.path),
            excerpt=Excerpt(key.path, 1, 1),
        )

    def _import(self, key: Key) -> Definition:
        """Define the effects of loading a file, in their order, whichever modules they stand in."""
        steps: dict[Key, None] = {}
        seen, reason = {key.path}, self.shipped.compiled
        pending = [self._loads(key.path)]
        while pending and not reason:
            step = next(pending[-1], None)
            if step is None:
                pending.pop()
            elif isinstance(step, str):
                reason = step
            elif step.kind != "import":
                steps[step] = None
            elif step.path not in seen:
                seen.add(step.path)
                pending.append(self._loads(step.path))
        if reason:
            return Definition(name=self._name(key), unreadable=reason)
        # Loading one of Node's oldest modules does nothing, but taking a name that it lacks fails.
        taken = sorted((step.path, step.place) for step in steps if step.kind == "outside" and step.place)
        order = [one for one in steps if one.kind != "outside" or not (one.place or one.path in BUILTINS)]
        labels = [f"{one.kind} {one.place or one.path}" for one in order]
        manifest = self.layout.manifest
        shaken = manifest.get("sideEffects", True) if order else None  # which of these a bundler may drop
        swapped = [one for one in map(manifest.get, _BUNDLING_KEYS) if isinstance(one, dict)]
        return Definition(
            name=self._name(key),
            tokens=(json.dumps([shaken, swapped, taken]), *labels),
            references={
                label: one for label, one in zip(labels, order, strict=True) if one.kind != "outside"
            },
            dependencies=_packages([step for step in steps if step.kind == "outside"]),
        )

    def _loads(self, path: str) -> Iterator[Key | str]:
        if not path.endswith(SCRIPTS + COMPILED):
            yield from [] if path.endswith(".json") else [FILES]
        elif isinstance(module := self.linker.module(path), str):
            yield module
        else:
            effects = {node.id: Key("effect", path, place) for place, node in self._effects(module).items()}
            for load in module.loads:
                yield self.linker.file(path, load) if isinstance(load, Link) else effects[load.id]
            yield from self._needs(path, module)

    def _needs(self, path: str, module: TopLevel) -> Iterator[Key]:
        """Yield what decides whether a file loads at all, apart from its effects."""
        yield from (fact("exported early", one) for one in module.exported_early)
        if self.layout.is_esm(path):
            code = without_comments(module.source.data)
            if b"exports" in code and not module.source.is_module:
                yield fact("exports in an ES module", path)
            if b"require(" in code and "require" not in module.variables:
                yield fact("require in an ES module", path)
        if "then" in module.variables[EXPORTS].members:
            yield fact("an import waits for its `then`", path)
        for link in module.taken:
            if (file := self.linker.file(path, link)).kind == "outside":
                yield Key("outside", file.path, link.members)
            elif link.kind == "import" and self.linker.resolve(path, link, is_whole=False)[1]:
                yield fact("a name that is not found", *link.members)

    def _effects(self, module: TopLevel) -> dict[Place, Node]:
        """Return a module's effects, each named by its code, so that one that moved is found again."""
        if module not in self._named_effects:
            named, counts = dict[Place, Node](), Counter[int]()
            for node in (one for one in module.loads if isinstance(one, Node)):
                mark = zlib.crc32(self._tokens(module, [node]).tokens.encode())
                counts[mark] += 1
                named[str(mark), str(counts[mark])] = node
            self._named_effects[module] = named
        return self._named_effects[module]

    def _whole(self, key: Key, module: TopLevel, variable: Variable) -> Definition:
        names = [name for name in variable.members if name != "prototype"]
        references = {name: Key("whole", key.path, (*key.place, name)) for name in names}
        for position, star in enumerate(module.stars if key.place == (EXPORTS,) else ()):
            references[f"* {position}"] = self.linker.resolve(key.path, star, is_whole=True)[0]
        references[""] = Key("value", key.path, key.place)
        order = () if key.place == (EXPORTS,) else tuple(names)
        return Definition(name=self._name(key), tokens=order, references=references)

    def _value(self, key: Key, module: TopLevel, variable: Variable) -> Definition:
        prototype = variable.members.get("prototype")
        nodes = [*variable.values, *(prototype.values if prototype else ())]
        definition = self._code(key, module, nodes, variable.node)
        definition.tokens = definition.tokens, _identity(key, module, variable)
        references = dict(definition.references)
        writers = self._writers(key, module)
        references |= {f"writer {position}": writer for position, writer in enumerate(writers)}
        if len(key.place) > 1 and "prototype" not in key.place and self._tokens(module, nodes).uses_this:
            references["this"] = Key("whole", key.path, key.place[:-1])
        if prototype:
            members = {name: (*key.place, "prototype", name) for name in prototype.members}
            members |= {
                name: (*key.place, name) for name in variable.members if name not in ("prototype", *members)
            }
            is_open = bool(writers or prototype.values or self._has_outside_base(key.path, variable))
            keys = {name: Key("whole", key.path, place) for name, place in members.items()}
            implicit = {name for name in keys if is_open or name in _IMPLICIT}
            references |= {f".{name}": keys[name] for name in implicit}
            definition.members = {name: one for name, one in keys.items() if name not in implicit}
        definition.references = references
        return definition

    def _has_outside_base(self, path: str, variable: Variable) -> bool:
        """Return whether it extends a class that is not seen, which may call any of its methods."""
        base = next(
            (one for one in variable.values if one.parent and one.parent.type == "class_heritage"), None
        )
        link = link_of(base)
        return bool(base) and (
            not link or self.linker.resolve(path, link, False)[0].kind not in ("value", "whole")
        )

    def _writers(self, key: Key, module: TopLevel) -> list[Key]:
        """Return the statements of its module that name the variable, and so may have changed it."""
        nodes = module.writers(key.place[0])
        effects = self._effects(module) if nodes else {}
        return [Key("effect", key.path, place) for place, node in effects.items() if node in nodes]

    def _code(self, key: Key, module: TopLevel, nodes: list[Node], whole: Node | None) -> Definition:
        code = self._tokens(module, nodes)
        labels: dict[Key, str] = {}
        selects, outside = set(code.selects), []
        spellings: dict[Mention, Place] = {}
        for mention in dict.fromkeys(code.mentions):
            link = mention.link
            target, rest = self.linker.resolve(key.path, link, mention.is_whole)
            selects.update(
                rest, [EVERY_MEMBER] if rest[-1:] == ("prototype",) and target.kind != "outside" else []
            )
            if target.kind == "outside":
                outside.append(target)
                spellings[mention] = target.path, *rest, *(["a copy"] if module.is_copy(link.head) else [])
                continue
            label = labels.setdefault(target, _label(target, labels))
            spellings[mention] = label, *rest, *self._manner(mention, target, rest)
            if key.kind == "effect" and (place := as_place(link)) and module.is_unset_at(place[0], nodes[0]):
                spellings[mention] += ("before it is set",)
            if module.is_copy(link.head):
                spellings[mention] += ("a copy",)
            if mention.use == "written" and not link.members and link.head in module.constants:
                spellings[mention] += ("a constant",)
            if link.kind != "variable" and (file := self.linker.file(key.path, link)).kind == "import":
                labels.setdefault(file, f"import {len(labels)}")
        if dependencies := _packages(outside):
            selects.add(EVERY_MEMBER)  # another package can call any method of what it is given
        if self.shipped.is_started_by(code.strings, module.source.data):
            labels.setdefault(FILES, "its files")
        if FILES in labels and NAMES_MANIFEST.search(module.source.data):
            labels.setdefault(MANIFEST, "its manifest")
        is_strict = key.kind == "effect" and self._strictness(module) != "sloppy"  # a function has its own
        first, last = (whole.start_point[0] + 1, whole.end_point[0] + 1) if whole else (1, 1)
        return Definition(
            name=self._name(key),
            tokens=(code.tokens, tuple(map(spellings.get, code.mentions)), is_strict),
            unreadable=f"{key.path} could not be parsed" if "\0ERROR\0" in code.tokens else "",
            references={label: target for target, label in labels.items()},
            selects=selects,
            dependencies=dependencies,
            excerpt=Excerpt(key.path, first, last) if whole else None,
        )

    def _manner(self, mention: Mention, target: Key, rest: Place) -> Iterator[str]:
        """Yield what a mention can tell of its target, beyond what that does."""
        module = self.linker.module(target.path) if target.place and target.path.endswith(SCRIPTS) else ""
        variable = module.variable(target.place) if isinstance(module, TopLevel) else None
        if not variable or not variable.node:
            return
        if _SPELLINGS.intersection(rest[:1]):
            yield from (target.place[-1], text(variable.node))
        if mention.use == "constructed" and variable.node.type in ("arrow_function", "method_definition"):
            yield "no constructor"
        if mention.use == "detached" and (rest or target.place[0] != EXPORTS) and (rest or target.place[1:]):
            yield "without its owner"
        if variable.node.type in ("object", "array", "new_expression") and target.place[0] != EXPORTS:
            yield target.place[0]  # two that start out equal are still two

    def _name(self, key: Key) -> str:
        stem = re.sub(r"(/index)?\.\w+$", "", key.path).rpartition("/")[2]
        if key.kind == "import":
            return f"{self.name} (on import)"
        if key.kind == "effect":
            return f"{self.name} (top level of {key.path})"
        names = [name for name in key.place if name not in (EXPORTS, "default", "prototype")]
        return ".".join([self.name, *(names or ([] if stem == "index" else [stem]))])


def fact(*words: str) -> Key:
    """Return a key that stands for nothing but these words, so that two versions differ if they do."""
    return Key("outside", "", words)


def _identity(key: Key, module: TopLevel, variable: Variable) -> tuple[object, ...]:
    """Return what else a value depends on: the name that a class or a component shows, or when it is made."""
    node = variable.node
    if node and (node.type in CLASSES or node.type in FUNCTIONS):
        name = text(field(node, "name")) or (key.place[0] if len(key.place) == 1 else "")
        return (name, node.type == "arrow_function") if name[:1].isupper() or node.type in CLASSES else ()
    is_computed = node and node.type in ("binary_expression", "template_string", "ternary_expression")
    earlier = (
        one for one in module.loads if node and isinstance(one, Node) and one.start_byte < node.start_byte
    )
    return (len(list(earlier)),) if is_computed else ()


def _label(target: Key, taken: dict[Key, str]) -> str:
    """Return the name by which the two versions' references are paired, less what bundlers add to it."""
    name = re.sub(r"^_+|(\$\d+|\d+)$", "", target.place[-1]) if target.place else ""
    is_telling = len(name) > 2 and name not in (EXPORTS, "default") and name not in taken.values()
    return name if is_telling else f"#{len(taken)}"


def _packages(outside: list[Key]) -> list[str]:
    return sorted({split(key.path)[0] for key in outside if key.path and not is_builtin(key.path)})
