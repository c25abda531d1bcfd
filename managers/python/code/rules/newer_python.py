"""Finds code that the project's Python cannot load, in a release that does not say which it needs."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress

from depbump.api import plugins
from depbump.api.analysis import AnalysisRequest
from depbump.records.analysis import Observation
from depbump.system.cache import Cache

from ....analysis.observations import Change
from ...versions import series
from ..model.definitions import FunctionNode
from ..model.package import NOT_THE_LIBRARY, PackageModel, changed_texts
from ..model.parsing import parse, without_long_strings
from ..usage.tools import metadata

Need = tuple[int, int, str]
"""A minor of Python 3, a line that needs it, and what that line has."""
_SYNTAX = {
    "NamedExpr": (8, "`:=`"), "Match": (10, "`match`"), "TryStar": (11, "`except*`"),
}  # fmt: skip
_IMPORT = re.compile(r"(?:from|import) (\w[\w.]*)")
_MAY_BE_NEW = re.compile(
    r":=|match .*:\n|except ?\*|,\s*/\s*[,)]|(?::|->) [\w.\[\], ]*(?:\||(?:list|dict|set|tuple|type)\[)"
)
"""Most modules have none of this, and need no parsing."""
_GENERICS = re.compile(r"[ \t]*(?:(?:class|def|async def) \w+\[|type \w+(?:\[.*\])? = )")


def newer_python(
    cache: Cache, request: AnalysisRequest, old: PackageModel, new: PackageModel
) -> Iterator[Observation]:
    """Yield the module that newly needs the latest Python, if the project runs on an older one."""
    dependency = request.dependency
    package = request.registry.package(dependency.name)
    if package and any(each.runtime for each in package.releases if each.version == request.target):
        return
    if re.search(r"(?im)^requires-python: *\S", metadata(new.archive, "METADATA")):
        return  # the index left it out
    runtime = dependency.runtime or request.project.runtime
    oldest = min(series(runtime or plugins.ecosystem(dependency.ecosystem).usual_runtime), default=99)
    key = old.archive.key, new.archive.key
    needs = cache.remember("needs", key, list[tuple[Need, str]], lambda: sorted(_new_needs(old, new))[-1:])
    for (minor, line, what), module in needs:
        if minor > oldest:
            predicate = f"now has {what}, which needs Python 3.{minor}. The project may run on 3.{oldest}"
            change = Change("newer-python", "runtime-needed", "likely", predicate)
            yield change.observed(
                "python", module, new.archive.cite(new.sources[module], line), [dependency.site]
            )


def _new_needs(old: PackageModel, new: PackageModel) -> Iterator[tuple[Need, str]]:
    for module, text in changed_texts(old, new).items():
        if NOT_THE_LIBRARY.isdisjoint(module.split(".")) and (need := max(_needs(text), default=None)):
            before = max(_needs(old.texts([module]).get(module, "")), default=(0,))
            yield from [(need, module)] if need[0] > before[0] else []


def _needs(text: str) -> Iterator[Need]:
    """Yield what a module needs in order to load."""
    from ..stdlib.typeshed import lifetimes

    text = without_long_strings(text)
    for number, line in enumerate(text.split("\n"), 1):
        if (imported := _IMPORT.match(line)) and imported[1] in lifetimes():
            yield lifetimes()[imported[1]].start, number, f"`import {imported[1]}`"
        elif _GENERICS.match(line):  # `parse` may rewrite it
            yield 12, number, "a type parameter or a `type` statement"
    with suppress(SyntaxError, RecursionError):
        tree = parse(text if _MAY_BE_NEW.search(text) else "")
        for node in ast.walk(tree):
            if found := _SYNTAX.get(type(node).__name__):
                yield found[0], getattr(node, "lineno", 1), found[1]
            elif isinstance(node, ast.arguments) and node.posonlyargs:
                yield 8, node.posonlyargs[0].lineno, "a `/` among its parameters"
        if not re.search(r"(?m)^from __future__ import .*annotations", text):
            yield from _in_annotations(tree.body)


def _in_annotations(body: list[ast.stmt]) -> Iterator[Need]:
    """Yield the needs of the annotations that are evaluated as a module loads."""
    for statement in body:
        hints = [getattr(statement, name, None) for name in ("annotation", "returns")]
        if isinstance(statement, ast.ClassDef):
            yield from _in_annotations(statement.body)
        elif isinstance(statement, FunctionNode):
            hints += (each.annotation for each in ast.walk(statement.args) if isinstance(each, ast.arg))
        for node in (node for hint in hints if hint for node in ast.walk(hint)):
            match node:
                case ast.BinOp(op=ast.BitOr()):
                    yield 10, node.lineno, "`|` in an annotation"
                case ast.Subscript(
                    ast.Name("list" | "dict" | "set" | "tuple" | "type" | "frozenset" as name)
                ):
                    yield 9, node.lineno, f"`{name}[...]` in an annotation"
