"""The one place where facts become effects and verdicts."""

from msgspec.structs import asdict

from depbump.records.analysis import Certainty, Observation
from depbump.records.findings import Effect, Finding

_EFFECTS: dict[Certainty, Effect] = {"proven": "breaks", "likely": "review", "hint": "info"}


def as_finding(observation: Observation) -> Finding:
    """Give an observation its effect on the verdict."""
    fields = asdict(observation)
    certainty, guarded = fields.pop("certainty"), fields.pop("guarded")
    is_aside = guarded or observation.kind == "deprecated"
    return Finding(effect="info" if is_aside else _EFFECTS[certainty], **fields)
