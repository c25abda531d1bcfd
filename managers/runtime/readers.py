"""Reads the Python and the Node that a repo runs on."""

import re
from collections.abc import Iterator, Sequence

from depbump.api import plugins
from depbump.records.project import Dependency, Project
from depbump.system.files import Files

from .places import Places
from .versions import LINES

NAME = "runtime"


def read(files: Files, candidates: Sequence[str]) -> Iterator[Project]:
    """Yield a project for each file that decides a runtime. A repo has at most one dependency on each."""
    projects: dict[str, Project] = {}
    for name in LINES:
        if place := Places(files, candidates, name).deciding:
            project = Project(ecosystem=NAME, manager=NAME, manifest=place.path, root="")
            project.members = list(candidates)
            projects.setdefault(place.path, project).dependencies.append(
                Dependency(
                    ecosystem=NAME,
                    name=name,
                    manifest=place.path,
                    current=place.version,
                    range=f">={place.version}" if place.role == "floor" else "",
                    line=place.line,
                )
            )
    yield from projects.values()


def hosted(files: Files, project: Project, name: str) -> list[Project]:
    """Return the projects that run on a runtime, the topmost first."""
    language = plugins.language(name)
    paths = [path for path in project.members if path in files and re.search(language.patterns, path)]
    found = [one for one in language.read(files, paths) if isinstance(one, Project)]
    return sorted(found, key=lambda one: (len(one.root), not one.lock, one.manifest))
