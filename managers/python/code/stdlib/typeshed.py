"""Looks names of the standard library up in typeshed, as one version of Python has them."""

import ast
from functools import cache
from typing import NamedTuple

from typeshed_client import ImportedName, NameInfo, OverloadedName, Resolver, finder, get_search_context
from typeshed_client.finder import ModulePath

from ..model.definitions import FunctionNode, Parameter
from ..model.terms import UNKNOWN

OLDEST, NEWEST = 10, 15
"""The oldest and the newest minor of Python 3 that typeshed tells apart."""
PLATFORMS = "linux", "win32", "darwin"


class Found(NamedTuple):
    """What a dotted name leads to."""

    name: str
    """As much of the name as was looked at. If it is missing, it ends with the part that is."""
    is_missing: bool = False
    definitions: tuple[ast.AST, ...] = ()
    module: str = ""
    """The part of the name that is a module."""

    @property
    def signatures(self) -> list[list[Parameter]]:
        """The parameters of each overload of a function or a constructor."""
        return [_parameters(one.args) for one in self.definitions if isinstance(one, FunctionNode)]

    @property
    def deprecation(self) -> str:
        """The message of `@deprecated`, if every overload has one."""
        messages = [_deprecation(one) for one in self.definitions]
        return messages[0] if messages and all(messages) else ""

    @property
    def alias(self) -> str:
        """The name that it is only another one for."""
        match self.definitions:
            case [ast.Assign(value=ast.Name(other))]:
                return other
        return ""

    @property
    def fields(self) -> list[str]:
        """Those of the named tuple that a function returns."""
        result = getattr(next(iter(self.definitions), None), "returns", None)
        of = (
            last_seen(f"{self.module}.{result.id}", NEWEST + 1).definitions
            if isinstance(result, ast.Name)
            else ()
        )
        listed = [each for one in of if isinstance(one, ast.ClassDef) for each in one.body]
        return [ast.unparse(each.target) for each in listed if isinstance(each, ast.AnnAssign)]

    def extends(self, other: "Found") -> bool:
        """Return whether it is a class, and the other its one base."""
        match self.definitions:
            case [ast.ClassDef(bases=[base])]:
                return other.name.endswith(f".{ast.unparse(base)}")
        return False

    def refuses(self, keyword: str) -> bool:
        """Return whether it is a function, and no overload of it takes this keyword argument."""
        listed = self.signatures
        return bool(listed) and not any(
            one.kind == "**" or one.name == keyword for each in listed for one in each
        )


def _parameters(given: ast.arguments) -> list[Parameter]:
    found = [Parameter(each.arg, "positional") for each in given.posonlyargs]
    found += [Parameter(each.arg, "either") for each in given.args]
    for each in found[len(found) - len(given.defaults) :]:
        each.default = UNKNOWN
    keywords = zip(given.kwonlyargs, given.kw_defaults, strict=True)
    found += [Parameter(each.arg, "keyword", UNKNOWN if default else None) for each, default in keywords]
    found += [Parameter(given.vararg.arg, "*")] if given.vararg else []
    found += [Parameter(given.kwarg.arg, "**")] if given.kwarg else []
    return [each for each in found if each.name not in ("self", "cls")]


def _deprecation(node: ast.AST) -> str:
    for decorator in getattr(node, "decorator_list", []):
        match decorator:
            case ast.Call(func=ast.Name(id="deprecated"), args=[ast.Constant(value=str(message))]):
                return message
    return ""


@cache
def _resolver(minor: int, platform: str) -> Resolver:
    return Resolver(get_search_context(search_path=[], version=(3, max(minor, OLDEST)), platform=platform))


@cache
def lifetimes() -> dict[str, range]:
    """Return the minors of Python 3 that have each module."""
    listed = finder.get_typeshed_versions(finder.find_typeshed())
    return {name: range(one.min[1], one.max[1] + 1 if one.max else 100) for name, one in listed.items()}


@cache
def look_up(name: str, minor: int) -> Found:
    """Return what a name is on the first platform that has it."""
    found = (_look_up(name.split("."), minor, _resolver(minor, platform)) for platform in PLATFORMS)
    first = next(found)
    return next((one for one in found if not one.is_missing), first) if first.is_missing else first


def last_seen(name: str, before: int) -> Found:
    """Return a name as the last minor before this one had it."""
    found = (look_up(name, minor) for minor in reversed(range(OLDEST, before)))
    return next(
        (each for each in found if each.definitions and each.name == name), Found(name, is_missing=True)
    )


def submodules(name: str) -> list[str]:
    folder = finder.find_typeshed().joinpath(*name.split("."))
    return sorted(f"{name}.{each.stem}" for each in folder.glob("[a-z]*.pyi"))


def classes(module: str, minor: int) -> list[str]:
    """Return the full names of a module's public classes."""
    names = _resolver(minor, PLATFORMS[0]).get_module(ModulePath(tuple(module.split(".")))).names
    return [
        f"{module}.{name}"
        for name, info in names.items()
        if info.is_exported and isinstance(info.ast, ast.ClassDef)
    ]


def members(name: str, minor: int) -> dict[str, NameInfo]:
    """Return what a class defines or inherits."""
    found = look_up(name, minor)
    is_whole = found.module and found.name == name == f"{found.module}.{name.rpartition('.')[2]}"
    return _members(*name.rpartition(".")[::2], _resolver(minor, PLATFORMS[0])) if is_whole else {}


def _members(module: str, name: str, resolver: Resolver) -> dict[str, NameInfo]:
    first, _, rest = name.partition(".")
    info = resolver.get_module(ModulePath(tuple(module.split(".")))).names.get(first)
    if info and isinstance(info.ast, ImportedName):
        source, _, last = ".".join(filter(None, [*info.ast.module_name, info.ast.name, rest])).rpartition(".")
        return _members(source, last, resolver) if source and source != module else {}
    if not (info and isinstance(info.ast, ast.ClassDef)):
        return {}
    found: dict[str, NameInfo] = {}
    for base in (ast.unparse(one).partition("[")[0] for one in reversed(info.ast.bases)):
        if base not in ("Generic", "Protocol"):  # a base that is not found may have any member
            found |= _members(module, base, resolver) or {"__getattr__": info}
    return found | (info.child_nodes or {})


def _look_up(parts: list[str], minor: int, resolver: Resolver) -> Found:
    module = parts[0]
    for part in [*parts[1:], ""]:
        if minor not in lifetimes().get(module, [minor]):
            return Found(module, is_missing=True)
        stub, name = resolver.get_module(ModulePath(tuple(module.split(".")))), f"{module}.{part}"
        if not part or part.startswith("_") or not stub.exists or "__getattr__" in stub.names:
            break
        if name in lifetimes() or resolver.get_module(ModulePath(tuple(name.split(".")))).exists:
            module = name
        elif len(rest := parts[name.count(".") + 1 :]) == 1 and (
            member := _members(module, part, resolver).get(rest[0])
        ):
            return Found(f"{name}.{rest[0]}", False, _definitions(member, resolver, True), module)
        elif part in stub.names and (
            stub.names[part].is_exported or part in (stub.get_dunder_all(resolver) or ())
        ):
            return Found(
                name, False, _definitions(stub.names[part], resolver, name == ".".join(parts)), module
            )
        else:
            # A module may have imported another one, which stubs do not show.
            return Found(name, part not in lifetimes(), module=module)
    return Found(module, module=module)


def _definitions(info: NameInfo, resolver: Resolver, is_whole: bool) -> tuple[ast.AST, ...]:
    """Return a name's definitions. A class that is itself the whole name brings its constructor."""
    if isinstance(info.ast, ImportedName):
        source = resolver.get_module(info.ast.module_name).names.get(info.ast.name or "")
        return _definitions(source, resolver, is_whole) if source and source is not info else ()
    if isinstance(info.ast, OverloadedName):
        return tuple(one for one in info.ast.definitions if isinstance(one, ast.AST) and is_whole)
    members = info.child_nodes or {}
    if is_whole and "__init__" in members and "__new__" not in members and not _deprecation(info.ast):
        return _definitions(members["__init__"], resolver, is_whole)
    return (info.ast,) if is_whole or isinstance(info.ast, ast.ClassDef) else ()
