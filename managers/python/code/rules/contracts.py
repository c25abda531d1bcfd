"""Finds the uses that a compatible version number promises nothing about."""

import re
from collections import defaultdict
from collections.abc import Iterator

from depbump.records.analysis import Analysis, Gap
from depbump.records.findings import Site

from ..model.values import is_published
from ..usage.scan import UsageScan


def unpromised(found: Analysis, scan: UsageScan) -> Iterator[Gap]:
    """Yield a gap where the repo overrides, or privately uses, code that has itself changed.

    Makers rework when a method is called and what a private name does without calling that a break.
    """
    own = ((body.use, each.name) for body in found.bodies for each in body.changed if each.depth == 0)
    changed = {use for use, name in own if use.rpartition(".")[2] == name.rpartition(".")[2]}
    doubts: dict[str, set[Site]] = defaultdict(set)
    for use in (use for use in found.uses if use.name in changed):
        if use.kind == "override" and not use.name.endswith("__"):
            doubts[f"The repo overrides `{use.name}`, which has changed"].add(use.site)
        elif use.kind in ("call", "subclass") and re.search(r"(^|\.)_(?!_)", use.name):
            doubts[f"`{use.name}` is private, and has changed"].add(use.site)
    evaluator, is_same = scan.evaluator, all(body.status == "identical" for body in found.bodies)
    for of in (of for part in scan.parts.values() for of in part.classes if of.methods and not is_same):
        makers = (evaluator.evaluate(base.parts[0])[0] for base in of.bases if base.op == "call")
        if any(map(is_published, makers)) and not evaluator.extends_package(of):
            doubts[
                f"The package picks the base of `{of.name}` as it runs, so its overrides were not checked"
            ].update(Site(of.module.path, each.line) for each in of.methods)
    return (Gap("use", text, tuple(sorted(sites))) for text, sites in sorted(doubts.items()))
