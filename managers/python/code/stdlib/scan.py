"""Finds the lines that use something of the standard library which a newer Python no longer has."""

import ast
import posixpath
import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from depbump.records.analysis import Analysis, Certainty, Gap, Observation, Use
from depbump.records.errors import Unreadable
from depbump.records.findings import Site
from depbump.system.files import Files

from ....analysis.observations import Change
from ...fixes.references import References
from ...fixes.source_file import LONGEST_EDITED, SourceFile
from ...fixes.stdlib import StandardMender
from ..model.expressions import last_name
from ..model.source_tree import SourceTree
from .former import FormerStubs
from .losses import Losses
from .typeshed import OLDEST, lifetimes, look_up, members

_CATCHES = re.compile(r"\b(ImportError|ModuleNotFoundError|AttributeError)\b")
_ASKS_VERSION = re.compile(r"version_info|python_version|sys\.version|(?i:\b\w*py_?(thon)?_?[23])")
_ASKS_NAME = re.compile(r"""(?:has|get)attr\([^,]+, ?["'](\w+)""")
_DEFINED = re.compile(r"(?:\bdef |(?=\b\w+(?:: [^=\n]{1,80})? = ))(\w+)")
ANY = "*"
_NAMED = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.ExceptHandler | ast.MatchAs
_TESTS = re.compile(r"(?i)^(self|cls|tc)$|test|case")
_TEST_CASE = "unittest.TestCase"


class _Hit(NamedTuple):
    change: Change
    subject: str
    name: str
    """The full name that the code spells, which may go on past the part that is gone."""
    line: int
    column: int


def compare(
    files: Files, current: int, target: int, installed: Collection[str] = (), former: Files | None = None
) -> Analysis:
    """Return what breaks, or is newly deprecated, between two minors of Python 3.

    `installed` are the project's packages, one of which may supply a removed module. `former` is
    the archive of `former.RELEASE`.
    """
    tree, analysis = SourceTree(files), Analysis()
    texts = {path: text for path, text in tree.texts().items() if path.endswith(".py")}
    defined = {name for text in texts.values() for name in _DEFINED.findall(text)}
    losses = Losses(range(current + 1, target + 1), installed, FormerStubs(former))
    for path in texts:
        try:
            scan = _FileScan(tree, path, losses)
        except (SyntaxError, ValueError, RecursionError):
            analysis.gaps.append(
                Gap("file", f"{path} could not be parsed, so its use of Python is not known.")
            )
        else:
            analysis.observations += scan.run(defined)
            analysis.uses += scan.uses()
    return analysis


def _walk(module: ast.Module, lines: list[str]) -> Iterator[tuple[ast.AST, tuple[str, ...]]]:
    """Yield each node, with the names that the code around it is ready to miss. `ANY` stands for all."""
    stack: list[tuple[ast.AST, tuple[str, ...]]] = [(module, ())]
    while stack:
        node, guards = stack.pop()
        yield node, guards
        if isinstance(node, ast.Try) and _is_fallback(node):
            guards += (ANY,)
        elif isinstance(node, ast.If | ast.IfExp | ast.BoolOp):
            test = node.values[0] if isinstance(node, ast.BoolOp) else node.test
            text = " ".join(lines[test.lineno - 1 : test.end_lineno])
            guards += (ANY,) if _ASKS_VERSION.search(text) else tuple(_ASKS_NAME.findall(text))
        stack += [(child, guards) for child in ast.iter_child_nodes(node)]


def _is_fallback(node: ast.Try) -> bool:
    """Return whether a `try` is there to choose between names, rather than to catch whatever fails."""
    caught = " ".join(ast.unparse(one.type) if one.type else "Exception" for one in node.handlers)
    only_imports = all(isinstance(one, ast.Import | ast.ImportFrom) for one in node.body)
    return bool(_CATCHES.search(caught)) or (only_imports and "Exception" in caught)


class _FileScan:
    """One file's uses of the standard library."""

    def __init__(self, tree: SourceTree, path: str, losses: Losses) -> None:
        self.tree, self.files, self.path, self.losses = tree, tree.files, path, losses
        self.text = tree.texts()[path]
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(self.text)
        self.nodes = list(_walk(module, self.text.split("\n")))
        self.bound: dict[str, str] = {}
        """The names that an import of the standard library binds, and that nothing else does."""
        self.foreign: set[str] = set()
        """The other modules that it imports whole."""
        self.imported: list[str] = []
        self._bind()
        self.made = self._made()
        names = [*filter(self._is_standard, self.imported), *self._reexported()]
        self.modules = sorted({look_up(name, losses.target).module for name in names} - {""})
        bases = (base for node, _ in self.nodes if isinstance(node, ast.ClassDef) for base in node.bases)
        self.bases = " ".join(map(last_name, bases))

    def _is_standard(self, name: str) -> bool:
        top, folder = name.partition(".")[0], posixpath.dirname(self.path)
        if top in self.losses.unlisted_modules:  # `parser` is as often the repo's own, on any path
            return top not in self.tree.spellings() and top not in self.tree.folders()
        if top not in lifetimes() or top.startswith("_"):
            return False
        folders = ["", "src"] + ([] if posixpath.join(folder, "__init__.py") in self.files else [folder])
        own = (posixpath.join(one, top) + end for one in folders for end in (".py", "/__init__.py"))
        return not any(path in self.files for path in own)

    def _bind(self) -> None:
        meanings: dict[str, set[str]] = {}
        for node, _ in self.nodes:
            if isinstance(node, ast.Import | ast.ImportFrom):
                for alias, name in _imported(node):
                    self.imported.append(name)
                    is_bare = isinstance(node, ast.Import) and not alias.asname
                    local = alias.asname or alias.name.partition(".")[0]
                    meanings.setdefault(local, set()).add(local if is_bare else name)
            elif isinstance(node, ast.Name | ast.Attribute) and not isinstance(node.ctx, ast.Load):
                written = node.id if isinstance(node, ast.Name) else f".{node.attr}"
                meanings.setdefault(written, set()).add("")
            elif isinstance(node, ast.arg):
                meanings.setdefault(node.arg, set()).add("")
            elif isinstance(node, _NAMED) and node.name:
                meanings.setdefault(node.name, set()).add("")
        self.assigned = {local for local, names in meanings.items() if "" in names}
        for local, (name, *others) in meanings.items():
            if name and not others and self._is_standard(name):
                self.bound[local] = name
            elif name == local and not others:
                self.foreign.add(local)

    def _reexported(self) -> Iterator[str]:
        """Yield the standard names that imports end in, as a compatibility layer's do."""
        for node, _ in self.nodes:
            if isinstance(node, ast.ImportFrom):
                for _, name in _imported(node):
                    tail = ".".join(name.split(".")[-2:])
                    if self._is_standard(tail) and not look_up(tail, self.losses.target).is_missing:
                        yield tail

    def _dotted(self, node: ast.AST) -> str:
        """Return the name of the standard library that an expression spells, or ""."""
        parts = []
        while isinstance(node, ast.Attribute):
            parts.append(node.attr)
            node = node.value
        root = self.bound.get(node.id) if isinstance(node, ast.Name) else None
        return ".".join([root, *reversed(parts)]) if root else ""

    def _made(self) -> dict[str, str]:
        """Return the variables and attributes that only ever get what one standard name makes."""
        makers: dict[str, set[str]] = {}
        for node, _ in self.nodes:
            if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name | ast.Attribute):
                if getattr(node.value, "value", ...) is not None:
                    maker = self._dotted(node.value.func) if isinstance(node.value, ast.Call) else ""
                    makers.setdefault(ast.unparse(node.targets[0]), set()).add(maker)
            elif isinstance(node, ast.arg):
                makers.setdefault(node.arg, set()).add("")
        return {name: maker for name, (maker, *others) in makers.items() if maker and not others}

    def run(self, defined: set[str]) -> Iterator[Observation]:
        """Yield the observations. `defined` are the names that the repo itself defines or assigns."""
        found = [(hit, guards) for node, guards in self.nodes for hit in self._hits(node, defined)]
        found.sort(key=lambda each: (each[0].line, each[0].column))
        guarded = [not {ANY, *hit.subject.split(".")}.isdisjoint(guards) for hit, guards in found]
        live = [hit for (hit, _), is_guarded in zip(found, guarded, strict=True) if not is_guarded]
        mended, source = (
            iter(self._mended(live)),
            f"typeshed's standard library of Python 3.{self.losses.target}",
        )
        for (hit, _), is_guarded in zip(found, guarded, strict=True):
            change = hit.change if is_guarded else next(mended)
            yield change.observed(
                "python", hit.subject, source, [Site(self.path, hit.line)], guarded=is_guarded
            )

    def uses(self) -> Iterator[Use]:
        """Yield the calls of the standard library, which its release notes may name."""
        for node, guards in self.nodes:
            if isinstance(node, ast.Call) and (name := self._dotted(node.func)):
                keywords = {each.arg: each.lineno for each in node.keywords if each.arg}
                site = Site(self.path, node.lineno)
                yield Use(name=name, site=site, kind="call", keywords=keywords, guarded=ANY in guards)

    def _mended(self, hits: list[_Hit]) -> list[Change]:
        with suppress(Unreadable):
            if any(hit.change.kind != "deprecated" for hit in hits) and len(self.text) <= LONGEST_EDITED:
                file = SourceFile(self.path, self.text)
                mender = StandardMender(References(file, self.tree, self._is_standard), self.losses.target)
                found = []
                for hit in hits:
                    word = hit.change.parameter or hit.name.rpartition(".")[2]
                    node = (
                        file.identifier(word, hit.line, hit.column)
                        if hit.change.kind != "deprecated"
                        else None
                    )
                    found.append(
                        (mender.mended(hit.change, hit.name, node) if node else hit.change, node, word)
                    )
                return mender.edits.reconciled(found)
        return [hit.change for hit in hits]

    def _hits(self, node: ast.AST, defined: set[str]) -> Iterator[_Hit]:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias, name in _imported(node):
                change, subject = (
                    self.losses.of_name(name.removesuffix(".*")) if self._is_standard(name) else (None, "")
                )
                if change:
                    yield _Hit(self._in_build(change, subject), subject, name, alias.lineno, alias.col_offset)
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
            change, name = self._of_attribute(node, defined)
            if change and f".{node.attr}" not in self.assigned:
                yield _Hit(
                    change, name, name, node.end_lineno or 0, (node.end_col_offset or 0) - len(node.attr)
                )
        elif isinstance(node, ast.Call) and (name := self._dotted(node.func)):
            for each in node.keywords:
                if each.arg and (change := self.losses.of_keyword(name, each.arg)):
                    yield _Hit(change, name, name, each.lineno, each.col_offset)

    def _in_build(self, change: Change, subject: str) -> Change:
        """A build script runs beside setuptools, which supplies distutils."""
        is_supplied = subject == "distutils" and posixpath.basename(self.path) == "setup.py"
        return replace(change, certainty="likely") if is_supplied else change

    def _of_attribute(self, node: ast.Attribute, defined: set[str]) -> tuple[Change | None, str]:
        if name := self._dotted(node):
            change, subject = self.losses.of_name(name)
            if not change and subject == (owner := name.rpartition(".")[0]):  # it may be a class
                return self.losses.of_member(owner, node.attr, "proven"), name
            # A missing module is reported where it is imported, and a missing name where it ends.
            return change if subject == name else None, name
        holder = (
            ast.unparse(node.value) if self.made and isinstance(node.value, ast.Name | ast.Attribute) else ""
        )
        owner = (
            self._dotted(node.value.func) if isinstance(node.value, ast.Call) else self.made.get(holder, "")
        )
        if owner and (change := self.losses.of_member(owner, node.attr, "proven")):
            return change, f"{owner}.{node.attr}"
        if node.attr in defined:
            return None, ""
        # The class is not known, so only a name that gives it away is judged.
        is_assertion = node.attr.startswith(("assert", "fail")) and bool(_TESTS.search(last_name(node.value)))
        modules = [] if _root(node) in self.foreign else self.modules
        owner = _TEST_CASE if is_assertion else self.losses.likely_owner(modules, self._hint(node), node.attr)
        certainty: Certainty = (
            "proven" if is_assertion and getattr(node.value, "id", "") == "self" else "likely"
        )
        change = self.losses.of_member(owner, node.attr, certainty) if owner else None
        # Libraries add assertions of their own, so only those that typeshed once listed count.
        is_guess = is_assertion and change and node.attr not in members(_TEST_CASE, OLDEST)
        return None if is_guess else change, f"{owner}.{node.attr}"

    def _hint(self, node: ast.Attribute) -> str:
        """Return the words that may tell what an attribute is read from: its holder's name, or the bases."""
        holder = last_name(node.value)
        return self.bases if holder == "self" else holder


def _root(node: ast.AST) -> str:
    """Return the name that a chain of attributes starts from, or ""."""
    while isinstance(node, ast.Attribute):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def _imported(node: ast.Import | ast.ImportFrom) -> list[tuple[ast.alias, str]]:
    """Return each item of an import with its dotted name, which for a relative import starts with a dot."""
    prefix = f"{'.' * node.level}{node.module}." if isinstance(node, ast.ImportFrom) else ""
    return [(alias, prefix + alias.name) for alias in node.names]
