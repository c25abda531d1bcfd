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
    from depbump.api.interpreters import Interpreter
    from depbump.api.reading import Reader, Registry, Versions
    from depbump.records.project import Project, Runtime
    from depbump.system.files import Files

REGISTRY_HOST = "(the host of its public registry)"
"""The `osv_name` of an ecosystem that OSV names after that host."""


class Ecosystem(NamedTuple):
    """A row of the table in `managers`.

    Its folder must have the modules `readers`, `versions`, `registry` and `editing`. It may have `code`,
    `checks`, `runtime` and `interpreter`.
    """

    name: str
    folder: str
    patterns: str
    """A regular expression for the paths that its readers may want."""
    runtime: str = ""
    """What its packages run on, such as "Node"."""
    osv_name: str = ""
    """What OSV calls it, if OSV is asked about it. Read it through `osv`."""
    usual_runtime: str = ""
    """Assumed of a project that declares none: a release that needs no more than this is not remarked on."""
    steady_minors: bool = True
    """Whether its packages keep their API within a major, so that such a bump breaks no dependent."""
    one_copy: bool = False
    """Whether a project gets one version of each package, which all of its dependencies share."""
    has_peers: bool = False
    """Whether a package can put a range on another without an edge of the lock to show it."""
    loads_undeclared: bool = False
    """Whether a package can import one that it does not require."""
    takes_lowest: bool = False
    """Whether its installer takes the lowest version that the requirements admit, rather than the newest."""
    moves_indirect: bool = False
    """Whether its editor can move a package that only a lock holds."""
    is_interpreter: bool = False
    """Whether its dependencies are other ecosystems' runtimes."""
    suffixes: str = ""
    """Those of the source files that can import its packages, with spaces between them."""

    @property
    def osv(self) -> str:
        """Return the ecosystem's name at OSV, or "" if OSV is not asked about it."""
        if self.osv_name != REGISTRY_HOST:
            return self.osv_name
        from packageurl.contrib.purl2url import get_repo_url

        return str(get_repo_url(f"pkg:{self.name}/a@1")).split("/")[2]  # type: ignore[no-untyped-call]

    @property
    def read(self) -> "Reader":
        return cast("Reader", self._load("readers").read)

    @property
    def versions(self) -> "Versions":
        return cast("Versions", self._load("versions").VERSIONS)

    @property
    def interpreter(self) -> "Interpreter":
        return cast("Interpreter", self._load("interpreter").INTERPRETER)

    def registry(self, context: "Context", project: "Project | None") -> "Registry":
        """Return a client of the registries that the project's package manager would ask.

        With no project, those are the user's own.
        """
        return cast("Registry", self._load("registry").connect(context, project))

    def editor(self, files: "Files") -> "Editor":
        return cast("Editor", self._load("editing").editor(files))

    def checker(self, files: "Files") -> "Checker | None":
        """Return what installs and checks its projects, or None if it has no `checks` module."""
        return cast("Checker", self._load("checks").checker(files)) if self.has("checks") else None

    def parts(self, files: "Files", project: "Project") -> "list[Project]":
        """Return what is installed and checked for a project. A runtime has a part for each it serves."""
        return self._load("checks").parts(files, project) if self.is_interpreter else [project]

    def analyzer(self, files: "Files", context: "Context") -> "Analyzer | None":
        """Return the analyser of a tree's code, or None if the ecosystem has none."""
        return cast("Analyzer", self._load("code").analyzer(files, context)) if self.has("code") else None

    def likely_runtime(self, files: "Files", project: "Project") -> "Runtime | None":
        """Return the language version that a project which declares none seems to run on."""
        if not self.has("runtime"):
            return None
        return cast("Runtime | None", self._load("runtime").likely_runtime(files, project))

    def has(self, part: str) -> bool:
        """Return whether its folder has an optional module."""
        return find_spec(f"depbump.managers.{self.folder}.{part}") is not None

    def _load(self, part: str) -> Any:
        return import_module(f"depbump.managers.{self.folder}.{part}")


def ecosystems() -> list[Ecosystem]:
    return list(import_module("depbump.managers").ECOSYSTEMS)


def ecosystem(name: str) -> Ecosystem:
    """Return the row with this name."""
    for row in ecosystems():
        if row.name == name:
            return row
    known = ", ".join(row.name for row in ecosystems())
    raise DepbumpError(f"There is no ecosystem named {name!r}. Use one of: {known}.")


def language(runtime: str) -> Ecosystem:
    """Return the row whose packages run on a runtime, such as "python" or its "python-floor"."""
    return next(row for row in ecosystems() if row.runtime.lower() == runtime.partition("-")[0])


def host(project: "Project") -> Ecosystem:
    """Return the row that edits, analyses and checks a project.

    That is its own ecosystem, unless another one's file declares it, as a pre-commit config or Deno's can.
    """
    hosts = (row for row in ecosystems() if project.manager in (row.name, row.folder.rpartition(".")[2]))
    return next(hosts, None) or ecosystem(project.ecosystem)


def report(name: str) -> Any:
    """Return a module of `reports`. A format's module has `render(document) -> str`."""
    return import_module(f"depbump.reports.{name}")
