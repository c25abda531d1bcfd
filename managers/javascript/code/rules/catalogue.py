"""The id of each rule, with the kind of finding that it leads to."""

from typing import Any

from depbump.records.analysis import Certainty, Observation
from depbump.records.findings import FindingKind

_RULES: dict[FindingKind, str] = {
    "module-removed": "module-removed",
    "module-format": "esm-only esm-under-jest now-under-default",
    "name-removed": "name-removed default-removed module-not-callable now-a-stub",
    "member-removed": "member-removed read-throws name-nowhere name-undeclared"
    " whole-lost-members escaped-member-removed",
    "parameter-removed": "parameter-removed option-unread option-undeclared",
    "parameter-required": "parameter-required",
    "signature-changed": "not-callable now-a-class not-a-constructor call-throws callback-dropped"
    " parameters-moved now-takes-options now-read-only",
    "override-changed": "override-changed",
    "now-async": "now-async",
    "type-changed": "type-removed type-arity type-widened",
    "runtime-needed": "newer-node types-ahead-of-node",
    "default-changed": "default-changed",
    "return-changed": "result-kind",
    "code-changed": "limit-added now-prints",
    "deprecated": "deprecated",
    "tool-changed": "command-removed flag-removed types-need-typescript",
    "config-changed": "config-file-unread config-key-removed plug-in-throws",
}
KINDS = {rule: kind for kind, rules in _RULES.items() for rule in rules.split()}


def observation(rule: str, certainty: Certainty, summary: str, **facts: Any) -> Observation:
    return Observation(
        rule=f"javascript.{rule}", kind=KINDS[rule], certainty=certainty, summary=summary, **facts
    )
