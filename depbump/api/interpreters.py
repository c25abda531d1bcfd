"""How an ecosystem's runtime is itself upgraded. It is optional."""

from abc import ABC, abstractmethod

from depbump.api.analysis import AnalysisRequest
from depbump.api.checking import Recording
from depbump.api.context import Context
from depbump.records.analysis import Analysis
from depbump.records.project import Project
from depbump.system.files import Files


class Interpreter(ABC):
    """A runtime such as Python. A `line` is one of its release lines, such as "3.13"."""

    refuses_misfits = False
    """Whether installing fails for a package that does not support the runtime, rather than warns."""

    @abstractmethod
    def range_of(self, line: str) -> str:
        """Return the range that holds just this line, as `Project.runtime` would."""

    @abstractmethod
    def is_in(self, range: str, line: str) -> bool:
        """Return whether a range admits the line's newest release."""

    @abstractmethod
    def is_at_hand(self, line: str) -> bool:
        """Return whether this machine has the line installed."""

    @abstractmethod
    def used_by(self, recording: Recording) -> str:
        """Return the line that a check ran on, or "" if that is not known."""

    @abstractmethod
    def compare(
        self, files: Files, context: Context, request: AnalysisRequest, projects: list[Project]
    ) -> Analysis:
        """Return what the move does to the repo's use of the standard library. `projects` run on it."""
