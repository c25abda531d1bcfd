"""The record of one difference between the two versions."""

from msgspec import Struct
from msgspec.structs import replace

from depbump.records.findings import Effect, FindingKind


class Change(Struct, kw_only=True):
    effect: Effect
    kind: FindingKind
    subject: str
    summary: str
    source: str
    error: str = ""
    """The exception that it causes, which a guard may catch."""
    quote: str = ""
    fix: str = ""
    keyword: str = ""
    """The argument whose line is cited."""
    renamed: str = ""
    """What the evidence proves can stand for the name or the keyword."""
    moved: str = ""
    """The module that the evidence proves it can be imported from."""


def unproven(change: Change) -> Change:
    return replace(change, effect="review") if change.effect == "breaks" else change
