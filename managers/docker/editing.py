"""Moves an image's tag, and its digest with it, wherever the text of each comes from."""

from collections.abc import Iterator, Sequence

from depbump.api.editing import Editor, Move
from depbump.records.errors import DepbumpError
from depbump.records.findings import Edit
from depbump.records.project import Dependency, Project
from depbump.system.files import Files

from ..common.pins import new_pin
from ..common.positions import Lines
from .readers import references
from .references import Reference


class ImageEditor(Editor):
    def __init__(self, files: Files) -> None:
        self.files = files

    def edits(self, project: Project, moves: Sequence[Move]) -> list[Edit]:
        found, lines = references(self.files, project.manifest), Lines(self.files.text(project.manifest))
        changes = {change for move in moves for change in _changes(move, found, lines.text)}
        return [lines.edit(project.manifest, *change) for change in sorted(changes)]


def is_of(reference: Reference, dependency: Dependency) -> bool:
    written = reference.name, reference.tag.text, reference.digest.text or None
    return written == (dependency.name, dependency.current, dependency.pin) and not reference.is_built_here


def _changes(move: Move, found: list[Reference], text: str) -> Iterator[tuple[int, int, str]]:
    dependency = move.dependency
    ours = [reference for reference in found if is_of(reference, dependency)]
    if not ours:
        raise DepbumpError(f"{dependency.manifest} no longer has {dependency.name} as planned. Plan again.")
    for reference in ours:
        try:
            for part, new in (reference.tag, move.version), (reference.digest, new_pin(move)):
                if "".join(text[at : at + 1] for at in part.offsets) != part.text:
                    raise ValueError("it is written with escapes")
                yield from part.changes(new) if new else ()
        except ValueError:
            raise DepbumpError(
                f"{dependency.manifest} puts the tag of {dependency.name} together in a way that cannot"
                f" give {move.version}. Change it by hand."
            ) from None


editor = ImageEditor
