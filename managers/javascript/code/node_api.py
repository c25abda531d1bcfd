"""Compares the uses of Node's own modules with two versions of its types."""

from collections.abc import Iterator

from msgspec.structs import replace

from depbump.api.analysis import AnalysisRequest
from depbump.records.analysis import Analysis, Observation
from depbump.system.files import Files

from ...analysis.observations import Change
from .assessment import JavaScriptAnalyzer
from .model.declarations import Typings, member
from .model.shapes import entry
from .usage.codebase import RUNTIME
from .usage.index import Index
from .usage.references import Reference

_OF_NODE = "type-removed", "option-undeclared", "deprecated"
_OF_ANY_OBJECT = "prototype", "constructor", "hasOwnProperty", "toString", "call", "apply", "bind"


class _AllChecked(Index):
    """Holds plain JavaScript to the types too, as they stand in for the runtime here."""

    def is_checked(self, path: str) -> bool:
        return not path.endswith(".d.ts")


def compare_node(files: Files, request: AnalysisRequest) -> Analysis:
    """Return the names that are gone or deprecated. Types only describe Node, so they prove nothing."""
    analyzer = JavaScriptAnalyzer(files)
    analyzer.index = _AllChecked(files)
    compared = analyzer.compare(request)
    found = [one for one in compared.observations if one.rule.endswith(_OF_NODE)]
    line = request.target.partition(".")[0]
    return Analysis(
        observations=[*(_as_likely(one, line) for one in found), *_never_declared(analyzer.index, request)],
        uses=[use for use in compared.uses if use.kind == "call"],
    )


def _never_declared(index: Index, request: AnalysisRequest) -> Iterator[Observation]:
    """Yield the exports that neither line's types have. Node may drop those without a sign."""
    versions = request.current, request.target
    old, new = (
        Typings(request.registry.archive(request.dependency.name, one), _no_types) for one in versions
    )
    exports = [(root, one) for root in index.imports(RUNTIME, request.covers)[0] for one in _exports(root)]
    own = {one.name for _, one in exports if "written" in one.fates}
    for root, one in exports:
        if one.name in own or one.guard or one.typed or one.fates == {"tested"}:
            continue
        modules = [entry(types, root, True) for types in (old, new)]
        defaults = [found for module in modules if any(found := member(module, "default"))]
        if not any(member(module, one.name) for module in [*modules, *defaults]):
            name, line = f"{root.name.removeprefix('node:')}.{one.name}", request.target.partition(".")[0]
            change = Change(
                "never-declared",
                "name-removed",
                "likely",
                f"is not in the types of Node {line}, so it may be gone",
                fix="Use a documented name, or let `depbump verify` run this line.",
            )
            yield change.observed("javascript", name, new.archive.label, sorted({one.site, *one.reads}))


def _exports(module: Reference) -> Iterator[Reference]:
    """Yield the members that are taken from a module, or from its default export."""
    for one in module.children:
        if one.step in ("interop", "await") or (one.step == "member" and one.name == "default"):
            yield from _exports(one)
        elif one.step == "member" and one.name not in _OF_ANY_OBJECT:
            yield one


def _no_types(name: str, importer: object) -> None:
    return None


def _as_likely(observed: Observation, line: str) -> Observation:
    edits = observed.edits + observed.likely_edits
    if observed.kind == "deprecated":
        summary = f"`{observed.subject}` is deprecated in Node {line}"
        return replace(observed, summary=summary, edits=[], likely_edits=edits)
    kind = "name-removed" if observed.kind == "type-changed" else observed.kind
    return replace(observed, kind=kind, certainty="likely", edits=[], likely_edits=edits)
