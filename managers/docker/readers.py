"""Reads each Dockerfile, Compose file and workflow that names an image as a project."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from depbump.records.errors import Unreadable
from depbump.records.project import Dependency, Problem, Project, Skipped
from depbump.system.files import Files

from ..common import located_yaml
from ..common.positions import Lines
from ..common.tags import tag
from . import dockerfiles, services
from .references import Reference

NAME = "docker"
_YAML = re.compile(r"\.ya?ml$", re.IGNORECASE)
_WORKFLOW = re.compile(r"(^|/)(\.github/workflows/[^/]+|action)\.ya?ml$", re.IGNORECASE)
_NOT_READ = re.compile(
    r"\{\{|\.(dockerignore|md|rst|txt|j2|jinja2?|in|tm?pl|template|py|[jt]s|go|rs|json|snap)$"
)
_PLATFORM = re.compile(r"\b(?:linux|windows)/\w+(?:/v\d)?")


def references(files: Files, path: str) -> list[Reference]:
    """Return the images that a file names, in order."""
    if not _YAML.search(path):
        return files.parse(path, dockerfiles.references)
    if _WORKFLOW.search(path) and not re.search(r"image|container|docker://", files.text(path)):
        return []
    find = services.in_workflow if _WORKFLOW.search(path) else services.in_compose
    return sorted(find(files.parse(path, located_yaml.parse)), key=lambda reference: reference.offset)


def read(files: Files, candidates: Sequence[str]) -> Iterator[Project | Problem]:
    built_for = _platforms_built(files, [path for path in candidates if _WORKFLOW.search(path)])
    for path in (path for path in candidates if not _NOT_READ.search(path)):
        try:
            found, lines = references(files, path), Lines(files.text(path))
        except Unreadable as error:
            yield Problem(error.path, error.reason)
            continue
        # They all have one root, so that an image moves in one step in every file.
        project = Project(ecosystem=NAME, manager=NAME, manifest=path, root="")
        _declare(project, found, lines, set() if _YAML.search(path) else built_for)
        if found:
            yield project


def _platforms_built(files: Files, workflows: list[str]) -> set[str]:
    """Return the platforms that the repo's workflows build images for."""
    platforms: set[str] = set()
    for path in workflows:
        with contextlib.suppress(Unreadable):
            for stated in re.findall(r"(?m)(?:^[ \t]*platforms:|--platform)(.*)", files.text(path)):
                platforms.update(_PLATFORM.findall(stated.partition("#")[0]))
    return platforms


def _declare(project: Project, found: list[Reference], lines: Lines, built_for: set[str]) -> None:
    """Add the references to the project. The tags that one variable starts move as one dependency."""
    groups: dict[int, list[Reference]] = defaultdict(list)
    for number, reference in enumerate(found):
        groups[reference.tag.offsets[0] if tag(reference.tag.text) else -1 - number].append(reference)
    declared: dict[tuple[str, str, str], Dependency] = {}
    skipped: dict[tuple[str, str], None] = {}
    for group in groups.values():
        last = group[-1]
        if reason := _why_skipped(group):
            names = (one.name or re.sub(r":[^/]*$", "", one.written.text)[:100] for one in group)
            skipped |= {(name, reason): None for name in names}
            continue
        dependency = declared.setdefault(
            (last.name, last.tag.text, last.digest.text),
            Dependency(
                ecosystem=NAME,
                name=last.name,
                manifest=project.manifest,
                current=last.tag.text,
                line=lines.line(last.tag.offsets[0]),
                dev=last.is_temporary,
                pin=last.digest.text or None,
            ),
        )
        platforms = {platform for one in group for platform in _platforms(one, built_for)}
        siblings = {one.tag.text for one in group} - {last.tag.text}
        dependency.features = sorted({*dependency.features, *platforms, *siblings})
    project.dependencies = list(declared.values())
    project.skipped = [Skipped(name, project.manifest, reason) for name, reason in skipped]


def _platforms(reference: Reference, built_for: set[str]) -> Iterable[str]:
    """Return the platforms that an image is needed on: its own, or else those that the file is built for."""
    return _PLATFORM.findall(reference.platform) if reference.platform else built_for


def _why_skipped(group: list[Reference]) -> str:
    reference = group[-1]
    if reference.is_built_here:
        return "it is built here"
    if not reference.name:
        has_variable = "$" in reference.written.text or "{" in reference.written.text
        return "it comes from a variable that has no default" if has_variable else "not a valid image name"
    if not reference.tag.text and reference.digest.text:
        return "it is pinned by its digest alone, which names no version"
    if not tag(reference.tag.text):
        return f"it follows the tag `{reference.tag.text or 'latest'}`, which names no version"
    if len({one.name for one in group}) > 1:
        return "its version is a variable that another image uses too"
    if len({one.written.text for one in group}) > 1 and any(one.digest.text for one in group):
        return "its version is a variable that several pinned tags use"
    return ""
