"""Follows the imports of a published package, and tells what its modules do as they are imported."""

import ast
import builtins
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.util import resolve_name
from typing import NamedTuple

from depbump.records.errors import Unreadable
from depbump.system.workers import once

from .expressions import last_name
from .fingerprints import Chain, Import, chain_of
from .module_index import DEFINITIONS, ModuleIndex, Statement
from .package import PackageModel

_PURE = re.compile(
    r"(builtins\.(?!(set|del)attr|exec|eval|print|open|next|map|globals|locals|vars|__import__)\w+|logging\.getLogger"
    r"|(abc|collections|contextlib|dataclasses|datetime|decimal|enum|functools|itertools|math|operator(?!\.(set|del))|os\.path"
    r"|pathlib|re|string|struct|threading|types|typing|typing_extensions|weakref)\.[\w.]+)"
)
"""Callables that make a value and change nothing else."""
_PURE_METHODS = frozenset(
    "format join split encode lower upper items keys values union setter deleter".split()
)


_EMPTY = ModuleIndex("")


class Link(NamedTuple):
    """What a dotted name leads to: a name of one of the package's modules, or something outside it."""

    module: str
    name: str = ""
    """Empty for the module itself."""
    rest: Chain = ()
    is_foreign: bool = False

    @property
    def dotted(self) -> str:
        return ".".join(filter(None, (self.module, self.name, *self.rest)))


class Linker:
    """Resolves names in one version of a package."""

    def __init__(self, package: PackageModel) -> None:
        self.package = package
        self.indexed = 0
        """How many characters of source were needed so far."""

    @once
    def index(self, module: str) -> ModuleIndex | None:
        """Return None for a module that is compiled or does not parse."""
        if module in self.package.binaries:
            return None
        archive, path = self.package.archive, self.package.sources.get(module)
        if not path:
            return _EMPTY
        self.indexed += archive.checksum(path)[0]
        with suppress(SyntaxError, RecursionError, Unreadable):
            key = "index", archive.checksum(path)
            return self.package.shared.get(key, lambda: ModuleIndex(archive.text(path)))
        return None

    def absolute(self, module: str, spelled: str) -> str:
        """Return the name of the module that an import in `module` spells."""
        is_package = "__init__." in self.package.sources.get(module, "")
        try:
            return resolve_name(spelled, module if is_package else module.rpartition(".")[0])
        except ImportError:
            return spelled

    def follow(self, module: str, imported: Import, rest: Chain, seen: frozenset[Link] = frozenset()) -> Link:
        return self.attribute(self.absolute(module, imported.module), imported.attributes + rest, seen)

    def resolve(self, module: str, chain: Chain) -> Link | None:
        """Return what a dotted name means in a module's code; None if it starts with a local variable."""
        index = self.index(module)
        is_bound = not index or chain[0] in index.bindings or self.package.has(f"{module}.{chain[0]}")
        if not is_bound and not self._star_sources(module, chain[0]):
            if hasattr(builtins, chain[0]):
                return Link("builtins", rest=chain, is_foreign=True)
            return Link(module, "*", chain[1:]) if self.foreign_stars(module) else None
        return self.attribute(module, chain)

    def attribute(self, module: str, chain: Chain, seen: frozenset[Link] = frozenset()) -> Link:
        """Return what these attributes of a module lead to, through any imports."""
        if not self.package.has(module):
            return Link(module, rest=chain, is_foreign=True)
        if not chain:
            return Link(module)
        here, inner, index = Link(module, chain[0], chain[1:]), f"{module}.{chain[0]}", self.index(module)
        if index and here not in seen and len(seen) < 20:
            statements = index.bindings.get(here.name, [])
            sources = self._star_sources(module, here.name)
            if not statements and len(sources) == 1:
                return self.attribute(sources[0], chain, seen | {here})
            imports = {
                each[1:3]: each for one in statements for each in one.imports if each.alias == here.name
            }
            only_imports = all(isinstance(one.node, (ast.Import, ast.ImportFrom)) for one in statements)
            if len(imports) == 1 and only_imports and not sources and here.name != "*":
                return self.follow(module, imports.popitem()[1], here.rest, seen | {here})
            if statements or sources:
                return here
        return self.attribute(inner, here.rest) if self.package.has(inner) else here

    def binds(self, link: Link) -> bool:
        index = self.index(link.module)
        return not index or link.name in index.bindings

    def stars(self, module: str) -> list[str]:
        """Return the modules whose names it imports with `*`."""
        statements = index.bindings.get("*", []) if (index := self.index(module)) else []
        imports = (each for statement in statements for each in statement.imports if each.alias == "*")
        return [self.absolute(module, each.module) for each in imports]

    def foreign_stars(self, module: str) -> list[str]:
        return [name for name in self.stars(module) if not self.package.has(name)]

    def _star_sources(self, module: str, name: str) -> list[str]:
        """Return the modules of the package from which `*` may bring this name, however indirectly."""
        sources = self._starred_modules(module)
        return [each for each in sources if not (index := self.index(each)) or name in index.bindings]

    @once
    def _starred_modules(self, module: str) -> list[str]:
        found = [module]
        for each in found:
            found += [one for one in self.stars(each) if self.package.has(one) and one not in found]
        return found[1:]

    def starred(self, module: str, name: str) -> list[Link]:
        return [Link(source, name) for source in self._star_sources(module, name)]

    def is_pure(self, module: str, callee: ast.expr) -> bool:
        """Return whether calling this, or decorating with it, only makes a value."""
        callee = callee.func if isinstance(callee, ast.Call) else callee
        if isinstance(callee, ast.Attribute) and callee.attr in _PURE_METHODS:
            return True
        link = self.link(module, callee)
        return bool(link and link.is_foreign and _PURE.fullmatch(link.dotted))

    def link(self, module: str, node: ast.expr) -> Link | None:
        """Return what an expression names, if it is a dotted name with or without a subscript."""
        node = node.value if isinstance(node, ast.Subscript) else node
        return self.resolve(module, chain_of(node))

    def has_effect(self, module: str, statement: Statement, depth: int = 0) -> bool:
        """Return whether running a statement may do more than define names."""
        node = statement.node
        if statement.names & {"__all__", "__version__"} and isinstance(
            node, (ast.Assign, ast.AugAssign, ast.Expr)
        ):
            return False
        callees = [each.func for each in statement.nodes if isinstance(each, ast.Call)]
        if not all(self.is_pure(module, each) for each in callees + getattr(node, "decorator_list", [])):
            return True
        if isinstance(node, ast.ClassDef):
            return self._registers(module, statement, depth) or any(
                self.has_effect(module, each, depth) for each in statement.body
            )
        stores = (each for each in statement.nodes if isinstance(getattr(each, "ctx", None), ast.Store))
        only_binds = isinstance(node, (*DEFINITIONS, ast.Assign, ast.AnnAssign, ast.Import, ast.ImportFrom))
        return not only_binds or any(isinstance(each, (ast.Attribute, ast.Subscript)) for each in stores)

    def _registers(self, module: str, statement: Statement, depth: int) -> bool:
        """Return whether a metaclass or a base may take note of the class as it is defined."""
        assert isinstance(statement.node, ast.ClassDef)
        if depth > 20 or any(last_name(each.value) != "ABCMeta" for each in statement.node.keywords):
            return True
        if depth and any("__init_subclass__" in each.names for each in statement.body):
            return True
        for link in filter(None, (self.link(module, base) for base in statement.node.bases)):
            if link.is_foreign and not is_standard(link.module):
                return True
            index = None if link.is_foreign else self.index(link.module)
            for base in index.bindings.get(link.name, []) if index else ():
                if base is not statement and base.body and self._registers(link.module, base, depth + 1):
                    return True
        return False

    @once
    def effects(self, module: str) -> list[Statement]:
        statements = index.statements if (index := self.index(module)) else []
        return [each for each in statements if self.has_effect(module, each)]

    def loaded(self, modules: Iterable[str]) -> Iterator[str]:
        """Yield the modules that importing these runs, and the outside ones that they name."""
        found, seen = list(modules), set()
        for name in found:
            if name and name not in seen:
                seen.add(name)
                found.append(name.rpartition(".")[0])
                yield name
                statements = index.statements if (index := self.index(name)) else []
                for statement in statements:
                    imports = (each for one in (statement, *statement.body) for each in one.imports)
                    found += [self.absolute(name, each.loads) for each in imports]


def is_standard(module: str) -> bool:
    return module.partition(".")[0] in sys.stdlib_module_names or module == "typing_extensions"
