"""Keeps the repo's logins and tokens out of the evidence, which is uploaded and printed with the plan."""

from msgspec.structs import replace

from depbump.records.analysis import Observation
from depbump.records.findings import Edit
from depbump.system import secrets


def without_secrets(observation: Observation) -> Observation:
    """Return the observation with its words masked, and with edits that go around each secret."""
    return replace(
        observation,
        summary=secrets.shown(observation.summary),
        fix=secrets.shown(observation.fix),
        edits=_around_secrets(observation.edits),
        likely_edits=_around_secrets(observation.likely_edits),
    )


def _around_secrets(edits: list[Edit]) -> list[Edit]:
    """Return edits with the same effect that quote no secret, or none if a secret would have to move."""
    found = []
    for edit in edits:
        old, new = secrets.split(edit.old), secrets.split(edit.new)
        if old[1::2] != new[1::2]:
            return []
        for at in range(0, len(old), 2):
            *above, before = "".join(old[:at]).split("\n")
            line, column = edit.line + len(above), len(before) + (0 if above else edit.column)
            if len(old) == 1 or old[at] != new[at]:
                found.append(replace(edit, line=line, column=column, old=old[at], new=new[at]))
    return found
