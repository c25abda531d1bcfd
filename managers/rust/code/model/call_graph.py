"""Describes one release to the body comparer: what each item says, and which names it refers to."""

import posixpath
import re
from collections.abc import Hashable, Iterator
from typing import Literal, NamedTuple

from depbump.records.analysis import Excerpt
from depbump.system.workers import once

from ....analysis.bodies import Definition
from ....common.syntax import child, line, text
from ...manifest import features_for, identifier
from .index import CrateIndex, library_files
from .items import Item, Scope
from .linking import STANDARD, Release
from .tokens import is_string, tokens_of, triples, with_locals_numbered

LARGEST_CRATE = 6 << 20
_OWN_NAME = "(self)"
"""Stands for an item's name, so that one which was only renamed compares as equal."""
_NO_BUILD_INPUT = re.compile(
    r"(?i)\.|(src/.*|build)\.rs$|(tests?|benches|examples?|docs?|fuzz)/|Cargo\.|.*(\.md$|licen[cs]e)|[^/]*\.toml$"
)


class Key(NamedTuple):
    package: str
    kind: Literal["name", "member", "implicit", "foreign", "build", "everything"]
    name: str = ""
    within: str = ""
    """The type of a member or an impl. For a name, the one file to look in."""


def lineage(item: Item) -> list[str]:
    """Return an item's name, after those of the type and the variant that hold it."""
    parent = item.parent
    if parent and parent.kind == "impl":
        return [text(child(parent.node, "type")).partition("<")[0], item.name]
    return [*lineage(parent), item.name] if parent else [item.name]


def key_of(item: Item) -> Key:
    """Return the key of an item's code. A field or a variant is part of its type's."""
    if item.parent and item.parent.kind in ("impl", "trait"):
        return Key(item.crate.package, "member", item.name, lineage(item)[0])
    return Key(item.crate.package, "name", lineage(item)[0])


class CallGraph:
    def __init__(
        self, release: Release, features_are_known: bool, earlier: "CallGraph | None" = None
    ) -> None:
        """`earlier` is the old release's graph. A trait that a type gains cannot be used by old code."""
        self.release, self.earlier, self._features_are_known = release, earlier, features_are_known
        self._items: dict[Item, Definition] = {}
        """Each item by itself. A macro call is part of many definitions."""

    def __call__(self, key: Key) -> Definition | None:
        holder = "" if key.kind == "name" else key.within
        own = "" if key.kind in ("implicit", "foreign") else key.name
        name = ".".join(filter(None, [identifier(key.package), holder, own]))
        if not (index := self.index(key.package)):
            return Definition(
                name=name, unreadable=f"{key.package} is too large to compare, or is not in both"
            )
        reader = self._reader(index)
        match key.kind:
            case "name":
                reader.read_name(key.name, key.within)
            case "member":
                reader.read_items(index.members[key.within].get(key.name, []))
                reader.selects.add(key.name)
            case "implicit":
                reader.read_items(index.implicit[key.within].get(key.name, []))
            case "foreign":
                reader.tokens.add(reader.imported(tuple(key.name.split("::"))))
            case "build":
                reader.read_build()
                reader.tokens.update(self._shared_features(index))
            case "everything":
                reader.read_files(library_files(index.crate))
        return reader.definition(name)

    def _shared_features(self, index: CrateIndex) -> set[tuple[str, str]]:
        """Return the features that a crate turns on in others of which the project's build has one copy.

        The repo may rely on one without asking for it, and some change what a crate does for all its users.
        """
        crate, project = index.crate, self.release.request.project
        own = {one.name: one.features for one in project.dependencies}
        shared = {name for one in project.locked if one.name != crate.package for name in one.requires}
        found = set()
        for key, source in crate.manifest.requirements:
            name, on = source.package or key, crate.features or set()
            is_built = not source.optional or not index.features_are_known or {key, f"dep:{key}"} & on
            if is_built and (name in own or name in shared):
                implied = ["default"] if source.defaults and name in own else []
                turned_on = {*source.features, *features_for(key, on), *implied}
                found |= {(name, feature) for feature in turned_on.difference(own.get(name, ()))}
        return found

    def _reader(self, index: CrateIndex) -> "_Reader":
        return _Reader(index, self.earlier.index(index.crate.package) if self.earlier else None, self._items)

    @once
    def index(self, package: str) -> CrateIndex | None:
        crate = next((one for one in self.release.opened if one.package == package), None)
        if not crate or sum(len(crate.sources.text(file)) for file in library_files(crate)) > LARGEST_CRATE:
            return None
        return CrateIndex(crate, self._features_are_known and crate is self.release.crate)


class _Reader:
    """Gathers one definition, which is all the items that one key stands for."""

    def __init__(self, index: CrateIndex, earlier: CrateIndex | None, read: dict[Item, Definition]) -> None:
        self._known = read
        self.index, self.earlier, self.crate = index, earlier, index.crate
        self.tokens: set[Hashable] = set()
        self.references: dict[str, Key] = {}
        self.members: dict[str, Key] = {}
        self.selects: set[str] = set()
        self.dependencies: set[str] = set()
        self.excerpt: Excerpt | None = None
        self.unreadable = ""

    def definition(self, name: str) -> Definition:
        return Definition(
            name=name,
            tokens=frozenset(self.tokens),
            unreadable=self.unreadable,
            references=self.references,
            members=self.members,
            selects=self.selects,
            dependencies=self.dependencies,
            excerpt=self.excerpt,
        )

    def read_name(self, name: str, file: str) -> None:
        items = [item for item in self.index.named.get(name, []) if file in ("", item.scope.file)]
        self.read_items(items)
        if any(item.kind != "invocation" for item in items):
            self._read_impls(name)
        imports = [] if file else self.index.imports.get(name, [])
        places = {item.scope.file for item in items}
        for scope, use in imports:
            if origin := self.imported(use.path):
                self.tokens.add(origin)
            elif use.path[-1] != name or (len(places) > 1 and use.public):
                self.tokens.add((scope.file, use.path, use.gates))
                self._refer(use.path[-1])
        if len(places) > 1:  # the globs decide which of them is meant
            modules = set(re.findall(r"\w+", " ".join(places))) | {n for one in items for n in one.scope.path}
            globs = self.index.imports.get("*", [])
            self.tokens.update((at.file, use.path, use.gates) for at, use in globs if use.path[-1] in modules)
        if not self.tokens:
            self.unreadable = f"no declaration of `{name}` was found"

    def _read_impls(self, holder: str) -> None:
        package = self.crate.package
        self.members = {name: Key(package, "member", name, holder) for name in self.index.members[holder]}
        for label, items in self.index.implicit[holder].items():
            is_gained = self.earlier and label not in self.earlier.implicit[holder]
            if not is_gained or items[0].kind != "impl" or re.search(r"\bDrop for", label):
                self.references[label] = Key(package, "implicit", label, holder)

    def read_build(self) -> None:
        """Read what takes effect with no call: the build script, and code that has no name."""
        self._read_impls("")
        stated = [value.text for value in self.crate.manifest.values(("package", "build"))]
        if scripts := [file for file in (*stated, "build.rs") if file in self.crate.files]:
            self.read_files(scripts[:1])
            inputs = (name for name in self.crate.files.names if not _NO_BUILD_INPUT.match(name))
            self.tokens.update((name, self.crate.checksum(name)) for name in inputs)

    def read_files(self, files: list[str]) -> None:
        for file in files:
            tokens = tokens_of(source := self.crate.sources.text(file))
            self.tokens.add((file, *tokens, *(self.imported((word,)) for word in dict.fromkeys(tokens))))
            self.excerpt = self.excerpt or Excerpt(file, 1, source.count("\n") + 1)

    def read_items(self, items: list[Item]) -> None:
        is_spread = len({(item.scope.file, item.scope.path) for item in items if not item.parent}) > 1
        for item in items:
            if item not in self._known:
                alone = _Reader(self.index, self.earlier, self._known)
                alone.tokens.add(tuple(alone._read(item)))
                self._known[item] = alone.definition("")
            own = self._known[item]
            self.references.update(own.references)
            self.selects.update(own.selects)
            self.dependencies.update(own.dependencies)
            self.unreadable = self.unreadable or own.unreadable
            place = (item.scope.file, item.scope.path) if is_spread and item.kind != "impl" else ()
            self.tokens.add((place, own.tokens))
            self.excerpt = self.excerpt or Excerpt(
                item.scope.file, line(item.node), item.node.end_point[0] + 1
            )

    def _read(self, item: Item) -> Iterator[Hashable]:
        """Yield an item's tokens, and what else decides their meaning."""
        scope, code = item.scope, tokens_of(item.head if item.kind == "trait" else text(item.node))
        if item.kind == "function":
            code = with_locals_numbered(code, {word for word in code if self._is_known(word)})
        if item.kind in ("function", "constant") and item.name in code:
            code[code.index(item.name)] = _OWN_NAME
        if "fn" in code or item.kind == "macro":
            yield str(self.crate.manifest.edition)  # it decides what closures capture, and the order of drops
        conditions = " ".join(f"cfg({one})" for one in sorted(self.index.conditions(item)))
        around = [*self._attributes(item), conditions]
        around += [*self._attributes(item.parent), item.parent.head] if item.parent else []
        yield from (tokens := tokens_of("\n".join(around)) + code)
        origins: set[Hashable] = set()
        read: set[tuple[str, Scope | None]] = set()
        is_foreign = False
        for before, token, after in triples(tokens):
            if is_string(token):
                origins.update(self._read_string(before, token, scope))
            elif token.isidentifier():
                self.selects.update([token] if before in (".", "::") else [])
                if before != "." and not (before == "::" and is_foreign):
                    bound = None if before == "::" or item.kind == "macro" else scope
                    if (token, bound) not in read:
                        read.add((token, bound))
                        origins.update(self._read_word(token, bound))
                    origins.add(origin := self.imported((token,)) if after == "::" else None)
                    is_foreign = bool(origin) and token not in self.index.modules
            elif token != "::":
                is_foreign = False
        yield frozenset(origins | set(self._unnamed_imports(scope, tokens))) - {None}

    def _attributes(self, item: Item) -> Iterator[str]:
        """Yield an item's attributes, each derive by itself, without the derives that it has gained."""
        namesakes = self.earlier.named.get(item.name, []) if self.earlier else [item]
        had = set(re.findall(r"\w+", " ".join(one for other in namesakes for one in other.attributes)))
        for attribute in item.attributes:
            if derived := re.fullmatch(r"(?s)(.*)\bderive\(([^()]*)\)[\s)]*", attribute):
                names = sorted(re.findall(r"(?:\w+::)*\w+", derived[2]))
                yield from (f"{derived[1]} {name}!" for name in names if name.rpartition(":")[2] in had)
            else:
                yield f"#[{attribute}]"

    def _read_word(self, word: str, scope: Scope | None) -> Iterator[Hashable]:
        """Refer to what a word may mean, and yield the other crates' paths that `scope` binds it to."""
        uses = scope.imports.get(word, []) if scope else []
        origins = [self.imported(use.path) for use in uses]
        yield from origins
        if scope and not uses and any(item.kind != "module" for item in scope.items.get(word, [])):
            if any(item.scope.file == scope.file for item in self.index.named.get(word, [])):
                self.references[word] = Key(self.crate.package, "name", word, scope.file)
        elif not origins or not all(origins) or (scope and word in scope.items):
            self._refer(word, "" if scope else "::")
            if uses and len({item.scope.file for item in self.index.named.get(word, [])}) > 1:
                yield from (use.path for use in uses)

    def _read_string(self, before: str, literal: str, scope: Scope) -> Iterator[Hashable]:
        """Yield what a string may stand for: a feature, a file, a name, or the crate's version."""
        content = literal.partition('"')[2][:-1]
        named = re.findall(r"\w+", content) if before == "=" and " " not in content else []
        for word in named + re.findall(r"\{(\w+)", content):
            yield from self._read_word(word, None)
        file = posixpath.normpath(posixpath.join(posixpath.dirname(scope.file), content))
        if before == "=":
            yield content if content in (self.crate.features or ()) else None
        elif content.startswith("CARGO_PKG_VERSION"):
            yield self.crate.label
        elif content in ("OUT_DIR", "CARGO_MANIFEST_DIR"):
            self.unreadable = "some of its code is put together while it is built"
        elif file in self.crate.files:
            yield self.crate.checksum(file)

    def _unnamed_imports(self, scope: Scope, tokens: list[str]) -> Iterator[Hashable]:
        """Yield the imports that code can use without spelling them: globs, traits and `macro_use`."""
        for name, uses in scope.imports.items():
            for use in uses:
                if name == "*" and use.path:
                    self._refer(use.path[-1], "::")
                if name in ("*", "_") or (name[0].isupper() and ("." in tokens or "::" in tokens)):
                    origin = self.imported(use.path, count_standard=name == "*")
                    yield origin and origin[0]
        yield from (self.imported(path) for path in (self.index.macro_crates if "!" in tokens else ()))

    def _is_known(self, word: str) -> bool:
        """Return whether the crate declares the word, or imports it from elsewhere or under that name."""
        imports = self.index.imports.get(word, [])
        return word in self.index.named or any(
            use.path[-1] != word or use.path[use.path[0] == "::"] in self.index.linked for _, use in imports
        )

    def _refer(self, word: str, prefix: str = "") -> None:
        if word != "_" and self._is_known(word):
            self.references[prefix + word] = Key(self.crate.package, "name", word)

    def imported(self, path: tuple[str, ...], count_standard: bool = True) -> tuple[Hashable, ...] | None:
        """Return what a path into another crate means, with that crate's series and features."""
        head, *rest = [name for name in path if name != "::"] or [""]
        if head in STANDARD:
            return ("std", *rest) if count_standard else None
        if not (sources := self.index.linked.get(head)):
            return None
        self.dependencies.update(sources)
        return head, frozenset(sources.items()), *rest
