"""Checks that a pinned commit is the version that its comment says."""

from collections.abc import Iterable

from depbump.api.analysis import AnalysisRequest
from depbump.records.analysis import Observation
from depbump.records.findings import Site

from ..positions import Lines
from .refs import Ref


def mislabelled(subject: AnalysisRequest, refs: Iterable[Ref], lines: Lines) -> list[Observation]:
    """Return a finding where a branch pins another commit than the tag that its comment names."""
    name, tagged = subject.dependency.name, subject.registry.pin(subject.dependency.name, subject.target)
    return [
        Observation(
            rule="git.pin-differs",
            kind="default-changed",
            certainty="likely",
            subject=name,
            summary=f"The pinned commit is not that of {subject.target}, which is what was assessed",
            source=f"the tags of {name}",
            sites=[Site(subject.project.manifest, lines.line(ref.offset))],
            fix=f"Pin {tagged}, or find out where this commit comes from.",
        )
        for ref in refs
        if ref.pin and tagged and ref.remark == subject.target and not tagged.startswith(ref.pin)
        if not ref.is_of(subject.dependency)
    ]
