"""One version of a package as a call graph, for the shared comparer of bodies.

The graph errs towards reaching too much: a value that is handed on stands for all its members, and code
that works out a file's name stands for all the files.
"""

import json
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import chain

from tree_sitter import Node

from depbump.records.analysis import Excerpt
from depbump.system.archives import Archive

from ....analysis.bodies import EVERY_MEMBER, Definition
from ....common.shapes import table
from ..resolution import Layout, is_builtin, split
from ..source import DECLARATIONS, SCRIPTS
from .linker import COMPILED, FILES, TOO_LARGE, Key, Linker, is_group
from .links import Link, link_of
from .parsed_files import tokenized
from .tokens import Code, Mention
from .top_level import EXPORTS, Place, TopLevel, Variable

PARSED_PER_COMPARED = 8
_IMPLICIT = frozenset(
    "constructor toString toJSON valueOf then next return throw inspect handleEvent".split()
)
"""The methods that the language or the runtime calls unasked."""
_NEVER_RUN = re.compile(
    r"(?i)\.(md|markdown|map|flow)$|^package\.json$|^(\.[^/]+|tests?|docs?|examples?|benchmarks?)(/|$)"
    r"|^(licen[cs]e|change(s|log)|history|readme|authors|notice)(?![^/]*\.([cm]?js|json)$)[^/]*$"
)
_NAMES_MANIFEST = re.compile(rb"""package(?:\.json|(?<=/package)["'`])""")
MANIFEST = Key("value", "package.json")
_INSTALL_SCRIPTS = "preinstall", "install", "postinstall"
_PLATFORM_KEYS = "os", "cpu", "libc"
_LOADING_KEYS = "main", "module", "browser", "exports", "imports", "type", "bin", "sideEffects"
_REQUIREMENT_KEYS = "dependencies", "peerDependencies", "optionalDependencies"


class _OverBudget(Exception):
    pass


class CallGraph:
    def __init__(self, archive: Archive, layout: Layout, name: str, budget: int) -> None:
        """`budget` is the bytes that may be parsed. A part of that may be compared token by token."""
        self.layout, self.archive, self.name = layout, archive, name
        self.skipped: set[str] = set()
        """The names of the definitions that were not read."""
        self.linker = Linker(archive, layout, name, budget)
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

    def stands_alone_as(self, other: "CallGraph") -> bool:
        """Return whether both ship the same files, and need neither another package nor their manifest."""
        ours, theirs = self.archive, other.archive
        scripts = [name for name in ours.names if name.endswith(SCRIPTS)]  # wherever they lie
        differs = any(
            name not in theirs or ours.checksum(name) != theirs.checksum(name)
            for name in chain(self._shipped(), scripts)
        )
        if differs or other.files.dependencies or self.files.tokens != other.files.tokens:
            return False
        return not any(_NAMES_MANIFEST.search(ours.read(name)) for name in scripts)

    def _shipped(self) -> Iterator[str]:
        return (
            one for one in self.archive.names if not (one.endswith(DECLARATIONS) or _NEVER_RUN.search(one))
        )

    @cached_property
    def files(self) -> Definition:
        """All that the package ships to be run or read, by checksum."""
        settings = json.dumps([self.layout.manifest.get(key) for key in (*_LOADING_KEYS, *_REQUIREMENT_KEYS)])
        return Definition(
            name=f"{self.name} (its files)",
            tokens=(settings, *((name, self.archive.checksum(name)) for name in sorted(self._shipped()))),
            unreadable=self._compiled,
            dependencies=list(self.layout.requirements(*_REQUIREMENT_KEYS)),
        )

    @cached_property
    def _compiled(self) -> str:
        names = self.archive.names
        has_any = "binding.gyp" in names or any(name.endswith(COMPILED) for name in names)
        return "it has compiled code" if has_any else ""

    def _tokens(self, module: TopLevel, nodes: list[Node]) -> Code:
        """Return the tokens of some code. Each piece counts once against the budget, cached or not."""
        fresh = [node for node in nodes if (module, node.id) not in self._counted]
        size = sum(node.end_byte - node.start_byte for node in fresh)
        if size > self._bytes_to_compare:
            raise _OverBudget
        self._bytes_to_compare -= size
        self._counted.update((module, node.id) for node in fresh)
        return tokenized(nodes, module.source, self._is_strict(module))

    def _is_strict(self, module: TopLevel) -> bool:
        return module.is_strict or self.layout.is_esm(module.source.path)

    def _define(self, key: Key) -> Definition | None:
        if key.kind == "files":
            return self.files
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
        tokens = json.dumps(value.get(key.place[0]) if key.place else value) if value else ""
        return Definition(
            name=self._name(key),
            tokens=tokens or self.archive.checksum(key.path),
            excerpt=Excerpt(key.path, 1, 1),
        )

    def _import(self, key: Key) -> Definition:
        """Define the effects of loading a file, in their order, whichever modules they stand in."""
        effects: list[Key] = []
        outside: list[Key] = []
        seen, reason = {key.path}, self._compiled
        pending = [self._loads(key.path)]
        while pending and not reason:
            step = next(pending[-1], None)
            if step is None:
                pending.pop()
            elif isinstance(step, str):
                reason = step
            elif step.kind != "import":
                (outside if step.kind == "outside" else effects).append(step)
            elif step.path not in seen:
                seen.add(step.path)
                pending.append(self._loads(step.path))
        labels = [f"{step.kind} {step.place}" for step in effects]
        # It tells a bundler which of these effects it may leave out.
        shaken = json.dumps(self.layout.manifest.get("sideEffects", True)) if effects or outside else ""
        return Definition(
            name=self._name(key),
            tokens=() if reason else (shaken, *labels),
            unreadable=reason,
            references={} if reason else dict(zip(labels, effects, strict=True)),
            dependencies=[] if reason else _packages(outside),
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
                spellings[mention] = target.path, *rest
                continue
            spellings[mention] = labels.setdefault(target, _label(target, labels)), *rest
            if link.kind != "variable" and (file := self.linker.file(key.path, link)).kind == "import":
                labels.setdefault(file, f"import {len(labels)}")
        if dependencies := _packages(outside):
            selects.add(EVERY_MEMBER)  # another package can call any method of what it is given
        if FILES in labels and _NAMES_MANIFEST.search(module.source.data):
            labels.setdefault(MANIFEST, "its manifest")
        is_strict = key.kind == "effect" and self._is_strict(module)  # a function's tokens have its own mode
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

    def _name(self, key: Key) -> str:
        stem = re.sub(r"(/index)?\.\w+$", "", key.path).rpartition("/")[2]
        if key.kind == "import":
            return f"{self.name} (on import)"
        if key.kind == "effect":
            return f"{self.name} (top level of {key.path})"
        names = [name for name in key.place if name not in (EXPORTS, "default", "prototype")]
        return ".".join([self.name, *(names or ([] if stem == "index" else [stem]))])


def _label(target: Key, taken: dict[Key, str]) -> str:
    """Return the name by which the two versions' references are paired, less what bundlers add to it."""
    name = re.sub(r"^_+|(\$\d+|\d+)$", "", target.place[-1]) if target.place else ""
    is_telling = len(name) > 2 and name not in (EXPORTS, "default") and name not in taken.values()
    return name if is_telling else f"#{len(taken)}"


def _packages(outside: list[Key]) -> list[str]:
    return sorted({split(key.path)[0] for key in outside if key.path and not is_builtin(key.path)})
