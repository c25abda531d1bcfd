"""Lists a runtime's release lines."""

from depbump.api import plugins
from depbump.api.context import Context
from depbump.api.reading import Registry
from depbump.records.project import Project
from depbump.records.registry import Origin, Package, Release

from .versions import LINES, VERSIONS

_NOTES = {
    "python": "https://github.com/python/cpython/blob/main/Doc/whatsnew/{}.rst",
    "node": "https://github.com/nodejs/node/blob/main/doc/changelogs/CHANGELOG_V{}.md",
}


class RuntimeRegistry(Registry):
    def __init__(self, context: Context, project: Project | None) -> None:
        self.context = context

    def package(self, name: str) -> Package | None:
        """Return every line as one that can be named. Which are offered depends on their support."""
        lines = LINES.get(VERSIONS.lineage(name))
        return Package(name, [Release(line, aside=True) for line in lines]) if lines else None

    def origin(self, name: str) -> Origin:
        return "private"  # so that no public service is searched for a package of this name

    def notes_page(self, name: str, version: str) -> str | None:
        """A floor has none, as raising it changes nothing that runs."""
        return _NOTES[name].format(version) if name in _NOTES else None

    def of_packages(self, name: str, project: Project) -> Registry:
        """Return the registry of a project that runs on the runtime."""
        return plugins.language(name).registry(self.context, project)


connect = RuntimeRegistry
