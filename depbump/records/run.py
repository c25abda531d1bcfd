"""What a run of the project's checks showed."""

from msgspec import Struct

from depbump.records.analysis import Observation
from depbump.records.findings import Site


class Check(Struct):
    """What the project's own checks said of an upgrade at one version."""

    version: str
    passed: bool
    """Nothing failed that had passed before the upgrade."""
    commands: list[str]
    output: str = ""
    ran: list[Site] = []
    """The uses of the package that passing checks ran."""
    not_ran: list[Site] = []
    """The uses that they did not."""
    type_checked: list[Site] = []
    """The uses that a compiler or type checker read and passed."""
    tool_ran: bool = False
    """A passing check started the package as a tool, or loaded it as a plug-in or as stubs."""
    caveats: list[str] = []
    """What limits the result, such as another runtime than the project's, or tests that already fail."""


class RunEvidence(Struct):
    """A run's result for one upgrade at one version."""

    check: Check
    observations: list[Observation] = []
    """New failures (`check-failed`), new warnings (`deprecated`), and a type checker's new doubts."""
