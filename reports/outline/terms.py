"""The words that every report uses for a status, a basis and a cause."""

from typing import Literal, NamedTuple

from depbump.records.findings import Basis
from depbump.records.plan import Cause
from depbump.records.research import EntryKind

Status = Literal["done", "safe", "breaks", "review", "unknown", "blocked", "waiting"]
"""An upgrade's verdict, unless it is applied (`done`) or has nothing against it but a partner (`waiting`)."""

STATUSES: dict[Status, tuple[str, str]] = {
    "done": ("done", "done"),
    "safe": ("safe", "safe"),
    "breaks": ("breaks", "break"),
    "review": ("to review", "to review"),
    "unknown": ("unknown", "unknown"),
    "blocked": ("blocked", "blocked"),
    "waiting": ("waiting", "waiting"),
}
"""In the order of the headline, with the words for one upgrade and for several."""

BASES: dict[Basis | None, str] = {
    "unchanged": "the code that this repo uses is the same in both versions",
    "tested": "the project's checks ran what was in doubt, and passed",
    "compatible": "the version number promises compatibility, and nothing contradicts it",
    "model": "Claude read the changed code behind every use",
    None: "the plan does not say on what basis",
}
"""From the strongest to the weakest."""


class Doubt(NamedTuple):
    """Why upgrades are unknown, and what would settle them."""

    cause: str
    remedy: str
    needs_run: bool = False


_RUN = "A passing run of your checks would settle it."
CAUSES: dict[Cause | None, Doubt] = {
    "code-changed": Doubt("code that this repo uses has changed", _RUN, needs_run=True),
    "no-notes": Doubt("release notes are missing", _RUN, needs_run=True),
    "tool": Doubt("the package runs as a tool", "A passing run of the tool would settle it.", needs_run=True),
    "no-use": Doubt("no direct use was found to compare", _RUN, needs_run=True),
    "gap": Doubt("something could not be checked", "The details of each say what is missing."),
    "not-analysed": Doubt("depbump does not read this kind of package", "Read its notes, and let CI try it."),
    "partner": Doubt("it moves together with an unknown upgrade", "Settle that one first."),
    None: Doubt("there is too little evidence", _RUN, needs_run=True),
}
FOR_CI = Doubt("only your CI can try it", "Take it on a branch: its details have the command.")
UNTESTED = Doubt(
    "the checks passed, but did not run all that is in doubt", "A check that runs it would settle it."
)

ENTRY_KINDS: dict[EntryKind, str] = {
    "breaking": "Breaking changes",
    "security": "Security",
    "deprecation": "Deprecations",
    "feature": "Features",
    "fix": "Fixes",
    "other": "Other changes",
}
"""The weightiest first."""
WEIGHTY: tuple[EntryKind, ...] = "breaking", "security", "deprecation"


def counted(status: Status, number: int) -> str:
    """Return a count as the headline says it, such as "3 break"."""
    one, several = STATUSES[status]
    return f"{number} {one if number == 1 else several}"
