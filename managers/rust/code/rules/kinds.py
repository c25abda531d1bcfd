"""The ids of the Rust rules, each with its kind of finding, and the record that a rule yields."""

from typing import NamedTuple

from tree_sitter import Node

from depbump.records.analysis import Certainty
from depbump.records.findings import FindingKind

_RULES: dict[FindingKind, str] = {
    "module-removed": "module-removed",
    "name-removed": "name-removed",
    "member-removed": "member-removed field-removed trait-not-in-scope",
    "parameter-removed": "fewer-arguments",
    "parameter-required": "more-arguments field-added",
    "signature-changed": "qualifier-changed generics-changed bound-added arguments-reordered shape-changed"
    " match-incomplete",
    "override-changed": "impl-mismatch",
    "now-async": "async-changed",
    "type-changed": "kind-changed argument-type value-type associated-type deprecation-denied",
    "feature-removed": "feature-removed feature-gated always-panics",
    "default-changed": "value-changed",
    "return-changed": "result-type",
    "deprecated": "deprecated",
}
KINDS = {rule: kind for kind, rules in _RULES.items() for rule in rules.split()}


class Change(NamedTuple):
    rule: str
    certainty: Certainty
    predicate: str
    """The sentence that follows the item's name."""
    fix: str = ""
    node: Node | None = None
    """The place to edit, if that is not the reference itself."""
    member: str = ""
