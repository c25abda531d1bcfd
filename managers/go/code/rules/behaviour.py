"""Finds the changes that still compile and can be named: another value, or a certain panic."""

import re
from collections.abc import Iterator

from depbump.api.analysis import AnalysisRequest

from ....analysis.observations import Change, states_own_version
from ....analysis.panics import certain_panic
from ...sources import Declaration, field_text, tokens_of
from ...versions import VERSIONS
from ..model.call_graph import CallGraph
from ..model.packages import Symbol

_PLAIN = re.compile(r'-?\d[\w.]*(?: ?\* ?time\.\w+)?|true|false|"[^"\n]{0,80}"')


def changes(
    old: CallGraph, new: CallGraph, before: Symbol, after: Symbol, request: AnalysisRequest
) -> Iterator[Change]:
    """Yield what became of a name that both versions have."""
    was, now = _plain_value(before.declaration), _plain_value(after.declaration)
    if was and now and was != now and not states_own_version(request, was, now):
        compatible = VERSIONS.compatible(request.current, request.target)
        is_counted = field_text(before.declaration.node, "value") == "iota"
        yield Change(
            "value-changed",
            "default-changed",
            "hint" if compatible or is_counted else "likely",
            f"changed from `{was}` to `{now}`",
            fix="This matters only where the number is stored or sent." if is_counted else "",
        )
    elif (panicking := _panic(new, after)) and not _panic(old, before):
        source = new.archive.cite(panicking.source.path, panicking.line)
        yield Change("always-panics", "feature-removed", "proven", "now always panics", source=source)


def _plain_value(declaration: Declaration) -> str:
    """Return what a constant or a variable is set to, if that is a plain literal."""
    written = field_text(declaration.node, "value")
    if written == "iota":
        return str(declaration.iota)
    return written if _PLAIN.fullmatch(written) else ""


def _panic(graph: CallGraph, symbol: Symbol) -> Declaration | None:
    """Return the function whose panic every call of this one comes to, in every build."""

    def function(caller: Declaration | None, name: str) -> Declaration | None:
        variants = graph.declared(symbol.package).get(name, [])
        is_shadowed = caller and caller.tokens.count(name) > "".join(caller.tokens).count(f"{name}(")
        is_one_function = len(variants) == 1 and variants[0].kind in ("func", "method")
        return variants[0] if is_one_function and not is_shadowed else None

    def body(declaration: Declaration) -> list[str]:
        return declaration.tokens[len(tokens_of(declaration.head)) + 1 :]

    start = function(None, symbol.name)
    return certain_panic(start, body, function) if start else None
