"""The one place where the core loads ecosystems and reports, by name and only when needed."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from depbump.records.errors import DepbumpError

if TYPE_CHECKING:
    from depbump.api.analysis import Analyzer
    from depbump.api.checking import Checker
    from depbump.api.context import Context
    from depbump.api.editing import Editor
    from depbump.api.reading import Reader, Registry, Versions
    from depbump.records.project import Project
    from depbump.system.files import Files


class Ecosystem(NamedTuple):
    """A row of the table in `managers`. Each ecosystem's folder has the same five modules."""

    name: str
    folder: str
    runtime: str
    osv_name: str | None
    """What OSV calls it; None where that is the host of its public registry."""
    patterns: str
    """A regular expression for the paths that its readers may want."""
    usual_runtime: str = ""
    """Assumed of a project that declares none: a release that needs no more than this is not remarked on."""
    steady_minors: bool = True
    """Whether its packages keep their API within a major, so that clients need no check of such a bump."""
    one_copy: bool = False
    """Whether a project gets one version of each package, which all of its dependencies share."""
    takes_lowest: bool = False
    """Whether its installer takes the lowest version that the requirements admit, rather than the newest."""

    @property
    def osv(self) -> str:
        if self.osv_name:
            return self.osv_name
        from packageurl.contrib.purl2url import get_repo_url

        return str(get_repo_url(f"pkg:{self.name}/a@1")).split("/")[2]  # type: ignore[no-untyped-call]

    @property
    def read(self) -> "Reader":
        return cast("Reader", self._load("readers").read)

    @property
    def versions(self) -> "Versions":
        return cast("Versions", self._load("versions").VERSIONS)

    def registry(self, context: "Context", project: "Project | None") -> "Registry":
        """The registries that the project's package manager would ask; with no project, the user's own."""
        return cast("Registry", self._load("registry").connect(context, project))

    def analyzer(self, files: "Files", context: "Context") -> "Analyzer":
        return cast("Analyzer", self._load("code").analyzer(files, context))

    def editor(self, files: "Files") -> "Editor":
        return cast("Editor", self._load("editing").editor(files))

    def checker(self, files: "Files") -> "Checker | None":
        """Return what installs and checks its projects, or None if it has no `checks` module."""
        has_checks = find_spec(f"depbump.managers.{self.folder}.checks")
        return cast("Checker", self._load("checks").checker(files)) if has_checks else None

    def _load(self, part: str) -> Any:
        return import_module(f"depbump.managers.{self.folder}.{part}")


def ecosystems() -> list[Ecosystem]:
    return list(import_module("depbump.managers").ECOSYSTEMS)


def ecosystem(name: str) -> Ecosystem:
    for row in ecosystems():
        if row.name == name:
            return row
    known = ", ".join(row.name for row in ecosystems())
    raise DepbumpError(f"There is no ecosystem named {name!r}. Use one of: {known}.")


def report(name: str) -> Any:
    """A module of `reports`. A format's module has `render(document) -> str`."""
    return import_module(f"depbump.reports.{name}")
