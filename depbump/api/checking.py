"""How an ecosystem installs a project, finds its checks, and reads what they did. It is optional."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, Protocol

from msgspec import Struct

from depbump.api.editing import Command
from depbump.records.findings import Edit, Site
from depbump.records.project import Project

Role = Literal[
    "install",
    "imports",
    "inference",
    "build",
    "types",
    "lint",
    "format",
    "docs",
    "start",
    "tests",
    "configured",
]
"""What a check is for, in the order in which they run. Those after a build may need its output."""
OwnSites = Callable[[list[Site]], list[Site]]
"""From places as a check printed them, to those that are the repo's, with paths that start at the root."""


class CheckCommand(Command, kw_only=True):
    """A command that must not fail."""

    role: Role
    title: str = ""
    """What it is called, where its words would tell a reader nothing."""
    is_added: bool = False
    """depbump adds it to the project's own checks, or to the configured ones."""
    unless_started: str = ""
    """It is needless if another check starts this package."""
    setup: list[Command] = []
    """Installs a tool that the project runs but does not declare."""


class Diagnostic(Struct):
    """One failed test, error or warning."""

    key: str
    """The same from run to run, so it holds no line number."""
    message: str
    frames: list[Site] = []
    """The places that it names, innermost first, with their paths as printed."""
    test: str = ""
    """The test that failed, named as `Recording.skipped` takes it."""
    detail: str = ""
    """All that was printed of it. It is searched for the names of packages, and never stored."""
    edits: list[Edit] = []
    """The fix that the tool suggests, if it may be tried. Its paths start at the root."""
    is_layout: bool = False
    """Running the formatter would mend it."""
    members: list[str] = []
    """If it is only a group of errors, the message of each."""


class Recording(Struct, kw_only=True):
    """What to observe in one run of one check."""

    project: Project
    role: Role
    scratch: Path
    """The folder of the project's environment."""
    folder: Path
    """An empty folder for what is recorded."""
    root: Path
    """The root of the repo in the copy."""
    moved: tuple[Path, Path]
    """The top of the user's own tree, and that of the copy."""
    variables: dict[str, str]
    """The environment that the check gets."""
    is_observed: bool
    """Whether to record the lines that run and the packages that load, which takes time."""
    lines: dict[str, list[int]]
    """The lines to watch, by their files."""
    names: list[str] = []
    """The qualified names that those lines use."""
    skipped: list[str]
    """The tests that fail with no upgrade. What they run proves nothing, so they should not run."""
    own_sites: OwnSites = list


class CheckReport(Struct, kw_only=True):
    """What one run of a check did. Packages have their canonical names, and paths start at the root."""

    failures: list[Diagnostic] = []
    crash: Diagnostic | None = None
    """What ended the program. It stands in where no failure could be read."""
    tests_passed: int = 0
    warnings: list[Diagnostic] = []
    """Of deprecations."""
    doubts: list[Diagnostic] = []
    """What a type checker that the project does not use has against a line. It may be wrong."""
    reached: set[Site] = set()
    """The watched lines that ran."""
    ran: set[Site] = set()
    """Those of them that ran in something that passed."""
    type_checked: set[str] = set()
    """The files whose types were checked."""
    started: set[str] = set()
    """The packages whose programs were started."""
    loaded: set[str] = set()
    """The packages whose code or stubs were loaded."""
    packages_run: dict[str, bool] = {}
    """For each package of which the checker can tell, whether its code ran other than to load it."""
    functions_run: dict[str, bool] = {}
    """For those of `Recording.names` that it knows to be functions, whether they were entered."""
    installed: dict[str, str] = {}
    """The version of each package, where an environment holds only one and the checker can tell it."""
    programs: set[str] = set()
    """Those of the loaded packages that have a program of their own."""
    mocked: set[str] = set()
    """The packages that tests replace, so that a line can run without them."""
    caveats: list[str] = []


class Checker(Protocol):
    """Describes what to run in a throwaway copy. The core runs it."""

    erases_types: bool
    """Whether only a type checker, and no run, can try a use in a type."""

    def install(self, project: Project, scratch: Path) -> list[Command]:
        """Return the commands that install the project as CI does. `scratch` is for its environment."""

    def environment(self, project: Project, scratch: Path) -> dict[str, str | None]:
        """Return the variables for the install and the checks. `PATH` holds only the folders to put first."""

    def caveats(self, project: Project) -> list[str]:
        """Return how a run here differs from the project's own, such as by its runtime."""

    def checks(self, project: Project, scratch: Path) -> list[CheckCommand]:
        """Return the checks that the project runs, and those that need no tests."""

    def prepare(self, recording: Recording) -> dict[str, str]:
        """Put the recorders in place, and return the variables that turn them on."""

    def report(self, recording: Recording, output: str, has_passed: bool) -> CheckReport:
        """Read what the recorders and the check's output tell."""
