"""Finds what the repo may reach of the package other than by naming it."""

import re

from ....analysis.bodies import EVERY_MEMBER
from ..model.call_graph import ALL_NAMES, ANNOTATED, WHOLE_PACKAGE, Key
from ..model.definitions import Event, Function, Module
from ..model.evaluator import Evaluator
from ..model.linking import is_standard
from ..model.terms import literal
from ..model.values import Foreign, class_of
from .arguments import handed_over
from .scan import UsageScan

_RUNS_TEXT = re.compile(
    r"""\((?:(?<=(?<![\w.])(?<!def )(?:eval|exec)\()|(?<=\bglobals\()\)(?:\[(?!["'])|\.get\()"""
    r"|(?:(?<=\bmethodcaller\()|(?<=\battrgetter\())\w)"
)
"""Code that can reach any name, by text that is made as it runs. Starting at the `(` is fastest."""


def indirect_reach(scan: UsageScan) -> tuple[set[Key], set[str]]:
    """Return the further definitions that the code may run, and the members that it may look up."""
    evaluator, keys, members = scan.evaluator, set(), set(scan.tree.attributes())
    parts = [part for part in scan.parts.values() if not part.module.path.endswith("setup.py")]
    events = [each for part in parts for each in part.events]
    if any(_RUNS_TEXT.search(part.module.text) for part in parts):
        keys.add(WHOLE_PACKAGE)
        members.add(EVERY_MEMBER)
    if scan.tree.is_archive:  # a dependent's users may call any method of what it extends or returns
        members.add(EVERY_MEMBER)
    for event in events:
        if event.name == "__dict__":
            owners = evaluator.evaluate(event.target)
            keys.update(
                (each.name, ALL_NAMES) for each in owners if isinstance(each, Module) and each.published
            )
        if event.kind not in ("call", "return", "yield"):
            continue
        names_member = event.name in ("getattr", "hasattr", "object", "setattr") and event.arguments
        terms = list(handed_over(event))
        if names_member and any(isinstance(literal(each), str) for each in terms[1:2]):
            continue
        if "import" in event.name and any(evaluator.owns(str(literal(each))) for each in terms[1:]):
            keys.add(WHOLE_PACKAGE)  # the rest of the module's name is computed
        named = (each for each in terms if each.op in ("module", "attribute") and not each.open)
        modules = (value for each in named for value in evaluator.evaluate(each) if isinstance(value, Module))
        keys.update((each.name, ALL_NAMES) for each in modules if each.published)
        if _may_call_anything(evaluator, event):
            values = [value for each in terms for value in evaluator.evaluate(each)]
            members.update(EVERY_MEMBER for each in values if evaluator.extends_package(class_of(each)))
            functions = (each for each in values if isinstance(each, Function) and each.module.published)
            keys.update((each.module.name, each.name + ANNOTATED) for each in functions if not each.owner)
    return keys, members


def _may_call_anything(evaluator: Evaluator, event: Event) -> bool:
    """Return whether a call looks up members by a computed name, or goes into a third package."""
    callees = evaluator.evaluate(event.target) if event.kind == "call" else ()
    outside = (each.name for each in callees if isinstance(each, Foreign) and each.receiver is None)
    return event.name == "getattr" or not all(map(is_standard, outside))
