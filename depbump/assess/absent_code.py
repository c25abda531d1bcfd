"""Finds the code that a project may run, and that is not in the checkout."""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from depbump.assess.repo_text import RepoText
from depbump.lookup.candidate import Candidate
from depbump.records.analysis import Gap
from depbump.records.findings import Site
from depbump.records.project import Project
from depbump.records.wording import folded

_PATH = re.compile(r"""(?<![^\s"'=:])(?://(?=/))?((?:\.\.?|~)/[\w./@-]+|/\w[\w./@-]+|\w[\w.@-]*/[\w./@-]+)""")
_LOADS = re.compile(
    r"""^\s*(from \S+ )?import [\w.*(]|\b(from|import|require) ?\(?["']|^\s*([\w.]+ )?"[^" ]+/[^" ]+"$"""
    r"|^\s*(pub )?(mod|use) [\w:]+[;{]|#\[path|sys\.path|PYTHONPATH|NODE_PATH"
)
"""An import in any language, or a change of the search path. Prose that says "from" must not count."""


class AbsentCode(NamedTuple):
    """An unfetched submodule, or what a link or a path dependency leads to outside the repo.

    It may use any package, so beside it nothing is `unchanged`.
    """

    path: str
    loaded_at: Site | None
    """Where the project takes code from it, if it is seen to."""

    @property
    def gap(self) -> Gap | None:
        if not (site := self.loaded_at):
            return None
        remedy = "Fetch it if it is a submodule, or else run depbump on a folder that holds both"
        return Gap(
            "file", f"{site.path}:{site.line} loads {self.path}, which is not in the checkout. {remedy}"
        )


def absent_code(
    row: Candidate, projects: list[Project], text: RepoText, covers: Callable[[str], bool]
) -> list[AbsentCode]:
    """Return the absent code that may get the row's copy. `projects` are those installed together."""
    if not (suffixes := tuple(row.ecosystem.suffixes.split())):
        return []
    found: dict[str, Site | None] = {}
    for folder in filter(covers, text.files.absent):
        name = posixpath.basename(folder)
        lines = (line for each in sorted({name, name.replace("-", "_")}) for line in text.find(each))
        loading = (one.site for one in lines if _LOADS.search(one.text))
        found[folder] = next(
            (one for one in loading if one.path.endswith(suffixes) and covers(one.path)), None
        )
    for path, site in (one for project in projects for one in _path_dependencies(project, text)):
        if path.startswith(("/", "~")):  # mostly what `pip freeze` says of a package that conda built
            found[path] = None
        elif f"{path}/".startswith(("../", *(f"{folder}/" for folder in text.files.absent))):
            # Where each package can have a copy of its own, a major does not reach it.
            found[path] = site if row.ecosystem.one_copy else found.get(path)
    return [AbsentCode(*each) for each in found.items()]


def _path_dependencies(project: Project, text: RepoText) -> Iterator[tuple[str, Site]]:
    """Yield the paths that a manifest gives for the dependencies which are not looked up."""
    names = {folded(one.name) for one in project.skipped} - {""}
    for number, line in enumerate(text.lines(project.manifest) if names else (), 1):
        code = re.split(r"(?:^|\s)(?:#|// )", line)[0]
        if "/" in code and any(name in folded(code) for name in names):
            for path in _PATH.findall(code):
                whole = path if path.startswith("~") else posixpath.join(project.root, path)
                yield posixpath.normpath(whole), Site(project.manifest, number)
