"""Describes one published version to the body comparer: what each declaration says and refers to."""

import posixpath
import re
from collections.abc import Hashable, Iterator
from fnmatch import translate
from itertools import pairwise, takewhile

from depbump.records.analysis import Excerpt
from depbump.system.workers import once

from ....analysis.bodies import EVERY_MEMBER, Definition
from ...gomod import ModFile
from ...sources import Declaration, Source, field_text, is_damaged
from ...systems import builds, name_tags
from ...versions import owner
from .build import Build
from .packages import Package
from .standard import CALLED_METHODS, PURE_FUNCTIONS, RESERVED, has_known_callbacks, registers
from .types import PREDECLARED, is_standard

Key = tuple[str, str]
"""A package's path, with `Name`, `Type.Method`, `.Method` for that of any type, `Type.*` or `ON_LOAD`."""
ON_LOAD = "(load)"
SHOWS_PATH = frozenset(["PkgPath", "gob"])
"""Code with one of these words may store or send the import path of a type."""
_OWN_NAME = "(self)"
"""Stands for a declaration's name, so that one which was only renamed compares as equal."""
DEEPEST_ALIAS = 8
LARGEST_PACKAGE = 4 << 20
_NATIVE = re.compile(r".*\.(s|S|h|syso)")
_LINKED = re.compile(r".*\.syso")
_NOT_GO = re.compile(r"(?i)(?!\.|.*(\.(go|md|mod|sum)$|licen[cs]e|testdata/)).*")
"""What C may include or link, from any folder."""


class CallGraph:
    """Holds each variant of a declaration that some build for one of `systems` includes."""

    def __init__(self, build: Build, systems: frozenset[str], path_shows: bool = False) -> None:
        """`path_shows` says that the repo reads the package paths of types, which a new major changes."""
        self.path_shows = path_shows
        self.build, self.systems, self.archive = build, systems, build.module.archive
        text = self.archive.text("go.mod") if "go.mod" in self.archive else ""
        self.manifest = ModFile(text, strict=False)

    def __call__(self, key: Key) -> Definition | None:
        path, name = key
        if not (package := self.build.package(path)):
            return None
        qualified = f"{package.name}.{name}"
        if problem := self._problem(package):
            return Definition(name=qualified, unreadable=problem)
        if name == ON_LOAD:
            return self._on_load(package)
        if name.startswith("."):
            return Definition(name=qualified, selects=[name[1:]])
        if name.endswith(".*"):
            return Definition(name=qualified, references=self._methods(package).get(name[:-2], {}))
        variants = self.declared(package).get(name)
        return self._definition(package, qualified, variants) if variants else None

    @once
    def declared(self, package: Package) -> dict[str, list[Declaration]]:
        """Return the package's declarations by name."""
        found: dict[str, list[Declaration]] = {}
        for source in self._sources(package):
            for declaration in source.declarations:
                found.setdefault(declaration.name, []).append(declaration)
        return found

    @once
    def _sources(self, package: Package) -> list[Source]:
        return [source for source in package.all_sources() if self._builds(source)]

    def _builds(self, source: Source) -> frozenset[Hashable]:
        terms = [f"({term})" for term in (source.constraint, *name_tags(source.path)) if term]
        return builds("&&".join(terms), self.systems)

    @once
    def _problem(self, package: Package) -> str:
        """Return why the package cannot be compared, or nothing."""
        sources = self._sources(package)
        if sum(len(source.text) for source in sources) > LARGEST_PACKAGE:
            return f"its package has over {LARGEST_PACKAGE >> 20} MB of code"
        return next((f"{one.path} does not parse" for one in sources if is_damaged(one.outline)), "")

    @once
    def _methods(self, package: Package) -> dict[str, dict[str, Key]]:
        found: dict[str, dict[str, Key]] = {}
        for name in self.declared(package):
            receiver, _, method = name.partition(".")
            for _ in range(DEEPEST_ALIAS):
                aliases = (one for one in self.declared(package).get(receiver, []) if one.kind == "alias")
                receiver = next((field_text(one.node, "type").lstrip("*") for one in aliases), receiver)
            if method:
                found.setdefault(receiver, {})[method] = package.path, name
        return found

    def _on_load(self, package: Package) -> Definition:
        """Return the group of all that runs when the package is imported."""
        sources = sorted(self._sources(package), key=lambda source: source.path)
        with_c = [source for source in sources if any(one.path == "C" for one in source.imports)]
        started = [  # C can call back what a file exports to it
            one.name
            for source in sources
            for one in source.declarations
            if one.name == "init" or source in with_c or self._has_effects(package, one)
        ]
        references: dict[str, Key] = {name: (package.path, name) for name in started}
        folder = posixpath.dirname(package.sources[0].path)
        native = self._checksums("", _NOT_GO) if with_c else self._checksums(folder, _LINKED)
        imports = [self.build.imports(package, source) for source in sources]
        paths = {path for names in imports for paths in names.values() for path in paths}
        for path in filter(self.build.is_upgraded, paths):
            references[path] = path, ON_LOAD
        # Another module's package runs its own start-up code, and a few standard ones register something.
        blank = {path for names in imports for path in names.get("_", [])} - {"embed", "unsafe"}
        loaded = (blank | {path for path in paths if not is_standard(path) or registers(path)}) - {
            *references
        }
        return Definition(
            name=package.name,
            tokens=(frozenset(loaded), tuple(started), native, tuple(source.text for source in with_c)),
            references=references,
            dependencies=self._modules(loaded),
        )

    def _has_effects(self, package: Package, variable: Declaration) -> bool:
        """Return whether making a variable's value could do more than that, or could panic."""
        tokens = variable.tokens if variable.kind == "var" else []
        imports, declared = self.build.imports(package, variable.source), self.declared(package)
        padded = ["", "", *tokens, "", ""]
        for at in range(tokens.index("=") + 1, len(tokens)) if "=" in tokens else ():
            qualifier, dot, before, token, after, closing = padded[at - 1 : at + 5]
            is_index = token == "[" and before.isidentifier() and before != "map"
            if is_index or token in ("<-", "/", "%") or (token == "*" and before in "=,:"):
                return True
            if token != "(" or not (before.isidentifier() or before in "})].") or before + after == ")nil":
                continue
            if dot == ".":
                called = imports.get(qualifier, [""])[0], before
                is_pure = called in PURE_FUNCTIONS or (called == ("fmt", "Errorf") and closing == ")")
            else:
                kinds = {one.kind for one in declared.get(before, [])}
                is_pure = (
                    kinds <= {"type", "alias"} if kinds else before in (*PREDECLARED, "make", "new", "func")
                )
            if not is_pure:
                return True
        return False

    def _definition(self, package: Package, name: str, variants: list[Declaration]) -> Definition:
        first = variants[0]
        methods = self._methods(package).get(first.name, {})
        references = {f".{method}": key for method, key in methods.items() if method in CALLED_METHODS}
        selects: set[str] = set()
        imported: set[str] = set()
        codes = tuple(
            (self._builds(one.source), *self._read(package, one, references, selects, imported))
            for one in variants
        )
        if {"Method", "MethodByName"} & selects or not all(map(has_known_callbacks, imported)):
            selects.add(EVERY_MEMBER)  # code that is not read may call any method of what it is given
        is_linked = any("go:linkname" in line for one in variants for line in _directives(one))
        if any(
            one.kind in ("func", "method") and not one.node.child_by_field_name("body") for one in variants
        ):
            references.update((one, (package.path, one)) for one in self._behind_bodiless(package))
        return Definition(
            name=name,
            tokens=codes if first.name == "init" else frozenset(codes),  # `init` functions run in order
            unreadable="its body is supplied by go:linkname" if is_linked else "",
            references=references,
            members=methods,
            selects=selects,
            dependencies=self._modules(imported),
            excerpt=Excerpt(first.source.path, first.line, max(first.line, first.node.end_point[0] + 1)),
        )

    @once
    def _behind_bodiless(self, package: Package) -> list[str]:
        """Return what a function with no body may run: the names in assembly, and those that are linked."""
        folder, declared = posixpath.dirname(package.sources[0].path), self.declared(package)
        assembly = (
            one for one in self.archive.names if one.endswith(".s") and posixpath.dirname(one) == folder
        )
        names = {
            name for one in assembly for name in re.findall(r"(?m)^(?!TEXT).*·(\w+)", self.archive.text(one))
        }
        pushed = rf"(?m)^//go:linkname (\w+) \S*{re.escape(folder.rpartition('/')[2])}\.\w+"
        names.update(name for source in self._sources(package) for name in re.findall(pushed, source.text))
        return sorted(names & declared.keys())

    def _read(
        self,
        package: Package,
        declaration: Declaration,
        references: dict[str, Key],
        selects: set[str],
        imported: set[str],
    ) -> Iterator[Hashable]:
        """Yield a declaration's normalised tokens, and add what they name to the three collections."""
        source, declared, tokens = declaration.source, self.declared(package), declaration.tokens
        imports = self.build.imports(package, source)
        # The names that these imports bring are not known, so any word may be one.
        hidden = [
            path
            for name, paths in imports.items()
            if name != "_" and name not in source.qualifiers
            for path in paths
        ]
        imported.update(path for path in hidden if not self.build.is_upgraded(path))
        fields = {token for token, after in pairwise(tokens) if after == ":"}
        if "interface" in tokens:  # whether a type has one of its methods shows without a call
            selects.update(token for token, after in pairwise(tokens) if after == "(")
        may_rename = (
            declaration.kind in ("func", "method") and not hidden and {"struct", "type"}.isdisjoint(tokens)
        )
        local_names: dict[str, int] = {}
        holder, _, own = declaration.name.rpartition(".")
        padded = ["", *tokens, "", ""]
        for before, token, after, member in zip(padded, tokens, padded[2:], padded[3:], strict=False):
            if before == "." or (token in RESERVED and token not in declared) or not token.isidentifier():
                selects.update([token] if before == "." else [])
                yield token
            elif token == own and (not holder or (before, after) == (")", "(")) and token not in fields:
                own = "" if holder else own  # only a method's heading has its bare name
                yield _OWN_NAME
            elif token in imports and after == ".":
                yield (path := imports[token][0])
                if not self.build.is_upgraded(path):
                    imported.add(path)
                elif (other := self.build.package(path)) is None or other.find(member):
                    references[f"{path}.{member}"] = path, member
            elif token in declared and token not in ("init", "_"):
                references[token] = package.path, token
                yield token
            elif may_rename and token.islower() and token not in fields and token not in imports:
                yield local_names.setdefault(token, len(local_names))
            else:
                for path in filter(self.build.is_upgraded, hidden):
                    if (other := self.build.package(path)) and other.find(token):
                        references[token] = path, token
                yield token
        yield from hidden
        yield from self._context(declaration)

    def _context(self, declaration: Declaration) -> Iterator[Hashable]:
        """Yield what else decides the meaning of a declaration's tokens."""
        source, tokens = declaration.source, declaration.tokens
        yield declaration.position, declaration.iota if "iota" in tokens else 0
        if (self.path_shows and declaration.kind == "type") or not SHOWS_PATH.isdisjoint(tokens):
            yield self.manifest.value("module")
        yield source.package if declaration.kind == "type" else ""  # `%T` prints it
        yield self.archive.label if "ReadBuildInfo" in tokens else ""
        if "for" in tokens:
            # From Go 1.22 on, each turn has variables of its own. A slice or a method can keep one's address.
            yield [*map(int, re.findall(r"\d+", self.manifest.value("go")))] >= [1, 22]
        folder = posixpath.dirname(source.path)
        for directive in _directives(declaration):
            yield directive
            for pattern in (
                re.findall(r'"[^"]+"|\S+', directive)[1:] if directive.startswith("go:embed") else ()
            ):
                glob = posixpath.join(folder, pattern.strip('"`').removeprefix("all:"))
                yield self._checksums(folder, re.compile(f"{translate(glob)}|{translate(glob + '/*')}"))
        if declaration.kind in ("func", "method") and not declaration.node.child_by_field_name("body"):
            yield self._checksums(folder, _NATIVE)

    @once
    def _checksums(self, folder: str, pattern: re.Pattern[str]) -> frozenset[Hashable]:
        names = (name for name in self.archive.names if name.startswith(folder) and pattern.fullmatch(name))
        return frozenset((name, self.archive.checksum(name)) for name in names)

    def _modules(self, paths: set[str]) -> set[str]:
        """Return the modules that hold these imported packages, without the standard library."""
        known = {*self.manifest.requires, *self.build.shared.modules}
        return {owner(path, known) or path for path in paths if not is_standard(path)}


def _directives(declaration: Declaration) -> list[str]:
    """Return the comments above a declaration that the compiler reads. Blank lines may stand between."""
    lines = declaration.source.lines
    above = (lines[number].strip() for number in range(declaration.line - 2, -1, -1))
    comments = takewhile(lambda line: not line or line.startswith("//"), above)
    return [line[2:] for line in comments if re.match(r"//go:(?!generate|fix|noinline)", line)]
