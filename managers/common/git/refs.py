"""A reference to a repository's version in a YAML file: a tag, or a commit with its tag in a comment."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from depbump.api.editing import Move
from depbump.records.errors import DepbumpError
from depbump.records.findings import Edit
from depbump.records.project import Dependency, Project, Skipped

from ..located_yaml import Text, comment_after
from ..pins import new_pin
from ..positions import Lines
from ..tags import tag

_COMMIT = re.compile(r"[0-9a-f]{40}|(?=\d*[a-f])[0-9a-f]{7,12}")
_COMMENT = re.compile(r"\s*(?:frozen:\s*|tag[=:]\s*|pin\s*@|ratchet:[\w./-]+@|@)?([\w.-]+)(?![\w/])")


class Ref(NamedTuple):
    name: str
    """Of the package that it refers to."""
    text: str
    offset: int
    remark: str = ""
    """The version that the comment beside a commit gives."""
    remark_offset: int = 0

    @classmethod
    def at_end_of(cls, name: str, text: str, value: Text, file: str) -> "Ref":
        """Return the reference `text`, which ends a value of the file."""
        comment, start = comment_after(file, value)
        said, offset = _COMMENT.match(comment), value.offset + len(value) - len(text)
        if _COMMIT.fullmatch(text) and said and tag(said[1]):
            return cls(name, text, offset, said[1], start + said.start(1))
        return cls(name, text, offset)

    @property
    def pin(self) -> str | None:
        return self.text if _COMMIT.fullmatch(self.text) else None

    def is_of(self, dependency: Dependency) -> bool:
        return self.name == dependency.name and self.text == (dependency.pin or dependency.current)


def declare(project: Project, refs: Iterable[Ref], lines: Lines) -> None:
    """Add a dependency for each version of a package that the references name, or skip it with the reason."""
    for ref in {(ref.name, ref.text): ref for ref in sorted(refs, key=lambda ref: -ref.offset)}.values():
        if ref.pin or tag(ref.text):
            project.dependencies.append(
                Dependency(
                    ecosystem=project.ecosystem,
                    name=ref.name,
                    manifest=project.manifest,
                    current=(ref.remark or None) if ref.pin else ref.text,
                    line=lines.line(ref.offset),
                    dev=True,
                    pin=ref.pin,
                )
            )
        else:
            reason = f"it follows `{ref.text[:60]}`, which names no version"
            project.skipped.append(Skipped(ref.name, project.manifest, reason))
    project.dependencies.sort(key=lambda dependency: dependency.line)


def edits(refs: Sequence[Ref], moves: Sequence[Move], lines: Lines) -> Iterator[Edit]:
    """Yield the edits that move references, each in its own style."""
    for move in moves:
        dependency = move.dependency
        ours = [ref for ref in refs if ref.is_of(dependency) and lines.text.startswith(ref.text, ref.offset)]
        if not ours:
            raise DepbumpError(
                f"{dependency.manifest} no longer has {dependency.name} as planned. Plan again."
            )
        for ref in dict.fromkeys(ours):
            new = new_pin(move) or move.version
            yield lines.edit(dependency.manifest, ref.offset, ref.offset + len(ref.text), new)
            if ref.remark:
                end = ref.remark_offset + len(ref.remark)
                yield lines.edit(dependency.manifest, ref.remark_offset, end, move.version)
