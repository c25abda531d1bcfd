"""Opens a package that the repo declares, for what its settings take from there."""

import posixpath

from depbump.api.context import Context
from depbump.records.errors import Unlisted
from depbump.records.project import Project
from depbump.system.archives import Archive
from depbump.system.files import Files
from depbump.system.workers import once

from ....common.paths import folders_above
from ... import readers
from ...registry import connect
from ..model.package import newest


class Installed:
    def __init__(self, files: Files, context: Context) -> None:
        self.files, self.context = files, context

    def archive(self, path: str, name: str) -> Archive | None:
        """Return the release that a file gets, from the registry of the project that declares it."""
        for project in filter(None, map(self._projects().get, folders_above(path))):
            for one in (one for one in project.dependencies if name == (one.alias or one.name)):
                registry = connect(self.context, project)
                try:
                    is_listed = registry.package(one.name)
                    version = is_listed and (one.current or newest(registry, one.name, one.range))
                    return registry.archive(one.name, version) if version else None
                except Unlisted:
                    return None
        return None

    @once
    def _projects(self) -> dict[str, Project]:
        manifests = [path for path in self.files.names if posixpath.basename(path) == "package.json"]
        return {one.root: one for one in readers.read(self.files, manifests) if isinstance(one, Project)}
