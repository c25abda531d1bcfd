"""Describes one version of a package to the shared comparer of bodies, one definition at a time.

It goes by names and infers no types, so it errs only towards reaching too much.
"""

import ast
import re
from collections.abc import Callable, Iterable
from posixpath import splitext

from depbump.records.analysis import Excerpt

from ....analysis.bodies import EVERY_MEMBER, Definition
from .evaluator import VERSION_NAME
from .fingerprints import Chain, Fingerprint
from .linking import Link, Linker, is_standard
from .members import standard_class
from .module_index import Statement
from .package import PackageModel
from .values import numbers

Key = tuple[str, str]
"""A module, and a name or `Class.method` in it, or one of the four names below."""
EFFECTS, ALL_NAMES, IMPORTS = "<effects>", "<names>", "<imports>"
ANNOTATED = "<annotated>"
"""Follows the name of a definition whose annotations may be read as the code runs."""
WHOLE_PACKAGE: Key = "", "<package>"
_LOADS_BY_NAME = re.compile(
    r"builtins\.(__import__|eval|exec)|importlib\.(import_module|util\.\w*spec\w*)|runpy\..*|.*entry_points?"
    r"|pkgutil\.(\w+_(modules|packages)|resolve_name)"
)
_NOT_DATA = re.compile(
    r"(?i)^[^/]+\.(dist|egg)-info/(?!entry_points)"
    r"|(^|/)(tests?/|(licen[cs]e|readme|changelog)(?!.*\.(json|ya?ml|toml|csv|xml)$)|py\.typed$|PKG-INFO$)"
    r"|\.(py[ixc]|pxd|pxi|c|cpp|h|hpp|md|rst)$"
)
"""These are data only to code that spells their suffix."""
_READS_ANNOTATIONS = re.compile(r".*\.(get_type_hints|get_annotations|signature|getfullargspec)")
_READS_DOCSTRINGS = re.compile(r"\b(?:docopt|lex\.lex|yacc\.yacc)\(")
"""docopt and PLY take a grammar from docstrings, and PLY finds its rules by their names."""
_VERSIONED_FOLDER = re.compile(r"^[^/]+\.(dist-info|data)/")
_DISPATCHES_BY_NAME = "ast.", "html.", "http.", "unittest."


class CallGraph:
    """One version's definitions. `other` is the version that it is compared with."""

    def __init__(self, package: PackageModel, other: PackageModel) -> None:
        self.package, self.other, self.linker = package, other, Linker(package)
        self.imported: set[str] = set()
        """The modules that the repo or the reached functions import."""
        self._follows = True
        self.size = 0
        """How many tokens of definitions were described."""

    def definition(self, key: Key, *, follow: bool = True) -> Definition | None:
        """Describe a definition. Without `follow`, what it refers to is left out, which costs far less."""
        module, name = key
        self._follows = follow
        try:
            if key == WHOLE_PACKAGE:
                return self._whole_package()
            if name.startswith(IMPORTS):
                return self._imports()
            if not self.package.has(module):
                return None
            return self._in_module(module, name)
        except (SyntaxError, RecursionError):
            return Definition(name=module, unreadable=f"`{module}` cannot be parsed")

    def _in_module(self, module: str, name: str) -> Definition | None:
        if not (index := self.linker.index(module)):
            if not self.package.differs(module, self.other):
                return Definition(name=module, references={"": WHOLE_PACKAGE})
            state = "is compiled" if module in self.package.binaries else "cannot be parsed"
            return Definition(name=module, unreadable=f"`{module}` {state}")
        if name == EFFECTS:
            return self._describe(module, "", self.linker.effects(module))
        if name == ALL_NAMES:
            references = {each: (module, each) for each in index.bindings}
            return Definition(name=module, references=references, selects=[EVERY_MEMBER])
        mark = ANNOTATED if name.endswith(ANNOTATED) else ""
        name = name.removesuffix(ANNOTATED)
        outer, _, member = name.partition(".")
        link = self.linker.attribute(module, (outer,))
        qualified = f"{module}.{name}"
        if link.is_foreign:
            return Definition(name=qualified, tokens=link.dotted, dependencies=_packages([link.module]))
        if link != Link(module, outer):
            return self._in_module(
                link.module, link.name + name[len(outer) :] + mark if link.name else EFFECTS
            )
        statements = index.bindings.get(outer, [])
        inner = (each for one in statements if member for each in one.body)
        methods = [each for each in inner if member in each.names and _is_method(each)]
        if methods:
            return self._describe(module, name, methods, bool(mark))
        if found := statements or index.bindings.get("__getattr__"):
            return self._describe(module, outer, found, bool(mark))
        # It was imported with `*`, or is set as the module runs, or does not exist.
        sources = {each.module: (each.module, each.name) for each in self.linker.starred(module, outer)}
        return Definition(name=qualified, references=sources or {"": (module, EFFECTS)})

    def _describe(
        self, module: str, name: str, statements: list[Statement], is_annotated: bool = False
    ) -> Definition:
        """Describe the statements that make up a name, or the effects of a module."""
        code, members, references = Fingerprint(), dict[str, Key](), dict[str, Key]()
        for statement in statements:
            if self._states_version(statement):
                continue
            for test in statement.tests:
                code.add(test, {})
            if isinstance(statement.node, ast.ClassDef):
                for method in self._add_class(code, module, statement, is_annotated):
                    key = module, f"{statement.node.name}.{method}"
                    is_implicit = method.startswith("__") and method.endswith("__")
                    (references if is_implicit or (method,) in code.chains else members)[method] = key
            else:
                self._add(code, module, statement, is_annotated)
        code.chains |= {(each.alias,): None for each in code.imports if each.alias == name}
        outside = self._refer(module, code, references) if self._follows else []
        references |= {each.module: (each.module, each.name) for each in self.linker.starred(module, name)}
        self.size += len(code.tokens) + sum(len(each) for each in code.tokens if type(each) is tuple)
        lines = [line for statement in statements for line in statement.lines]
        return Definition(
            name=f"{module}.{name}".rstrip("."),
            tokens=(tuple(code.tokens), tuple(outside), self._spelled_files(code.strings)),
            references=references,
            members=members,
            selects=code.selects,
            dependencies=_packages(outside),
            excerpt=Excerpt(self.package.sources[module], min(lines), max(lines)) if lines else None,
        )

    def _add(self, code: Fingerprint, module: str, statement: Statement, is_annotated: bool) -> None:
        decorators = getattr(statement.node, "decorator_list", [])
        code.annotations = is_annotated or not all(self.linker.is_pure(module, each) for each in decorators)
        code.add(statement.node, statement.texts)

    def _add_class(
        self, code: Fingerprint, module: str, statement: Statement, is_annotated: bool
    ) -> list[str]:
        """Add a class without its plain methods, and return their names."""
        node, methods = statement.node, list[str]()
        assert isinstance(node, ast.ClassDef)
        for part in (*node.bases, *node.keywords, *node.decorator_list):
            code.add(part, {})
        for each in statement.body:
            if _is_method(each) and not self.linker.has_effect(module, each):
                methods += each.names
                continue
            for test in each.tests:
                code.add(test, {})
            self._add(
                code, module, each, is_annotated or bool(node.bases or node.decorator_list or node.keywords)
            )
        for link in (self.linker.link(module, base) for base in node.bases):
            if link and link.is_foreign:  # code that was not read may call any method that it knows of
                base = None if link.dotted.startswith(_DISPATCHES_BY_NAME) else standard_class(link.dotted)
                code.selects.update(dir(base) if base else EVERY_MEMBER)
        return methods

    def _refer(self, module: str, code: Fingerprint, references: dict[str, Key]) -> list[str]:
        """Fill in the references to the package's own code, and return what is named outside it."""
        linker, outside = self.linker, []
        self.imported.update(linker.absolute(module, each.loads) for each in code.imports)
        inspected = {given for callee, given in code.handed if self._may_inspect(module, callee)}
        for chain in code.chains:
            imported = (each for each in code.imports if each.alias == chain[0])
            links = [linker.follow(module, each, chain[1:]) for each in imported]
            links += filter(None, [linker.resolve(module, chain)])
            code.selects.update(() if links else chain[1:])
            for number, link in enumerate(links):
                if not link.is_foreign:
                    code.selects.update(link.rest)
                    name = ALL_NAMES if link.name in ("", "__dict__") else link.name
                    mark = (
                        ANNOTATED
                        if link.name and (chain in inspected or "__annotations__" in link.rest)
                        else ""
                    )
                    references[f"{number} {chain[: len(chain) - len(link.rest)]}{mark}"] = (
                        link.module,
                        name + mark,
                    )
                    continue
                outside.append(link.dotted)
                if _LOADS_BY_NAME.fullmatch(link.dotted):
                    references["<any module>"] = WHOLE_PACKAGE
                elif link.dotted.startswith(("builtins.globals", "builtins.vars", "sys.modules")):
                    references["<any name>"] = module, ALL_NAMES
        if "__subclasses__" in code.selects:
            references["<any module>"] = WHOLE_PACKAGE
        for text in sorted(code.strings):
            root, *rest = re.split("[.:]", text)
            named = linker.attribute(root, tuple(rest))
            if not named.is_foreign and (not named.name or linker.binds(named)):
                references[repr(text)] = named.module, named.name or ALL_NAMES
                self.imported.add(named.module)
        return outside

    def _may_inspect(self, module: str, callee: Chain) -> bool:
        """Return whether a function outside the package may read the annotations of what it is given."""
        link = self.linker.resolve(module, callee) if callee[0] else None
        if not link or not link.is_foreign:
            return False
        return not is_standard(link.module) or bool(_READS_ANNOTATIONS.fullmatch(link.dotted))

    def _spelled_files(self, strings: set[str]) -> tuple[object, ...]:
        """Return the checksums of the files that are no data as a rule, but whose suffix a string has."""
        suffixes = {splitext(f"x{text}")[1] for text in strings if _NOT_DATA.search(text)}
        return (
            self._checksums(lambda path: splitext(path)[1] in suffixes and ".dist-info/" not in path)
            if suffixes
            else ()
        )

    def _states_version(self, statement: Statement) -> bool:
        """Return whether it only sets a name to the package's own version."""
        node, names = statement.node, " ".join(statement.names).lower()
        if not isinstance(node, (ast.Assign, ast.AnnAssign)) or "version" not in names:
            return False
        if "__version__" in names:
            return all("version" in name.lower() for name in statement.names)
        parts = [each.value for each in statement.nodes if isinstance(each, ast.Constant)]
        is_plain = all(map(VERSION_NAME.fullmatch, statement.names))  # `API_VERSION` may only happen to agree
        return is_plain and numbers(tuple(parts))[:2] == numbers(self.package.version + ".0")[:2]

    def _imports(self) -> Definition:
        """Describe all that importing does: each module's effects, in order, and the data files."""
        loaded = list(self.linker.loaded(sorted(self.imported)))
        own = [name for name in loaded if name in self.package.names]
        active = [name for name in own if not self.linker.index(name) or self.linker.effects(name)]
        roots = {root.partition(".")[0] for root in self.package.roots}
        references = {name: (name, EFFECTS) for name in active}
        if any(path.endswith(".pth") for path in self.package.archive.names):  # it runs as Python starts
            references["<any module>"] = WHOLE_PACKAGE
        indexes = ((name, self.linker.index(name)) for name in sorted(own))
        grammars = [
            self.package.checksum(name)
            for name, index in indexes
            if index and _READS_DOCSTRINGS.search(index.text)
        ]
        return Definition(
            name=self.package.roots[0] if self.package.roots else "",
            tokens=(self._checksums(lambda path: not _NOT_DATA.search(path)), *grammars, *active),
            references=references,
            dependencies=_packages(name for name in loaded if name.partition(".")[0] not in roots),
        )

    def _checksums(self, is_wanted: Callable[[str], bool]) -> tuple[object, ...]:
        """Return those of the wanted files, other than modules."""
        archive, modules = (
            self.package.archive,
            {*self.package.binaries.values(), *self.package.sources.values()},
        )
        paths = (path for path in archive.names if is_wanted(path) and path not in modules)
        return tuple(sorted((_VERSIONED_FOLDER.sub("", path), archive.checksum(path)) for path in paths))

    def _whole_package(self) -> Definition:
        """Describe code that may reach any module, by the modules whose files differ."""
        names = sorted(self.package.names | self.other.names)
        differing = [name for name in names if self.package.differs(name, self.other)]
        references = {f"{name} {part}": (name, part) for name in differing for part in (ALL_NAMES, EFFECTS)}
        return Definition(name="", references=references, dependencies=["*"])


def _is_method(statement: Statement) -> bool:
    return isinstance(statement.node, (ast.FunctionDef, ast.AsyncFunctionDef)) and not statement.tests


def _packages(modules: Iterable[str]) -> list[str]:
    return sorted({name.partition(".")[0] for name in modules if not is_standard(name)} - {""})
