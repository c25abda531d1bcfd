"""Indexes all of a published crate's code by the names through which other code can reach it.

It goes by names alone, so it holds each platform's variant of an item, and the calls of macros that
may declare one. No path is resolved: a name stands for every item that has it.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator

from tree_sitter import Node

from ....common.syntax import child, text
from ...manifest import features_for, identifier
from ...versions import VERSIONS
from .crates import Crate
from .items import Import, Item, Scope
from .linking import STANDARD
from .nodes import segments
from .tokens import tokens_of

_NOT_LIBRARY = re.compile(r"(tests?|benches|examples?|fuzz|build|src/bin)/|(src/main|build)\.rs")
_DECLARED = re.compile(
    r"\b(?:fn|struct|enum|union|trait|type|const|static|mod|for|impl|macro_rules!)\s+(\w+)"
)
_UNNAMED = re.compile(
    r"\b(paste|concat_idents|include) *!|\b(ctor|no_mangle|export_name|global_allocator|used)\b"
)
"""Code with one of these can run although no other code spells its name."""


def library_files(crate: Crate) -> list[str]:
    return [name for name in crate.files.names if name.endswith(".rs") and not _NOT_LIBRARY.match(name)]


class CrateIndex:
    def __init__(self, crate: Crate, features_are_known: bool) -> None:
        """With `features_are_known`, code behind a feature that is off is left out."""
        self.crate, self.features_are_known = crate, features_are_known
        self.named: dict[str, list[Item]] = defaultdict(list)
        self.imports: dict[str, list[tuple[Scope, Import]]] = defaultdict(list)
        self.members: dict[str, dict[str, list[Item]]] = defaultdict(lambda: defaultdict(list))
        """By type and name, what runs only when it is named. The type is "" if it may be any."""
        self.implicit: dict[str, dict[str, list[Item]]] = defaultdict(lambda: defaultdict(list))
        """By type and header, what can run whenever a value exists. The type is "" for what always can."""
        self.linked: dict[str, dict[str, Hashable]] = {name: {} for name in STANDARD}
        """By the name that code uses, the packages that it stands for, each with its series and features."""
        for (*_, table, key), source in crate.manifest.sources.items():
            if not table.startswith("dev"):
                passed = features_for(key, crate.features or ())
                features = frozenset({*source.features, *passed}), source.defaults
                for name in identifier(key), identifier(key).replace("_", ""):
                    self.linked.setdefault(name, {})[source.package or key] = (
                        VERSIONS.series_of(source.version),
                        features,
                    )
        files = [Scope(crate, file, crate.tree(file), None) for file in library_files(crate)]
        scopes = [inner for scope in files for inner in _scopes_in(scope)]
        self._mounts: dict[str, list[Item]] = defaultdict(list)
        for item in (item for scope in scopes for item in _own_items(scope) if _is_file_module(item)):
            for name in {item.name, *re.findall(r"\w+(?=\.rs|/)", " ".join(item.attributes))} - {"mod"}:
                self._mounts[name].append(item)
        scopes = [scope for scope in scopes if self._is_mounted(scope)]
        self.files = {scope.file for scope in scopes}
        self.unbuilt = {scope.file for scope in files} - self.files
        self.modules = {*self._mounts, *(name for scope in scopes for name in scope.path)}
        for scope in scopes:
            self._add_names(scope)
        uses = (use for uses in self.imports.values() for _, use in uses)
        self.macro_crates = [use.path for use in uses if "macro_use" in " ".join(use.attributes)]
        self._kinds = {name: {item.kind for item in items} for name, items in self.named.items()}
        for scope in scopes:
            for impl in filter(self._is_built, scope.impls):
                self._add_impl(impl)
            for call in scope.invocations:
                self._add_invocation(Item("invocation", "", call, scope, _attributes(call), scope.gates))

    def conditions(self, item: Item) -> set[str]:
        """Return the `cfg` conditions and `path` attributes that decide whether an item is built."""
        mounts = [mount for mounts in self._mounts_of(item.scope) for mount in mounts]
        paths = (one for mount in mounts for one in mount.attributes if re.search(r"\bpath\s*=", one))
        return {*item.gates, *paths, *(gate for mount in mounts for gate in mount.gates)}

    def _mounts_of(self, scope: Scope) -> list[list[Item]]:
        """Return the `mod name;` lines that may lead to a file, for each part of its path."""
        return [self._mounts[name] for name in re.findall(r"\w+", scope.file) if name in self._mounts]

    def _is_mounted(self, scope: Scope) -> bool:
        return all(any(map(self._is_built, mounts)) for mounts in self._mounts_of(scope))

    def is_built(self, gates: tuple[str, ...]) -> bool:
        gates = gates if self.features_are_known else tuple(one for one in gates if "feature" not in one)
        return not self.crate.switched_off(gates)

    def _is_built(self, item: Item | Import) -> bool:
        return self.is_built(item.gates)

    def _add_names(self, scope: Scope) -> None:
        for name, uses in scope.imports.items():
            self.imports[name] += [(scope, use) for use in uses if use.path and self._is_built(use)]
        for item in filter(self._is_built, _own_items(scope)):
            if item.name == "_" or _UNNAMED.search(" ".join(tokens_of(_outer(item)))):
                self.implicit[""][item.name].append(item)
            if item.name != "_" and item.kind != "module":
                self.named[item.name].append(item)
            if item.kind == "trait":
                self._add_members("", item)

    def _add_members(self, holder: str, parent: Item) -> None:
        for member in filter(self._is_built, parent.members):
            self.members[holder][member.name].append(member)

    def _add_impl(self, impl: Item) -> None:
        own = self.own_types(child(impl.node, "type"))
        trait = "".join(map(text, segments(child(impl.node, "trait"))[-1:]))
        if not trait or (not own and "trait" in self._kinds.get(trait, ())):
            self._add_members(own[0] if own and not trait else "", impl)
        else:
            label = " ".join(
                tokens_of(f"{text(child(impl.node, 'trait'))} for {text(child(impl.node, 'type'))}")
            )
            for holder in own or self.own_types(child(impl.node, "trait")) or [""]:
                self.implicit[holder][label].append(impl)

    def own_types(self, node: Node | None) -> list[str]:
        words = re.findall(r"\w+", text(node))
        return [word for word in words if not self._kinds.get(word, set()).isdisjoint(("struct", "enum"))]

    def _add_invocation(self, call: Item) -> None:
        """File a macro call under each name that it is given, and each that the macro declares."""
        code = " ".join(tokens_of(text(call.node)))
        rules = " ".join(map(text, self.crate.expansion(text(child(call.node, "macro")))))
        if _UNNAMED.search(f"{code} {rules}"):
            self.implicit[""][code[:40]].append(call)
        given = set(re.findall(r"(?<![\w$])\w+", code)) if "impl" in code or "impl" in rules else set()
        for name in {*re.findall(r"\b[^\W\d]\w*", code.partition("!")[2] or code), *_DECLARED.findall(rules)}:
            if name in self._kinds and name in given:
                self.implicit[name][code[:40]].append(call)
            elif name not in _KEYWORDS:
                self.named[name].append(call)
        # A member is declared by name, or else its name is among the macro's input.
        members = re.findall(r"\b(?:fn|const|type)\s+(\$?\w+)", f"{code} {rules}")
        is_unseen = not rules or any(name[0] == "$" for name in members)
        for name in {*members, *(re.findall(r"\w+", code) if is_unseen else ())}:
            self.members[""][name].append(call)


_KEYWORDS = frozenset(
    "_ as bool char const crate else false fn for if impl in let match mut return self Self static str struct"
    " true type u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64 use where".split()
)


def _scopes_in(scope: Scope) -> Iterator[Scope]:
    yield scope
    modules = (
        item.module for item in _own_items(scope) if item.kind == "module" and not _is_file_module(item)
    )
    for inner in *scope.parts, *modules:
        if not scope.crate.switched_off(tuple(gate for gate in inner.gates if "feature" not in gate)):
            yield from _scopes_in(inner)


def _own_items(scope: Scope) -> list[Item]:
    return [item for items in scope.items.values() for item in items if item.scope is scope]


def _is_file_module(item: Item) -> bool:
    return item.kind == "module" and not child(item.node, "body")


def _outer(item: Item) -> str:
    return " ".join(f"#[{attribute}]" for attribute in item.attributes)


def _attributes(call: Node) -> list[str]:
    """Return the attributes above a macro call."""
    is_statement = call.parent and call.parent.type == "expression_statement"
    above = (call.parent if call.parent and is_statement else call).prev_named_sibling
    found = []
    while above and (above.type == "attribute_item" or above.is_extra):
        found += [] if above.is_extra else [text(above.named_child(0))]
        above = above.prev_named_sibling
    return found
