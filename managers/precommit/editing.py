"""Moves a repository's `rev`, or the version of a package in `additional_dependencies`."""

from collections.abc import Iterator, Sequence

from depbump.api import plugins
from depbump.api.editing import Editor, Move
from depbump.records.errors import DepbumpError
from depbump.records.findings import Edit
from depbump.records.project import Dependency, Project
from depbump.system.files import Files

from ..common.git import refs
from .configs import Config, Extra
from .readers import NAME


class ConfigEditor(Editor):
    def __init__(self, files: Files) -> None:
        self.files = files

    def edits(self, project: Project, moves: Sequence[Move]) -> list[Edit]:
        config = Config(self.files, project.manifest)
        if project.ecosystem == NAME:
            return list(refs.edits(config.refs, moves, config.lines))
        return sorted({edit for move in moves for edit in _of_extra(config, move)})


def extras_of(config: Config, dependency: Dependency) -> list[Extra]:
    """Return the entries of `additional_dependencies` that name a package, at any version."""
    canonical = plugins.ecosystem(dependency.ecosystem).versions.canonical
    ours = (extra for extra in config.extras() if extra.ecosystem == dependency.ecosystem)
    return [extra for extra in ours if canonical(extra.name) == dependency.name]


def _of_extra(config: Config, move: Move) -> Iterator[Edit]:
    dependency, text = move.dependency, config.lines.text
    ours = [one for one in extras_of(config, dependency) if one.version == dependency.current]
    if not ours or not all(text.startswith(one.version, one.offset) for one in ours):
        raise DepbumpError(f"{config.path} no longer has {dependency.name} as planned. Plan again.")
    for extra in ours:
        yield config.lines.edit(config.path, extra.offset, extra.offset + len(extra.version), move.version)


editor = ConfigEditor
