"""Finds and reads every project of a repo."""

import re
from fnmatch import fnmatch

from msgspec import Struct

from depbump.api import plugins
from depbump.records.errors import Unreadable
from depbump.records.project import Problem, Project
from depbump.system.files import Files
from depbump.system.foreign import copied_projects
from depbump.system.secrets import mask_addresses

LONGEST_MESSAGE = 600
_FIXTURES = re.compile(r"(^|/)(_*fixtures?_*|test[-_]?(data|fixtures|files|cases)|__mocks__)/", re.IGNORECASE)


class Inventory(Struct):
    projects: list[Project]
    problems: list[Problem]

    @property
    def notices(self) -> list[str]:
        if not self.projects and not self.problems:
            return ["No manifest was found here. docs/configuration.md says which folders are passed over."]
        return list(dict.fromkeys(notice for project in self.projects for notice in project.notices))


def discover(files: Files, exclude: list[str], *, runtimes: bool = False) -> Inventory:
    """Read every project of a tree, apart from fixtures, vendored copies and what `exclude` matches.

    With `runtimes`, Python and Node themselves are read as dependencies too.
    """
    copies = copied_projects(files.names)
    names = [name for name in files.names if not (_FIXTURES.search(name) or name.startswith(copies))]
    names = [name for name in names if not _excluded(name, exclude)]
    found: list[Project | Problem] = []
    for ecosystem in (row for row in plugins.ecosystems() if runtimes or not row.is_interpreter):
        if candidates := list(filter(re.compile(ecosystem.patterns, re.IGNORECASE).search, names)):
            try:
                found.extend(ecosystem.read(files, candidates))
            except Unreadable as error:
                found.append(Problem(error.path, error.reason))
    projects = sorted((item for item in found if isinstance(item, Project)), key=lambda item: item.manifest)
    problems = {(item.subject, item.message, item.status) for item in found if isinstance(item, Problem)}
    return Inventory(
        projects, [Problem(_shown(at), _shown(why), status) for at, why, status in sorted(problems)]
    )


def _shown(text: str) -> str:
    """Return a message fit to show: it may quote a line of any length, with a token in an address."""
    text = mask_addresses(text)
    return text if len(text) <= LONGEST_MESSAGE else f"{text[: LONGEST_MESSAGE - 200]} ... {text[-200:]}"


def _excluded(name: str, globs: list[str]) -> bool:
    return any(fnmatch(name, glob) or fnmatch(name, f"{glob.rstrip('/')}/*") for glob in globs)
