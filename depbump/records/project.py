"""What a repo declares and locks. Paths are relative to the repo's root, with `/`."""

from msgspec import Struct

from depbump.records.findings import Site

INDIRECT = "indirect:"
"""The prefix of a pattern that selects among the packages which only a lock holds."""


class Dependency(Struct, kw_only=True):
    """One direct dependency of one manifest. A lock with two versions of it gives two records."""

    ecosystem: str
    name: str
    manifest: str
    current: str | None
    """The locked or pinned version; None for a range with no lock."""
    range: str = ""
    """What the manifest admits, in the syntax of the ecosystem's version scheme; "" admits anything."""
    line: int = 0
    dev: bool = False
    alias: str | None = None
    """The manifest's own name for the package, where it differs from the registry's."""
    features: list[str] = []
    """Extras or features that are turned on."""
    runtime: str | None = None
    """The language versions on which this copy is used, where a marker narrows the project's."""
    pin: str | None = None
    """The commit or digest that the manifest pins it to. `current` is then the version that this is."""
    tool: str | None = None
    """For a hook, the name of the package that it runs. It moves with the project's own copy of that."""
    is_indirect: bool = False
    """Only the manifest's lock holds it. The plan makes such a record for a package that moves by itself."""

    @property
    def site(self) -> Site:
        """Where it is declared."""
        return Site(self.manifest, self.line or 1)


class Skipped(Struct):
    """A declared dependency that is not looked up, and why."""

    name: str
    manifest: str
    reason: str

    @classmethod
    def of(cls, dependency: Dependency, reason: str) -> "Skipped":
        return cls(dependency.name, dependency.manifest, reason)


class Problem(Struct):
    """Something that went wrong and left the result incomplete; `status` is the exit status it earns."""

    subject: str
    message: str
    status: int = 2


class Locked(Struct):
    """One registry package of a lock, direct or not."""

    name: str
    version: str
    requires: list[str] = []
    """The names of the packages that it brings in."""
    caps: dict[str, str] | None = None
    """Its ranges on packages whose one copy it shares with the project; None if the lock does not say."""
    source: str = ""
    """The address that it was locked from, a registry's or an archive's; "" if the lock does not say."""
    hashes: list[str] = []
    """Those of its archives, each as `algorithm:value`."""


class Runtime(Struct, frozen=True):
    """The language versions that a project runs on, as a range, and what says so."""

    range: str
    source: str


class Project(Struct, kw_only=True):
    """One manifest, read together with its lock."""

    ecosystem: str
    manager: str
    manifest: str
    root: str
    """The folder ("" for the top) or the single script whose code uses these dependencies."""
    name: str = ""
    lock: str | None = None
    runtime: str | None = None
    """The language versions that the project says it runs on, as a range."""
    runtime_source: str = ""
    """Where it says so, such as "requires-python in pyproject.toml"."""
    dependencies: list[Dependency] = []
    skipped: list[Skipped] = []
    unpublished: list[str] = []
    """Those of the `skipped` that share its one copy of each package, and whose code cannot be had."""
    locked: list[Locked] = []
    """The whole lock. The members of a workspace share one list."""
    sources: dict[str, str] = {}
    """Packages that are tied to a registry of their own: package name to the registry's name."""
    limits: dict[str, tuple[str, str]] = {}
    """Ranges that the project sets on purpose, apart from what it requires: name to range and file.
    A range for one copy alone is under `name@version`."""
    members: list[str] = []
    """For a runtime, the files that may name it or declare packages that run on it."""
    notices: list[str] = []
    """What the reader should know, such as a lock that disagrees with its manifest."""

    def limit(self, name: str, version: str | None) -> tuple[str, str]:
        """Return the range that the project sets for a copy of a package, and its file; "" if none."""
        return self.limits.get(f"{name}@{version}") or self.limits.get(name, ("", ""))
